//! Installs the modules that a configuration calls, as the loader asks for them.

mod address;
mod bucket;
mod checksum;
mod fetch;
mod git;
mod mercurial;
mod oci;
mod registry;
mod template;
mod vcs;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use config::{
    Manifest, ManifestEntry, ModuleConstraints, ModuleLocation, ModuleRequest, ModuleSource, Version, clean_path,
};
use diag::{Diagnostic, Diagnostics};

use self::address::Address;
use self::fetch::{Fetcher, RemoteSource, find_subdirectory};
use self::registry::Registry;
use crate::error::{Error, Result};
use crate::files::{self, Staging};
use crate::network::Network;
use crate::progress::{Event, Progress};

pub struct ModuleInstaller<'a> {
    fetcher: Fetcher<'a>,
    registry: Registry<'a>,
    data_directory: PathBuf,
    upgrade: bool,
    manifest: Manifest,
    /// For each module that came in a package, that package's folder, which its local paths may not leave.
    packages: HashMap<String, String>,
    /// Where each package went, so that many calls cost one download.
    fetched: HashMap<String, PathBuf>,
    /// The modules that are in no package, which wait for the outcome.
    local: Vec<(String, ManifestEntry)>,
    used: bool,
}

impl<'a> ModuleInstaller<'a> {
    /// With `upgrade`, modules that are installed already are fetched again.
    pub fn new(
        network: &'a Network,
        data_directory: &Path,
        upgrade: bool,
        progress: Progress<'a>,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            fetcher: Fetcher { network, progress },
            registry: Registry::new(network),
            data_directory: data_directory.to_owned(),
            upgrade,
            manifest: Manifest::read(data_directory)?,
            packages: HashMap::new(),
            fetched: HashMap::new(),
            local: Vec::new(),
            used: false,
        })
    }

    /// Gives the loader a call's module, fetching it if need be. `key` is its name in the manifest.
    pub fn resolve(&mut self, key: &str, request: &ModuleRequest, diags: &mut Diagnostics) -> Option<ModuleLocation> {
        self.used = true;
        let kept =
            self.manifest.locate(key, request).ok().filter(|kept| !self.upgrade && Path::new(&kept.directory).is_dir());
        let location = match (request.local(), kept.clone()) {
            (Some(local), _) => diags.report(self.confine(key, request, local))?,
            (None, kept) => {
                self.packages.insert(key.to_owned(), text(&self.package_directory(key)));
                diags.report(kept.map_or_else(|| self.install(key, request), Ok))?
            }
        };
        if kept.is_none_or(|kept| kept.directory != location.directory) {
            (self.fetcher.progress)(Event::ModuleInstalled { key, directory: Path::new(&location.directory) });
        }
        let (directory, version) = (location.directory.clone(), location.version.clone());
        let entry = ManifestEntry { source: request.source.to_string(), version, directory };
        if self.packages.contains_key(key) {
            self.manifest.entries.insert(key.to_owned(), entry);
        } else {
            self.local.push((key.to_owned(), entry));
        }
        Some(location)
    }

    /// Records what was fetched, and unless something failed the local modules too: as in Terraform, a failed init
    /// leaves those not installed.
    pub fn finish(mut self, succeeded: bool) -> Result<(), Diagnostic> {
        if succeeded {
            self.manifest.entries.extend(std::mem::take(&mut self.local));
        }
        if self.used { self.save() } else { Ok(()) }
    }

    fn save(&mut self) -> Result<(), Diagnostic> {
        let root = ManifestEntry { source: String::new(), version: None, directory: ".".into() };
        self.manifest.entries.insert(String::new(), root);
        let path = self.data_directory.join(Manifest::PATH);
        sys::disk::replace_with_folders(&path, &self.manifest.to_bytes(), sys::disk::PUBLIC).map_err(|error| {
            Diagnostic::error("Failed to update module manifest")
                .detail(format!("{} cannot be written: {error}.", path.display()))
        })
    }

    fn package_directory(&self, key: &str) -> PathBuf {
        self.data_directory.join("modules").join(key)
    }

    fn confine(
        &mut self,
        key: &str,
        request: &ModuleRequest,
        local: ModuleLocation,
    ) -> Result<ModuleLocation, Diagnostic> {
        let Some(package) = key.rsplit_once('.').and_then(|(parent, _)| self.packages.get(parent)) else {
            return Ok(local);
        };
        if !Path::new(&local.directory).starts_with(package) {
            return Err(Diagnostic::error(ESCAPES).detail(format!(
                "The source of the module {key:?} ({}) leads out of the package that was fetched. Name the whole \
                 package in the outer call, with the module's folder after //.",
                request.source_span
            )));
        }
        self.packages.insert(key.to_owned(), package.clone());
        Ok(local)
    }

    fn install(&mut self, key: &str, request: &ModuleRequest) -> Result<ModuleLocation, Diagnostic> {
        let (source, version) =
            self.locate(request.source, request.constraints).map_err(|problem| problem.at(request.call_span))?;
        let shown = match request.source {
            ModuleSource::Registry { package, .. } => package.to_string(),
            _ => Address::new(&source.package).to_string(),
        };
        (self.fetcher.progress)(Event::FetchingModule { key, source: &shown, version: version.as_ref() });
        let target = self.package_directory(key);
        let failed = |cause| download_failure(&source, &cause).at(request.call_span);
        let staging = self.stage(&source.package, &target).map_err(failed)?;
        let subdirectory = find_subdirectory(&staging.path(), &source.subdirectory).map_err(|cause| {
            let summary =
                if version.is_some() { "Unreadable module subdirectory" } else { "Failed to expand subdir globs" };
            Diagnostic::error(summary).detail(format!("For the module {key:?} ({}), {cause}.", request.source_span))
        })?;
        self.forget(key)?;
        staging.commit().map_err(failed)?;
        self.fetched.insert(source.package, target.clone());
        Ok(ModuleLocation { directory: text(&target.join(subdirectory)), version })
    }

    /// Where a source's files really are. For a registry, that depends on the version.
    fn locate(
        &mut self,
        source: &ModuleSource,
        constraints: &ModuleConstraints,
    ) -> Result<(RemoteSource, Option<Version>), Diagnostic> {
        match source {
            ModuleSource::Registry { package, subdirectory } => {
                let version = self.registry.choose(package, constraints)?;
                let mut source = self.registry.locate(package, &version)?;
                source.subdirectory = clean_path(&format!("./{}/{subdirectory}", source.subdirectory));
                Ok((source, Some(version)))
            }
            ModuleSource::Remote { package, subdirectory } => {
                Ok((RemoteSource { package: package.clone(), subdirectory: subdirectory.clone() }, None))
            }
            ModuleSource::Local(path) => {
                Ok((RemoteSource { package: format!("file::{path}"), subdirectory: String::new() }, None))
            }
        }
    }

    fn stage(&self, package: &str, target: &Path) -> Result<Staging> {
        let staging = Staging::new(&self.data_directory.join("modules"), target)?;
        match self.fetched.get(package).filter(|earlier| !earlier.is_symlink()) {
            Some(earlier) => files::copy_tree(earlier, &staging.path(), |_| true)?,
            None => self.fetcher.fetch(package, &staging)?,
        }
        Ok(staging)
    }

    /// Strikes out a module and those below it before its files change, so that no crash leaves a false record.
    fn forget(&mut self, key: &str) -> Result<(), Diagnostic> {
        if self.manifest.entries.remove(key).is_none() {
            return Ok(());
        }
        self.manifest.entries.extract_if(format!("{key}.")..format!("{key}/"), |_, _| true).for_each(drop);
        self.save()
    }
}

const ESCAPES: &str = "Local module path escapes module package";

fn download_failure(source: &RemoteSource, cause: &Error) -> Diagnostic {
    let detail = format!("Could not download \"{}\": {cause}.", Address::new(&source.package));
    Diagnostic::error("Failed to download module").detail(detail)
}

fn text(path: &Path) -> String {
    clean_path(&path.to_string_lossy())
}
