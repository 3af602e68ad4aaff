//! Loading a folder's configuration, with the modules that `init` installed.

use std::sync::Arc;

use config::{Config, Files, Loader, Manifest, Module, ModuleRequest};
use diag::{Diagnostic, Diagnostics, Topic};
use plan::Mode;

use crate::{Inputs, Result, Workdir};

/// The root module alone, which is enough to find the backend and to ask for variables.
pub struct Root {
    pub loader: Loader,
    pub directory: String,
    pub module: Arc<Module>,
}

impl Workdir<'_> {
    pub(crate) fn files(&self) -> Files {
        Files::Disk(self.base().into())
    }

    /// Reads as much of a root module as can be read.
    pub fn read_root(&self, directory: &str, diags: &mut Diagnostics) -> Root {
        self.read_with(self.loader(), directory, diags)
    }

    /// The same with its query files.
    pub fn read_root_to_query(&self, directory: &str, diags: &mut Diagnostics) -> Root {
        self.read_with(self.loader().querying(directory), directory, diags)
    }

    fn read_with(&self, mut loader: Loader, directory: &str, diags: &mut Diagnostics) -> Root {
        let before = diags.len();
        let module = loader.module(directory, diags);
        if directory == "." && !diags[before..].iter().any(stops_work_on_state) {
            self.note_root(&module);
        }
        Root { module, directory: directory.into(), loader }
    }

    fn loader(&self) -> Loader {
        Loader::new(self.files(), self.dialect()).guessing(self.options.dialect.is_guess())
    }

    pub fn load_root(&self, directory: &str) -> Result<Root> {
        self.attempt(|diags| Some(self.read_root(directory, diags)))
    }

    /// Without any configuration, only destroying makes sense.
    pub fn load_root_to_plan(&self, mode: Mode) -> Result<Root> {
        let root = self.load_root(".")?;
        if root.module.files.is_empty() && mode != Mode::Destroy {
            let detail = "This folder has no .tf file, so the plan would be to destroy everything. Change to the \
                          folder with the configuration, or ask for that with -destroy.";
            return Err(Diagnostic::error("No configuration files").detail(detail).into());
        }
        Ok(root)
    }

    /// The root module, for work that needs only its backend.
    pub fn load_settings(&self) -> Result<Arc<Module>> {
        self.attempt(|diags| {
            let module = self.read_root(".", diags).module;
            diags.retain(stops_work_on_state);
            Some(module)
        })
    }

    /// The whole tree as it is installed. `None` comes with errors.
    pub fn installed_tree(&self, root: &mut Root, diags: &mut Diagnostics) -> Option<Arc<Config>> {
        let mut manifest = diags.report(Manifest::read(&self.data_dir())).filter(|_| !diags.has_errors())?;
        // A module whose folder has gone is no longer installed, even a local one.
        manifest.entries.retain(|_, entry| self.directory.join(&entry.directory).is_dir());
        let mut resolve = |request: &ModuleRequest, diags: &mut Diagnostics| {
            let local = request.local().filter(|_| self.options.finds_local_modules);
            local.or_else(|| manifest.resolve(request, diags))
        };
        let config = self.with_constants(|constants| root.loader.load(&root.directory, constants, &mut resolve, diags));
        (!diags.has_errors()).then(|| Arc::new(config))
    }

    pub fn load_tree(&self, root: &mut Root) -> Result<Arc<Config>> {
        self.inputs()?;
        self.attempt(|diags| self.installed_tree(root, diags))
    }

    /// The whole configuration, and what was given for its variables.
    pub fn load_config(&self) -> Result<(Arc<Config>, Inputs)> {
        let mut root = self.load_root(".")?;
        Ok((self.load_tree(&mut root)?, self.inputs()?))
    }

    /// The whole configuration, for work that evaluates nothing: only the variables of module sources have a use.
    pub fn load_config_alone(&self) -> Result<Arc<Config>> {
        let (config, inputs) = self.load_config()?;
        self.attempt(|diags| {
            inputs.check(&config.module, diags);
            Some(config)
        })
    }
}

/// As in Terraform, state can be read whatever `required_version` says.
fn stops_work_on_state(mistake: &Diagnostic) -> bool {
    mistake.is_error() && !matches!(mistake.topic, Some(Topic::UnmetVersion | Topic::InvalidVersion))
}
