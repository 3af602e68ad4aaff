//! Loading the configuration in the working folder, with the modules that `init` installed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use addrs::Name;
use config::{Config, Constants, Files, Loader, Manifest, Module};
use cty::Value;
use diag::{Diagnostics, Span};

use crate::command::Failure;
use crate::context::{Context, path_setting};
use crate::flags::Args;
use crate::variables::Inputs;

/// The root module alone, which is enough to find the backend and to ask for variables.
pub(crate) struct Root {
    pub loader: Loader,
    pub directory: String,
    pub module: Arc<Module>,
}

impl Root {
    pub(crate) fn read(files: Files, directory: &str, diags: &mut Diagnostics) -> Self {
        let mut loader = Loader::new(files);
        Self { module: loader.module(directory, diags), directory: directory.into(), loader }
    }

    /// The whole tree, given the values of the `const` variables.
    pub(crate) fn tree(
        &mut self,
        manifest: &Manifest,
        variables: &BTreeMap<Name, Value>,
        diags: &mut Diagnostics,
    ) -> Config {
        with_constants(variables, |constants| {
            self.loader.load(&self.directory, constants, &mut |request, diags| manifest.resolve(request, diags), diags)
        })
    }

    /// The whole tree as it is installed. `None` comes with errors.
    pub(crate) fn installed_tree(
        &mut self,
        cx: &Context,
        inputs: &Inputs,
        diags: &mut Diagnostics,
    ) -> Option<Arc<Config>> {
        let variables = inputs.constants(&self.module, diags);
        let mut manifest = diags.report(Manifest::read(&cx.data_dir)).filter(|_| !diags.has_errors())?;
        // A module whose folder has gone is no longer installed, even a local one.
        manifest.entries.retain(|_, entry| Path::new(&entry.directory).is_dir());
        let config = self.tree(&manifest, &variables, diags);
        (!diags.has_errors()).then(|| Arc::new(config))
    }
}

/// Lends what the sources of module calls are evaluated with.
pub(crate) fn with_constants<T>(variables: &BTreeMap<Name, Value>, load: impl FnOnce(&Constants<'_>) -> T) -> T {
    let home = path_setting("HOME");
    let functions = functions::Context {
        base_directory: Path::new("."),
        home: home.as_deref(),
        impure_unknown: true,
        plan_timestamp: None,
    };
    load(&Constants { variables, functions: &functions })
}

impl Context {
    /// Reads the root module. Warnings are noted, and errors are shown.
    pub(crate) fn load_root(&self, directory: &str) -> Result<Root, Failure> {
        self.attempt(|diags| Some(Root::read(Files::Disk(".".into()), directory, diags)))
    }

    /// The root module, for a command that needs only its backend. As in Terraform, state can be read whatever
    /// `required_version` says.
    pub(crate) fn load_settings(&self) -> Result<Arc<Module>, Failure> {
        self.attempt(|diags| {
            let module = Root::read(Files::Disk(".".into()), ".", diags).module;
            let is_about_version = |subject: &Span| module.required_versions.iter().any(|(_, span)| span == subject);
            diags.retain(|diagnostic| {
                diagnostic.is_error() && !diagnostic.subject.as_ref().is_some_and(is_about_version)
            });
            Some(module)
        })
    }

    pub(crate) fn inputs(&self, args: &Args) -> Result<Inputs, Failure> {
        self.attempt(|diags| Some(Inputs::collect(args, diags)))
    }

    pub(crate) fn warn_of_undeclared(&self, inputs: &Inputs, module: &Module) {
        let mut warnings = Diagnostics::new();
        inputs.warn_of_undeclared(module, &mut warnings);
        self.note(warnings);
    }

    pub(crate) fn load_tree(&self, root: &mut Root, inputs: &Inputs) -> Result<Arc<Config>, Failure> {
        self.attempt(|diags| root.installed_tree(self, inputs, diags))
    }

    /// The whole configuration of the working folder, and what was given for its variables.
    pub(crate) fn load_config(&self, args: &Args) -> Result<(Arc<Config>, Inputs), Failure> {
        let mut root = self.load_root(".")?;
        let inputs = self.inputs(args)?;
        Ok((self.load_tree(&mut root, &inputs)?, inputs))
    }

    /// The whole configuration, for a command that evaluates nothing: only `const` variables have a use.
    pub(crate) fn load_config_alone(&self, args: &Args) -> Result<Arc<Config>, Failure> {
        let (config, inputs) = self.load_config(args)?;
        self.attempt(|diags| {
            inputs.check(&config.module, diags);
            Some(())
        })?;
        Ok(config)
    }
}
