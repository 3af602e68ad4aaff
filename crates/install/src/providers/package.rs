//! One release of a provider for one platform: fetching it, and checking it against what its source promised.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use url::Url;

use crate::archive::{self, Format};
use crate::error::{Context, Result, fail};
use crate::files::Staging;
use crate::network::Network;
use crate::oci::{Digest, Repository};
use crate::progress::Progress;
use crate::{digests, hash};

pub(super) struct Package {
    pub(super) location: Location,
    /// The package must have one of these hashes, if there are any.
    pub(super) expected: Vec<String>,
    pub(super) trust: Trust,
}

pub(super) enum Location {
    Directory(PathBuf),
    Archive(PathBuf),
    Remote(Url),
    /// In an OCI registry.
    Layer(Repository, Digest),
}

/// How far a package's source vouches for it.
#[derive(Clone, Debug)]
pub enum Trust {
    Unauthenticated,
    Checksum,
    /// The signature covers the packages for all platforms, which have these hashes.
    Signed {
        key_id: String,
        hashes: Vec<String>,
    },
    /// OpenTofu's registry has no key for the provider, and itself lists these hashes.
    Unsigned {
        hashes: Vec<String>,
    },
}

impl Trust {
    /// The hashes of the archives for all platforms, which only a registry gives.
    pub(super) fn listed(&self) -> &[String] {
        match self {
            Self::Unauthenticated | Self::Checksum => &[],
            Self::Signed { hashes, .. } | Self::Unsigned { hashes } => hashes,
        }
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unauthenticated => f.write_str("unauthenticated"),
            Self::Checksum => f.write_str("verified checksum"),
            Self::Signed { key_id, .. } => write!(f, "signed, key ID {key_id}"),
            Self::Unsigned { .. } => f.write_str("unsigned"),
        }
    }
}

/// The hashes of what was really fetched.
pub(super) struct Measured {
    pub(super) contents: String,
    archive: Option<String>,
}

impl Measured {
    pub(super) fn is_unpacked(&self) -> bool {
        self.archive.is_some()
    }

    pub(super) fn is_among<'a>(&self, hashes: impl IntoIterator<Item = &'a String>) -> bool {
        hashes.into_iter().any(|hash| *hash == self.contents || Some(hash) == self.archive.as_ref())
    }
}

impl Package {
    /// Leaves the package's folder, or a link to it, at the staging path. A download stays beside it.
    pub(super) fn fetch(&self, network: &Network, staging: &Staging, progress: Progress) -> Result<Measured> {
        let measured = match &self.location {
            Location::Directory(directory) => {
                link(directory, &staging.path())?;
                Measured { contents: digests::digest(directory)?, archive: None }
            }
            Location::Archive(archive) => self.unpack(archive, hash::of_zip(archive)?, &staging.path())?,
            Location::Remote(url) => {
                let sum = network.http.download(url, &staging.download(), progress)?;
                self.unpack(&staging.download(), hash::zip_hash(&sum), &staging.path())?
            }
            Location::Layer(repository, digest) => {
                repository.download(network, digest, &staging.download(), progress)?;
                self.unpack(&staging.download(), hash::of_zip(&staging.download())?, &staging.path())?
            }
        };
        if !self.expected.is_empty() && !measured.is_among(&self.expected) {
            fail!("the package does not have any of the checksums that its source lists");
        }
        Ok(measured)
    }

    /// Nothing is unpacked until the archive's own hash has been checked.
    fn unpack(&self, archive: &Path, zip_hash: String, into: &Path) -> Result<Measured> {
        if !self.trust.listed().is_empty() && !self.expected.contains(&zip_hash) {
            fail!("the downloaded archive has the checksum {zip_hash}, which is not the one that the registry lists");
        }
        let sums = archive::unpack_with_sums(archive, Format::Zip, into)?;
        Ok(Measured { contents: hash::of_unpacked(into, sums)?, archive: Some(zip_hash) })
    }

    /// What a lock file may record of a package that was fetched.
    pub(super) fn hashes(&self, measured: Measured) -> BTreeSet<String> {
        // A layer's digest is the one that a registry would have listed for its archive.
        let archive = measured.archive.filter(|_| matches!(self.location, Location::Layer(..)));
        self.trust.listed().iter().cloned().chain(archive).chain([measured.contents]).collect()
    }
}

pub(super) fn link(directory: &Path, at: &Path) -> Result<()> {
    let linked = std::path::absolute(directory).and_then(|directory| sys::disk::link(directory, at));
    linked.context(|| format!("cannot link to {}", directory.display()))
}
