//! `terraform refresh`.

use addrs::ResourceMode;
use diag::Diagnostic;
use engine::PlanOptions;

use crate::backend;
use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args};
use crate::operation::{self, Operation, request};

pub(super) static COMMAND: Command = Command {
    name: "refresh",
    synopsis: "Bring the state in line with what exists",
    arity: Arity::between(0, 0),
    description: "Reads every managed object and saves what it finds, with the outputs that follow from it. \"apply \
                  -refresh-only\" is much the same, and asks first.",
    flags: &[
        request::UNLISTED_MODES,
        request::COMMON,
        flags::INPUT,
        flags::LOCKING,
        flags::STATE_FILES,
        flags::VARIABLES,
    ],
    streams_events: true,
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let targets = request::parse(cx, args)?.targets;
    let (mut operation, variables) = Operation::from_folder(cx, args, cx.load_root(".")?, "OperationTypeRefresh")?;
    if !operation.store.state().resources.keys().any(|address| address.resource.mode == ResourceMode::Managed) {
        let detail = "The state has no managed objects, so there are none to read.";
        cx.note([Diagnostic::warning("Empty or non-existent state").detail(detail)]);
    }
    // As in Terraform, this is what an ordinary plan starts from, so outputs follow the configuration where they can.
    let options = PlanOptions { targets, variables, ..PlanOptions::default() };
    let mut state = cx.attempt(|diags| operation.plan(options, diags))?.prior_state;
    // As in Terraform, only an apply records the results of checks, and the old ones may no longer hold.
    state.checks.clear();
    backend::save(cx, &mut operation.store, &state)?;
    operation.finish()?;
    cx.show(&[]);
    operation::show_outputs(cx, &state);
    Ok(SUCCESS)
}
