//! Directories to a tree of modules.

mod files;
mod manifest;

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{ModulePath, Name};
use cty::Value;
use diag::{Diagnostics, Span};

pub use files::{Files, Snapshot};
pub use manifest::{Manifest, ManifestEntry};

use crate::{Config, Module, ModuleConstraints, ModuleSource, Version, clean_path};

/// How deeply module calls may nest.
pub const MAX_MODULE_DEPTH: usize = 100;
/// How many module calls a tree may have in all, not counting `count` and `for_each`.
pub const MAX_MODULE_CALLS: usize = 100_000;

/// A module call that is to be given its directory.
pub struct ModuleRequest<'a> {
    pub path: &'a ModulePath,
    pub source: &'a ModuleSource,
    /// Empty unless the source is in a registry.
    pub constraints: &'a ModuleConstraints,
    pub parent_directory: &'a str,
    pub call_span: &'a Span,
    pub source_span: &'a Span,
}

#[derive(Clone, Debug)]
pub struct ModuleLocation {
    /// As `path.module` is to show it.
    pub directory: String,
    pub version: Option<Version>,
}

impl ModuleRequest<'_> {
    /// Where the module lies, if its source is a local path.
    pub fn local(&self) -> Option<ModuleLocation> {
        let ModuleSource::Local(path) = self.source else { return None };
        Some(ModuleLocation { directory: clean_path(&format!("{}/{path}", self.parent_directory)), version: None })
    }
}

/// Finds each call's module, or reports why not. Parents are asked for before their children.
pub type Resolver<'a> = &'a mut dyn FnMut(&ModuleRequest, &mut Diagnostics) -> Option<ModuleLocation>;

/// What the `source` and `version` of module calls are evaluated with.
pub struct Constants<'a> {
    /// The values given for the root module's variables, not yet converted. Only those of `const` ones are used.
    pub variables: &'a BTreeMap<Name, Value>,
    pub functions: &'a functions::Context,
    /// `terraform.workspace`
    pub workspace: &'a str,
}

/// Parses each directory once, however often it is asked for.
pub struct Loader {
    files: Files,
}

impl Loader {
    pub fn new(files: Files) -> Self {
        Self { files }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// One directory, without the modules that it calls. Its diagnostics are reported only the first time.
    pub fn module(&mut self, _directory: &str, _diags: &mut Diagnostics) -> Arc<Module> {
        todo!()
    }

    /// The tree whose root is in this directory, which is `.` for a command. It checks `required_version` too.
    pub fn load(&mut self, _directory: &str, _constants: &Constants, _resolve: Resolver, _diags: &mut Diagnostics) -> Config {
        todo!()
    }
}
