//! `terraform state show`.

use addrs::{AbsResourceInstance, ParseError};
use diag::PROGRAM;

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args};

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state show",
    synopsis: "Show one resource instance",
    operands: "ADDRESS",
    arity: Arity::exactly(1, "Required argument missing"),
    description: "Shows the attributes of one instance, with the sensitive ones hidden.",
    flags: &[super::READ_FLAGS, flags::VARIABLES, &[flags::SHOW_SENSITIVE]],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let text = args.operand(0);
    let address: AbsResourceInstance = text.parse().map_err(|error: ParseError| {
        Failure::Plain(format!("Error parsing instance address: {text}\n\n{}", error.detail))
    })?;
    let workdir = cx.workdir(args);
    let state = workdir.read_state(&*workdir.load_settings()?)?.ok_or_else(super::no_state)?.state;
    let plugins = workdir.plugins()?;
    let state = plugins.inherited(&state, cx.dialect());
    let (resource, object) =
        state.resources.get(&address.containing()).zip(state.object(&address, None)).ok_or_else(|| {
            Failure::Plain(format!(
                "No instance found for the given address!\n\n\"{PROGRAM} state list\" shows the addresses."
            ))
        })?;
    let provider = &resource.provider.provider;
    let schemas = plugins.schemas([provider])?;
    cx.print(|out| views::print_instance(out, &address, provider, object, &schemas, cx.style()))?;
    Ok(SUCCESS)
}
