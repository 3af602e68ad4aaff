//! Puts the required providers into a working folder, through the plugin cache if there is one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use addrs::Provider;
use config::{Constraints, Requirements};
use diag::{Diagnostic, Diagnostics};

use super::installed::find_executable;
use super::package::{self, Trust};
use super::{Platform, Release, Sources, package_directory};
use crate::digests;
use crate::error::{Error, Result};
use crate::files::Staging;
use crate::lock_file::{LockFile, LockedProvider};
use crate::progress::Event;

type Hashes = BTreeSet<String>;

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
        let mut releases = Vec::new();
        for (provider, constraints) in requirements {
            if provider.is_built_in() {
                diags.report(self.check_built_in(provider, constraints));
            } else if &*provider.namespace == "-" {
                diags.push(Diagnostic::error("Invalid legacy provider address").detail(format!(
                    "The state names the provider {:?} as Terraform 0.12 did, with no source. Give it one with \
                     \"terraform state replace-provider -- {provider} SOURCE\".",
                    provider.type_name
                )));
            } else if !self.lock.providers.contains_key(provider) {
                let locked = self.previous.providers.get(provider).filter(|_| !self.upgrade);
                let release = self.sources.select(provider, constraints, locked.map(|locked| &locked.version), diags);
                releases.extend(release.map(|release| (release, constraints.clone())));
            }
        }
        for (release, constraints) in releases {
            let installed = self.install_release(&release, diags);
            if let Some(hashes) = diags.report(installed) {
                let locked = LockedProvider { version: release.version, constraints, hashes };
                self.lock.providers.insert(release.provider, locked);
            }
        }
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
             To add another platform, run:\n  terraform providers lock -platform=OS_ARCH",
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

    fn install_release(&mut self, release: &Release, diags: &mut Diagnostics) -> Result<Hashes, Diagnostic> {
        let (Release { provider, version }, progress) = (release, self.sources.progress);
        let locked = self.previous.providers.get(provider).filter(|locked| locked.version == *version);
        let mut hashes = locked.map(|locked| locked.hashes.clone()).unwrap_or_default();
        let target = package_directory(&self.root, provider, version);
        if !hashes.is_empty() && digests::digest(&target).is_ok_and(|digest| hashes.contains(&digest)) {
            progress(Event::AlreadyInstalled(release));
            return Ok(hashes);
        }
        let cli = self.sources.network.cli;
        let Some(cache) = &cli.plugin_cache else { return self.fetch(release, &self.root.clone(), hashes, diags) };

        let cached = package_directory(cache, provider, version);
        let _turn = take_turn(&cached);
        let is_acceptable = |digest: &String| {
            hashes.contains(digest)
                || (cli.plugin_cache_may_break_lock_file && find_executable(&cached, provider).is_ok())
        };
        if let Some(digest) = digests::digest(&cached).ok().filter(is_acceptable) {
            progress(Event::FromCache(release));
            hashes.insert(digest);
        } else {
            hashes = self.fetch(release, cache, hashes, diags)?;
        }
        self.link(&cached, &target).map_err(|cause| release.failure(&cause))?;
        Ok(hashes)
    }

    /// Fetches into a tree of packages, and returns the locked hashes with the new ones.
    fn fetch(
        &mut self,
        release: &Release,
        root: &Path,
        mut hashes: Hashes,
        diags: &mut Diagnostics,
    ) -> Result<Hashes, Diagnostic> {
        let (Release { provider, version }, progress) = (release, self.sources.progress);
        let package = self.sources.package(release, &Platform::current())?;
        progress(Event::Installing(release));
        let target = package_directory(root, provider, version);
        let place = || {
            let staging = Staging::new(root, &target)?;
            let measured = package.fetch(self.sources.network, &staging, progress)?;
            if !hashes.is_empty() && !measured.is_among(&hashes) {
                return Err(Error(format!(
                    "the package matches none of the checksums in the lock file. If that was made on another \
                     platform, run \"terraform providers lock -platform={}\"; if not, the package has been changed",
                    Platform::current()
                )));
            }
            find_executable(&staging.path(), provider)?;
            // Another run may be using an equal package, and it may be the very folder that the new link leads to.
            if digests::digest(&target).as_ref() != Ok(&measured.contents) {
                staging.commit()?;
            }
            Ok(measured)
        };
        let measured = place().map_err(|cause| release.failure(&cause))?;
        if hashes.is_empty() && package.trust.listed().is_empty() {
            self.incomplete.push(provider.clone());
        }
        if matches!(package.trust, Trust::Unsigned { .. }) {
            diags.push(Diagnostic::warning("Signature validation was skipped").detail(format!(
                "OpenTofu's registry has no signing key for {release}, so only the registry vouches for it. To refuse \
                 such providers, set OPENTOFU_ENFORCE_GPG_VALIDATION=true."
            )));
        }
        hashes.extend(package.hashes(measured));
        progress(Event::Installed(release, &package.trust));
        Ok(hashes)
    }

    fn link(&self, cached: &Path, target: &Path) -> Result<()> {
        if fs::canonicalize(target).is_ok_and(|target| fs::canonicalize(cached).is_ok_and(|cached| cached == target)) {
            return Ok(());
        }
        let staging = Staging::new(&self.root, target)?;
        package::link(cached, &staging.path())?;
        staging.commit()
    }
}

/// Waits for other runs that want the same package of a cache. A cache that cannot be locked may still be read.
fn take_turn(cached: &Path) -> Option<File> {
    fs::create_dir_all(cached.parent()?).ok()?;
    let file = File::options().create(true).append(true).open(cached.with_extension("lock")).ok()?;
    file.lock().ok().map(|()| file)
}
