//! Loading the test files, for the commands that take them into account.

use std::sync::Arc;

use config::{Config, Manifest, ModuleRequest, Requirements};
use diag::Diagnostics;
use tftest::Suite;
use workdir::{Inputs, Root, Workdir};

use crate::flags::Args;

pub(crate) fn test_directory(args: &Args) -> &str {
    args.text("test-directory").unwrap_or(Suite::DEFAULT_DIRECTORY)
}

/// What the configuration and the modules of its tests need.
pub(crate) fn requirements(config: &Config, suite: &Suite) -> Requirements {
    let mut required = config.requirements();
    suite.add_requirements(&mut required);
    required
}

/// The test files, without the modules that they name.
pub(crate) fn read(root: &Root, args: &Args, diags: &mut Diagnostics) -> Suite {
    let suite = Suite::read(root.loader.files(), &root.directory, test_directory(args), root.module.dialect, diags);
    suite.files.iter().for_each(|file| file.check_provider_types(&root.module, diags));
    suite
}

/// Gives the runs their modules, as those are installed. `None` comes with errors.
pub(crate) fn with_modules(
    workdir: &Workdir<'_>,
    root: &mut Root,
    mut suite: Suite,
    diags: &mut Diagnostics,
) -> Option<Suite> {
    let manifest = diags.report(Manifest::read(&workdir.data_dir())).filter(|_| !diags.has_errors())?;
    let mut resolve =
        |key: &str, request: &ModuleRequest, diags: &mut Diagnostics| diags.report(manifest.locate(key, request));
    workdir.with_constants(|constants| suite.load_modules(&mut root.loader, constants, &mut resolve, diags));
    (!diags.has_errors()).then_some(suite)
}

/// The whole configuration with its tests, and what was given for their variables.
pub(crate) fn load(workdir: &Workdir<'_>, args: &Args) -> workdir::Result<(Arc<Config>, Suite, Inputs)> {
    let mut root = workdir.load_root(".")?;
    let suite = workdir.attempt(|diags| Some(read(&root, args, diags)))?;
    let config = workdir.load_tree(&mut root)?;
    let suite = workdir.attempt(|diags| with_modules(workdir, &mut root, suite, diags))?;
    Ok((config, suite, workdir.inputs()?))
}
