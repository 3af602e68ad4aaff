//! Evaluates expressions and bodies, and warns of deprecated values where they are first used.

use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::{BoundBody, Expr};

use super::{Scope, Stage};

impl Scope<'_> {
    /// The value, unless evaluating it fails.
    pub(crate) fn evaluate(&self, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        let before = diags.len();
        let value = expr.evaluate(self, diags);
        (!diags.has_errors_since(before)).then(|| self.spend_deprecations(value, |_| expr.span().clone(), diags))
    }

    pub(crate) fn evaluate_body(&self, body: &BoundBody, diags: &mut Diagnostics) -> Option<Value> {
        let before = diags.len();
        let value = body.evaluate(self, diags);
        (!diags.has_errors_since(before)).then(|| self.spend_deprecations(value, |path| body.span_for(path), diags))
    }

    /// Takes the marks off, so that what is derived from the value draws no further warning.
    fn spend_deprecations(&self, value: Value, locate: impl Fn(&cty::Path) -> Span, diags: &mut Diagnostics) -> Value {
        if !value.contains_mark(&Marks::DEPRECATED) {
            return value;
        }
        if self.module.reports_deprecations && self.walk.settings.stage != Stage::Inspect {
            for (path, marks) in value.marked_paths() {
                diags.extend(marks.deprecations().iter().map(|deprecation| {
                    let detail = format!("{} is deprecated. {}", deprecation.origin, deprecation.message);
                    let mut warning = Diagnostic::warning("Deprecated value used").detail(detail.trim_end());
                    warning.deprecation_origin = Some(deprecation.origin.to_string());
                    warning.at(&locate(&path))
                }));
            }
        }
        value.without_marks_deep(&Marks::DEPRECATED)
    }
}
