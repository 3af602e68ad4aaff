//! `terraform taint` and `terraform untaint`.

use addrs::{AbsResourceInstance, ResourceMode};
use backend::Purpose;
use config::Module;
use diag::{Diagnostic, PROGRAM, Severity};
use workdir::Workdir;

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::{address, signals};

const ALLOW_MISSING: &[Flag] = &[Flag::switch("allow-missing", "Succeed even if the state has no such instance.")];

pub(super) static TAINT: Command = Command {
    name: "taint",
    synopsis: "Mark a resource instance for replacement",
    operands: "ADDRESS",
    arity: Arity::between(1, 1),
    description: "Records in the state that an object is damaged, so that the next plan replaces it. \
                  \"apply -replace=ADDRESS\" does the same in one step that can be reviewed.",
    flags: &[ALLOW_MISSING, flags::LOCKING, flags::STATE_FILES, flags::VARIABLES, flags::IGNORE_REMOTE_VERSION],
    narrates: true,
    run: taint,
    ..Command::DEFAULT
};

pub(super) static UNTAINT: Command = Command {
    name: "untaint",
    synopsis: "Clear a resource instance's mark for replacement",
    description: "Records in the state that a tainted object is sound, so that the next plan does not replace it.",
    arity: Arity::between(1, 1),
    run: untaint,
    ..TAINT
};

fn taint(cx: &Context, args: &Args) -> Outcome {
    let address: AbsResourceInstance = address::parse("", args.operand(0))?;
    if address.resource.mode != ResourceMode::Managed {
        return Err(Failure::Plain(format!("{address} cannot be tainted, because it is not a managed resource.")));
    }
    let workdir = cx.workdir(args);
    set_tainted(cx, args, &workdir, &workdir.load_config_alone()?.module, &address, true)
}

fn untaint(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    set_tainted(cx, args, &workdir, &*workdir.load_settings()?, &address::parse("", args.operand(0))?, false)
}

fn set_tainted(
    cx: &Context,
    args: &Args,
    workdir: &Workdir<'_>,
    root: &Module,
    address: &AbsResourceInstance,
    tainted: bool,
) -> Outcome {
    let backend = workdir.backend(root)?;
    let _watch = signals::watch();
    let store =
        workdir.lock(&backend, &workdir.workspace()?, Purpose::Other(if tainted { "taint" } else { "untaint" }))?;
    let mut state = store.state().clone();
    let Some(object) = state.current_mut(address) else {
        let severity = if args.switch("allow-missing") { Severity::Warning } else { Severity::Error };
        let detail = format!("The state has no object at {address}. To see what it has, run:\n  {PROGRAM} state list");
        workdir.unlock(store)?;
        return cx
            .check(Diagnostic::new(severity, "No such resource instance").detail(detail).into())
            .map(|()| SUCCESS);
    };
    if !tainted && !object.tainted {
        let detail = format!("{address} has no mark to clear.");
        return Err(Diagnostic::error("Resource instance is not tainted").detail(detail).into());
    }
    object.tainted = tainted;
    workdir.commit(store, &state)?;
    let result = if tainted { "marked as tainted" } else { "successfully untainted" };
    cx.out.line(format_args!("Resource instance {address} has been {result}."));
    Ok(SUCCESS)
}
