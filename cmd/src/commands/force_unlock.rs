//! `terraform force-unlock`.

use views::Paint;

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};

pub(super) static COMMAND: Command = Command {
    name: "force-unlock",
    synopsis: "Release a lock that another run left behind",
    operands: "LOCK_ID",
    arity: Arity::between(1, 1),
    description: "Releases the lock on the workspace's state. The error about a held lock shows its ID. Make sure that \
                  the run that took it has ended. A lock on local state ends with its process.",
    flags: &[flags::VARIABLES, &[Flag::switch("force", "Do not ask for confirmation.")]],
    plain_usage: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    let backend = workdir.backend(&*workdir.load_settings()?)?;
    if !args.switch("force") && !backend.is_local() {
        let warning = "If the run that holds the lock is still going, two runs may then write the same state.\n\
                       Only 'yes' will be accepted to confirm.";
        let answer = cx.confirm("Do you really want to force-unlock?", warning);
        if !answer.map_err(|error| Failure::Plain(format!("Error asking for confirmation: {error}")))? {
            cx.out.line("force-unlock cancelled.");
            return Err(Failure::Reported);
        }
    }
    let unlocked = backend.force_unlock(&workdir.workspace()?, args.operand(0));
    unlocked.map_err(|error| Failure::Plain(format!("Failed to unlock state: {}", error.detail)))?;
    cx.out
        .line(cx.paint(Paint::BoldGreen, format!("{} state has been successfully unlocked!", cx.dialect().product())));
    Ok(SUCCESS)
}
