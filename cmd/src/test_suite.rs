//! Loading the test files, for the commands that take them into account.

use std::sync::Arc;

use config::{Config, Manifest, ModuleRequest, Requirements};
use diag::Diagnostics;
use tftest::Suite;

use crate::command::Failure;
use crate::configuration::{Root, with_constants};
use crate::context::Context;
use crate::flags::Args;
use crate::variables::Inputs;

pub(crate) fn test_directory(args: &Args) -> &str {
    args.text("test-directory").unwrap_or(Suite::DEFAULT_DIRECTORY)
}

/// What the configuration and the modules of its tests need.
pub(crate) fn requirements(config: &Config, suite: &Suite) -> Requirements {
    let mut required = config.requirements();
    suite.add_requirements(&mut required);
    required
}

impl Root {
    /// The test files, without the modules that they name.
    pub(crate) fn suite(&self, args: &Args, diags: &mut Diagnostics) -> Suite {
        let suite = Suite::read(self.loader.files(), &self.directory, test_directory(args), diags);
        suite.files.iter().for_each(|file| file.check_provider_types(&self.module, diags));
        suite
    }

    /// Gives the runs their modules, as those are installed. `None` comes with errors.
    pub(crate) fn installed_suite(
        &mut self,
        cx: &Context,
        mut suite: Suite,
        inputs: &Inputs,
        diags: &mut Diagnostics,
    ) -> Option<Suite> {
        let variables = inputs.constants(&self.module, diags);
        let manifest = diags.report(Manifest::read(&cx.data_dir)).filter(|_| !diags.has_errors())?;
        let mut resolve =
            |key: &str, request: &ModuleRequest, diags: &mut Diagnostics| diags.report(manifest.locate(key, request));
        with_constants(&variables, |constants| suite.load_modules(&mut self.loader, constants, &mut resolve, diags));
        (!diags.has_errors()).then_some(suite)
    }
}

impl Context {
    /// The whole configuration of the working folder with its tests, and what was given for their variables.
    pub(crate) fn load_with_tests(&self, args: &Args) -> Result<(Arc<Config>, Suite, Inputs), Failure> {
        let mut root = self.load_root(".")?;
        let suite = self.attempt(|diags| Some(root.suite(args, diags)))?;
        let inputs = self.inputs(args)?;
        let config = self.load_tree(&mut root, &inputs)?;
        let suite = self.attempt(|diags| root.installed_suite(self, suite, &inputs, diags))?;
        Ok((config, suite, inputs))
    }
}
