//! One instance of an action that is being worked on, and the steps that each phase takes with one.

use std::sync::Arc;

use addrs::{AbsActionInstance, InstanceKey};
use cty::{Marks, Path, Value};
use diag::{Diagnostic, Diagnostics, Severity};
use evalctx::{EvalContext, Repetition};
use provider::{Provider, ProviderDiagnostics};

use crate::Supplied;
use crate::blueprint::Action;
use crate::instance::stores_ephemeral;
use crate::walk::{Place, Scope, Walk, locate, mark_sensitive};

#[derive(Clone)]
pub(crate) struct ActionInstance<'w> {
    walk: &'w Walk<'w>,
    pub action: &'w Action<'w>,
    pub address: AbsActionInstance,
    context: &'w EvalContext,
    repetition: Repetition,
}

impl<'w> ActionInstance<'w> {
    /// `None` if the action has no such instance there, or has not been expanded.
    pub(crate) fn find(
        walk: &'w Walk<'w>,
        action: &'w Action<'w>,
        context: &'w EvalContext,
        key: InstanceKey,
    ) -> Option<Self> {
        let expansion = context.resources[action.slot].get()?.expansion();
        let repetition = expansion.repetition(expansion.position(&key)?);
        Some(Self::new(walk, action, context, key, repetition))
    }

    fn new(
        walk: &'w Walk<'w>,
        action: &'w Action<'w>,
        context: &'w EvalContext,
        key: InstanceKey,
        repetition: Repetition,
    ) -> Self {
        let address = AbsActionInstance { module: context.address.clone(), action: action.config.address.clone(), key };
        Self { walk, action, address, context, repetition }
    }

    /// Checks the block, by an instance that stands for all.
    pub(crate) fn validate(walk: &'w Walk<'w>, action: &'w Action<'w>, ask_provider: bool, diags: &mut Diagnostics) {
        let [member] = walk.members(action.module) else { return };
        let context = &*member.context;
        let repetition = walk.placeholder(&action.config.repetition, Place { module: action.module, context }, diags);
        let instance = Self::new(walk, action, context, InstanceKey::None, repetition);
        if let Some(config) = instance.evaluate(diags).filter(|_| ask_provider) {
            diags.extend(
                instance.call(|provider, type_name, reported| provider.validate_action(type_name, &config, reported)),
            );
        }
    }

    /// The arguments with their marks. They are ephemeral only where they are write-only.
    pub(crate) fn evaluate(&self, diags: &mut Diagnostics) -> Option<Value> {
        let Action { body, schema, .. } = self.action;
        let is_only = self.address.module.is_root() && self.address.key.is_none();
        let evaluate = |diags: &mut Diagnostics| self.scope().evaluate_body(body, diags);
        let config = if is_only { evaluate(diags) } else { diags.in_instance(&self.address, evaluate) }?;
        schema.block.remember_secrets(&config);
        let stored = schema.block.stored_ephemeral_paths(&config);
        let refusal = |path: &Path| stores_ephemeral(&outermost(path)).at(&body.span_for(path)).address(&self.address);
        diags.extend(stored.iter().map(refusal));
        stored.is_empty().then_some(config)
    }

    /// The arguments as planning has evaluated them.
    pub(crate) fn planned(&self) -> Option<&'w Value> {
        self.context.resources[self.action.slot].get()?.instance(&self.address.key)
    }

    /// The arguments as a plan holds them.
    pub(crate) fn storable(&self, config: &Value) -> Value {
        let block = &self.action.schema.block;
        mark_sensitive(
            block,
            &block.without_write_only(&config.unmarked_deep()),
            &config.paths_with_mark(&Marks::SENSITIVE),
        )
    }

    /// Makes a provider call, and returns what the provider has to say. A mock has nothing to do, or to say.
    pub(crate) fn call(&self, call: impl FnOnce(&dyn Provider, &str, &mut ProviderDiagnostics)) -> Diagnostics {
        let _span = tracing::debug_span!("action", address = %self.address).entered();
        let (mut diags, mut reported) = (Diagnostics::new(), ProviderDiagnostics::new());
        if let Some(provider) = self.provider(&mut diags) {
            call(&*provider, &self.address.action.type_name, &mut reported);
        }
        diags.extend(
            locate(reported, Some(&self.action.body), None).map(|diagnostic| diagnostic.address(&self.address)),
        );
        diags
    }

    fn provider(&self, diags: &mut Diagnostics) -> Option<Arc<dyn Provider>> {
        let (walk, Action { provider, provider_key, .. }) = (self.walk, self.action);
        let address = &walk.blueprint.providers[*provider].address;
        if let Some(Supplied::Mock) = walk.stand_ins().and_then(|stand_ins| stand_ins.provider(address)) {
            return None;
        }
        let key = provider_key.and_then(|key| walk.choose_provider(key, (self.scope(), &self.address.module), diags));
        (!diags.has_errors())
            .then(|| walk.provider(*provider, key.as_ref(), &self.address))
            .and_then(|found| diags.report(found))
    }

    fn scope(&self) -> Scope<'_> {
        self.walk.scope(self.action.module, self.context).repeated(&self.repetition).of(self.action.node)
    }
}

/// The diagnostics of one severity as one text, for a diagnostic of our own about the invocation.
pub(crate) fn retold(reported: &Diagnostics, severity: Severity) -> Option<String> {
    let retell = |said: &Diagnostic| {
        let said = said.without_secrets();
        if said.detail.is_empty() { said.summary.clone() } else { format!("{}: {}", said.summary, said.detail) }
    };
    let texts: Vec<_> = reported.iter().filter(|said| said.severity == severity).map(retell).collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

/// The argument that a path goes into. The keys beyond it may be secret.
pub(crate) fn outermost(path: &Path) -> Path {
    path.iter().take(1).cloned().collect()
}
