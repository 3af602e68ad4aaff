//! Keeps a key provider's passphrase and credentials out of every message, whether or not they are marked as sensitive.

use clouds::settings::Settings;
use diag::{Diagnostic, Diagnostics};
use lang::Body;

const SECRETS: &[&str] = &[
    "passphrase",
    "token",
    "secret_key",
    "access_token",
    "client_secret",
    "client_certificate_password",
    "oidc_token",
];

pub(crate) fn remember(settings: Settings<'_>) {
    SECRETS.iter().filter_map(|name| settings.text(name)).for_each(|secret| diag::secrets::remember(&secret));
}

/// A secret that lacks its quotes is read as a reference, which the evaluator's own error would repeat.
pub(crate) fn check_quoted(body: &Body) -> Result<(), Diagnostic> {
    let arguments = body.untyped_content(&mut Diagnostics::new()).attributes;
    for argument in arguments.iter().filter(|it| SECRETS.contains(&&*it.name.text) && it.expr.has_references()) {
        let Ok(reference) = argument.expr.as_traversal() else { continue };
        if !matches!(&*reference.root.text, "var" | "local" | "path" | "terraform" | "tofu") {
            let summary =
                if reference.steps.is_empty() { "Invalid reference" } else { "Dynamic value in static context" };
            let detail = "This is needed before anything is planned, so it can refer only to variables and local values. \
                          If it is meant as text, put it in quotes.";
            return Err(Diagnostic::error(summary).detail(detail).at(argument.expr.span()));
        }
    }
    Ok(())
}
