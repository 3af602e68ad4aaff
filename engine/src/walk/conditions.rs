//! Validations, preconditions, postconditions and assertions.

use config::{Check, Condition};
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics, Severity, Span, Topic};
use graph::NodeId;
use state::CheckStatus;

use super::{ExpandedModule, Scope, Walk};
use crate::blueprint::{ModuleId, qualified};

#[derive(Clone, Copy)]
pub(crate) enum Rule<'a> {
    /// With the place where the variable was given its value.
    Validation(&'a Span),
    OutputPrecondition,
    Precondition,
    Postcondition,
    Assertion,
}

impl Rule<'_> {
    fn summary(self) -> &'static str {
        match self {
            Rule::Validation(_) => "Invalid value for variable",
            Rule::OutputPrecondition => "Module output value precondition failed",
            Rule::Precondition => "Resource precondition failed",
            Rule::Postcondition => "Resource postcondition failed",
            Rule::Assertion => "Check block assertion failed",
        }
    }
}

impl Walk<'_> {
    /// Checks and records one object's conditions of one kind. Returns whether work on the object may go on.
    pub(crate) fn check_conditions(
        &self,
        node: NodeId,
        address: &dyn Fn() -> String,
        rule: Rule<'_>,
        conditions: &[Condition],
        scope: &Scope<'_>,
        diags: &mut Diagnostics,
    ) -> bool {
        let is_validation = matches!(rule, Rule::Validation(_));
        // An import checks no condition that could stop it, but a `check` block only warns.
        if conditions.is_empty()
            || (self.settings.kind.is_partial() && !is_validation && !matches!(rule, Rule::Assertion))
        {
            return true;
        }
        let before = diags.len();
        let address = address();
        for condition in conditions {
            let (status, message) = self.judge(rule, condition, scope, diags);
            let is_mistaken = status == CheckStatus::Error && self.settings.kind.validates();
            if is_mistaken && !is_validation && !matches!(rule, Rule::Assertion) {
                diags.extend(condition.condition.unknown_names(scope, &[]));
                diags.extend(condition.error_message.unknown_names(scope, &[]));
            }
            if status == CheckStatus::Fail && (is_validation || !self.settings.kind.validates()) {
                let mut failure = self.failure(rule, condition, message.as_deref(), scope);
                failure.failed_check = Some(address.clone());
                failure.topic = matches!(rule, Rule::Assertion).then_some(Topic::CheckBlock);
                diags.push(failure);
            }
            if status == CheckStatus::Unknown && matches!(rule, Rule::Assertion) && self.settings.kind.plans() {
                let mut warning = Diagnostic::warning("Check block assertion known after apply")
                    .topic(Topic::CheckBlock)
                    .detail(
                        "This condition depends on values that are not known yet, so it is checked after the apply.",
                    )
                    .at(condition.condition.span());
                warning.failed_check = Some(address.clone());
                diags.push(explained(warning, condition, scope));
            }
            self.checks.record(node, &address, status, message);
        }
        !diags.has_errors_since(before)
    }

    fn judge(
        &self,
        rule: Rule<'_>,
        condition: &Condition,
        scope: &Scope<'_>,
        diags: &mut Diagnostics,
    ) -> (CheckStatus, Option<String>) {
        let result = scope.evaluate_condition(rule, &condition.condition, diags);
        // It is evaluated even if the condition holds, so that a mistake in it is found early.
        let message = scope.evaluate_condition(rule, &condition.error_message, diags);
        let is_validation = matches!(rule, Rule::Validation(_));
        // A validation's message may be anything until it is needed, and null even then.
        let message = message.and_then(|message| match is_validation {
            true => Some(message),
            false => diags.report(as_message(&message, condition)),
        });
        let Some(result) = result else { return (CheckStatus::Error, None) };
        let result = match cty::convert(&result, &Type::Bool) {
            Ok(result) if !result.is_null() => result,
            _ => {
                let summary = match rule {
                    Rule::Validation(_) => "Invalid variable validation result",
                    _ => "Invalid condition result",
                };
                let error = Diagnostic::error(summary).detail("A condition must give true or false.");
                diags.push(explained(error.at(condition.condition.span()), condition, scope));
                return (CheckStatus::Error, None);
            }
        };
        let status = match result.as_bool() {
            _ if message.is_none() => CheckStatus::Error,
            Some(true) => CheckStatus::Pass,
            Some(false) => CheckStatus::Fail,
            None => CheckStatus::Unknown,
        };
        let message = message.filter(|message| !is_validation || (status == CheckStatus::Fail && !message.is_null()));
        let message = message.and_then(|message| diags.report(as_message(&message, condition)));
        let severity = if is_validation { Severity::Error } else { Severity::Warning };
        let text = message.and_then(|message| diags.report(shown(&message, severity, condition))?);
        (status, text.filter(|_| status == CheckStatus::Fail))
    }

    fn failure(&self, rule: Rule<'_>, condition: &Condition, message: Option<&str>, scope: &Scope<'_>) -> Diagnostic {
        let message = message.unwrap_or("The condition is false, and its error_message cannot be shown.");
        let severity = match rule {
            Rule::Validation(_) => Severity::Error,
            Rule::Assertion => Severity::Warning,
            _ if self.settings.kind.conditions_warn() => Severity::Warning,
            _ => Severity::Error,
        };
        let failure = Diagnostic::new(severity, rule.summary());
        let failure = match rule {
            Rule::Validation(given) => {
                failure.detail(format!("{message}\n\nThe rule is at {}.", condition.span)).at(given)
            }
            _ => failure.detail(message).at(condition.condition.span()),
        };
        explained(failure, condition, scope)
    }

    pub(super) fn run_check(&self, node: NodeId, module: ModuleId, check: &Check, diags: &mut Diagnostics) {
        let resources = &self.blueprint.modules[module].resources;
        let data = check.data.as_ref().and_then(|data| resources.get(data)).map(|&id| &self.blueprint.resources[id]);
        for ExpandedModule { context, .. } in self.members(module) {
            let address = || qualified(&context.address, "check", &check.name);
            if let Some(cause) = data.and_then(|data| self.checks.failed_read(data.node, &context.address)) {
                self.checks.record(node, &address(), CheckStatus::Fail, Some(cause));
                continue;
            }
            let scope = self.scope(module, context);
            diags.in_instance(&context.address, |diags| {
                self.check_conditions(node, &address, Rule::Assertion, &check.asserts, &scope, diags)
            });
        }
        self.checks.expanded(node, &check.asserts);
    }
}

fn explained(mut diagnostic: Diagnostic, condition: &Condition, scope: &Scope<'_>) -> Diagnostic {
    diagnostic.values = condition.condition.value_notes(scope);
    diagnostic
}

fn as_message(value: &Value, condition: &Condition) -> Result<Value, Diagnostic> {
    cty::convert(value, &Type::String).ok().filter(|text| !text.is_null()).ok_or_else(|| {
        let error = Diagnostic::error("Invalid error message").detail("error_message must be a string.");
        error.at(condition.error_message.span())
    })
}

/// The text to show for this value of a condition's `error_message`, if it is known; or why there is none.
pub fn error_message(value: &Value, condition: &Condition) -> Result<Option<String>, Diagnostic> {
    shown(&as_message(value, condition)?, Severity::Warning, condition)
}

fn shown(message: &Value, severity: Severity, condition: &Condition) -> Result<Option<String>, Diagnostic> {
    if message.is_known() && message.contains_mark(&Marks::SECRET) {
        let kind = if message.is_sensitive() { "sensitive" } else { "ephemeral" };
        return Err(Diagnostic::new(severity, format!("Error message refers to {kind} values"))
            .detail(format!("Such a message cannot be shown. Take the {kind} values out of it."))
            .at(condition.error_message.span()));
    }
    Ok(message.as_str().map(|text| text.trim().to_owned()))
}
