//! `terraform state rm`.

use std::collections::HashSet;

use addrs::Target;
use diag::{Diagnostic, PROGRAM};

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args};
use crate::{address, signals};

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state rm",
    synopsis: "Forget resource instances without destroying them",
    operands: "ADDRESS...",
    arity: Arity::between(1, usize::MAX),
    description: "Removes instances, resources or whole modules from the state. The remote objects stay as they are, \
                  and the next plan creates new ones for whatever is still configured.",
    flags: &[super::EDIT_FLAGS, super::DRY_RUN, flags::LOCKING, flags::VARIABLES, flags::IGNORE_REMOTE_VERSION],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let targets: Vec<Target> = args.operands.iter().map(|text| address::parse("", text)).collect::<Result<_, _>>()?;
    let _watch = signals::watch();
    let workdir = cx.workdir(args);
    let store = super::lock(&workdir, &super::edited_backend(&workdir, args)?, "state-rm")?;
    let mut state = store.state().clone();
    let (finder, mut seen) = (super::Finder::new(store.state()), HashSet::new());
    let found = targets.iter().filter(|target| seen.insert(*target)).flat_map(|target| finder.matching(target));
    let removed: Vec<_> = found.filter(|address| state.remove_instance(address).is_some()).collect();
    let list = |verb| cx.print(|out| removed.iter().for_each(|address| out.print(&format!("{verb} {address}\n"))));
    if args.switch("dry-run") {
        workdir.unlock(store)?;
        list("Would remove");
        if removed.is_empty() {
            cx.out.line("Would have removed nothing.");
        }
    } else if removed.is_empty() {
        let detail = format!("Nothing in the state matches. To see what it has, run:\n  {PROGRAM} state list");
        return Err(Diagnostic::error("Invalid target address").detail(detail).into());
    } else {
        workdir.commit(store, &state)?;
        list("Removed");
        cx.out.line(format_args!("Successfully removed {} resource instance(s).", removed.len()));
    }
    Ok(SUCCESS)
}
