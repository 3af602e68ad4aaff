//! `terraform state push`.

use std::io::{self, Read};

use backend::{Purpose, Store};
use diag::Diagnostic;
use state::StateFile;
use workdir::Workdir;

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::{signals, streams};

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state push",
    synopsis: "Replace the state with a file",
    operands: "FILE",
    arity: Arity::exactly(1, "Required argument missing"),
    description: "Stores FILE as the workspace's state; \"-\" reads standard input. A file of another lineage, or one \
                  that is older than the stored state, is refused.",
    flags: &[
        flags::LOCKING,
        flags::VARIABLES,
        flags::IGNORE_REMOTE_VERSION,
        &[Flag::switch("force", "Store the file whatever its lineage and serial.")],
    ],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    let file = read_file(&workdir, args.operand(0))?;
    let backend = workdir.recorded_backend(Some(&workdir.load_config_alone()?.module))?;
    let _watch = signals::watch();
    let mut store = workdir.lock(&backend, &workdir.workspace()?, Purpose::Other("state-push"))?;
    push(&mut store, file, args.switch("force"))
        .map_err(|error| Failure::Plain(format!("Failed to write state: {}", error.detail)))?;
    workdir.unlock(store)?;
    Ok(SUCCESS)
}

/// As with any other write, new contents take the next serial: here, the one after the file's own.
fn push(store: &mut Store, mut file: StateFile, force: bool) -> Result<(), Diagnostic> {
    if !force {
        store.check_successor(&file)?;
    }
    if store.file().is_some_and(|stored| !stored.state.is_same(&file.state)) {
        file.serial = file.serial.saturating_add(1);
    }
    store.push(file)
}

/// Reads a state file that the user names.
pub(in crate::commands) fn read_file(workdir: &Workdir<'_>, path: &str) -> Result<StateFile, Failure> {
    let failure = |cause: &str| Failure::Plain(format!("Error reading source state {path:?}: {cause}"));
    let mut bytes = Vec::new();
    let read = streams::open_input(path).and_then(|mut input| input.read_to_end(&mut bytes));
    read.map_err(|error: io::Error| failure(&error.to_string()))?;
    workdir.parse_state(&bytes)?.map_err(|error| failure(&error.detail))
}
