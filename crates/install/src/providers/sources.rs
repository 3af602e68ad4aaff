//! The places to get providers from, in order, and the choice of a version among what they have.

use std::fmt;
use std::path::PathBuf;

use addrs::Provider;
use config::{Constraints, Version};
use diag::{Diagnostic, Diagnostics, PROGRAM};
use url::Url;

use super::package::{Location, Package, Trust};
use super::registry::Found;
use super::{Platform, filesystem, network_mirror, oci_mirror, registry};
use crate::error::{Context, Error, Result, fail};
use crate::network::Network;
use crate::progress::{Event, Progress};

#[derive(Clone, Debug)]
pub enum Origin {
    /// The registry that a provider's address names.
    Registry,
    Filesystem(PathBuf),
    NetworkMirror(Url),
    /// With the template of its repositories.
    OciMirror(String),
}

impl Origin {
    pub fn network_mirror(address: &str) -> Result<Self> {
        let url = Url::parse(address).context(|| "the mirror's address is not a URL".into())?;
        if url.scheme() != "https" {
            fail!("a network mirror must be at an https: address");
        }
        Ok(Self::NetworkMirror(url))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry => f.write_str("its registry"),
            Self::Filesystem(path) => path.display().fmt(f),
            Self::NetworkMirror(url) => f.write_str(&net::shown(url)),
            Self::OciMirror(template) => f.write_str(template),
        }
    }
}

pub struct Sources<'a> {
    pub(super) finder: Finder<'a>,
    pub(super) progress: Progress<'a>,
}

/// The part that reports no progress, and so can serve several threads.
pub(super) struct Finder<'a> {
    pub(super) network: &'a Network<'a>,
    /// In place of what the CLI configuration says.
    only: Option<Vec<Origin>>,
}

/// A version of a provider that was chosen.
pub struct Release {
    pub provider: Provider,
    pub version: Version,
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} v{}", self.provider.short(), self.version)
    }
}

impl Release {
    pub(super) fn failure(&self, cause: &Error) -> Diagnostic {
        Diagnostic::error("Failed to install provider").detail(format!("Error while installing {self}: {cause}."))
    }
}

impl<'a> Sources<'a> {
    /// The sources of the CLI configuration, or `only` these.
    pub fn new(network: &'a Network<'a>, only: Option<Vec<Origin>>, progress: Progress<'a>) -> Self {
        Self { finder: Finder { network, only }, progress }
    }

    /// The locked version if one is given, else the newest that fits.
    pub fn select(
        &self,
        provider: &Provider,
        constraints: &Constraints,
        locked: Option<&Version>,
        diags: &mut Diagnostics,
    ) -> Option<Release> {
        self.announce(provider, constraints, locked);
        self.finder.select(provider, constraints, locked, diags)
    }

    pub(super) fn announce(&self, provider: &Provider, constraints: &Constraints, locked: Option<&Version>) {
        (self.progress)(locked.map_or(Event::Finding(provider, constraints), |_| Event::Reusing(provider)));
    }
}

impl Finder<'_> {
    fn origins(&self, provider: &Provider) -> Vec<Origin> {
        if let Some(origins) = &self.only {
            return origins.clone();
        }
        if let Some(methods) = &self.network.cli.methods {
            return methods
                .iter()
                .filter(|method| method.serves(provider))
                .map(|method| method.origin.clone())
                .collect();
        }
        // Whatever is in one of the usual folders is never looked for in a registry.
        let mut mirrors = filesystem::implied_mirrors(self.network.cli.dialect);
        mirrors.retain(|mirror| filesystem::entries(mirror, provider).is_ok_and(|entries| !entries.is_empty()));
        if mirrors.is_empty() { vec![Origin::Registry] } else { mirrors.into_iter().map(Origin::Filesystem).collect() }
    }

    pub(super) fn select(
        &self,
        provider: &Provider,
        constraints: &Constraints,
        locked: Option<&Version>,
        diags: &mut Diagnostics,
    ) -> Option<Release> {
        let version = self.choose(provider, constraints, locked, diags).map_err(|cause| {
            let summary = if self.lacks_registry(provider) {
                "Invalid provider registry host"
            } else {
                "Failed to query available provider packages"
            };
            Diagnostic::error(summary).detail(format!(
                "No version of the provider {} could be chosen: {cause}.\n\n\
                 To see which modules need it, run:\n    {PROGRAM} providers",
                provider.short()
            ))
        });
        diags.report(version).map(|version| Release { provider: provider.clone(), version })
    }

    fn lacks_registry(&self, provider: &Provider) -> bool {
        self.origins(provider).iter().any(|origin| matches!(origin, Origin::Registry))
            && self.network.is_known_to_lack(&provider.hostname, registry::SERVICE)
    }

    fn choose(
        &self,
        provider: &Provider,
        constraints: &Constraints,
        locked: Option<&Version>,
        diags: &mut Diagnostics,
    ) -> Result<Version> {
        if let Some(locked) = locked.filter(|locked| !constraints.allows(locked)) {
            fail!(
                "the locked version {locked} does not fit \"{constraints}\"; run \"{PROGRAM} init -upgrade\" to choose anew"
            );
        }
        let (origins, mut versions) = (self.origins(provider), Vec::new());
        for origin in &origins {
            versions.extend(self.versions(origin, provider, diags)?);
        }
        let places = origins.iter().map(Origin::to_string).collect::<Vec<_>>().join(" or ");
        match (locked, versions.iter().max()) {
            _ if origins.is_empty() => fail!("no method in the CLI configuration's provider_installation serves it"),
            (_, None) => fail!("it is not in {places}; check its source in required_providers, in every module"),
            (Some(locked), _) if versions.contains(locked) => Ok(locked.clone()),
            (Some(locked), _) => fail!("the locked version {locked} is not in {places}"),
            (None, Some(newest)) => match versions.iter().filter(|version| constraints.allows(version)).max() {
                Some(version) => Ok(version.clone()),
                None => fail!("no release in {places} fits the constraints \"{constraints}\"; the newest is {newest}"),
            },
        }
    }

    fn versions(&self, origin: &Origin, provider: &Provider, diags: &mut Diagnostics) -> Result<Vec<Version>> {
        match origin {
            Origin::Registry => registry::versions(self.network, provider, diags),
            Origin::NetworkMirror(mirror) => network_mirror::versions(self.network, mirror, provider),
            Origin::OciMirror(template) => oci_mirror::versions(self.network, template, provider),
            Origin::Filesystem(mirror) => {
                Ok(filesystem::entries(mirror, provider)?.into_iter().map(|entry| entry.version).collect())
            }
        }
    }

    /// The package from the first source that has it.
    pub(super) fn package(&self, release: &Release, platform: &Platform) -> Result<Package, Diagnostic> {
        let incompatible = |cause: String| {
            Diagnostic::error("Incompatible provider version")
                .detail(format!("The provider {release} {cause}. Choose another version with a constraint."))
        };
        for origin in self.origins(&release.provider) {
            match self.find(&origin, release, platform).map_err(|cause| release.failure(&cause))? {
                Found::Package(package) => return Ok(package),
                Found::OtherProtocols(protocols) => {
                    return Err(incompatible(format!("speaks plugin protocol {}, not 5 or 6", protocols.join(", "))));
                }
                Found::Nothing => {}
            }
        }
        Err(incompatible(format!("has no package for {platform}")))
    }

    fn find(&self, origin: &Origin, release: &Release, platform: &Platform) -> Result<Found> {
        let Release { provider, version } = release;
        let package = match origin {
            Origin::Registry => return registry::package(self.network, provider, version, platform),
            Origin::NetworkMirror(mirror) => {
                network_mirror::package(self.network, mirror, provider, version, platform)?
            }
            Origin::OciMirror(template) => oci_mirror::package(self.network, template, provider, version, platform)?,
            Origin::Filesystem(mirror) => {
                let mut entries = filesystem::entries(mirror, provider)?.into_iter();
                entries.find(|entry| entry.version == *version && entry.platform == *platform).map(|entry| {
                    let location =
                        if entry.packed { Location::Archive(entry.path) } else { Location::Directory(entry.path) };
                    Package { location, expected: Vec::new(), trust: Trust::Unauthenticated }
                })
            }
        };
        Ok(package.map_or(Found::Nothing, Found::Package))
    }
}
