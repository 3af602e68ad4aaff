//! `terraform workspace` and its subcommands.

use addrs::ResourceMode;
use backend::{Backend, DEFAULT_WORKSPACE, Purpose};
use diag::{Diagnostic, PROGRAM};
use state::State;
use views::Paint;
use workdir::{Workdir, is_workspace_name};

use super::state::push::read_file;
use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::signals;

pub(super) static COMMAND: Command = Command {
    name: "workspace",
    synopsis: "Manage workspaces",
    description: "A workspace is one state among several for the same configuration. TF_WORKSPACE overrides the one \
                  that is selected.",
    plain_usage: true,
    ..Command::DEFAULT
};

pub(super) static DELETE: Command = Command {
    name: "workspace delete",
    synopsis: "Delete a workspace",
    operands: "NAME",
    arity: Arity::between(1, 1),
    description: "Deletes a workspace and its state. It must not be the current one, and must manage no objects.",
    flags: &[
        flags::VARIABLES,
        flags::LOCKING,
        &[Flag::switch("force", "Delete it even if it manages objects, and so forget them.")],
    ],
    plain_usage: true,
    run: delete,
    ..Command::DEFAULT
};

pub(super) static LIST: Command = Command {
    name: "workspace list",
    synopsis: "List the workspaces",
    arity: Arity::between(0, 0),
    description: "Lists the workspaces, with an asterisk before the current one.",
    flags: &[flags::VARIABLES],
    plain_usage: true,
    run: list,
    ..Command::DEFAULT
};

pub(super) static NEW: Command = Command {
    name: "workspace new",
    synopsis: "Create a workspace and select it",
    operands: "NAME",
    arity: Arity::between(1, 1),
    description: "Creates a workspace and selects it.",
    flags: &[flags::VARIABLES, flags::LOCKING, &[Flag::text("state", "FILE", "Start from a copy of this state file.")]],
    plain_usage: true,
    run: new,
    ..Command::DEFAULT
};

pub(super) static SELECT: Command = Command {
    name: "workspace select",
    synopsis: "Select a workspace",
    operands: "NAME",
    arity: Arity::between(1, 1),
    description: "Makes later commands in this folder use the workspace.",
    flags: &[flags::VARIABLES, &[Flag::switch("or-create", "Create the workspace if it does not exist.")]],
    plain_usage: true,
    run: select,
    ..Command::DEFAULT
};

pub(super) static SHOW: Command = Command {
    name: "workspace show",
    synopsis: "Print the name of the current workspace",
    description: "Prints the name of the current workspace.",
    flags: &[flags::VARIABLES, flags::IDLE_TARGET, &[Flag::switch("input", "")]],
    plain_usage: true,
    run: show,
    ..Command::DEFAULT
};

fn show(cx: &Context, args: &Args) -> Outcome {
    cx.out.line(cx.workdir(args).workspace().map_err(|diags| Failure::plain("Error selecting workspace", &diags))?);
    Ok(SUCCESS)
}

fn list(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    let (_, names) = open(&workdir)?;
    let current = workdir.workspace()?;
    let lines = names.iter().map(|name| format!("{} {name}\n", if *name == current { '*' } else { ' ' }));
    cx.out.line(lines.collect::<String>());
    Ok(SUCCESS)
}

fn new(cx: &Context, args: &Args) -> Outcome {
    let name = valid_name(args)?;
    if sys::env::text("TF_WORKSPACE").is_some_and(|chosen| chosen != name) {
        return Err(overridden());
    }
    let workdir = cx.workdir(args);
    let (backend, names) = open(&workdir)?;
    if names.iter().any(|existing| existing == name) {
        return Err(Failure::Plain(format!("Workspace {name:?} already exists")));
    }
    create(cx, args, &backend, name)
}

fn select(cx: &Context, args: &Args) -> Outcome {
    let name = valid_name(args)?;
    if sys::env::text("TF_WORKSPACE").is_some() {
        return Err(overridden());
    }
    let workdir = cx.workdir(args);
    let (backend, names) = open(&workdir)?;
    if !names.iter().any(|existing| existing == name) {
        return if args.switch("or-create") { create(cx, args, &backend, name) } else { Err(absent(name, &names)) };
    }
    if workdir.workspace().ok().is_none_or(|current| current != name) {
        workdir.select_workspace(name)?;
        cx.out.line(cx.paint(Paint::Green, format!("Switched to workspace {name:?}.")));
    }
    Ok(SUCCESS)
}

fn create(cx: &Context, args: &Args, backend: &Backend, name: &str) -> Outcome {
    let (workdir, purpose) = (cx.workdir(args), Purpose::Other("workspace-new"));
    let copied = args.text("state").map(|path| read_file(&workdir, path)).transpose()?;
    let _watch = signals::watch();
    workdir.create_workspace(backend, name, purpose)?;
    if let Some(file) = copied {
        workdir.commit(workdir.lock(backend, name, purpose)?, &file.state)?;
    }
    workdir.select_workspace(name)?;
    cx.out.line(cx.paint(Paint::BoldGreen, format!("Created and switched to workspace {name:?}!")));
    Ok(SUCCESS)
}

fn delete(cx: &Context, args: &Args) -> Outcome {
    let name = args.operand(0);
    let workdir = cx.workdir(args);
    let (backend, names) = open(&workdir)?;
    if !names.iter().any(|existing| existing == name) {
        return Err(absent(name, &names));
    } else if name == workdir.workspace()? {
        return Err(Failure::Plain(format!("Workspace {name:?} is your active workspace. Select another one first.")));
    } else if name == DEFAULT_WORKSPACE {
        return Err(Failure::Plain("Cannot delete the default workspace".into()));
    }
    let _watch = signals::watch();
    let store = workdir.lock(&backend, name, Purpose::Other("workspace-delete"))?;
    let objects = managed_objects(store.state());
    if !objects.is_empty() && !args.switch("force") {
        return Err(Diagnostic::error("Workspace is not empty")
            .detail(format!("{name:?} still manages:\n{objects}\nDestroy these first, or use -force to forget them."))
            .into());
    }
    backend.delete_workspace(name, &store, args.switch("force"))?;
    workdir.unlock(store)?;
    cx.out.line(cx.paint(Paint::Green, format!("Deleted workspace {name:?}!")));
    if !objects.is_empty() {
        cx.out.line(cx.paint(Paint::Yellow, format!("These may still exist, and are no longer managed:\n{objects}")));
    }
    Ok(SUCCESS)
}

/// For completion, which has nowhere to show a failure.
pub(crate) fn names(cx: &Context, args: &Args) -> Vec<String> {
    open(&cx.workdir(args)).map(|(_, names)| names).unwrap_or_default()
}

/// One line for each.
fn managed_objects(state: &State) -> String {
    let managed = state.instances().filter(|(address, ..)| address.resource.mode == ResourceMode::Managed);
    managed.map(|(address, ..)| format!("  - {address}\n")).collect()
}

fn open(workdir: &Workdir<'_>) -> Result<(Backend, Vec<String>), Failure> {
    let backend = workdir.recorded_backend(Some(&*workdir.load_settings()?))?;
    let names = backend.workspaces()?;
    let unsupported = || Failure::Plain(format!("workspaces not supported by the {} backend", backend.kind()));
    let names = names.ok_or_else(unsupported)?;
    Ok((backend, names))
}

fn valid_name(args: &Args) -> Result<&str, Failure> {
    let name = args.operand(0);
    if is_workspace_name(name) {
        return Ok(name);
    }
    Err(Failure::Plain(format!(
        "The workspace name {name:?} is not allowed. Use letters, digits and the characters - _ . ~ $ & + = : @"
    )))
}

fn absent(name: &str, names: &[String]) -> Failure {
    let hint = diag::did_you_mean(name, names);
    Failure::Plain(format!("Workspace {name:?} doesn't exist.{hint}\n\n\"{PROGRAM} workspace new\" creates one."))
}

fn overridden() -> Failure {
    Failure::Plain("The workspace is set by TF_WORKSPACE. Change or unset that variable to use another.".into())
}
