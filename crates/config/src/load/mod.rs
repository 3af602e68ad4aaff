//! Directories to a tree of modules.

mod backend;
mod constants;
mod file_name;
mod files;
mod manifest;
mod module_source;
mod provider_keys;
mod providers;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use addrs::{Dialect, ModulePath, Name};
use diag::{Diagnostic, Diagnostics, PROGRAM, Span};
use rustc_hash::FxHashMap;

pub use backend::BackendScope;
pub use constants::Constants;
pub use file_name::FileName;
pub use files::{Files, Snapshot, automatic_variable_files};
pub use manifest::{Manifest, ManifestEntry};

use self::constants::ConstantScope;
use crate::{Config, Module, ModuleCall, ModuleConstraints, ModuleSource, Version, clean_path, decode};

/// How deeply module calls may nest.
const MAX_MODULE_DEPTH: usize = 100;
/// How many module calls a tree may have in all, not counting `count` and `for_each`.
const MAX_MODULE_CALLS: usize = 100_000;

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

/// Parses each directory once, however often it is asked for.
pub struct Loader {
    files: Files,
    dialect: Dialect,
    is_guess: bool,
    /// The directory whose query files are read too.
    queried: Option<String>,
    parsed: FxHashMap<String, Parsed>,
}

#[derive(Clone)]
struct Parsed {
    module: Arc<Module>,
    has_errors: bool,
}

impl Loader {
    pub fn new(files: Files, dialect: Dialect) -> Self {
        Self { files, dialect, is_guess: false, queried: None, parsed: FxHashMap::default() }
    }

    /// Where nothing has told the dialect, a file that it would pass over is an error, unless a twin stands in for it.
    #[must_use]
    pub fn guessing(self, is_guess: bool) -> Self {
        Self { is_guess, ..self }
    }

    /// Has the module in this directory include its query files.
    #[must_use]
    pub fn querying(self, directory: &str) -> Self {
        Self { queried: Some(clean_path(directory)), ..self }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// One directory, without the modules that it calls. Its diagnostics are reported only the first time.
    pub fn module(&mut self, directory: &str, diags: &mut Diagnostics) -> Arc<Module> {
        self.root(directory, diags).module
    }

    /// The tree whose root is in this directory, which is `.` for a command. It checks `required_version` too.
    pub fn load(
        &mut self,
        directory: &str,
        constants: &Constants,
        resolve: Resolver,
        diags: &mut Diagnostics,
    ) -> Config {
        let Parsed { module, has_errors } = self.root(directory, diags);
        let mut root = Config::root(module, directory);
        if has_errors {
            return root;
        }
        let mark = diags.len();
        let scope = ConstantScope::for_sources(&root.module, directory, constants, diags);
        if !diags.has_errors_since(mark) {
            root.children = Descent { loader: self, resolve, calls: 0, stopped: false }.children(&root, &scope, diags);
        }
        if !diags.has_errors_since(mark) {
            providers::check(&root, diags);
        }
        root
    }

    fn root(&mut self, directory: &str, diags: &mut Diagnostics) -> Parsed {
        self.parse(directory, diags).unwrap_or_else(|error| {
            diags.push(Diagnostic::error("Failed to read module directory").detail(format!("{directory}: {error}.")));
            Parsed { module: Arc::new(Module { dialect: self.dialect, ..Module::default() }), has_errors: true }
        })
    }

    fn parse(&mut self, directory: &str, diags: &mut Diagnostics) -> io::Result<Parsed> {
        let key = clean_path(directory);
        if let Some(parsed) = self.parsed.get(&key) {
            return Ok(parsed.clone());
        }
        let mark = diags.len();
        let (mut paths, passed_over) = file_name::in_reading_order(self.files.module(directory)?, self.dialect);
        let place = |path: &String| FileName::parse(path).map(FileName::place);
        let is_alone = |path: &&String| self.is_guess && !paths.iter().any(|twin| place(twin) == place(path));
        diags.extend(passed_over.iter().filter(is_alone).map(|path| of_unknown_dialect(path)));
        if self.queried.as_ref() == Some(&key) {
            paths.extend(self.files.list(directory, &[".tfquery.hcl", ".tfquery.json"])?);
        }
        let files =
            paths.into_iter().filter_map(|path| diags.report(self.files.read(&path)).map(|bytes| (path, bytes)));
        let unread = Module { dialect: self.dialect, files: files.collect(), passed_over, ..Module::default() };
        let module = Arc::new(decode::module(unread, diags));
        let parsed = Parsed { module, has_errors: diags.has_errors_since(mark) };
        self.parsed.insert(key, parsed.clone());
        Ok(parsed)
    }
}

/// The loading of one tree.
struct Descent<'a, 'r> {
    loader: &'a mut Loader,
    resolve: Resolver<'r>,
    calls: usize,
    stopped: bool,
}

impl Descent<'_, '_> {
    fn children(&mut self, parent: &Config, scope: &ConstantScope, diags: &mut Diagnostics) -> BTreeMap<Name, Config> {
        let calls = parent.module.calls.values();
        calls.filter_map(|call| Some((call.name.clone(), self.child(parent, call, scope, diags)?))).collect()
    }

    fn child(
        &mut self,
        parent: &Config,
        call: &ModuleCall,
        scope: &ConstantScope,
        diags: &mut Diagnostics,
    ) -> Option<Config> {
        let path = parent.path.child(call.name.clone());
        self.count(&path, call, diags)?;
        let (source, constraints) = module_source::evaluate(scope, call, diags)?;
        let request = ModuleRequest {
            path: &path,
            source: &source,
            constraints: &constraints,
            parent_directory: &parent.directory,
            call_span: &call.span,
            source_span: call.source.span(),
        };
        let ModuleLocation { directory, version } = (self.resolve)(&request, diags)?;
        let parsed = self.loader.parse(&directory, diags).map_err(|error| unreadable(&request, &directory, &error));
        let Parsed { module, has_errors } = diags.report(parsed)?;
        let is_fetched = parent.is_fetched || !matches!(source, ModuleSource::Local(_));
        let (source, call_span) = (Some(source), Some(call.span.clone()));
        let mut config = Config { path, source, is_fetched, version, call_span, ..Config::root(module, directory) };
        if has_errors {
            return Some(config);
        }
        diags.extend(config.module.encryption.iter().map(|encryption| {
            let detail = "Only the root module's encryption block counts, so this one encrypts nothing.";
            Diagnostic::warning("Encryption block ignored").detail(detail).at(&encryption.span)
        }));
        let mark = diags.len();
        let arguments = config.arguments(call, diags);
        if !diags.has_errors_since(mark) {
            let scope = scope.child(&config.module, &config.directory, &arguments, diags);
            if !diags.has_errors_since(mark) {
                config.children = self.children(&config, &scope, diags);
            }
        }
        Some(config)
    }

    /// Past a limit the whole descent stops, since a module that calls itself twice would go on for ever.
    fn count(&mut self, path: &ModulePath, call: &ModuleCall, diags: &mut Diagnostics) -> Option<()> {
        self.calls += 1;
        if !self.stopped && (path.names().len() > MAX_MODULE_DEPTH || self.calls > MAX_MODULE_CALLS) {
            self.stopped = true;
            diags.push(Diagnostic::error("Too many nested modules").at(&call.span).detail(format!(
                "Modules can nest {MAX_MODULE_DEPTH} deep, with {MAX_MODULE_CALLS} calls in all. Look for a module \
                 that calls itself, directly or through others."
            )));
        }
        (!self.stopped).then_some(())
    }
}

fn of_unknown_dialect(path: &str) -> Diagnostic {
    Diagnostic::error("Cannot tell the dialect").detail(format!(
        "OpenTofu reads {path}. Terraform passes it over, and would destroy what it declares. Set \
         TUFF_DIALECT=opentofu to read it, or TUFF_DIALECT=terraform to leave it out."
    ))
}

fn unreadable(request: &ModuleRequest, directory: &str, error: &io::Error) -> Diagnostic {
    match request.source {
        ModuleSource::Local(_) => Diagnostic::error("Unreadable module directory")
            .detail(format!("{directory} cannot be read: {error}. Check the source at {}.", request.source_span)),
        _ => Diagnostic::error("Module not installed")
            .detail(format!(
                "Its copy in {directory} cannot be read: {error}. Run \"{PROGRAM} init\" to install it again."
            ))
            .at(request.call_span),
    }
}
