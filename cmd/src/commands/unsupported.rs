//! Terraform's commands that Tuff does not have, refused by name.

use diag::Diagnostic;

use crate::command::{Command, Outcome};

pub(super) static STACKS: Command = Command {
    name: "stacks",
    description: "Tuff does not support this command.",
    run: |_, _| refuse("stacks", "It manages stacks in HCP Terraform."),
    ..Command::DEFAULT
};

fn refuse(name: &str, purpose: &str) -> Outcome {
    Err(Diagnostic::error(format!("The {name:?} command is not supported"))
        .detail(format!("{purpose} Tuff does not implement that; run it with Terraform, in this same folder."))
        .into())
}
