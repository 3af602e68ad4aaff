//! From a working folder and its lock file to executables that may be run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use addrs::Provider;
use diag::{Diagnostic, PROGRAM};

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

/// What is wrong with each locked provider that cannot be run.
#[derive(Clone, Debug)]
pub struct NotInstalled(Vec<String>);

const REMEDY: &str = "To install what the lock file selects, run:";

impl NotInstalled {
    /// The error as Terraform gives it in the commands that plan.
    pub fn for_operation(self) -> Diagnostic {
        Diagnostic::error("Required plugins are not installed")
            .detail(format!("These providers cannot be used:{}\n\n{REMEDY}\n  {PROGRAM} init", self.list()))
    }

    /// The error as it gives it in `validate`, `test` and the apply of a saved plan, with the causes as its summary.
    pub fn by_cause(self) -> Diagnostic {
        let summary = match &self.0[..] {
            [only] => only.clone(),
            _ => format!("missing or corrupted provider plugins:{}", self.list()),
        };
        Diagnostic::error(summary).detail(format!("{REMEDY}\n  {PROGRAM} init"))
    }

    fn list(&self) -> String {
        self.0.iter().map(|problem| format!("\n  - {problem}")).collect()
    }
}

/// Every locked provider, checked against its hashes, and every development override.
///
/// `unmanaged` are the providers that someone else runs, which need not be installed.
pub fn verified_providers(
    data_directory: &Path,
    lock: &LockFile,
    cli: &CliConfig,
    unmanaged: &BTreeSet<Provider>,
) -> Result<BTreeMap<Provider, Executable>, NotInstalled> {
    let root = data_directory.join("providers");
    let (mut executables, mut problems) = (BTreeMap::new(), Vec::new());
    let managed = lock.providers.iter().filter(|(provider, _)| !unmanaged.contains(provider));
    for (provider, locked) in managed.filter(|(provider, _)| !cli.dev_overrides.contains_key(provider)) {
        match verify(&root, provider, locked) {
            Ok(executable) => drop(executables.insert(provider.clone(), executable)),
            Err(cause) => problems.push(format!("{provider}: {cause}")),
        }
    }
    if !problems.is_empty() {
        return Err(NotInstalled(problems));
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
        fail!("there is no package for {provider} {} cached in {}", locked.version, root.display());
    }
    let digest = digests::digest(&directory)?;
    if !locked.hashes.is_empty() && !locked.hashes.contains(&digest) {
        fail!(
            "the cached package for {provider} {} (in {}) does not match any of the checksums recorded in the \
             dependency lock file",
            locked.version,
            root.display()
        );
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
