//! The backend's part of `init`: settling which backend the folder uses, and which workspace.

use ::backend::DEFAULT_WORKSPACE;
use config::Module;
use cty::Value;
use diag::Diagnostic;

use super::migrate::{Migration, say};
use super::record::Record;
use super::{Backend, configure, declared, open_saved, settings};
use crate::command::Failure;
use crate::context::{Context, setting};
use crate::flags::{Args, Flag};

pub(crate) const INIT_FLAGS: &[Flag] = &[
    Flag::text(
        "backend-config",
        "SETTING",
        "Add to the backend block: NAME=VALUE, or a file of settings. May be repeated.",
    ),
    Flag::switch("reconfigure", "Use the backend as it is configured now, and leave the state in the previous one."),
    Flag::switch("migrate-state", "Copy the state from the previous backend to the one that is configured now."),
    Flag::switch("force-copy", "As -migrate-state, and answer yes to every question about copying."),
];

/// Sets up the backend that the module asks for, moving state there if the user agrees.
pub(crate) fn initialize(cx: &Context, args: &Args, module: &Module) -> Result<Backend, Failure> {
    let record = if args.switch("reconfigure") { None } else { Record::read(cx)? };
    let additions: Vec<_> = args.all("backend-config").collect();
    let block = declared(module)?;
    let is_implied = block.is_none() && record.is_none();
    let backend = match block {
        Some(block) => set_up(cx, args, block, &additions, record)?,
        None if additions.iter().all(|addition| addition.is_empty()) => unset(cx, args, record)?,
        None => {
            let detail = "-backend-config says where the state is, but the configuration has no backend block for it \
                          to complete, so the state in this folder would be used instead. Add one, such as backend \
                          \"s3\" {}, to the terraform block, or leave the option out.";
            return Err(Diagnostic::error("Missing backend configuration").detail(detail).into());
        }
    };
    settle_workspace(cx, args, &backend, is_implied)?;
    Ok(backend)
}

fn set_up(
    cx: &Context,
    args: &Args,
    block: &config::Backend,
    additions: &[&str],
    record: Option<Record>,
) -> Result<Backend, Failure> {
    let kind = &*block.type_name;
    let written = cx.attempt(|diags| settings::evaluate(kind, &block.body, diags))?;
    let config = cx.attempt(|diags| settings::complete(kind, written.clone(), additions, diags))?;
    let is_kept = |record: &&Record| {
        if additions.is_empty() { record.is_current(kind, &written) } else { record.describes(kind, &config) }
    };
    if let Some(record) = record.as_ref().filter(is_kept) {
        let backend = open_saved(cx, kind, record.config.get())?;
        if record.hash != settings::hash(kind, &written) {
            Record::write(cx, Some((&backend, &written)))?;
        }
        return Ok(backend);
    }
    let previous = record.map(|record| previous(cx, args, &record)).transpose()?;
    let backend = configure(cx, kind, ask_for_required(cx, kind, config)?)?;
    match previous {
        Some(previous) => Migration { cx, args, from: &previous, to: &backend }.run(false)?,
        None => adopt(cx, args, &backend)?,
    }
    // A backend that cannot be reached is not recorded, so that mending its settings needs no -reconfigure.
    backend.workspaces()?;
    Record::write(cx, Some((&backend, &written)))?;
    say(cx, &format!("Successfully configured the backend {kind:?}! It will be used until its configuration changes."));
    Ok(backend)
}

fn unset(cx: &Context, args: &Args, record: Option<Record>) -> Result<Backend, Failure> {
    if let Some(record) = record {
        let previous = previous(cx, args, &record)?;
        Migration { cx, args, from: &previous, to: &Backend::local_after_migration() }.run(false)?;
        Record::write(cx, None)?;
        say(cx, &format!("Successfully unset the backend {:?}. State is now kept in this folder.", record.kind));
    } else if !matches!(Record::read(cx), Ok(None)) {
        Record::write(cx, None)?;
    }
    Ok(Backend::local())
}

/// The recorded backend, if the user has asked for its state to be copied.
fn previous(cx: &Context, args: &Args, record: &Record) -> Result<Backend, Failure> {
    if args.switch("migrate-state") || args.switch("force-copy") {
        return open_saved(cx, &record.kind, record.config.get());
    }
    Err(Diagnostic::error("Backend configuration changed")
        .detail(format!(
            "This folder was set up with other settings, for the {:?} backend, and its state may be there. Run \
             \"terraform init -migrate-state\" to copy the state, or \"terraform init -reconfigure\" to leave it behind.",
            record.kind,
        ))
        .into())
}

/// Offers to move the folder's own state into its first backend.
fn adopt(cx: &Context, args: &Args, backend: &Backend) -> Result<(), Failure> {
    Migration { cx, args, from: &Backend::local_after_migration(), to: backend }.run(backend.keeps_state())?;
    // Terraform's migration leaves an emptied file, so one is suspect only if the state is not in the backend.
    if let Err(mut emptied) = Backend::local().read_stored(DEFAULT_WORKSPACE)
        && matches!(backend.read_stored(DEFAULT_WORKSPACE), Ok(None))
    {
        emptied.severity = diag::Severity::Warning;
        cx.note([emptied]);
    }
    Ok(())
}

fn ask_for_required(cx: &Context, kind: &str, mut config: Value) -> Result<Value, Failure> {
    let schema = ::backend::schema(kind)?;
    for (name, attribute) in schema.attributes.iter().filter(|(_, attribute)| attribute.required && cx.can_prompt()) {
        if config.get_attr(name).is_none_or(Value::is_null) {
            let answer = cx.ask(name, &attribute.description.text).map_err(|error| {
                Diagnostic::error(format!("Error asking for input to configure backend {kind:?}: {name}: {error}"))
                    .detail("Set it in the backend block, or with -backend-config.")
            })?;
            config = config.with_attr(name, Value::string(answer));
        }
    }
    Ok(config)
}

/// Makes sure that the selected workspace is one that the backend has. Where no backend is named, it is simply made.
fn settle_workspace(cx: &Context, args: &Args, backend: &Backend, is_implied: bool) -> Result<(), Failure> {
    let current = cx.workspace()?;
    if current == DEFAULT_WORKSPACE {
        return Ok(());
    }
    let Some(names) = backend.workspaces()?.filter(|names| !names.contains(&current)) else { return Ok(()) };
    if is_implied || (setting("TF_WORKSPACE").is_some() && names.len() == 1) {
        return cx.attempt(|diags| {
            super::with_options(cx, args, "init", |options| backend.create_workspace(&current, options, diags));
            Some(())
        });
    }
    let missing = || {
        Diagnostic::error(format!("Currently selected workspace {current:?} does not exist"))
            .detail(format!("The backend has these: {}. Select one of them, or create this one.", names.join(", ")))
    };
    let chosen = match names.as_slice() {
        [only] => only,
        _ if !cx.can_prompt() => return Err(missing().into()),
        _ => {
            let menu: String = (1..).zip(&names).map(|(number, name)| format!("{number}. {name}\n")).collect();
            let question = format!("The currently selected workspace ({current}) does not exist.");
            let answer =
                cx.ask(&question, &format!("Enter the number of the one to use.\n\n{menu}")).unwrap_or_default();
            answer.parse().ok().and_then(|number: usize| names.get(number.checked_sub(1)?)).ok_or_else(missing)?
        }
    };
    Ok(cx.select_workspace(chosen)?)
}
