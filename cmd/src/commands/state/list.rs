//! `terraform state list`.

use addrs::{AbsResourceInstance, Target};
use diag::{Diagnostic, Diagnostics};
use state::State;

use super::Finder;
use crate::address;
use crate::command::{Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state list",
    synopsis: "List the resource instances in the state",
    operands: "[ADDRESS...]",
    description: "Lists the resource instances in the state, or those in the given modules and resources.",
    flags: &[flags::VARIABLES, super::READ_FLAGS, ID_FLAG],
    run,
    ..Command::DEFAULT
};

pub(super) const ID_FLAG: &[Flag] = &[Flag::text("id", "ID", "Only the instances whose \"id\" attribute is this.")];

fn run(cx: &Context, args: &Args) -> Outcome {
    let addresses = select(&super::read(cx, args)?.state, args)?;
    cx.print(|out| addresses.iter().for_each(|address| out.print(&format!("{address}\n"))));
    Ok(SUCCESS)
}

/// The instances that the operands and `-id` select.
pub(super) fn select(state: &State, args: &Args) -> Result<Vec<AbsResourceInstance>, Diagnostics> {
    let mut diags = Diagnostics::new();
    let finder = Finder::new(state);
    let mut addresses: Vec<_> = match args.operands.as_slice() {
        [] => state.instances().map(|(address, ..)| address).collect(),
        given => given.iter().filter_map(|text| diags.report(look_up(&finder, text))).flatten().collect(),
    };
    if let Some(id) = args.text("id") {
        addresses.retain(|address| state.object(address, None).and_then(|object| object.id()).as_deref() == Some(id));
    }
    if diags.has_errors() { Err(diags) } else { Ok(addresses) }
}

fn look_up(finder: &Finder<'_>, text: &str) -> Result<Vec<AbsResourceInstance>, Diagnostic> {
    let target: Target = address::parse("", text)?;
    let found = finder.matching(&target);
    let kind = match target {
        _ if !found.is_empty() => return Ok(found),
        Target::Module(_) => "module",
        Target::Resource(_) => "resource",
        Target::Instance(_) => "resource instance",
    };
    Err(Diagnostic::error(format!("Unknown {kind}")).detail(format!(
        "The state has nothing at {target}. What is new in the configuration is there after an apply."
    )))
}
