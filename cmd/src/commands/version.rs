//! `terraform version`.

use crate::command::{Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{Args, Flag};
use crate::{TERRAFORM_VERSION, TUFF_VERSION};

pub(super) static COMMAND: Command = Command {
    name: "version",
    synopsis: "Show the versions of this program and of the selected providers",
    description: "Shows the release of Terraform that Tuff stands in for, Tuff's own version, the platform, and the \
                  providers in the lock file.",
    flags: &[&[Flag::switch("json", "Print a JSON object.")]],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, _: &Args) -> Outcome {
    cx.out.line(format_args!("Terraform v{TERRAFORM_VERSION} (Tuff v{TUFF_VERSION})"));
    Ok(SUCCESS)
}
