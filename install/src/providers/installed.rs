//! From a working folder and its lock file to executables that may be run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use addrs::Provider;
use diag::Diagnostic;

use super::package_directory;
use crate::error::{Context, Result, fail};
use crate::lock_file::{LockFile, LockedProvider};
use crate::{CliConfig, digests, files};

#[derive(Clone, Debug)]
pub struct Executable {
    pub path: PathBuf,
    /// The `h1:` hash of the package. A development override has none.
    pub digest: Option<String>,
}

/// Every locked provider, checked against its hashes, and every development override.
///
/// `unmanaged` are the providers that someone else runs, which need not be installed.
pub fn verified_providers(
    data_directory: &Path,
    lock: &LockFile,
    cli: &CliConfig,
    unmanaged: &BTreeSet<Provider>,
) -> Result<BTreeMap<Provider, Executable>, Diagnostic> {
    let root = data_directory.join("providers");
    let (mut executables, mut problems) = (BTreeMap::new(), String::new());
    let managed = lock.providers.iter().filter(|(provider, _)| !unmanaged.contains(provider));
    for (provider, locked) in managed.filter(|(provider, _)| !cli.dev_overrides.contains_key(provider)) {
        match verify(&root, provider, locked) {
            Ok(executable) => drop(executables.insert(provider.clone(), executable)),
            Err(cause) => problems += &format!("  - {provider}: {cause}\n"),
        }
    }
    if !problems.is_empty() {
        return Err(Diagnostic::error("Required plugins are not installed").detail(format!(
            "The installed providers are not those that the lock file selects:\n{problems}\n\
             To install them, run:\n  terraform init"
        )));
    }
    for (provider, directory) in cli.dev_overrides.iter().filter(|(provider, _)| !unmanaged.contains(provider)) {
        // An override that is not built yet matters only to a configuration that starts it.
        let path = find_executable(directory, provider).unwrap_or_else(|_| directory.join(executable_name(provider)));
        executables.insert(provider.clone(), Executable { path, digest: None });
    }
    Ok(executables)
}

fn verify(root: &Path, provider: &Provider, locked: &LockedProvider) -> Result<Executable> {
    let directory = package_directory(root, provider, &locked.version);
    if !directory.is_dir() {
        fail!("version {} is not in {}", locked.version, root.display());
    }
    let digest = digests::digest(&directory)?;
    if !locked.hashes.is_empty() && !locked.hashes.contains(&digest) {
        fail!("the package in {} matches none of the checksums in the lock file", directory.display());
    }
    Ok(Executable { path: find_executable(&directory, provider)?, digest: Some(digest) })
}

fn executable_name(provider: &Provider) -> String {
    format!("terraform-provider-{}", provider.type_name)
}

pub(super) fn find_executable(package: &Path, provider: &Provider) -> Result<PathBuf> {
    let stem = executable_name(provider);
    let fits =
        |name: &String| name.strip_prefix(&stem).is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']));
    let names = files::names(package).context(|| format!("cannot read {}", package.display()))?;
    match names.into_iter().filter(fits).map(|name| package.join(name)).find(|path| path.is_file()) {
        Some(path) => Ok(path),
        None => fail!("the package has no file whose name starts with {stem}"),
    }
}
