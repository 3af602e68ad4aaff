//! Packages for any platform, fetched not to be run but to be recorded in a lock file or kept in a mirror.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use addrs::Provider;
use diag::Diagnostic;

use super::network_mirror::{Archive, Archives, Index};
use super::package::{Location, Package, Trust};
use super::{Platform, Release, Sources, filesystem, package_directory, provider_directory};
use crate::digests;
use crate::error::{Context, Result};
use crate::files::{self, Staging};

impl Sources<'_> {
    /// The hashes that a lock file should have for a platform.
    pub fn hashes(&self, release: &Release, platform: &Platform) -> Result<(BTreeSet<String>, Trust), Diagnostic> {
        let package = self.finder.package(release, platform)?;
        let measured =
            Staging::scratch().and_then(|staging| package.fetch(self.finder.network, &staging, self.progress));
        Ok((package.hashes(measured.map_err(|cause| release.failure(&cause))?), package.trust))
    }

    /// Whether the plugin cache has this platform's package, and the lock file vouches for it already.
    pub fn is_cached(&self, release: &Release, platform: &Platform, locked: &BTreeSet<String>) -> bool {
        self.finder.network.cli.plugin_cache.as_ref().is_some_and(|cache| {
            let cached =
                package_directory(cache, &release.provider, &release.version).with_file_name(platform.to_string());
            digests::digest(&cached).is_ok_and(|digest| locked.contains(&digest))
        })
    }

    /// Downloads a package into a mirror as a zip file.
    pub fn mirror(&self, release: &Release, platform: &Platform, mirror: &Path) -> Result<Trust, Diagnostic> {
        let reworded = |summary: &str, problem: Diagnostic| Diagnostic::error(summary).detail(&problem.detail);
        let package = self
            .finder
            .package(release, platform)
            .map_err(|problem| reworded("Provider release not available", problem))?;
        let name = filesystem::zip_name(&release.provider, &release.version, platform);
        let target = provider_directory(mirror, &release.provider).join(name);
        let keep = || {
            let staging = Staging::new(mirror, &target)?;
            package.fetch(self.finder.network, &staging, self.progress)?;
            let moved =
                files::remove(&staging.path()).and_then(|()| std::fs::rename(staging.download(), staging.path()));
            moved.context(|| format!("cannot write {}", target.display()))?;
            staging.commit()
        };
        keep().map_err(|cause| reworded("Cannot download provider release", release.failure(&cause)))?;
        Ok(package.trust)
    }

    /// Writes the files that let a web server offer a provider's zip files as a network mirror.
    pub fn index_mirror(&self, provider: &Provider, mirror: &Path) -> Result<()> {
        let (mut index, mut releases) = (Index::default(), BTreeMap::<String, Archives>::new());
        for entry in filesystem::entries(mirror, provider)?.into_iter().filter(|entry| entry.packed) {
            let url = entry.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let package = Package {
                location: Location::Archive(entry.path),
                expected: Vec::new(),
                trust: Trust::Unauthenticated,
            };
            let hashes = Some(vec![package.fetch(self.finder.network, &Staging::scratch()?, self.progress)?.contents]);
            index.versions.insert(entry.version.to_string(), serde_json::json!({}));
            let archives = &mut releases.entry(entry.version.to_string()).or_default().archives;
            archives.insert(entry.platform.to_string(), Archive { hashes, url });
        }
        let directory = provider_directory(mirror, provider);
        releases
            .iter()
            .try_for_each(|(version, archives)| write(&directory.join(format!("{version}.json")), archives))?;
        if releases.is_empty() { Ok(()) } else { write(&directory.join("index.json"), &index) }
    }
}

fn write(path: &Path, document: &impl serde::Serialize) -> Result<()> {
    let step = || format!("cannot write {}", path.display());
    sys::disk::replace_with_folders(path, &serde_json::to_vec_pretty(document).context(step)?, sys::disk::PUBLIC)
        .context(step)
}
