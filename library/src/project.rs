//! A folder with a configuration, and the way from there to a plan.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use backend::Purpose;
use cty::Value;
use diag::Diagnostic;
use engine::{NoEvents, PlanOptions};
use plan::Mode;
use workdir::{DialectChoice, Operation, Options, Workdir};

use crate::caller::Caller;
use crate::{Error, Plan};

/// A root module, with its state wherever its backend keeps that.
///
/// Local modules, local state and the built-in provider need no preparation. For other modules and providers, and for a
/// backend, run `terraform init` in the folder first.
#[derive(Clone)]
pub struct Project {
    directory: PathBuf,
    variables: BTreeMap<String, Given>,
    temp_directory: PathBuf,
    workspace: Option<String>,
    dialect: Option<Dialect>,
}

/// Whose meaning holds where Terraform and OpenTofu give one configuration two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A `removed` block destroys unless it says otherwise, and `.tofu` files are not read.
    Terraform,
    /// A `removed` block forgets unless it says otherwise, and `.tofu` files are read.
    OpenTofu,
}

#[derive(Clone)]
enum Given {
    Text(String),
    Json(String),
}

impl Project {
    /// Reads nothing yet.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            variables: BTreeMap::new(),
            temp_directory: std::env::temp_dir(),
            workspace: None,
            dialect: None,
        }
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

    /// Uses this workspace, instead of the one that is selected in the folder. `TF_WORKSPACE` is not read.
    #[must_use]
    pub fn workspace(self, name: impl Into<String>) -> Self {
        Self { workspace: Some(name.into()), ..self }
    }

    /// Plans in this dialect, instead of the one that `TUFF_DIALECT` or the lock file names. A saved plan keeps its own.
    #[must_use]
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect: Some(dialect), ..self }
    }

    /// Plans to bring the infrastructure in line with the configuration.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.plan_in(Mode::Normal)
    }

    /// Plans to destroy everything in the state.
    pub fn plan_destroy(&self) -> Result<Plan, Error> {
        self.plan_in(Mode::Destroy)
    }

    /// Takes up a plan from [`Plan::save`] or `terraform plan -out`. One that no longer fits the state is refused.
    ///
    /// The plan has its own configuration and variables. Only ephemeral variables must be set again, and those that
    /// the key of an encrypted plan comes from.
    pub fn load_plan(&self, file: impl Read + Send) -> Result<Plan, Error> {
        self.begin(|workdir| {
            let unreadable = |cause| Diagnostic::error("Failed to load plan file").detail(cause);
            workdir.load_plan(workdir.read_plan(file, unreadable)?, Arc::new(NoEvents))
        })
    }

    fn plan_in(&self, mode: Mode) -> Result<Plan, Error> {
        self.begin(|workdir| {
            let operation = workdir.begin(workdir.load_root_to_plan(mode)?, Purpose::Apply, Arc::new(NoEvents))?;
            let plan =
                workdir.attempt(|diags| operation.plan(PlanOptions { mode, ..PlanOptions::default() }, diags))?;
            Ok((operation, plan))
        })
    }

    fn begin(
        &self,
        work: impl FnOnce(&Workdir<'static>) -> workdir::Result<(Operation<'static>, plan::Plan)> + Send,
    ) -> Result<Plan, Error> {
        let caller = Arc::new(Caller::default());
        let ((operation, plan), warnings) = caller.attempt(|| work(&self.workdir(caller.clone())?))?;
        Ok(Plan { caller, operation, plan, warnings })
    }

    fn workdir(&self, caller: Arc<Caller>) -> workdir::Result<Workdir<'static>> {
        let directory = self.directory.canonicalize().map_err(|error| {
            Diagnostic::error("Failed to read module directory")
                .detail(format!("{}: {error}.", self.directory.display()))
        })?;
        let options = Options {
            dialect: match self.dialect {
                Some(Dialect::Terraform) => addrs::Dialect::Terraform.into(),
                Some(Dialect::OpenTofu) => addrs::Dialect::OpenTofu.into(),
                None => DialectChoice::make(None, &directory, &Options::default().data_dir)?,
            },
            workspace: self.workspace.clone(),
            home: std::env::home_dir(),
            temp_directory: self.temp_directory.clone(),
            variables: self.variables.iter().map(|(name, given)| given.read(name)).collect::<Result<_, _>>()?,
            finds_local_modules: true,
            ..Options::default()
        };
        Ok(Workdir::open(directory, options, caller))
    }
}

impl Given {
    fn read(&self, name: &str) -> Result<workdir::Given, Diagnostic> {
        let value = match self {
            Self::Text(text) => Value::string(text.as_str()),
            Self::Json(json) => cty::json::decode_plain(json.as_bytes()).map_err(|_| {
                Diagnostic::error("Invalid value for input variable")
                    .detail(format!("The value for {name:?} is not JSON."))
            })?,
        };
        Ok(workdir::Given::Value { name: name.into(), value })
    }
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
    fn the_backend_that_init_recorded_is_used_from_the_projects_folder() {
        let main = "terraform {\n  backend \"local\" { path = \"kept/here\" }\n}\nresource \"terraform_data\" \"a\" {}";
        let record = r#"{"version": 3, "backend": {"type": "local", "config": {"path": "kept/here"}}}"#;
        let folder = folder_with(&[("main.tf", main), (".terraform/terraform.tfstate", record)]);
        Project::new(folder.path()).plan().unwrap().apply().unwrap();
        assert_eq!(resource_names(&std::fs::read(folder.path().join("kept/here")).unwrap()), ["a".into()]);

        let reader = r#"
            data "terraform_remote_state" "it" {
              backend = "local"
              config  = { path = "other.tfstate" }
            }
            output "read" { value = data.terraform_remote_state.it.outputs.word }"#;
        let state =
            r#"{"version": 4, "serial": 1, "lineage": "x", "outputs": {"word": {"value": "hi", "type": "string"}}}"#;
        let folder = folder_with(&[("main.tf", reader), ("other.tfstate", state)]);
        assert_eq!(Project::new(folder.path()).plan().unwrap().apply().unwrap().json("read"), Some(r#""hi""#));
    }

    #[test]
    fn the_selected_workspace_is_used_unless_another_is_named() {
        let main = r#"output "name" { value = terraform.workspace }"#;
        let folder = folder_with(&[("main.tf", main), (".terraform/environment", "staging")]);
        let project = Project::new(folder.path());
        for (project, name) in [(project.clone(), "staging"), (project.workspace("live"), "live")] {
            assert_eq!(project.plan().unwrap().apply().unwrap().json("name"), Some(&*format!("{name:?}")));
            assert!(folder.path().join(format!("terraform.tfstate.d/{name}/terraform.tfstate")).exists());
        }
    }

    #[test]
    fn a_saved_plan_applies_once_with_its_own_modules_and_variables() {
        let root = "variable \"word\" {}\nmodule \"m\" { source = \"./m\" }\noutput \"word\" { value = var.word }";
        let folder = folder_with(&[("main.tf", root), ("m/main.tf", r#"resource "terraform_data" "a" {}"#)]);
        let project = Project::new(folder.path());
        let file = project.clone().variable("word", "planned").plan().unwrap().save().unwrap();
        std::fs::remove_dir_all(folder.path().join("m")).unwrap();

        let plan = project.load_plan(&file[..]).unwrap();
        assert_eq!(plan.changes(), [("module.m.terraform_data.a".to_owned(), crate::Action::Create)]);
        assert_eq!(plan.apply().unwrap().json("word"), Some(r#""planned""#));
        assert_eq!(project.load_plan(&file[..]).err().unwrap().summaries(), ["Saved plan is stale"]);
    }

    #[test]
    fn the_dialect_can_be_chosen_and_a_saved_plan_keeps_it() {
        let folder = folder_with(&[("main.tofu", r#"resource "terraform_data" "a" {}"#), ("other.tf", "")]);
        let project = Project::new(folder.path());
        assert_eq!(project.plan().err().unwrap().summaries(), ["Cannot tell the dialect"]);
        assert_eq!(project.clone().dialect(Dialect::Terraform).plan().unwrap().changes(), []);
        let file = project.clone().dialect(Dialect::OpenTofu).plan().unwrap().save().unwrap();
        project.load_plan(&file[..]).unwrap().apply().unwrap();
        assert_eq!(resource_names(&std::fs::read(folder.path().join("terraform.tfstate")).unwrap()), ["a".into()]);
    }

    #[test]
    fn state_that_init_left_in_a_backend_is_not_taken_for_none() {
        let plan_with = |record| {
            let main = ("main.tf", r#"resource "terraform_data" "a" {}"#);
            let folder = folder_with(&[main, (".terraform/terraform.tfstate", record)]);
            Project::new(folder.path()).plan()
        };
        let other = r#"{"version": 3, "backend": {"type": "local", "config": {"path": "other"}}}"#;
        let required = r#"Backend initialization required, please run "terraform init""#;
        assert_eq!(plan_with(other).err().unwrap().summaries(), [required]);
        assert_eq!(plan_with("{").err().unwrap().summaries(), ["Failed to load the backend state file"]);
        assert_eq!(plan_with(r#"{"version": 3}"#).unwrap().changes().len(), 1);
    }
}
