//! Loading a folder's configuration, with the modules that `init` installed.

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::Name;
use config::{Config, Constants, Files, Loader, Manifest, Module, ModuleRequest};
use cty::Value;
use diag::{Diagnostic, Diagnostics, Topic};
use plan::Mode;

use crate::{Inputs, Result, Workdir};

/// The root module alone, which is enough to find the backend and to ask for variables.
pub struct Root {
    pub loader: Loader,
    pub directory: String,
    pub module: Arc<Module>,
}

impl Root {
    pub(crate) fn read(files: Files, directory: &str, diags: &mut Diagnostics) -> Self {
        let mut loader = Loader::new(files);
        Self { module: loader.module(directory, diags), directory: directory.into(), loader }
    }
}

impl Workdir<'_> {
    pub(crate) fn files(&self) -> Files {
        Files::Disk(self.base().into())
    }

    /// Reads as much of a root module as can be read.
    pub fn read_root(&self, directory: &str, diags: &mut Diagnostics) -> Root {
        Root::read(self.files(), directory, diags)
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

    /// The root module, for work that needs only its backend. As in Terraform, state can be read whatever
    /// `required_version` says.
    pub fn load_settings(&self) -> Result<Arc<Module>> {
        self.attempt(|diags| {
            let module = self.read_root(".", diags).module;
            diags.retain(|it| it.is_error() && !matches!(it.topic, Some(Topic::UnmetVersion | Topic::InvalidVersion)));
            Some(module)
        })
    }

    /// Lends what the sources of module calls are evaluated with.
    pub fn with_constants<T>(&self, variables: &BTreeMap<Name, Value>, load: impl FnOnce(&Constants<'_>) -> T) -> T {
        let functions = functions::Context {
            base_directory: self.base(),
            home: self.options.home.as_deref(),
            impure_unknown: true,
            plan_timestamp: None,
        };
        load(&Constants { variables, functions: &functions })
    }

    /// The whole tree as it is installed. `None` comes with errors.
    pub fn installed_tree(&self, root: &mut Root, inputs: &Inputs, diags: &mut Diagnostics) -> Option<Arc<Config>> {
        let variables = inputs.constants(&root.module, diags);
        let mut manifest = diags.report(Manifest::read(&self.data_dir())).filter(|_| !diags.has_errors())?;
        // A module whose folder has gone is no longer installed, even a local one.
        manifest.entries.retain(|_, entry| self.directory.join(&entry.directory).is_dir());
        let mut resolve = |request: &ModuleRequest, diags: &mut Diagnostics| {
            let local = request.local().filter(|_| self.options.finds_local_modules);
            local.or_else(|| manifest.resolve(request, diags))
        };
        let config = self
            .with_constants(&variables, |constants| root.loader.load(&root.directory, constants, &mut resolve, diags));
        (!diags.has_errors()).then(|| Arc::new(config))
    }

    pub fn load_tree(&self, root: &mut Root, inputs: &Inputs) -> Result<Arc<Config>> {
        self.attempt(|diags| self.installed_tree(root, inputs, diags))
    }

    /// The whole configuration, and what was given for its variables.
    pub fn load_config(&self) -> Result<(Arc<Config>, Inputs)> {
        let mut root = self.load_root(".")?;
        let inputs = self.inputs()?;
        Ok((self.load_tree(&mut root, &inputs)?, inputs))
    }

    /// The whole configuration, for work that evaluates nothing: only `const` variables have a use.
    pub fn load_config_alone(&self) -> Result<Arc<Config>> {
        let (config, inputs) = self.load_config()?;
        self.attempt(|diags| {
            inputs.check(&config.module, diags);
            Some(config)
        })
    }
}
