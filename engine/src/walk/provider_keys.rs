//! Provider configurations with `for_each`: their instances, and the keys that choose among them.

use std::sync::{Arc, OnceLock};

use addrs::{AbsProviderConfig, InstanceKey, ModuleInstance, Name};
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::{Expansion, Repetition};
use lang::{Expr, Subject};
use provider::Provider;

use super::{Scope, Walk};
use crate::blueprint::{ModuleId, ProviderConfig, ProviderKey};

type Started = Result<Arc<dyn Provider>, Diagnostics>;

/// Each is a process, so it is started only when something asks for it.
pub(super) struct Instances {
    expansion: Expansion,
    started: Box<[OnceLock<Started>]>,
}

impl Instances {
    /// While validating, it only checks the block.
    pub(super) fn new(
        walk: &Walk<'_>,
        provider: &ProviderConfig<'_>,
        expr: &Expr,
        diags: &mut Diagnostics,
    ) -> Option<Self> {
        const INVALID: &str = "Invalid for_each argument";
        let is_object = |subject: &Subject| matches!(subject, Subject::Resource { .. } | Subject::Module { .. });
        if let Some(reference) = expr.references().find(|reference| is_object(&reference.subject)) {
            let detail =
                "A provider's instances must outlive its objects, so only variables and local values can give them.";
            return diags
                .report(Err(Diagnostic::error("Dynamic value in static context").detail(detail).at(&reference.span)));
        }
        let value =
            walk.scope(provider.module, &walk.members(provider.module).first()?.context).evaluate(expr, diags)?;
        let checked = Expansion::of_for_each(&value, expr.span());
        let expansion =
            diags.report(checked.map_err(|error| Diagnostic::error(INVALID).detail(&error.detail).at(expr.span())))?;
        if walk.settings.kind.validates() {
            let any = Repetition::Each { key: Value::unknown(Type::String), value: Some(Value::DYNAMIC) };
            walk.start_provider(provider, &any, diags);
            return None;
        }
        let detail = "A provider's instances must be known before anything is planned. Make them of variables alone.";
        let expansion =
            diags.report(expansion.ok_or_else(|| Diagnostic::error(INVALID).detail(detail).at(expr.span())))?;
        Some(Self { started: expansion.positions().map(|_| OnceLock::new()).collect(), expansion })
    }

    /// `None` if there is no such key.
    pub(super) fn get(&self, walk: &Walk<'_>, provider: &ProviderConfig<'_>, key: &Name) -> Option<Started> {
        let key = InstanceKey::Str(key.clone());
        let position = self.expansion.position(&key)?;
        let start = || {
            let (mut diags, name) = (Diagnostics::new(), format!("{}{key}", provider.address));
            let start = |diags: &mut _| walk.start_provider(provider, &self.expansion.repetition(position), diags);
            let Some(process) = diags.in_instance(&name, start) else { return Err(diags) };
            walk.diags.lock().extend(diags);
            Ok(process)
        };
        Some(self.started[position].get_or_init(start).clone())
    }
}

pub(super) fn not_present(
    provider: &AbsProviderConfig,
    key: Option<&Name>,
    user: &dyn std::fmt::Display,
) -> Diagnostic {
    let key = key.cloned().map(InstanceKey::Str).unwrap_or_default();
    Diagnostic::error("Provider instance not present").detail(format!(
        "{user} belongs to {provider}{key}, which the configuration does not have. If it is on its way out, put that \
         instance of the provider back, apply, and remove it afterwards."
    ))
}

impl Walk<'_> {
    /// The key for an instance of a block in `module`, whose scope is given. `None` comes with an error, except while
    /// validating.
    pub(crate) fn choose_provider(
        &self,
        key: ProviderKey<'_>,
        (scope, module): (Scope<'_>, &ModuleInstance),
        diags: &mut Diagnostics,
    ) -> Option<Name> {
        let (expr, value) = match key {
            ProviderKey::Own(expr) => (expr, scope.transient(false).evaluate(expr, diags)?),
            ProviderKey::Passed(called, expr) => (expr, self.passed_key(called, module, expr, diags)?),
        };
        let cause = match cty::convert(&value, &Type::String) {
            _ if value.contains_mark(&Marks::SECRET) => "it is stored, so it cannot be sensitive or ephemeral",
            Err(_) => "it must be a string",
            Ok(key) if key.is_null() => "it is null",
            Ok(key) if key.is_known() || self.settings.kind.validates() => return key.as_shared_str().cloned(),
            Ok(_) => "it is not known until apply",
        };
        let error = Diagnostic::error("Invalid provider instance key").at(expr.span());
        diags.report(Err(error.detail(format!("This cannot choose an instance of the provider: {cause}."))))
    }

    /// Evaluates it as an argument of the call of `called`, for the instance of that which `module` is or lies in.
    fn passed_key(
        &self,
        called: ModuleId,
        module: &ModuleInstance,
        expr: &Expr,
        diags: &mut Diagnostics,
    ) -> Option<Value> {
        let (called, members) = (&self.blueprint.modules[called], self.members(called));
        let (call, steps) = (called.call.as_ref()?, module.steps().get(..called.config.path.names().len())?);
        if self.settings.kind.validates() {
            let (caller, repetition) = members.first()?.caller.as_ref()?;
            return self.scope(call.parent, caller).repeated(repetition).evaluate(expr, diags);
        }
        let (own, above) = steps.split_last()?;
        let caller = self.context_of(&above.iter().cloned().collect())?;
        let expansion = &caller.calls[call.slot].get()?.expansion;
        let repetition = expansion.repetition(expansion.position(&own.key)?);
        self.scope(call.parent, caller).repeated(&repetition).evaluate(expr, diags)
    }
}
