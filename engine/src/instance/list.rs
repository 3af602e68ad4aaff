//! The arguments of a `list` block that are not the provider's.

use cty::Value;
use diag::{Diagnostic, Diagnostics};
use lang::Expr;

use super::Instance;

const DEFAULT_LIMIT: i64 = 100;

/// Only while validating may they be unknown.
#[derive(Default)]
pub(crate) struct ListOptions {
    pub include_resource: Value,
    pub limit: Value,
}

impl Instance<'_> {
    pub(crate) fn list_options(&self, diags: &mut Diagnostics) -> Option<ListOptions> {
        let listing = self.resource.config?.listing.as_ref()?;
        let include_resource =
            self.option("include_resource", listing.include_resource.as_ref(), Value::bool(false), diags);
        let limit = self.option("limit", listing.limit.as_ref(), Value::number(DEFAULT_LIMIT), diags)?;
        let summary = match limit.as_i64() {
            Some(..0) => "Invalid limit argument",
            None if limit.is_known() => "Invalid \"limit\" argument",
            _ => return Some(ListOptions { include_resource: include_resource?, limit }),
        };
        let error = Diagnostic::error(summary).detail("The limit must be a whole number, and not negative.");
        diags.report(Err(error.at(listing.limit.as_ref().map(Expr::span))))
    }

    /// The value has the default's type.
    fn option(&self, name: &str, expr: Option<&Expr>, default: Value, diags: &mut Diagnostics) -> Option<Value> {
        let Some(expr) = expr else { return Some(default) };
        let invalid = |cause: &str| Diagnostic::error(format!("Invalid {name:?} argument")).detail(cause);
        let value = match cty::convert(&self.scope().evaluate(expr, diags)?.unmarked_deep(), default.ty()) {
            Err(error) => {
                Err(Diagnostic::error("Incorrect value type").detail(format!("{name:?} does not fit: {error}.")))
            }
            Ok(value) if value.is_null() => Err(invalid("It is null. For the default, leave it out.")),
            Ok(value) if value.is_unknown() && !self.walk.settings.kind.validates() => {
                Err(invalid("It depends on values that are known only after an apply."))
            }
            Ok(value) => Ok(value),
        };
        diags.report(value.map_err(|error| error.at(expr.span())))
    }
}
