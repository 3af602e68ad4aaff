//! What the version control systems share: which addresses they may be given, and how they are run.

use std::process::{Command, Stdio};

use super::address::Address;
use crate::error::{Context, Result, fail};

/// Refuses whatever the program or ssh could take for an option or a command.
pub(super) fn check(address: &Address, reference: Option<&str>) -> Result<()> {
    let Some((scheme, rest)) = address.location.split_once("://") else {
        fail!("the repository's address is not a URL")
    };
    if !scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        || !scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        || matches!(scheme, "ext" | "fd")
    {
        fail!("{scheme:?} is not a scheme that a repository may have");
    }
    let authority =
        percent_encoding::percent_decode_str(rest.split('/').next().unwrap_or_default()).decode_utf8_lossy();
    if authority.starts_with('-') || authority.rsplit('@').next().is_some_and(|host| host.starts_with('-')) {
        fail!("a host or a user may not start with a dash");
    }
    if reference.is_some_and(|reference| reference.starts_with('-')) {
        fail!("a ref may not start with a dash");
    }
    Ok(())
}

pub(super) fn run(address: &Address, command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output =
        command.stdin(Stdio::null()).output().context(|| format!("{program} must be installed and on PATH"))?;
    if !output.status.success() {
        fail!("{program} failed:\n{}", address.redact(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(())
}
