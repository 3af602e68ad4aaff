//! `prevent_destroy`.

use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics, PROGRAM};
use lang::Expr;

use super::Instance;

impl Instance<'_> {
    /// The change stays in the failed plan, to show what was refused. A deposed object has been replaced already.
    pub(crate) fn check_may_destroy(&self, diags: &mut Diagnostics) -> Option<()> {
        let protection =
            self.resource.config.and_then(|config| Some((config, config.lifecycle.prevent_destroy.as_ref()?)));
        let Some((config, expr)) = protection.filter(|_| self.deposed.is_none()) else { return Some(()) };
        let (address, module) = (&self.address, &self.address.module);
        let error = match (expr.has_references(), self.walk.context_of(module)) {
            (true, None) => invalid(
                expr,
                &format!(
                    "This plan would destroy {address}, and {module} has left the configuration with the values that say \
                 whether it may. Put it back, and remove it again after you run:\n  {PROGRAM} destroy -target={}",
                    diag::shell_word(module),
                ),
            ),
            (_, context) => match self.protection(expr, context.unwrap_or(self.context), diags)?.as_bool() {
                Some(false) => return Some(()),
                Some(true) => Diagnostic::error("Instance cannot be destroyed").at(&config.span).detail(format!(
                    "This plan would destroy {address}, which has prevent_destroy set. Turn that off, or leave the \
                     resource out with -exclude."
                )),
                None => invalid(
                    expr,
                    &format!(
                        "This plan would destroy {address}, and it is not known until apply whether it may. Make this of \
                     values from the configuration."
                    ),
                ),
            },
        };
        diags.report(Err(error))
    }

    /// Reports the mistakes that show without the values that come from outside.
    pub(crate) fn validate_protection(&self, diags: &mut Diagnostics) {
        if let Some(expr) = self.resource.config.and_then(|config| config.lifecycle.prevent_destroy.as_ref()) {
            self.protection(expr, self.context, diags);
        }
    }

    /// A bool, which may be unknown.
    fn protection(&self, expr: &Expr, context: &evalctx::EvalContext, diags: &mut Diagnostics) -> Option<Value> {
        let value = self.scope_in(context).evaluate(expr, diags)?;
        diags.report(match cty::convert(&value, &Type::Bool) {
            _ if value.contains_mark(&Marks::SECRET) => {
                Err(invalid(expr, "A plan shows it, so it cannot be a secret."))
            }
            Ok(switch) if !switch.is_null() => Ok(switch),
            _ => Err(invalid(expr, "It must be true or false.")),
        })
    }
}

fn invalid(expr: &Expr, detail: &str) -> Diagnostic {
    Diagnostic::error("Invalid value for prevent_destroy").detail(detail).at(expr.span())
}
