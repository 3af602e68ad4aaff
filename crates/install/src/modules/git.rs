//! Clones a module package with the user's own `git`, so that its credentials and settings apply.

use std::io::Write;
use std::num::NonZeroU32;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tempfile::NamedTempFile;

use super::address::Address;
use super::vcs;
use crate::error::{Context, Result, fail};

/// Set when we run inside a git hook, where they would aim our commands at the user's repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

struct Git<'a> {
    address: Address<'a>,
    key: Option<NamedTempFile>,
}

pub(super) fn clone(mut address: Address, into: &Path) -> Result<()> {
    let (reference, depth, key) = (address.take("ref"), address.take("depth"), address.take("sshkey"));
    vcs::check(&address, reference.as_deref())?;
    // As in Terraform, a depth that is no number asks for the whole history.
    let depth = depth.and_then(|depth| depth.parse::<NonZeroU32>().ok()).map(|depth| format!("--depth={depth}"));
    let git = Git { address, key: key.as_deref().map(write_key).transpose()? };

    let mut clone = git.command(Path::new("."), "clone");
    if let Some(depth) = &depth {
        clone.arg(depth).args(reference.iter().map(|reference| format!("--branch={reference}")));
    }
    vcs::run(&git.address, clone.arg("--").arg(git.address.url()).arg(into)).map_err(|mut error| {
        if depth.is_some() && reference.is_some() {
            error.0 += "\nWith depth, ref must name a branch or a tag, not a commit";
        }
        error
    })?;
    if let Some(reference) = reference.filter(|_| depth.is_none()) {
        vcs::run(&git.address, git.command(into, "checkout").args([&reference, "--"]))?;
    }
    if into.join(".gitmodules").exists() {
        vcs::run(&git.address, git.command(into, "submodule").args(["update", "--init", "--recursive"]).args(depth))?;
    }
    Ok(())
}

fn write_key(encoded: &str) -> Result<NamedTempFile> {
    let Ok(key) = STANDARD.decode(encoded.replace(['\r', '\n'], "")) else { fail!("sshkey is not valid base64") };
    let key = net::tidy_pem(&sys::disk::decode_text(&key).context(|| "sshkey is not a key".into())?);
    let written = NamedTempFile::new().and_then(|mut file| file.write_all(key.as_bytes()).map(|()| file));
    written.context(|| "cannot write the SSH key to a temporary file".into())
}

impl Git<'_> {
    fn command(&self, directory: &Path, verb: &str) -> Command {
        let mut command = Command::new("git");
        command.current_dir(directory).args([verb, "--quiet"]);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if let Some(key) = &self.key {
            // Git gives this to a shell, so the path goes in a variable and not in the text.
            let ssh = sys::env::text("GIT_SSH_COMMAND").unwrap_or_else(|| "ssh".into());
            command.env("GIT_SSH_COMMAND", format!("{ssh} -i \"$TUFF_SSH_KEY\"")).env("TUFF_SSH_KEY", key.path());
        }
        command
    }
}
