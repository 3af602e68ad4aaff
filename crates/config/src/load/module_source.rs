//! Evaluating the `source` and `version` of a module call.

use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics};
use lang::{Attribute, Expr, Subject};

use super::constants::ConstantScope;
use crate::decode::{error, module_source, version_constraints};
use crate::{ModuleCall, ModuleConstraints, ModuleSource};

const STORED: &str = "This is stored and shown, so it cannot be sensitive or ephemeral.";

pub(super) fn evaluate(
    scope: &ConstantScope,
    call: &ModuleCall,
    diags: &mut Diagnostics,
) -> Option<(ModuleSource, ModuleConstraints)> {
    let dialect = scope.module.dialect;
    let setting = if dialect.evaluates_any_variable_early() { of_any_variables } else { of_const_variables };
    let text = setting(scope, "source", &call.source, diags)?;
    let constraints = match &call.version {
        Some(Attribute { expr, .. }) => {
            let value = setting(scope, "version", expr, diags)?;
            diags.report(version_constraints(&value, expr.span()))?
        }
        None => None,
    };
    let source = module_source(text.as_str().unwrap_or_default(), constraints.as_ref(), dialect, call.source.span());
    Some((diags.report(source)?, constraints.unwrap_or_default()))
}

/// A string or null.
fn of_const_variables(scope: &ConstantScope, name: &str, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
    let detail = format!(
        "A module's {name} is needed before anything is planned. It can use only variables that have \
         const = true, local values made of those, and functions whose results never change."
    );
    let invalid = |detail: &str| error(format!("Invalid module {name}"), detail, expr.span());
    if !expr.references().all(|it| matches!(it.subject, Subject::Variable(_) | Subject::Local(_) | Subject::Path(_))) {
        return diags.report(Err(invalid(&detail)));
    }
    let value = scope.known(expr, &format!("Unknown module {name}"), &detail, diags)?;
    if value.contains_mark(&Marks::SECRET) {
        return diags.report(Err(invalid(STORED)));
    }
    diags.report(cty::convert(&value, &Type::String).map_err(|_| not_a_string("Incorrect value type", name, expr)))
}

/// The same, with OpenTofu's errors.
fn of_any_variables(scope: &ConstantScope, name: &str, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
    let detail = format!("A module's {name} cannot use a function whose result changes, such as timestamp.");
    let value = scope.known(expr, &format!("Unknown module {name}"), &detail, diags)?;
    for (mark, quality) in [(Marks::SENSITIVE, "Sensitive"), (Marks::EPHEMERAL, "Ephemeral")] {
        if value.contains_mark(&mark) {
            return diags.report(Err(error(format!("{quality} value not allowed"), STORED, expr.span())));
        }
    }
    let text = cty::convert(&value, &Type::String).ok().filter(|text| name == "version" || !text.is_null());
    diags.report(text.ok_or_else(|| not_a_string("Unsuitable value type", name, expr)))
}

fn not_a_string(summary: &str, name: &str, expr: &Expr) -> Diagnostic {
    error(summary, format!("A module's {name} is a string."), expr.span())
}
