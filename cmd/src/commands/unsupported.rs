//! Terraform's commands that Tuff does not have, refused by name.

use diag::Diagnostic;

use crate::command::{Command, Outcome};

pub(super) static STACKS: Command = Command {
    name: "stacks",
    description: "Tuff does not support this command.",
    run: |_, _| refuse("stacks", "It manages stacks in HCP Terraform."),
    ..Command::DEFAULT
};

pub(super) static RPCAPI: Command = Command {
    name: "rpcapi",
    description: "Tuff does not support this command.",
    run: |_, _| refuse("rpcapi", "It serves stacks to HCP Terraform's agents."),
    ..Command::DEFAULT
};

pub(super) static PUSH: Command = Command {
    name: "push",
    description: "Terraform no longer has this command either.",
    run: |_, _| {
        let detail = "It sent a configuration to a service that has closed. To store a state, use \"state push\".";
        Err(Diagnostic::error("Command \"terraform push\" is no longer supported").detail(detail).into())
    },
    ..Command::DEFAULT
};

fn refuse(name: &str, purpose: &str) -> Outcome {
    Err(Diagnostic::error(format!("The {name:?} command is not supported"))
        .detail(format!("{purpose} Tuff does not implement that; run it with Terraform, in this same folder."))
        .into())
}
