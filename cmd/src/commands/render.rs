//! `terraform render`.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use addrs::{Name, Provider};
use config::{Config, Manifest, ModuleRequest};
use cty::Value;
use diag::{Diagnostic, Diagnostics};
use install::LockFile;
use plan::SavedPlan;
use provider::{Launcher, PluginLauncher, PluginOptions, ProviderSchema};
use workdir::{Workdir, saved_plan};

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::plan_file;
use crate::{overwrite, streams};

pub(super) static COMMAND: Command = Command {
    name: "render",
    synopsis: "Print the configuration in flat, canonical form",
    operands: "[PLAN]",
    arity: Arity::between(0, 1),
    description: "Prints the configuration as one file, with modules, count, for_each and dynamic blocks expanded and \
                  every value filled in that can be known. The result is valid and means the same. Variables that are \
                  secret or have no value stay declared. No state, credentials or provider is needed.\n\n\
                  Given a saved plan, or \"-\" for one on standard input, it renders the configuration in that plan.",
    flags: &[
        flags::VARIABLES,
        &[
            Flag::switch("json", "Write JSON syntax, for a .tf.json file."),
            Flag::switch("moved", "Add the moved blocks that let the result take over the original's state."),
            Flag::switch("sources", "Note the file and line that each block came from."),
            Flag::text("out", "FILE", "Write to this file instead of standard output."),
            Flag::text("unpack", "DIR", "Restore the plan's source files into this new folder instead."),
        ],
    ],
    run,
    ..Command::DEFAULT
};

/// What is to be rendered.
struct Source {
    config: Arc<Config>,
    variables: BTreeMap<Name, Value>,
    workspace: String,
    /// Whether the working folder holds this configuration, and so the files that it reads.
    is_at_hand: bool,
}

fn run(cx: &Context, args: &Args) -> Outcome {
    let plan = Some(args.operand(0)).filter(|path| !path.is_empty());
    check_options(args, plan.is_some())?;
    let workdir = &cx.workdir(args);
    let source = match (plan.map(|path| plan_file::read(workdir, path)).transpose()?, args.text("unpack")) {
        (Some(saved), Some(directory)) => return unpack(cx, workdir, &saved, directory),
        (Some(saved), None) => from_plan(workdir, saved)?,
        (None, _) => from_folder(workdir)?,
    };
    let config = source.config.clone();
    let text = render(workdir, args, source)?;
    match args.text("out").filter(|path| !streams::names_stdout(path)) {
        None => cx.out.bytes(text),
        Some(path) => write(path, &text, &config)?,
    }
    Ok(SUCCESS)
}

fn write(path: &str, text: &[u8], config: &Config) -> Result<(), Diagnostic> {
    let failure = |detail| Diagnostic::error("Failed to write rendered configuration").detail(detail);
    let mut sources = config.walk().flat_map(|config| &config.module.files).filter(|(_, bytes)| **bytes != *text);
    if sources.any(|(source, _)| sys::disk::is_same_file(Path::new(source), Path::new(path))) {
        return Err(failure(format!(
            "{path} is part of the configuration, and would be lost. Write to another folder."
        )));
    }
    overwrite::check_unread("out", path)?;
    fs::write(path, text).map_err(|error| failure(format!("{path} cannot be written: {error}.")))
}

fn check_options(args: &Args, has_plan: bool) -> Result<(), Diagnostic> {
    let given = |names: &[&str]| args.options().map(|(name, _)| name).find(|name| names.contains(name));
    let unpacks = args.text("unpack").is_some();
    let problem = match (given(&["var", "var-file"]), given(&["json", "moved", "sources", "out"])) {
        _ if unpacks && !has_plan => {
            "-unpack needs a saved plan: name its file, or \"-\" for standard input.".to_owned()
        }
        (Some(name), _) if has_plan => {
            format!("A saved plan has its own variables, so -{name} cannot be used with one.")
        }
        (_, Some(name)) if unpacks => {
            format!("-unpack restores the files as they were, so -{name} cannot be used with it.")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error("Incompatible command line options").detail(problem))
}

/// Local modules are read from where they are, whether or not `init` has recorded them.
fn from_folder(workdir: &Workdir<'_>) -> workdir::Result<Source> {
    let mut root = workdir.load_root(".")?;
    if root.module.files.is_empty() {
        let detail = "This folder has no .tf file to render. Change to the folder with the configuration.";
        return Err(Diagnostic::error("No configuration files").detail(detail).into());
    }
    let (inputs, workspace) = (workdir.inputs()?, workdir.workspace()?);
    workdir.attempt(|diags| {
        let given = inputs.values(&root.module, diags);
        let variables = given.into_iter().map(|(name, given)| (name, given.value)).collect();
        let manifest = diags.report(Manifest::read(&workdir.data_dir())).filter(|_| !diags.has_errors())?;
        let mut resolve =
            |request: &ModuleRequest, diags: &mut _| request.local().or_else(|| manifest.resolve(request, diags));
        let config = workdir.with_constants(|constants| root.loader.load(".", constants, &mut resolve, diags));
        Some(Source { config: Arc::new(config), variables, workspace, is_at_hand: true })
    })
}

fn from_plan(workdir: &Workdir<'_>, saved: SavedPlan) -> Result<Source, Failure> {
    let config = workdir.planned_config(&saved)?;
    let is_at_hand = saved_plan::sources(&saved).all(|(path, bytes)| {
        let has_size = fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() == bytes.len() as u64);
        has_size && fs::read(path).is_ok_and(|found| found == bytes)
    });
    Ok(Source { config, variables: saved.plan.variables, workspace: saved.origin.workspace, is_at_hand })
}

fn render(workdir: &Workdir<'_>, args: &Args, source: Source) -> workdir::Result<Vec<u8>> {
    let installed = LazyCell::new(|| installed_schemas(workdir, &source.config));
    let built_in = PluginLauncher::new(BTreeMap::new(), PluginOptions::default()).schema(&Provider::built_in()).ok();
    let schemas = |provider: &Provider, resource: Option<&addrs::Resource>| {
        let schema = if provider.is_built_in() { built_in.as_ref() } else { installed.get(provider) }?;
        let found = resource.map_or(Some(&schema.provider), |it| schema.get(it.mode.into(), &it.type_name));
        Some(found?.block.clone())
    };
    let action_schemas = |provider: &Provider, action: &addrs::Action| {
        Some(installed.get(provider)?.get(provider::Kind::Action, &action.type_name)?.block.clone())
    };
    let options = render::Options {
        variables: source.variables,
        workspace: &source.workspace,
        functions: functions::Context { dialect: source.config.module.dialect, ..workdir.early_functions() },
        read_files: source.is_at_hand,
        schemas: &schemas,
        action_schemas: &action_schemas,
        json: args.switch("json"),
        moved: args.switch("moved"),
        sources: args.switch("sources"),
    };
    workdir.attempt(|diags| render::render(&source.config, &options, diags))
}

/// Providers are only a help here, so one that is missing or broken is no reason to fail.
fn installed_schemas(workdir: &Workdir<'_>, config: &Config) -> BTreeMap<Provider, Arc<ProviderSchema>> {
    let plugins = workdir.find_plugins(install::NotInstalled::for_operation, &mut Diagnostics::new());
    let schema = |provider| Some((Provider::clone(&provider), plugins.as_ref()?.launcher.schema(&provider).ok()?));
    config.requirements().into_keys().filter_map(schema).collect()
}

fn unpack(cx: &Context, workdir: &Workdir<'_>, saved: &SavedPlan, directory: &str) -> Outcome {
    let mut files: Vec<_> = saved_plan::sources(saved).collect();
    let lock = &saved.attachments.lock_file;
    if lock.contains("provider ") {
        files.push((LockFile::NAME, lock.as_bytes()));
    }
    let manifest_path = format!(".terraform/{}", Manifest::PATH);
    if workdir.planned_config(saved).is_ok_and(|config| !config.children.is_empty()) {
        files.push((&manifest_path, saved_plan::manifest(saved)));
    }
    let root = render::unpack(&files, Path::new(directory))?;
    cx.out.line(format_args!("The plan's root module is in {}.", root.display()));
    Ok(SUCCESS)
}
