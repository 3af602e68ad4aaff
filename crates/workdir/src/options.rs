//! What a caller can choose about the work in a folder.

use std::path::PathBuf;
use std::time::Duration;

use engine::Stop;

use crate::{DialectChoice, Given, StateOptions};

#[derive(Clone)]
pub struct Options {
    pub dialect: DialectChoice,
    /// Where `init` keeps its records and what it installs.
    pub data_dir: PathBuf,
    /// Used in place of the selected workspace.
    pub workspace: Option<String>,
    /// `path.cwd`, if that is not the folder itself.
    pub original_directory: Option<PathBuf>,
    /// What `~` means in a path.
    pub home: Option<PathBuf>,
    /// How deeply templates may nest, if not as deeply as usual.
    pub template_depth: Option<usize>,
    /// Where `path.temp` goes.
    pub temp_directory: PathBuf,
    /// Whether each `path.temp` outlasts a run that fails.
    pub keeps_temp: bool,
    /// Whether an output that cannot be evaluated is only a warning, and has no value.
    pub excuses_outputs: bool,
    /// Values for the root module's variables, the strongest last.
    pub variables: Vec<Given>,
    /// A variable that the backend or a module's source needs may be asked for.
    pub asks_early: bool,
    /// Local modules are read from where they are, whether or not `init` has recorded them.
    pub finds_local_modules: bool,
    /// The providers that someone else runs, in the form of `TF_REATTACH_PROVIDERS`.
    pub reattach: Option<String>,
    /// Zero leaves it to the engine.
    pub parallelism: i64,
    /// Limits that take its place for single providers, each as `NAME=N`.
    pub provider_parallelism: Vec<String>,
    pub lock: bool,
    pub lock_timeout: Duration,
    pub state_files: StateOptions,
    pub stop: Stop,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dialect: DialectChoice::default(),
            data_dir: ".terraform".into(),
            workspace: None,
            original_directory: None,
            home: None,
            template_depth: None,
            temp_directory: std::env::temp_dir(),
            keeps_temp: false,
            excuses_outputs: false,
            variables: Vec::new(),
            asks_early: false,
            finds_local_modules: false,
            reattach: None,
            parallelism: 0,
            provider_parallelism: Vec::new(),
            lock: true,
            lock_timeout: Duration::ZERO,
            state_files: StateOptions::new(),
            stop: Stop::default(),
        }
    }
}
