//! `terraform get`.

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::installation::install_modules;
use crate::test_suite;

pub(super) static COMMAND: Command = Command {
    name: "get",
    synopsis: "Install or update the modules that the configuration calls",
    arity: Arity::between(0, 0),
    description: "Does the part of init that installs modules, and leaves providers and the backend alone.",
    flags: &[
        &[Flag::switch("update", "Fetch installed modules again, at the newest versions that fit.")],
        flags::VARIABLES,
        flags::TEST_DIRECTORY,
    ],
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    let mut root = workdir.load_root(".")?;
    let mut suite = workdir.attempt(|diags| Some(test_suite::read(&root, args, diags)))?;
    install_modules(cx, &workdir, args, &mut root, &mut suite, args.switch("update"))?;
    Ok(SUCCESS)
}
