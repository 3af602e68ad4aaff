//! A working directory with the test provider, and what can be seen in it after a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::model::Configuration;
use super::source;

/// An object as the state records it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Stored {
    pub(super) address: String,
    pub(super) attributes: Value,
    pub(super) is_deposed: bool,
    pub(super) is_tainted: bool,
    pub(super) create_before_destroy: bool,
    /// By the names that the resources had before any move.
    pub(super) dependencies: BTreeSet<String>,
}

/// Objects by their ids.
pub(super) type State = BTreeMap<String, Stored>;

/// A change that the provider was asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    pub(super) id: String,
    pub(super) action: String,
    pub(super) failed: bool,
}

pub(super) struct Project {
    directory: TempDir,
    engine: PathBuf,
}

fn first_name(address: String) -> String {
    address.trim_end_matches("_moved").to_owned()
}

impl Project {
    pub(super) fn new(engine: &Path) -> Self {
        let provider = Path::new(super::ENGINE).with_file_name("terraform-provider-test");
        assert!(provider.exists(), "the test provider is not built: test with --workspace");
        let project = Self { directory: TempDir::new().unwrap(), engine: engine.to_owned() };
        project.write("plugins/.keep", "");
        std::os::unix::fs::symlink(provider, project.path("plugins/terraform-provider-test")).unwrap();
        let plugins = project.path("plugins");
        project.write(
            "settings.tfrc",
            &format!("provider_installation {{\n  dev_overrides {{ \"hashicorp/test\" = {plugins:?} }}\n}}\n"),
        );
        let calls = source::module_calls();
        calls
            .split('"')
            .filter(|word| word.starts_with("./"))
            .for_each(|name| project.write(&format!("{name}/main.tf"), ""));
        project.write("main.tf", &calls);
        let (status, output) = project.run(&["init"]);
        assert_eq!(status, Some(0), "{output}");
        project
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(super) fn configure(&self, configuration: &Configuration) {
        source::files(configuration).iter().for_each(|(module, text)| self.write(&format!("{module}/main.tf"), text));
    }

    /// The exit status, and what was said on standard error.
    pub(super) fn run(&self, arguments: &[&str]) -> (Option<i32>, String) {
        let output = self.execute(arguments);
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
    }

    /// The standard output of a command, if it succeeds.
    pub(super) fn output(&self, arguments: &[&str]) -> Option<String> {
        let output = self.execute(arguments);
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }

    pub(super) fn execute(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(&self.engine);
        command.arg(arguments[0]).arg("-no-color").args(&arguments[1..]).current_dir(self.path("."));
        command.env_clear().env("HOME", self.path("home")).env("TF_CLI_CONFIG_FILE", self.path("settings.tfrc"));
        command.envs([("TF_DISABLE_PLUGIN_TLS", "1"), ("CHECKPOINT_DISABLE", "1")]).stdin(Stdio::null());
        command.output().unwrap()
    }

    /// The changes since the last look, in order.
    pub(super) fn take_changes(&self) -> Vec<Change> {
        let log = fs::read_to_string(self.path("cloud/calls")).unwrap_or_default();
        self.write("cloud/calls", "");
        let change = |line: &str| {
            let (call, id) = line.split_once(' ')?;
            let action = call.trim_start_matches("failed-");
            let change = || Change { id: id.into(), action: action.into(), failed: action != call };
            ["create", "update", "delete"].contains(&action).then(change)
        };
        log.lines().filter_map(change).collect()
    }

    /// What the provider really holds, by id.
    pub(super) fn objects(&self) -> BTreeMap<String, Value> {
        let files = fs::read_dir(self.path("cloud/objects")).into_iter().flatten().map(Result::unwrap);
        let read = |path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        files.map(|file| (file.file_name().into_string().unwrap(), read(file.path()))).collect()
    }

    pub(super) fn state(&self) -> State {
        let text = fs::read(self.path("terraform.tfstate")).unwrap_or_default();
        let document: Value = if text.is_empty() { Value::Null } else { serde_json::from_slice(&text).unwrap() };
        let items = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut state = State::new();
        for resource in items(&document["resources"]).into_iter().filter(|it| it["mode"] == "managed") {
            for object in items(&resource["instances"]) {
                let stored = Stored {
                    address: format!(
                        "{}.{}[{}]",
                        text(&resource["module"]),
                        text(&resource["name"]),
                        object["index_key"]
                    ),
                    attributes: object["attributes"].clone(),
                    is_deposed: object["deposed"].is_string(),
                    is_tainted: object["status"] == "tainted",
                    create_before_destroy: object["create_before_destroy"] == true,
                    dependencies: items(&object["dependencies"]).iter().map(text).map(first_name).collect(),
                };
                assert!(
                    state.insert(text(&object["attributes"]["id"]), stored).is_none(),
                    "an object is recorded twice"
                );
            }
        }
        state
    }

    /// Leaves the directory on disk, to look into a failure.
    pub(super) fn keep(&mut self) -> &Path {
        self.directory.disable_cleanup(true);
        self.directory.path()
    }
}
