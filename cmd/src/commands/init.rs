//! `terraform init`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use config::{Config, Constraints, Requirements};
use diag::{Diagnostic, Diagnostics, PROGRAM, Topic};
use install::{Event, LockFile, ModuleInstaller, Network, Origin, ProviderInstaller, Sources};
use tftest::Suite;
use views::Paint;
use workdir::{BackendRequest, DialectChoice, Workdir};

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::installation::{Reporter, install_modules, network_for};
use crate::{cli_config, test_suite};

pub(super) static COMMAND: Command = Command {
    name: "init",
    synopsis: "Prepare the working directory for the other commands",
    arity: Arity::exactly(0, "Too many command line arguments. Did you mean to use -chdir?"),
    description: "Installs the modules and providers that the configuration needs, records the providers' versions \
                  and checksums in the lock file, and sets up the backend.\n\n\
                  Run it in a new checkout, and after changing a module's source, a provider's version or the \
                  backend. It is safe to run again.",
    flags: &[
        FLAGS,
        BACKEND_FLAGS,
        flags::INPUT,
        flags::LOCKING,
        flags::VARIABLES,
        flags::IDLE_TARGET,
        flags::TEST_DIRECTORY,
        flags::IGNORE_REMOTE_VERSION,
    ],
    streams_events: true,
    narrates: true,
    run,
    ..Command::DEFAULT
};

const FLAGS: &[Flag] = &[
    Flag::off_switch("backend", "Leave the backend as it was last set up."),
    Flag::switch("cloud", ""),
    Flag::text("from-module", "SOURCE", "First copy this module into the working directory, which must be empty."),
    Flag::off_switch("get", "Do not install modules."),
    Flag::switch("json", "Print events as JSON, one to a line."),
    Flag::text("lockfile", "readonly", "Check providers against the lock file, and never change it."),
    Flag::text("plugin-dir", "DIR", "Take providers only from this mirror folder. May be repeated."),
    Flag::switch("upgrade", "Take the newest modules and providers that fit, whatever is installed or locked."),
    Flag::switch("create-default-workspace", ""),
    Flag::switch("enable-pluggable-state-storage-experiment", ""),
];

const BACKEND_FLAGS: &[Flag] = &[
    Flag::text(
        "backend-config",
        "SETTING",
        "Add to the backend block: NAME=VALUE, or a file of settings. May be repeated.",
    ),
    Flag::switch("reconfigure", "Use the backend as it is configured now, and leave the state in the previous one."),
    Flag::switch("migrate-state", "Copy the state from the previous backend to the one that is configured now."),
    Flag::switch("force-copy", "As -migrate-state, and answer yes to every question about copying."),
];

fn run(cx: &Context, args: &Args) -> Outcome {
    check_options(args)?;
    let (workdir, cli) = (cx.workdir(args), cli_config::load(cx));
    let (data_dir, product) = (workdir.data_dir(), cx.dialect().product());
    let reporter = Reporter::new(cx);
    let progress = |event: Event| reporter.report(event);
    if let Some(source) = args.text("from-module") {
        check_empty()?;
        ModuleInstaller::new(&Network::new(cli), &data_dir, false, &progress)?.copy_root(source, cx.dialect())?;
    }
    let Some((config, suite)) = load(cx, &workdir, args)? else {
        let text =
            &format!("{product} initialized in an empty directory!\n\nWrite a .tf file here, then run init again.");
        cx.announce("output_init_empty_message", Some(Paint::Bold), text);
        return Ok(SUCCESS);
    };

    let mut diags = Diagnostics::new();
    let previous = LockFile::read(&mut diags);
    cx.check(diags)?;
    let folders: Vec<_> = args.all("plugin-dir").map(|folder| Origin::Filesystem(folder.into())).collect();
    let network = network_for(cx, &workdir, args, &config.module);
    let sources = Sources::new(&network, (!folders.is_empty()).then_some(folders), &progress);
    let mut installer = ProviderInstaller::new(sources, &data_dir, &previous, args.switch("upgrade"));
    let heading = "Initializing provider plugins found in the configuration...";
    cx.announce("initializing_provider_plugin_from_config_message", Some(Paint::Bold), heading);
    cx.show(cli.dev_override_warning().as_slice());
    let required = test_suite::requirements(&config, &suite);
    install_providers(cx, &workdir, &mut installer, required.clone())?;

    if let Some(mut remaining) = set_up_backend(cx, &workdir, args, &config)? {
        remaining.retain(|provider, _| !required.contains_key(provider) && !provider.is_built_in());
        let heading = "\nInitializing provider plugins found in the state...";
        cx.announce("initializing_provider_plugin_from_state_message", Some(Paint::Bold), heading);
        install_providers(cx, &workdir, &mut installer, remaining)?;
    }
    save_lock_file(cx, args, &previous, installer)?;
    if cx.choice.is_guess() && DialectChoice::make(None, Path::new(""), &workdir.data_dir())?.dialect != cx.dialect() {
        let text = "\nThe lock file now names OpenTofu's registry, so later commands take OpenTofu's dialect. Run init \
                    again to install for that, or set TUFF_DIALECT=terraform to keep to Terraform's.";
        cx.announce("dialect_changed_message", None, text);
    }

    cx.announce(
        "output_init_success_message",
        Some(Paint::BoldGreen),
        &format!("\n{product} has been successfully initialized!"),
    );
    if !cx.in_automation() {
        let advice = format!(
            "\nRun \"{PROGRAM} plan\" to see what the configuration would change. Run init again whenever \
                      a module's source, a provider's version or the backend changes."
        );
        cx.announce("output_init_success_cli_message", None, &advice);
    }
    Ok(SUCCESS)
}

fn check_options(args: &Args) -> Result<(), Diagnostic> {
    let refuse = |summary: &str, detail: &str| Err(Diagnostic::error(summary).detail(detail));
    if args.boolean("backend").is_some() && args.boolean("cloud").is_some() {
        refuse("Invalid init options", "-backend and -cloud are two names for one option. Give only one.")
    } else if args.switch("migrate-state") && args.switch("reconfigure") {
        refuse(
            "Invalid init options",
            "-migrate-state keeps the state and -reconfigure leaves it behind. Give only one.",
        )
    } else if args.switch("migrate-state") && args.switch("json") {
        refuse("The -migrate-state and -json options are mutually-exclusive", "Migration may have to ask questions.")
    } else if args.switch("upgrade") && args.text("lockfile") == Some("readonly") {
        refuse("The -upgrade flag conflicts with -lockfile=readonly.", "An upgrade has to change the lock file.")
    } else if args.switch("enable-pluggable-state-storage-experiment") {
        let summary = "Cannot use -enable-pluggable-state-storage-experiment flag without experiments enabled";
        refuse(summary, "Tuff has no state stores. Use a backend.")
    } else if !args.enabled("create-default-workspace") {
        let summary = "Cannot use -create-default-workspace flag without experiments enabled";
        refuse(summary, "That option is for state stores, which Tuff does not have.")
    } else {
        Ok(())
    }
}

/// Nothing of the user's may be overwritten, so every file counts.
fn check_empty() -> Result<(), Diagnostic> {
    let entries = fs::read_dir(".").map_err(|error| {
        Diagnostic::error("Failed to read target directory")
            .detail(format!("The working directory cannot be read: {error}."))
    })?;
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_configuration = |name: &String| config::FileName::parse(name).is_some();
    match names.filter(|name| name != ".terraform").max_by_key(is_configuration) {
        None => Ok(()),
        Some(name) if is_configuration(&name) => Err(Diagnostic::error(
            "The working directory already contains files. The -from-module option requires\nan empty directory.",
        )),
        Some(name) => Err(Diagnostic::error("Can't populate non-empty directory")
            .detail(format!("-from-module needs an empty folder, and this one holds {name:?}."))),
    }
}

/// `None` for a folder with no configuration.
fn load(cx: &Context, workdir: &Workdir<'_>, args: &Args) -> Result<Option<(Arc<Config>, Suite)>, Failure> {
    let mut diags = Diagnostics::new();
    let mut root = workdir.read_root(".", &mut diags);
    // Where Terraform has modules to install, it meets the mistakes there, and says nothing to head them.
    let installs = args.enabled("get") && !root.module.calls.is_empty() && !has_syntax_error(&diags);
    let stop = |diags| if installs { diags } else { introduce(diags) };
    let mut suite = test_suite::read(&root, args, &mut diags);
    workdir
        .attempt(|found| {
            found.extend(diags);
            Some(())
        })
        .map_err(stop)?;
    if root.module.files.is_empty() && suite.files.is_empty() {
        return Ok(None);
    }
    workdir::check_backend_type(&root.module).map_err(|problem| introduce(problem.into()))?;
    cx.note(workdir.inputs()?.undeclared_in_files(&root.module));
    if !args.enabled("get") {
        let load = |diags: &mut _| {
            workdir.installed_tree(&mut root, diags).zip(test_suite::with_modules(workdir, &mut root, suite, diags))
        };
        return Ok(Some(workdir.attempt(load).map_err(introduce)?));
    }
    match args.switch("upgrade") {
        _ if root.module.calls.is_empty() && !suite.names_modules() => {}
        true => cx.announce("upgrading_modules_message", Some(Paint::Bold), "Upgrading modules..."),
        false => cx.announce("initializing_modules_message", Some(Paint::Bold), "Initializing modules..."),
    }
    let config = install_modules(cx, workdir, args, &mut root, &mut suite, args.switch("upgrade"))?;
    Ok(Some((config.into(), suite)))
}

/// Whether the file of the first error does not even parse.
fn has_syntax_error(diags: &Diagnostics) -> bool {
    let mut found = Diagnostics::new();
    if let Some(file) = diags.iter().filter(|it| it.is_error()).find_map(|it| Some(it.subject.as_ref()?.file())) {
        syntax::parse_file(file.name(), file.text().as_bytes(), &mut found);
    }
    found.has_errors()
}

/// Heads the mistakes in a configuration with Terraform's line about them.
fn introduce(mut diags: Diagnostics) -> Diagnostics {
    if diags.iter().any(|problem| problem.is_error() && problem.topic != Some(Topic::UnmetVersion)) {
        let summary =
            "Terraform encountered problems during initialisation, including problems\nwith the configuration.";
        diags.insert(0, Diagnostic::error(summary).detail("Init cannot tell what to install until they are mended."));
    }
    diags
}

/// Leaves out the providers that run from somewhere else.
fn install_providers(
    cx: &Context,
    workdir: &Workdir<'_>,
    installer: &mut ProviderInstaller,
    mut required: Requirements,
) -> Result<(), Failure> {
    let (overridden, reattached) = (&cli_config::load(cx).dev_overrides, workdir.reattached()?);
    let elsewhere =
        required.extract_if(.., |provider, _| overridden.contains_key(provider) || reattached.contains_key(provider));
    elsewhere.for_each(|(provider, _)| installer.keep(&provider));
    let mut diags = Diagnostics::new();
    installer.install(&required, &mut diags);
    cx.check(diags)
}

/// Returns the providers that the state needs, which may have left the configuration; `None` without a state.
fn set_up_backend(
    cx: &Context,
    workdir: &Workdir<'_>,
    args: &Args,
    config: &Config,
) -> Result<Option<Requirements>, Failure> {
    let backend = if args.enabled("backend") && args.enabled("cloud") {
        cx.announce("initializing_backend_message", Some(Paint::Bold), "\nInitializing the backend...");
        let request = BackendRequest {
            additions: args.all("backend-config").collect(),
            reconfigure: args.switch("reconfigure"),
            migrate: args.switch("migrate-state"),
            force_copy: args.switch("force-copy"),
        };
        workdir.initialize_backend(&config.module, &request)?
    } else if config.module.encryption.is_some() {
        // This is how a folder is readied for `validate`, which has no key.
        return Ok(None);
    } else {
        workdir.recorded_backend(None)?
    };
    let file = workdir.read(&backend, &workdir.workspace()?)?;
    Ok(file.map(|file| {
        let providers = workdir::providers_in(&workdir::inherited(&file.state, config));
        providers.into_iter().map(|provider| (provider, Constraints::default())).collect()
    }))
}

fn save_lock_file(cx: &Context, args: &Args, previous: &LockFile, installer: ProviderInstaller) -> Result<(), Failure> {
    let (lock, incomplete) = installer.finish();
    let lock = LockFile { maintainer: cx.choice.maintainer_of(previous), ..lock };
    if lock == *previous {
        return Ok(());
    }
    if args.text("lockfile") == Some("readonly") {
        let problem = if lock.providers.keys().eq(previous.providers.keys()) {
            Diagnostic::warning("Provider lock file not updated")
        } else {
            Diagnostic::error("Provider dependency changes detected")
        };
        let detail = "The lock file needs changes, but is read-only. Run init without -lockfile=readonly to make them.";
        return cx.check(problem.detail(detail).into());
    }
    lock.write()?;
    let (code, done) = match previous.providers.is_empty() {
        true => ("lock_info", "now records"),
        false => ("dependencies_lock_changes_info", "has changed to record"),
    };
    let text = format!("\n{} {done} these providers. Commit it, so that every init chooses the same.", LockFile::NAME);
    cx.announce(code, None, &text);
    cx.show(incomplete.as_slice());
    Ok(())
}
