//! Copies a module into the working directory, to start a configuration from.

use std::path::Path;

use addrs::Dialect;
use config::{Files, Loader, ModuleConstraints, ModuleSource};
use diag::{Diagnostic, Diagnostics};

use super::address::Address;
use super::fetch::find_subdirectory;
use super::{ESCAPES, ModuleInstaller, download_failure};
use crate::files::{self, Staging};
use crate::progress::Event;

impl ModuleInstaller<'_> {
    /// Besides a module's source, this takes any path that exists.
    pub fn copy_root(&mut self, source: &str, dialect: Dialect) -> Result<(), Diagnostic> {
        (self.fetcher.progress)(Event::CopyingModule(&Address::new(source).to_string()));
        let as_path = || Path::new(source).exists().then(|| ModuleSource::Local(source.to_owned()));
        let source = ModuleSource::parse(source, dialect).or_else(|cause| as_path().ok_or(cause)).map_err(|cause| {
            Diagnostic::error("Invalid module source address").detail(format!("In -from-module, {cause}."))
        })?;
        let (source, _) = self.locate(&source, &ModuleConstraints::default())?;
        let failed = |cause| download_failure(&source, &cause);
        let staging = Staging::scratch().map_err(failed)?;
        self.fetcher.fetch(&source.package, &staging).map_err(failed)?;
        let root = staging.path().join(find_subdirectory(&staging.path(), &source.subdirectory).map_err(failed)?);
        let summary = if source.subdirectory.is_empty() { ESCAPES } else { "Root module references parent directory" };
        check_self_contained(&root, dialect, summary)?;
        // As in Terraform, hidden files are left out, and with them the source's repository.
        let wanted = |name: &std::ffi::OsStr| !name.as_encoded_bytes().starts_with(b".");
        files::copy_tree(&root, Path::new("."), wanted)
            .map_err(|cause| Diagnostic::error("Failed to copy root module").detail(format!("{cause}.")))
    }
}

fn check_self_contained(root: &Path, dialect: Dialect, summary: &str) -> Result<(), Diagnostic> {
    // Other mistakes are reported when the copy is loaded.
    let module = Loader::new(Files::Disk(root.to_owned()), dialect).module(".", &mut Diagnostics::new());
    let leaves = |source: cty::Value| source.as_str().is_some_and(|source| source.starts_with("../"));
    match module.calls.values().find(|call| call.source.constant().is_ok_and(leaves)) {
        None => Ok(()),
        Some(call) => Err(Diagnostic::error(summary).detail(format!(
            "The module {:?} lies outside the folder to be copied, so the copy could not find it. Call the source as \
             a module instead.",
            call.name
        ))),
    }
}
