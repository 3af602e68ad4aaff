//! `terraform state identities`.

use std::collections::BTreeMap;

use crate::command::{Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state identities",
    synopsis: "List the identities of the objects in the state",
    operands: "[ADDRESS...]",
    description: "Prints the identity of each object that has one, by address.",
    flags: &[
        flags::VARIABLES,
        super::READ_FLAGS,
        super::list::ID_FLAG,
        &[Flag::switch("json", "Print a JSON object. Required.")],
    ],
    plain_usage: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    if !cx.json {
        return Err(Failure::Usage("This command requires the -json option.".into()));
    }
    let state = super::read(cx, args)?.state;
    let invalid = |error| Failure::Plain(format!("An identity in the state is not valid: {error}"));
    let mut identities = BTreeMap::new();
    for address in super::list::select(&state, args)? {
        if let Some(identity) = state.object(&address, None).and_then(|object| object.identity.as_ref()) {
            let identity: serde_json::Value = serde_json::from_slice(identity).map_err(invalid)?;
            identities.insert(address.to_string(), identity);
        }
    }
    cx.out.line(serde_json::to_string_pretty(&identities).map_err(invalid)?);
    Ok(SUCCESS)
}
