//! `modules.json`, in which `init` records where it put each module.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use addrs::ModulePath;
use diag::{Diagnostic, Diagnostics, PROGRAM};
use serde::{Deserialize, Serialize};

use super::{ModuleLocation, ModuleRequest};
use crate::{ModuleSource, Version};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// By [`Manifest::key`].
    pub entries: BTreeMap<String, ManifestEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManifestEntry {
    /// Empty for the root.
    pub source: String,
    pub version: Option<Version>,
    pub directory: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Stored {
    modules: Option<Vec<StoredEntry>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct StoredEntry {
    key: String,
    source: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    version: String,
    dir: String,
}

impl Manifest {
    /// Its place within the data directory.
    pub const PATH: &str = "modules/modules.json";

    /// The names of the calls, joined by dots.
    pub fn key(path: &ModulePath) -> String {
        path.names().join(".")
    }

    /// Reads the manifest of a data directory. Where there is none, no module is installed.
    pub fn read(data_directory: &Path) -> Result<Self, Diagnostic> {
        let path = data_directory.join(Self::PATH);
        let manifest = match std::fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error.to_string()),
            Ok(bytes) => Self::parse(&bytes),
        };
        manifest.map_err(|cause| {
            Diagnostic::error("Failed to read module manifest")
                .detail(format!("{} cannot be used: {cause}. Delete it and run \"{PROGRAM} init\".", path.display()))
        })
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = sys::disk::decode_text(bytes).map_err(|error| error.to_string())?;
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let stored: Stored = serde_json::from_str(&text).map_err(|error| error.to_string())?;
        let entries = stored.modules.into_iter().flatten().map(|StoredEntry { key, source, version, dir }| {
            let version = (!version.is_empty()).then(|| Version::of_module(&version)).transpose()?;
            Ok((key, ManifestEntry { source, version, directory: dir }))
        });
        Ok(Self { entries: entries.collect::<Result<_, String>>()? })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let modules = self.entries.iter().map(|(key, entry)| StoredEntry {
            key: key.clone(),
            source: entry.source.clone(),
            version: entry.version.as_ref().map(Version::to_string).unwrap_or_default(),
            dir: entry.directory.clone(),
        });
        serde_json::to_vec(&Stored { modules: Some(modules.collect()) }).unwrap_or_default()
    }

    /// Finds an installed module, provided that it is still what the call asks for.
    pub fn resolve(&self, request: &ModuleRequest, diags: &mut Diagnostics) -> Option<ModuleLocation> {
        diags.report(self.locate(&Self::key(request.path), request))
    }

    /// As [`Manifest::resolve`], for a module that is recorded under another key than its path.
    pub fn locate(&self, key: &str, request: &ModuleRequest) -> Result<ModuleLocation, Diagnostic> {
        let stale = |summary: &str, cause: String, span| {
            Err(Diagnostic::error(summary).detail(format!("{cause}. Run \"{PROGRAM} init\" to install it.")).at(span))
        };
        let Some(entry) = self.entries.get(key) else {
            return stale("Module not installed", "This module has not been installed here".into(), request.call_span);
        };
        if !entry.has_source(request.source) {
            let cause = "The module that is installed came from another source than this one".into();
            return stale("Module source has changed", cause, request.source_span);
        }
        if !request.constraints.is_empty()
            && !entry.version.as_ref().is_some_and(|version| request.constraints.allows(version))
        {
            let installed = entry.version.as_ref().map_or("no version".into(), |version| format!("version {version}"));
            let cause = format!("The installed module has {installed}, and this call needs {}", request.constraints);
            return stale("Module version requirements have changed", cause, request.source_span);
        }
        Ok(ModuleLocation { directory: entry.directory.clone(), version: entry.version.clone() })
    }
}

impl ManifestEntry {
    /// Old releases recorded sources as they were written, so the text alone does not tell.
    fn has_source(&self, source: &ModuleSource) -> bool {
        self.source.parse::<ModuleSource>().is_ok_and(|recorded| recorded == *source)
    }
}
