//! A folder with a configuration, and the way from there to a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use backend::{Backend, DEFAULT_WORKSPACE, OpenOptions, StateFiles};
use config::{Config, Constants, Files, Loader, Manifest, Module};
use cty::Value;
use diag::{Diagnostic, Diagnostics};
use engine::{Engine, Host, PlanOptions, VariableSource, VariableValue, Variables};
use install::{CliConfig, LockFile};
use plan::Mode;
use provider::{PluginLauncher, PluginOptions, PluginSource};

use crate::error::attempt;
use crate::{Error, Plan};

/// A root module, with its state in `terraform.tfstate` beside it.
///
/// Local modules and the built-in provider need no preparation. For other modules and providers, run `terraform init`
/// in the folder first. A folder with a backend, or with another workspace selected, is refused.
#[derive(Clone)]
pub struct Project {
    directory: PathBuf,
    variables: BTreeMap<String, Given>,
    temp_directory: PathBuf,
}

#[derive(Clone)]
enum Given {
    Text(String),
    Json(String),
}

impl Project {
    /// Reads nothing yet.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into(), variables: BTreeMap::new(), temp_directory: std::env::temp_dir() }
    }

    /// Sets a variable to a string, which converts to a number or a bool where the variable's type asks for one.
    ///
    /// It overrides `terraform.tfvars` and `*.auto.tfvars`. `TF_VAR_*` in the environment is not read.
    #[must_use]
    pub fn variable(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.variables.insert(name.into(), Given::Text(text.into()));
        self
    }

    /// Sets a variable to any value, given as JSON.
    #[must_use]
    pub fn variable_json(mut self, name: impl Into<String>, json: impl Into<String>) -> Self {
        self.variables.insert(name.into(), Given::Json(json.into()));
        self
    }

    /// Chooses where `path.temp` goes, instead of the system's temporary folder.
    #[must_use]
    pub fn temp_directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { temp_directory: directory.into(), ..self }
    }

    /// Plans to bring the infrastructure in line with the configuration.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.plan_in(Mode::Normal)
    }

    /// Plans to destroy everything in the state.
    pub fn plan_destroy(&self) -> Result<Plan, Error> {
        self.plan_in(Mode::Destroy)
    }

    fn plan_in(&self, mode: Mode) -> Result<Plan, Error> {
        attempt(|diags| self.try_plan(mode, diags)).map(|(plan, warnings)| Plan { warnings, ..plan })
    }

    fn try_plan(&self, mode: Mode, diags: &mut Diagnostics) -> Option<Plan> {
        let directory = diags.report(self.directory.canonicalize().map_err(|error| {
            Diagnostic::error("Failed to read module directory")
                .detail(format!("{}: {error}.", self.directory.display()))
        }))?;
        let mut loader = Loader::new(Files::Disk(directory.clone()));
        let root = loader.module(".", diags);
        let variables = self.values(&directory, &root, diags).filter(|_| !diags.has_errors())?;
        diags.report(check_supported(&directory, &root, mode))?;
        let config = load_tree(&directory, &mut loader, &variables, diags)?;
        let launcher = launcher(&directory, &config, diags)?;

        let files = StateFiles { read: Some(directory.join("terraform.tfstate")), ..StateFiles::default() };
        let options = OpenOptions::new("OperationTypeApply");
        let store =
            Backend::local().with_files(files).with_rescue_dir(&directory).open(DEFAULT_WORKSPACE, &options, diags)?;
        let usual = Host::new(directory, self.temp_directory.clone());
        let host =
            Host { home: std::env::home_dir(), parallelism: sys::process::room_for_jobs(usual.parallelism), ..usual };
        let engine = Engine::new(Arc::new(config), launcher.clone(), host);
        let options = PlanOptions { mode, variables: variables.clone(), ..PlanOptions::default() };
        let plan = engine.plan(store.state(), options, diags)?;
        Some(Plan { engine, launcher, store, plan, variables, warnings: Vec::new() })
    }

    fn values(&self, directory: &Path, root: &Module, diags: &mut Diagnostics) -> Option<Variables> {
        let mut values = Variables::new();
        for path in config::automatic_variable_files(directory) {
            let name = path.to_string_lossy();
            let bytes = diags.report(Files::Disk(directory.to_owned()).read(&name))?;
            for attribute in lang::parse_values_file(&name, &bytes, diags).just_attributes(diags) {
                let source = VariableSource::File(attribute.expr.span().clone());
                values.insert(
                    attribute.name.text,
                    VariableValue { value: diags.report(attribute.expr.constant())?, source },
                );
            }
        }
        for (name, given) in &self.variables {
            let error =
                |summary, cause: &str| Diagnostic::error(summary).detail(format!("The value for {name:?} {cause}."));
            let value = match given {
                _ if !root.variables.contains_key(name.as_str()) => {
                    Err(error("Value for undeclared variable", "has no variable block"))
                }
                Given::Text(text) => Ok(Value::string(text.as_str())),
                Given::Json(json) => cty::json::decode_plain(json.as_bytes())
                    .map_err(|_| error("Invalid value for input variable", "is not JSON")),
            };
            values.insert(name.as_str().into(), diags.report(value)?.into());
        }
        Some(values)
    }
}

/// With the wrong state, or no configuration, the plan would be to create or destroy everything.
fn check_supported(directory: &Path, root: &Module, mode: Mode) -> Result<(), Diagnostic> {
    let unsupported = |detail| Diagnostic::error("Unsupported in the library").detail(detail);
    let workspace = sys::disk::read_text(directory.join(".terraform/environment")).unwrap_or_default();
    if let Some(backend) = root.backend.as_ref().or(root.cloud.as_ref()) {
        Err(unsupported("The library keeps state in terraform.tfstate. For a backend, use the command.")
            .at(&backend.span))
    } else if may_have_had_backend(directory) {
        Err(Diagnostic::error("Backend initialization required").detail(
            "By .terraform/terraform.tfstate, the state may still be in a backend that the configuration no longer \
             names. Run \"terraform init -migrate-state\" to fetch it.",
        ))
    } else if !["", DEFAULT_WORKSPACE].contains(&workspace.trim()) {
        Err(unsupported("The library uses only the default workspace. Select that, or use the command."))
    } else if root.files.is_empty() && mode != Mode::Destroy {
        Err(Diagnostic::error("No configuration files").detail(format!("{} has no .tf file.", directory.display())))
    } else {
        Ok(())
    }
}

/// Whether the note that `init` leaves names a backend, or cannot be read.
fn may_have_had_backend(directory: &Path) -> bool {
    let names_none = |note: Value| note.member("backend").member("type").as_str().is_none_or(str::is_empty);
    match sys::disk::read_text(directory.join(".terraform/terraform.tfstate")) {
        Ok(text) => !text.is_empty() && !cty::json::decode_plain(text.as_bytes()).is_ok_and(names_none),
        Err(error) => error.kind() != std::io::ErrorKind::NotFound,
    }
}

fn load_tree(directory: &Path, loader: &mut Loader, variables: &Variables, diags: &mut Diagnostics) -> Option<Config> {
    let manifest = diags.report(Manifest::read(&directory.join(".terraform")))?;
    let variables = &variables.iter().map(|(name, given)| (name.clone(), given.value.clone())).collect();
    let functions = &functions::Context { base_directory: directory, impure_unknown: true, ..Default::default() };
    let resolve: config::Resolver<'_> =
        &mut |request, diags| request.local().or_else(|| manifest.resolve(request, diags));
    Some(loader.load(".", &Constants { variables, functions }, resolve, diags)).filter(|_| !diags.has_errors())
}

fn launcher(directory: &Path, config: &Config, diags: &mut Diagnostics) -> Option<Arc<PluginLauncher>> {
    let lock = LockFile::read_in(directory, diags);
    diags.report(lock.check_requirements(&config.requirements(), |_| false))?;
    let installed =
        install::verified_providers(&directory.join(".terraform"), &lock, &CliConfig::default(), &BTreeSet::new());
    let installed = diags.report(installed.map_err(install::NotInstalled::for_operation))?.into_iter();
    let sources = installed
        .map(|(provider, found)| (provider, PluginSource::Executable { path: found.path, digest: found.digest }));
    let options = PluginOptions {
        cache_directory: install::cache_directory(),
        working_directory: Some(directory.to_owned()),
        ..PluginOptions::default()
    };
    Some(Arc::new(PluginLauncher::new(sources, options)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        folder
    }

    #[test]
    fn modules_variables_files_and_provisioners_work_from_the_projects_folder() {
        let child = r#"
            variable "text" {}
            resource "terraform_data" "note" {
              provisioner "local-exec" {
                command = "echo ${var.text} >'${path.temp}/note' && cp '${path.temp}/note' ${path.module}"
              }
            }"#;
        let root = r#"
            variable "first" {}
            variable "rest" { type = list(string) }
            module "child" {
              source = "./child"
              text   = join(" ", concat([var.first], var.rest))
            }"#;
        let folder =
            folder_with(&[("main.tf", root), ("child/main.tf", child), ("terraform.tfvars", "first = 1\nrest = []")]);
        Project::new(folder.path()).variable_json("rest", "[2, 3]").plan().unwrap().apply().unwrap();
        assert_eq!(std::fs::read_to_string(folder.path().join("child/note")).unwrap(), "1 2 3\n");
    }

    /// Runs itself again as the program that is killed, whose `main` knows nothing of Tuff.
    #[test]
    fn a_killed_program_leaves_no_temporary_files() {
        if let Some(folder) = std::env::var_os("FOLDER_TO_APPLY") {
            Project::new(&folder).temp_directory(&folder).plan().unwrap().apply().unwrap();
        }
        let main = r#"
            resource "terraform_data" "a" {
              provisioner "local-exec" { command = "touch '${path.temp}/key'; printf '${path.temp}' >path; kill -9 $PPID" }
            }"#;
        let folder = folder_with(&[("main.tf", main)]);
        let mut program = std::process::Command::new(std::env::current_exe().unwrap());
        let killed = program.arg("a_killed_program").env("FOLDER_TO_APPLY", folder.path()).output().unwrap();
        assert_eq!(killed.status.code(), None);
        let temp = PathBuf::from(std::fs::read_to_string(folder.path().join("path")).unwrap());
        let pause = |_: &_| std::thread::sleep(std::time::Duration::from_millis(50));
        assert!((0..400).inspect(pause).any(|_| !temp.exists()));
    }

    /// Applies after putting a folder in the way of each file.
    fn apply_without(files: &[&str]) -> (tempfile::TempDir, Error) {
        let folder = folder_with(&[("main.tf", r#"resource "terraform_data" "a" {}"#)]);
        let plan = Project::new(folder.path()).plan().unwrap();
        files.iter().for_each(|name| std::fs::create_dir(folder.path().join(name)).unwrap());
        let error = plan.apply().err().unwrap();
        assert!(error.summaries().contains(&"Failed to persist state to backend"), "{error}");
        (folder, error)
    }

    fn resource_names(document: &[u8]) -> Vec<Value> {
        let state = cty::json::decode_plain(document).unwrap();
        state.member("resources").values().iter().map(|resource| resource.member("name").clone()).collect()
    }

    #[test]
    fn a_state_that_cannot_be_stored_is_rescued_into_the_projects_folder() {
        let (folder, error) = apply_without(&[".terraform.tfstate.new"]);
        assert_eq!(resource_names(&std::fs::read(folder.path().join("errored.tfstate")).unwrap()), ["a".into()]);
        assert!(!error.to_string().contains("lineage"), "{error}");
    }

    #[test]
    fn a_state_that_no_file_takes_is_in_the_error() {
        let (_, error) = apply_without(&[".terraform.tfstate.new", "terraform.tfstate.journal", "errored.tfstate"]);
        let text = error.to_string();
        let document = &text[text.find('{').unwrap()..=text.rfind('}').unwrap()];
        assert_eq!(resource_names(document.as_bytes()), ["a".into()]);
    }

    #[test]
    fn another_state_than_the_local_default_is_refused() {
        let backend = folder_with(&[("main.tf", "terraform {\n  backend \"http\" {}\n}")]);
        let workspace = folder_with(&[("main.tf", ""), (".terraform/environment", "staging")]);
        for folder in [backend, workspace] {
            assert_eq!(Project::new(folder.path()).plan().err().unwrap().summaries(), ["Unsupported in the library"]);
        }
    }

    #[test]
    fn state_that_init_left_in_a_backend_is_not_taken_for_none() {
        let plan_with = |record| {
            let main = ("main.tf", r#"resource "terraform_data" "a" {}"#);
            let folder = folder_with(&[main, (".terraform/terraform.tfstate", record)]);
            Project::new(folder.path()).plan()
        };
        for record in [r#"{"version": 3, "backend": {"type": "local", "config": {"path": "other"}}}"#, "{"] {
            assert_eq!(plan_with(record).err().unwrap().summaries(), ["Backend initialization required"]);
        }
        assert_eq!(plan_with(r#"{"version": 3}"#).unwrap().changes().len(), 1);
    }
}
