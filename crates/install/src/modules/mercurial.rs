//! Clones a module package with the user's own `hg`.

use std::path::Path;
use std::process::Command;

use super::address::Address;
use super::vcs;
use crate::error::Result;

pub(super) fn clone(mut address: Address, into: &Path) -> Result<()> {
    let revision = address.take("rev");
    vcs::check(&address, revision.as_deref())?;
    let mut clone = Command::new("hg");
    clone
        .args(["clone", "--quiet", "--noninteractive"])
        .args(revision.map(|revision| format!("--updaterev={revision}")));
    vcs::run(&address, clone.arg("--").arg(address.url()).arg(into))
}
