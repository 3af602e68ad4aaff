//! Evaluating the settings in a `backend` or `cloud` block.

use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::Expr;

use super::constants::ConstantScope;

/// The root module's scope, with the variables that the dialect allows there.
pub struct BackendScope<'a>(pub(super) ConstantScope<'a>);

impl BackendScope<'_> {
    /// `block` is blamed for a secret.
    pub fn evaluate(&self, expr: &Expr, block: &Span, diags: &mut Diagnostics) -> Option<Value> {
        // To Terraform a JSON string is no template here, so its "${" stays as it is.
        if let Some(value) = expr.constant().ok().filter(|_| !self.0.module.dialect.evaluates_any_variable_early()) {
            return Some(value);
        }
        let before = diags.len();
        expr.check_references(diags);
        if diags.has_errors_since(before) {
            // The usual explanation repeats the word, which may be a password that lacks its quotes.
            let detail =
                "This is read as a reference, but is not a whole one. If you meant a string, put it in quotes.";
            diags.iter_mut().skip(before).for_each(|error| error.detail = detail.into());
            return None;
        }
        let value = expr.evaluate(&self.0, diags);
        let secret = [(Marks::SENSITIVE, "sensitive"), (Marks::EPHEMERAL, "ephemeral")];
        if let Some((_, quality)) = secret.iter().find(|(mark, _)| value.contains_mark(mark)) {
            let detail = format!(
                "The value at {} is {quality}, and a backend's settings are kept in plain text in .terraform and in \
                 plans. Give credentials through the backend's environment variables.",
                expr.span(),
            );
            let summary = format!("Backend config contains {quality} values");
            diags.push(Diagnostic::error(summary).detail(detail).at(block));
        } else if !value.is_wholly_known() && !diags.has_errors_since(before) {
            let detail = "A backend's settings cannot use a function whose result changes, such as timestamp.";
            diags.push(Diagnostic::error("Dynamic value in static context").detail(detail).at(expr.span()));
        }
        (!diags.has_errors_since(before)).then(|| value.unmarked_deep())
    }
}
