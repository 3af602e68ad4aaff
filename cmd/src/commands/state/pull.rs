//! `terraform state pull`.

use crate::command::{Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args};

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state pull",
    synopsis: "Print the state file",
    description: "Fetches the workspace's state from its backend and prints it, secrets included. If there is no \
                  state, it prints nothing.",
    flags: &[flags::VARIABLES],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    if let Some(file) = super::read_plainly(&workdir, &workdir.load_config_alone()?.module)? {
        cx.out.bytes(file.to_bytes());
    }
    Ok(SUCCESS)
}
