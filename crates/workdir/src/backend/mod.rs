//! The working folder's backend: finding it, and locking, reading and saving state through it.

mod init;
mod migrate;
mod record;
mod remote_state;
mod settings;
mod state_files;

use std::cell::Cell;

pub(crate) use ::backend::{Backend, OpenOptions, Store};
use config::Module;
use diag::Diagnostic;
use state::{State, StateFile};

pub(crate) use self::init::{INIT_FLAGS, initialize};
use self::record::Record;
pub(crate) use self::remote_state::RemoteStates;
pub(crate) use self::settings::check_type;
use self::settings::declared;
pub(crate) use self::state_files::{StateOptions, local_state_files, not_local, state_options, with_state_options};
use crate::command::Failure;
use crate::context::Context;
use crate::flags::Args;
use crate::signals;

/// The backend that `init` recorded. Given the root module, this checks that the module still asks for that one.
pub(crate) fn open(cx: &Context, module: Option<&Module>) -> Result<Backend, Failure> {
    let record = Record::read(cx)?;
    if let Some(module) = module {
        let reason = match (declared(module)?, &record) {
            (None, None) => None,
            (None, Some(record)) => {
                Some(format!("The {:?} backend has been removed from the configuration", record.kind))
            }
            (Some(block), None) => {
                Some(format!("The {:?} backend has not been set up in this folder", block.type_name))
            }
            (Some(block), Some(record)) => {
                let written = cx.attempt(|diags| settings::evaluate(&block.type_name, &block.body, diags))?;
                (!record.is_current(&block.type_name, &written)).then(|| "The backend block has changed".into())
            }
        };
        if let Some(reason) = reason {
            return Err(Diagnostic::error("Backend initialization required, please run \"terraform init\"")
                .detail(format!(
                    "{reason}, so it is not certain where the state is. Run \"terraform init\". If the backend has \
                     changed, add -migrate-state to copy the state to the new one, or -reconfigure to leave it behind."
                ))
                .into());
        }
    }
    record.map_or_else(|| Ok(Backend::local()), |record| open_saved(cx, &record.kind, record.config.get()))
}

/// The backend with the [`Backend::kind`] and [`Backend::config_json`] that were stored, as in a saved plan.
pub(crate) fn open_saved(cx: &Context, kind: &str, config_json: &str) -> Result<Backend, Failure> {
    configure(cx, kind, settings::decode(kind, config_json)?)
}

fn configure(cx: &Context, kind: &str, config: cty::Value) -> Result<Backend, Failure> {
    Ok(Backend::new(kind, config)?.with_data_dir(&cx.data_dir))
}

/// Locks and reads a workspace's state, as `-lock` and `-lock-timeout` say.
pub(crate) fn lock(
    cx: &Context,
    args: &Args,
    backend: &Backend,
    workspace: &str,
    operation: &str,
) -> Result<Store, Failure> {
    let mut diags = diag::Diagnostics::new();
    let store = with_options(cx, args, operation, |options| backend.open(workspace, options, &mut diags));
    // What a dead run left must be read before a plan is approved, so it is not kept for later.
    if !diags.is_empty() {
        cx.check(diags)?;
    }
    store.ok_or(Failure::Reported)
}

/// Lends the options that `-lock` and `-lock-timeout` stand for.
pub(crate) fn with_options<T>(
    cx: &Context,
    args: &Args,
    operation: &str,
    work: impl FnOnce(&OpenOptions<'_>) -> T,
) -> T {
    let announced = Cell::new(false);
    let keep_waiting = || {
        if !announced.replace(true) {
            cx.err.line("Acquiring state lock. This may take a few moments...");
        }
        !signals::interrupted()
    };
    work(&OpenOptions {
        operation,
        lock: args.enabled("lock"),
        lock_timeout: args.duration("lock-timeout").unwrap_or_default(),
        keep_waiting: &keep_waiting,
        is_interrupted: signals::interrupted,
    })
}

/// Reads a workspace's state without locking it.
pub(crate) fn read(cx: &Context, backend: &Backend, workspace: &str) -> Result<Option<StateFile>, Failure> {
    cx.attempt(|diags| {
        let file = backend.read(workspace, diags);
        diags.report(file)
    })
}

/// Stores the state. If it can be kept nowhere at all, it goes to standard error.
pub(crate) fn save(cx: &Context, store: &mut Store, state: &State) -> Result<(), Failure> {
    store.write(state).map_err(|unsaved| {
        if let Some(document) = unsaved.document {
            cx.err.bytes(document);
        }
        Failure::from(unsaved.diagnostic)
    })?;
    for (name, output) in &state.outputs {
        cty::json::encode(&output.value, output.value.ty()).map_err(|error| {
            Diagnostic::error("Failed to serialize output value in state").detail(format!(
                "The output {name:?} cannot be written as JSON: {error}. The state has been saved with null in its place."
            ))
        })?;
    }
    Ok(())
}
