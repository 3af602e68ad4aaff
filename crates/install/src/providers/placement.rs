//! Puts one release into a working folder, through the plugin cache if there is one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use diag::{Diagnostic, Diagnostics, PROGRAM};

use super::installed::find_executable;
use super::package::{self, Trust};
use super::sources::Finder;
use super::{Platform, Release, package_directory};
use crate::digests;
use crate::error::{Error, Result};
use crate::files::Staging;
use crate::progress::Event;

type Hashes = BTreeSet<String>;

pub(super) struct Placement<'a> {
    pub finder: &'a Finder<'a>,
    pub release: &'a Release,
    /// The working folder's tree of packages.
    pub root: &'a Path,
    pub tell: &'a dyn Fn(News),
}

pub(super) struct Installed {
    /// The locked hashes, with the new ones.
    pub hashes: Hashes,
    /// They fit this platform only.
    pub is_incomplete: bool,
}

/// An [`Event`] about the release, in a form that can wait for its turn on another thread.
pub(super) enum News {
    AlreadyInstalled,
    FromCache,
    Installing,
    Downloading { done: u64, total: Option<u64> },
    DownloadEnded,
    Installed(Trust),
}

impl News {
    pub(super) fn about<'a>(&'a self, release: &'a Release) -> Event<'a> {
        match self {
            Self::AlreadyInstalled => Event::AlreadyInstalled(release),
            Self::FromCache => Event::FromCache(release),
            Self::Installing => Event::Installing(release),
            &Self::Downloading { done, total } => Event::Downloading { done, total },
            Self::DownloadEnded => Event::DownloadEnded,
            Self::Installed(trust) => Event::Installed(release, trust),
        }
    }
}

impl Placement<'_> {
    pub(super) fn install(&self, mut hashes: Hashes, diags: &mut Diagnostics) -> Result<Installed, Diagnostic> {
        let release @ Release { provider, version } = self.release;
        let target = package_directory(self.root, provider, version);
        if !hashes.is_empty() && digests::digest(&target).is_ok_and(|digest| hashes.contains(&digest)) {
            (self.tell)(News::AlreadyInstalled);
            return Ok(Installed { hashes, is_incomplete: false });
        }
        let cli = self.finder.network.cli;
        let Some(cache) = &cli.plugin_cache else { return self.fetch(self.root, hashes, diags) };

        let cached = package_directory(cache, provider, version);
        let _turn = take_turn(&cached);
        let is_acceptable = |digest: &String| {
            hashes.contains(digest)
                || (cli.plugin_cache_may_break_lock_file && find_executable(&cached, provider).is_ok())
        };
        let installed = match digests::digest(&cached).ok().filter(is_acceptable) {
            Some(digest) => {
                (self.tell)(News::FromCache);
                hashes.insert(digest);
                Installed { hashes, is_incomplete: false }
            }
            None => self.fetch(cache, hashes, diags)?,
        };
        self.link(&cached, &target).map_err(|cause| release.failure(&cause))?;
        Ok(installed)
    }

    /// Fetches into a tree of packages.
    fn fetch(&self, root: &Path, mut hashes: Hashes, diags: &mut Diagnostics) -> Result<Installed, Diagnostic> {
        let release @ Release { provider, version } = self.release;
        let package = self.finder.package(release, &Platform::current())?;
        (self.tell)(News::Installing);
        let progress = |event: Event| match event {
            Event::Downloading { done, total } => (self.tell)(News::Downloading { done, total }),
            _ => (self.tell)(News::DownloadEnded),
        };
        let target = package_directory(root, provider, version);
        let place = || {
            let staging = Staging::new(root, &target)?;
            let measured = package.fetch(self.finder.network, &staging, &progress)?;
            if !hashes.is_empty() && !measured.is_among(&hashes) {
                return Err(Error(format!(
                    "the package matches none of the checksums in the lock file. If that was made on another \
                     platform, run \"{PROGRAM} providers lock -platform={}\"; if not, the package has been changed",
                    Platform::current()
                )));
            }
            find_executable(&staging.path(), provider)?;
            // Another run may be using an equal package, and it may be the very folder that the new link leads to.
            if digests::digest(&target).as_ref() != Ok(&measured.contents) {
                let unpacked = measured.is_unpacked().then(|| digests::Unpacked::settle(&staging.path())).flatten();
                staging.commit()?;
                unpacked.iter().for_each(|unpacked| unpacked.remember(&target, &measured.contents));
            }
            Ok(measured)
        };
        let measured = place().map_err(|cause| release.failure(&cause))?;
        let is_incomplete = hashes.is_empty() && package.trust.listed().is_empty();
        if matches!(package.trust, Trust::Unsigned { .. }) {
            diags.push(Diagnostic::warning("Signature validation was skipped").detail(format!(
                "OpenTofu's registry has no signing key for {release}, so only the registry vouches for it. To refuse \
                 such providers, set OPENTOFU_ENFORCE_GPG_VALIDATION=true."
            )));
        }
        hashes.extend(package.hashes(measured));
        (self.tell)(News::Installed(package.trust));
        Ok(Installed { hashes, is_incomplete })
    }

    fn link(&self, cached: &Path, target: &Path) -> Result<()> {
        if fs::canonicalize(target).is_ok_and(|target| fs::canonicalize(cached).is_ok_and(|cached| cached == target)) {
            return Ok(());
        }
        let staging = Staging::new(self.root, target)?;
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
