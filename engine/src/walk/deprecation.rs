//! Evaluates expressions and bodies, and warns of deprecated values where they are first used.

use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics, Span, Topic};
use lang::{BoundBody, Expr};

use super::{Rule, Scope};

impl Scope<'_> {
    /// The value, unless evaluating it fails. A deprecated part of it stays marked, since it may never be used.
    pub(crate) fn evaluate(&self, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        let before = diags.len();
        let value = Some(expr.evaluate(self, diags)).filter(|_| !diags.has_errors_since(before))?;
        if !value.marks().has(&Marks::DEPRECATED) {
            return Some(value);
        }
        self.warn(value.marks(), expr.span(), diags);
        Some(value.without_marks(&Marks::DEPRECATED))
    }

    /// As [`Scope::evaluate`], for a part of a condition. Terraform warns of these only once it plans, and never of
    /// a variable's.
    pub(super) fn evaluate_condition(&self, rule: Rule<'_>, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        let mut own = Diagnostics::new();
        let value = self.evaluate(expr, &mut own);
        let warns = !self.walk.settings.kind.validates() && !matches!(rule, Rule::Validation(_));
        diags.extend(own.into_iter().filter(|it| warns || it.deprecation_origin.is_none()));
        value
    }

    /// As [`Scope::evaluate`], where every part of the value counts as used.
    pub(crate) fn evaluate_whole(&self, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        self.evaluate(expr, diags).map(|value| self.spend_deprecations(value, |_| expr.span().clone(), diags))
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
        for (path, marks) in value.marked_paths().iter().filter(|(_, marks)| marks.has(&Marks::DEPRECATED)) {
            self.warn(marks, &locate(path), diags);
        }
        value.without_marks_deep(&Marks::DEPRECATED)
    }

    fn warn(&self, marks: &Marks, span: &Span, diags: &mut Diagnostics) {
        if self.module.reports_deprecations && self.walk.settings.kind.warns_of_deprecation() {
            diags.extend(marks.deprecations().iter().map(|deprecation| {
                let detail = format!("{} is deprecated. {}", deprecation.origin, deprecation.message);
                let mut warning =
                    Diagnostic::warning(self.module.config.module.dialect.deprecated_value()).detail(detail.trim_end());
                warning.topic = deprecation.is_fetched.map(|is_fetched| Topic::ModuleDeprecation { is_fetched });
                warning.deprecation_origin = Some(deprecation.origin.to_string());
                warning.at(span)
            }));
        }
    }
}
