//! The module registry protocol.

use std::collections::HashMap;

use config::{ModuleConstraints, RegistryPackage, Version};
use diag::Diagnostic;
use serde::Deserialize;

use super::fetch::RemoteSource;
use crate::error::{Error, Result};
use crate::network::Network;
use crate::network::http::Document;

/// Asks each question once.
pub(super) struct Registry<'a> {
    network: &'a Network<'a>,
    versions: HashMap<RegistryPackage, Vec<Version>>,
    locations: HashMap<(RegistryPackage, Version), RemoteSource>,
}

#[derive(Deserialize)]
struct Listing {
    modules: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    versions: Option<Vec<ListedVersion>>,
}

#[derive(Deserialize)]
struct ListedVersion {
    #[serde(default)]
    version: String,
}

/// OpenTofu's registry answers in the body; Terraform's in a header.
#[derive(Deserialize)]
struct Download {
    location: String,
}

impl<'a> Registry<'a> {
    pub(super) fn new(network: &'a Network) -> Self {
        Self { network, versions: HashMap::new(), locations: HashMap::new() }
    }

    /// The newest version that fits.
    pub(super) fn choose(
        &mut self,
        package: &RegistryPackage,
        constraints: &ModuleConstraints,
    ) -> Result<Version, Diagnostic> {
        if !self.versions.contains_key(package) {
            self.versions.insert(package.clone(), self.list(package)?);
        }
        let versions = self.versions.get(package).into_iter().flatten();
        let chosen = versions.clone().filter(|version| constraints.selects(version)).max();
        chosen.cloned().ok_or_else(|| match versions.filter(|version| !version.is_prerelease()).max() {
            Some(newest) => Diagnostic::error("Unresolvable module version constraint")
                .detail(format!("No version of {package} fits \"{constraints}\". The newest is {newest}.")),
            None => Diagnostic::error("Module has no versions")
                .detail(format!("The registry lists no release of {package}. A prerelease must be named exactly.")),
        })
    }

    fn list(&self, package: &RegistryPackage) -> Result<Vec<Version>, Diagnostic> {
        let failed = |cause| unreachable(package, &cause);
        let document = self.get(package, &["versions"]).map_err(failed)?;
        if document.is_missing() {
            let detail = format!("The registry has no module {package}. Check the source, and your credentials.");
            return Err(Diagnostic::error("Module not found").detail(detail));
        }
        let listing: Listing = document.successful().and_then(|document| document.json()).map_err(failed)?;
        let listed = listing.modules.into_iter().take(1).flat_map(|module| module.versions).flatten();
        Ok(listed.filter_map(|listed| Version::of_module(&listed.version).ok()).collect())
    }

    pub(super) fn locate(&mut self, package: &RegistryPackage, version: &Version) -> Result<RemoteSource, Diagnostic> {
        let key = (package.clone(), version.clone());
        if let Some(source) = self.locations.get(&key) {
            return Ok(source.clone());
        }
        let failed = |cause| unreachable(package, &cause);
        let document =
            self.get(package, &[&version.to_string(), "download"]).and_then(Document::successful).map_err(failed)?;
        let location = match document.header("X-Terraform-Get") {
            Some(location) => location.to_owned(),
            None => document.json::<Download>().map_err(failed)?.location,
        };
        let source = RemoteSource::named_by(&document, &location).map_err(|cause| {
            Diagnostic::error("Invalid package location from module registry")
                .detail(format!("For {package} {version}, {cause}."))
        })?;
        Ok(self.locations.entry(key).or_insert(source).clone())
    }

    fn get(&self, package: &RegistryPackage, path: &[&str]) -> Result<Document> {
        let host = package.hostname.parse()?;
        let segments = [&*package.namespace, &package.name, &package.system].into_iter().chain(path.iter().copied());
        self.network.get(&host, &net::under(&self.network.service(&host, "modules.v1")?, segments))
    }
}

fn unreachable(package: &RegistryPackage, cause: &Error) -> Diagnostic {
    Diagnostic::error("Error accessing remote module registry").detail(format!("Failed to look up {package}: {cause}."))
}
