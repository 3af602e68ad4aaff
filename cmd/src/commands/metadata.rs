//! `terraform metadata functions`.

use crate::command::{Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{Args, Flag};

pub(super) static COMMAND: Command = Command {
    name: "metadata",
    synopsis: "Describe the language, for editors and other tools",
    description: "These commands describe the language itself, and need no configuration.",
    plain_usage: true,
    ..Command::DEFAULT
};

pub(super) static FUNCTIONS: Command = Command {
    name: "metadata functions",
    synopsis: "Print the signatures of the built-in functions",
    description: "Prints the description, parameters and result type of every built-in function.",
    flags: &[&[Flag::switch("json", "Print a JSON object. Required.")]],
    plain_usage: true,
    run: functions,
    ..Command::DEFAULT
};

fn functions(cx: &Context, _: &Args) -> Outcome {
    if !cx.json {
        return Err(Failure::Usage("This command requires the -json option.".into()));
    }
    cx.print(|out| views::print_functions_json(out, cx.dialect()));
    Ok(SUCCESS)
}
