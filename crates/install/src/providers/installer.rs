//! Installs the required providers, side by side, and gathers their entries for the lock file.

use std::path::{Path, PathBuf};

use addrs::Provider;
use config::{Constraints, Requirements, Version};
use diag::{Diagnostic, Diagnostics, PROGRAM};

use super::placement::{Installed, News, Placement};
use super::{Platform, Release, Sources, together};
use crate::files::MadeFolders;
use crate::lock_file::{LockFile, LockedProvider};
use crate::progress::Event;

pub struct ProviderInstaller<'a> {
    sources: Sources<'a>,
    root: PathBuf,
    previous: &'a LockFile,
    upgrade: bool,
    lock: LockFile,
    /// Providers whose hashes are known for this platform only.
    incomplete: Vec<Provider>,
}

impl<'a> ProviderInstaller<'a> {
    /// With `upgrade`, the versions in the previous lock file do not bind.
    pub fn new(sources: Sources<'a>, data_directory: &Path, previous: &'a LockFile, upgrade: bool) -> Self {
        let root = data_directory.join("providers");
        Self { sources, root, previous, upgrade, lock: LockFile::default(), incomplete: Vec::new() }
    }

    /// Installs those that an earlier call has not.
    pub fn install(&mut self, requirements: &Requirements, diags: &mut Diagnostics) {
        let mut wanted = Vec::new();
        for (provider, constraints) in requirements {
            if provider.is_built_in() {
                diags.report(self.check_built_in(provider, constraints));
            } else if &*provider.namespace == "-" {
                diags.push(Diagnostic::error("Invalid legacy provider address").detail(format!(
                    "The state names the provider {:?} as Terraform 0.12 did, with no source. Give it one with \
                     \"{PROGRAM} state replace-provider -- {provider} SOURCE\".",
                    provider.type_name
                )));
            } else if !self.lock.providers.contains_key(provider) {
                let locked = self.locked_version(provider).filter(|_| !self.upgrade);
                self.sources.announce(provider, constraints, locked);
                wanted.push((provider, constraints, locked));
            }
        }
        let finder = &self.sources.finder;
        let select = |&(provider, constraints, locked): &_, _: &dyn Fn(())| {
            let mut reported = Diagnostics::new();
            (finder.select(provider, constraints, locked, &mut reported).zip(Some(constraints)), reported)
        };
        let mut releases = Vec::new();
        for (release, reported) in together::each(&wanted, select, |_, ()| ()) {
            releases.extend(release);
            diags.extend(reported);
        }
        let placed = self.place(&releases);
        for ((release, constraints), (installed, reported)) in releases.into_iter().zip(placed) {
            diags.extend(reported);
            if let Some(Installed { hashes, is_incomplete }) = diags.report(installed) {
                self.incomplete.extend(is_incomplete.then(|| release.provider.clone()));
                let locked = LockedProvider { version: release.version, constraints: constraints.clone(), hashes };
                self.lock.providers.insert(release.provider, locked);
            }
        }
    }

    /// A provider keeps the version of the one that it inherits from, though not its checksums: each registry has its
    /// own builds.
    fn locked_version(&self, provider: &Provider) -> Option<&'a Version> {
        let (locked, dialect) = (&self.previous.providers, self.sources.finder.network.cli.dialect);
        let inherited = || locked.iter().find(|(other, _)| dialect.inherits(other).as_ref() == Some(provider));
        Some(&locked.get(provider).or_else(|| Some(inherited()?.1))?.version)
    }

    fn place(&self, releases: &[(Release, &Constraints)]) -> Vec<(Result<Installed, Diagnostic>, Diagnostics)> {
        let (finder, root, previous) = (&self.sources.finder, &self.root, self.previous);
        // Made once for all, or one that fails would remove it from under another.
        let _made = releases.first().map(|_| MadeFolders::make(root));
        let place = |(release, _): &(Release, _), tell: &dyn Fn(News)| {
            let locked = previous.providers.get(&release.provider).filter(|locked| locked.version == release.version);
            let (hashes, mut reported) = (locked.map(|it| it.hashes.clone()).unwrap_or_default(), Diagnostics::new());
            (Placement { finder, release, root, tell }.install(hashes, &mut reported), reported)
        };
        together::each(releases, place, |(release, _), news| (self.sources.progress)(news.about(release)))
    }

    /// Carries over the lock entry of a provider that is needed but not installed, so that it stays locked for others.
    pub fn keep(&mut self, provider: &Provider) {
        self.lock
            .providers
            .extend(self.previous.providers.get(provider).map(|locked| (provider.clone(), locked.clone())));
    }

    /// The lock file for what was installed, and a warning if it will not serve other platforms.
    pub fn finish(self) -> (LockFile, Option<Diagnostic>) {
        let names = self.incomplete.iter().map(|provider| format!("  - {}\n", provider.short())).collect::<String>();
        let warning = Diagnostic::warning("Incomplete lock file information for providers").detail(format!(
            "No signed checksums came with these providers, so the lock file fits them on {} only:\n{names}\n\
             To add another platform, run:\n  {PROGRAM} providers lock -platform=OS_ARCH",
            Platform::current()
        ));
        (self.lock, (!names.is_empty()).then_some(warning))
    }

    fn check_built_in(&self, provider: &Provider, constraints: &Constraints) -> Result<(), Diagnostic> {
        let cause = if *provider != Provider::built_in() {
            "there is no such built-in provider"
        } else if !constraints.is_empty() {
            "a built-in provider has no version of its own; remove the constraint"
        } else {
            (self.sources.progress)(Event::BuiltIn(provider));
            return Ok(());
        };
        Err(Diagnostic::error("Invalid dependency on built-in provider")
            .detail(format!("Cannot use {provider}: {cause}.")))
    }
}
