//! `terraform refresh`.

use backend::Purpose;
use diag::{Diagnostic, PROGRAM};
use engine::Refresh;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::{self, Run, request};

pub(super) static COMMAND: Command = Command {
    name: "refresh",
    synopsis: "Bring the state in line with what exists",
    arity: Arity::between(0, 0),
    description: "Reads every managed object and saves what it finds, with the outputs that follow from it. \"apply \
                  -refresh-only\" is much the same, and asks first.",
    flags: &[
        request::UNLISTED_MODES,
        request::COMMON,
        &[Flag { help: "", ..request::MINIMAL_REFRESH }],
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
    let options = request::parse(cx, args)?;
    let targets = options.targets.clone();
    if options.invoke.is_some() {
        let detail = format!("This command invokes no action. Use \"{PROGRAM} apply -invoke\".");
        return Err(Diagnostic::error("Invalid arguments").detail(detail).into());
    }
    if options.refresh == Refresh::Minimal {
        let detail = "This command reads every object. Leave out -minimal-refresh.";
        return Err(Diagnostic::error("Incompatible refresh options").detail(detail).into());
    }
    let workdir = cx.workdir(args);
    let run = Run::begin(cx, &workdir, workdir.load_root(".")?, Purpose::Refresh)?;
    let config = run.operation.config().clone();
    let state = run.end_with(|operation| operation.refresh(options))?;
    operation::show_slips(cx, &engine::slips_in_state(&config, &state, &targets));
    cx.show(&[]);
    operation::show_outputs(cx, &state);
    Ok(SUCCESS)
}
