//! Finds a module's test files, and loads the modules that their runs name.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use addrs::{Dialect, ModulePath};
use config::{Constants, Files, Loader, Manifest, ModuleLocation, ModuleRequest, Requirements, clean_path};
use diag::{Diagnostic, Diagnostics};

use crate::TestFile;
use crate::file::RunModule;

const SUFFIXES: [&str; 4] = [".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json"];

/// Finds the module that the manifest has under a key.
pub type ModuleResolver<'a> = &'a mut dyn FnMut(&str, &ModuleRequest, &mut Diagnostics) -> Option<ModuleLocation>;

#[derive(Clone, Debug)]
pub struct Suite {
    /// In order of their paths.
    pub files: Vec<TestFile>,
    /// The files that only another dialect reads, and that no twin stands in for.
    pub left_out: Vec<String>,
    directory: String,
}

impl Suite {
    pub const DEFAULT_DIRECTORY: &str = "tests";

    /// Reads the test files in a module's directory, and in its test directory.
    pub fn read(
        files: &Files,
        directory: &str,
        test_directory: &str,
        dialect: Dialect,
        diags: &mut Diagnostics,
    ) -> Self {
        let mut paths = files.list(directory, &SUFFIXES).unwrap_or_default();
        match files.list(&clean_path(&format!("{directory}/{test_directory}")), &SUFFIXES) {
            Ok(more) => paths.extend(more),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                if test_directory != Self::DEFAULT_DIRECTORY {
                    let detail = format!("There is no directory {test_directory}. Check -test-directory.");
                    diags.push(Diagnostic::warning("Test directory does not exist").detail(detail));
                }
            }
            Err(error) => diags
                .push(Diagnostic::error("Failed to read test directory").detail(format!("{test_directory}: {error}."))),
        }
        paths.sort();
        paths.dedup();
        let twins: BTreeSet<_> = paths.iter().filter_map(|path| hidden_by(path)).collect();
        let is_alone = |path: &&String| hidden_by(path).is_some_and(|twin| paths.binary_search(&twin).is_err());
        let left_out = paths.iter().filter(is_alone).filter(|_| !dialect.reads_tofu_files()).cloned().collect();
        paths.retain(|path| if dialect.reads_tofu_files() { !twins.contains(path) } else { hidden_by(path).is_none() });
        let files =
            paths.into_iter().filter_map(|path| TestFile::read(files, directory, path, dialect, diags)).collect();
        Self { files, left_out, directory: directory.to_owned() }
    }

    pub fn load_modules(
        &mut self,
        loader: &mut Loader,
        constants: &Constants,
        resolve: ModuleResolver,
        diags: &mut Diagnostics,
    ) {
        for file in &mut self.files {
            let prefix = file.key();
            for run in &mut file.runs {
                let Some(module) = &mut run.module else { continue };
                let key = format!("{prefix}.{}", run.name);
                let Some(location) = resolve(&key, &request(module, &ModulePath::root(), &self.directory), diags)
                else {
                    continue;
                };
                let resolve_child = &mut |request: &ModuleRequest, diags: &mut Diagnostics| {
                    resolve(&format!("{key}.{}", Manifest::key(request.path)), request, diags)
                };
                module.config = Some(Arc::new(loader.load(&location.directory, constants, resolve_child, diags)));
            }
        }
    }

    pub fn names_modules(&self) -> bool {
        self.files.iter().flat_map(|file| &file.runs).any(|run| run.module.is_some())
    }

    /// Adds what the modules of the runs need.
    pub fn add_requirements(&self, requirements: &mut Requirements) {
        for (provider, constraints) in self.configs().flat_map(|config| config.requirements()) {
            requirements.entry(provider).or_default().extend(&constraints);
        }
    }

    /// The modules that runs name.
    pub fn configs(&self) -> impl Iterator<Item = &Arc<config::Config>> {
        self.files.iter().flat_map(|file| &file.runs).filter_map(|run| run.config())
    }
}

/// For a test file of OpenTofu's, the path of the one that it is read in place of.
fn hidden_by(path: &str) -> Option<String> {
    let (name, syntax) = path.rsplit_once('.')?;
    Some(format!("{}.tftest.{syntax}", name.strip_suffix(".tofutest")?))
}

fn request<'a>(module: &'a RunModule, path: &'a ModulePath, parent_directory: &'a str) -> ModuleRequest<'a> {
    let RunModule { source, constraints, span: call_span, source_span, .. } = module;
    ModuleRequest { path, source, constraints, parent_directory, call_span, source_span }
}
