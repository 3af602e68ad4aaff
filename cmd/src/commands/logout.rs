//! `terraform logout`.

use diag::Diagnostic;
use views::Paint;

use super::login::host_and_store;
use crate::cli_config;
use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::Args;

pub(super) static COMMAND: Command = Command {
    name: "logout",
    synopsis: "Remove the saved token of a registry's host",
    operands: "[HOSTNAME]",
    arity: Arity::between(0, 1),
    description: "Forgets the token that login saved. The host still honours the token until it is revoked there. \
                  The default host is app.terraform.io.",
    plain_usage: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let (host, store) = host_and_store(cx, args)?;
    let removed = cli_config::load(cx).credentials.set(&host, None);
    if removed.map_err(|error| Diagnostic::error("Failed to remove API token").detail(format!("{error}.")))? {
        cx.out.line(cx.paint(Paint::BoldGreen, format!("Success! The token for {host} is gone from {store}.")));
    } else {
        cx.out.line(format_args!("No credentials for {host} are stored."));
    }
    Ok(SUCCESS)
}
