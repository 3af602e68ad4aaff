//! The tokens of hosts: from `TF_TOKEN_*`, then `credentials` blocks, then a credentials helper.

use std::collections::HashMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Map, Value, json};

use super::Hostname;
use crate::error::{Context, Error, Result, fail};
use crate::files;

#[derive(Clone, Default)]
pub struct Credentials {
    /// Where the file of tokens is.
    pub(super) directory: Option<PathBuf>,
    /// Each host's token, if its block has one, and the file that the block is in.
    pub(super) configured: HashMap<Hostname, (Option<String>, PathBuf)>,
    pub(super) helper: Option<Helper>,
}

#[derive(Clone)]
pub(super) struct Helper {
    /// The one that has `plugins`.
    pub(super) directory: Option<PathBuf>,
    pub(super) name: String,
    pub(super) arguments: Vec<String>,
}

/// Where a host's token is kept, or would be.
#[derive(Debug, PartialEq, Eq)]
pub enum TokenStore {
    /// `credentials.tfrc.json`.
    File(PathBuf),
    Helper(String),
    /// A file that the user wrote, and that only the user changes.
    Configuration(PathBuf),
}

impl Credentials {
    pub fn token(&self, host: &Hostname) -> Result<Option<String>> {
        match from_environment(host) {
            Some(token) => Ok(Some(token)),
            None => self.stored_token(host),
        }
    }

    fn stored_token(&self, host: &Hostname) -> Result<Option<String>> {
        if let Some((token, _)) = self.configured.get(host) {
            return Ok(token.clone());
        }
        let Some(helper) = &self.helper else { return Ok(None) };
        let Ok(answer) = serde_json::from_slice::<Map<String, Value>>(&helper.run("get", host, "")?) else {
            fail!("the credentials helper {:?} did not answer with a JSON object", helper.name)
        };
        Ok(answer.get("token").and_then(Value::as_str).map(str::to_owned))
    }

    pub fn store(&self, host: &Hostname) -> Result<TokenStore> {
        let file =
            self.directory.as_ref().ok_or_else(|| Error("HOME is not set".into()))?.join("credentials.tfrc.json");
        Ok(match (self.configured.get(host), &self.helper) {
            (Some((_, path)), _) if *path != file => TokenStore::Configuration(path.clone()),
            (None, Some(helper)) => TokenStore::Helper(helper.name.clone()),
            _ => TokenStore::File(file),
        })
    }

    /// Keeps a token, or with `None` forgets it. Returns whether anything had to change.
    pub fn set(&self, host: &Hostname, token: Option<&str>) -> Result<bool> {
        match (self.store(host)?, &self.helper, token) {
            (TokenStore::File(path), ..) => update_file(&path, host, token),
            (TokenStore::Configuration(path), ..) => fail!("the credentials are set in {}", path.display()),
            (_, Some(helper), Some(token)) => {
                helper.run("store", host, &json!({ "token": token }).to_string()).map(|_| true)
            }
            (_, Some(helper), None) if self.stored_token(host)?.is_some() => {
                helper.run("forget", host, "").map(|_| true)
            }
            _ => Ok(false),
        }
    }
}

/// In a variable's name, `__` stands for a hyphen and `_` for a dot.
fn from_environment(host: &Hostname) -> Option<String> {
    std::env::vars_os().find_map(|(name, token)| {
        let name = name.to_str()?.strip_prefix("TF_TOKEN_")?.replace("__", "-").replace('_', ".");
        (name.parse().as_ref() == Ok(host)).then(|| token.into_string().ok())?
    })
}

fn update_file(path: &Path, host: &Hostname, token: Option<&str>) -> Result<bool> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut document: Map<String, Value> = match sys::disk::read_text(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Map::new(),
        text => serde_json::from_str(&text.context(unreadable)?).context(unreadable)?,
    };
    let Some(hosts) = document.entry("credentials").or_insert_with(|| json!({})).as_object_mut() else {
        fail!("\"credentials\" in {} is not an object", path.display())
    };
    let count = hosts.len();
    hosts.retain(|name, _| name.parse().as_ref() != Ok(host));
    match token {
        Some(token) => drop(hosts.insert(host.to_string(), json!({ "token": token }))),
        None if hosts.len() == count => return Ok(false),
        None => {}
    }
    let text = format!("{:#}\n", Value::Object(document));
    sys::disk::replace_with_folders(path, text.as_bytes(), sys::disk::PRIVATE)
        .context(|| format!("cannot write {}", path.display()))?;
    Ok(true)
}

impl Helper {
    /// `terraform-credentials-NAME`, perhaps with a version, in `~/.terraform.d/plugins` or its platform folder.
    fn executable(&self) -> Option<PathBuf> {
        let plugins = self.directory.as_ref()?.join("plugins");
        let stem = format!("terraform-credentials-{}", self.name);
        let fits =
            |name: &String| name.strip_prefix(&stem).is_some_and(|rest| rest.is_empty() || rest.starts_with("_v"));
        let find = |folder: PathBuf| Some(folder.join(files::names(&folder).ok()?.into_iter().rfind(fits)?));
        find(plugins.join(crate::Platform::current().to_string())).or_else(|| find(plugins))
    }

    fn run(&self, verb: &str, host: &Hostname, input: &str) -> Result<Vec<u8>> {
        let name = &self.name;
        let Some(executable) = self.executable() else {
            fail!("the credentials helper terraform-credentials-{name} is not in ~/.terraform.d/plugins")
        };
        let mut command = Command::new(executable);
        command.args(&self.arguments).arg(verb).arg(host.to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let step = || format!("cannot run the credentials helper {name:?}");
        let mut child = command.spawn().context(step)?;
        let written = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes())).transpose();
        let output = child.wait_with_output().context(step)?;
        if !output.status.success() {
            fail!("the credentials helper {name:?} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        written.context(step).map(|_| output.stdout)
    }
}
