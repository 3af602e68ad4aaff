//! Evaluates `count`, `for_each` and `enabled`, of modules and of resources.

use std::sync::{Arc, OnceLock};

use addrs::{AbsResourceInstance, InstanceKey, ModuleInstance};
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::{CallValues, EvalContext, Expansion, MAX_INSTANCES, Presence, Repetition, ResourceValues};

use super::trace::{Place, Repeated, Sought, Tracer};
use super::{ExpandedModule, Scope, Walk};
use crate::blueprint::{Action, ModuleId, ROOT, Resource};

/// Expands one block, in each instance of its module.
struct Expander<'w> {
    walk: &'w Walk<'w>,
    /// The module that the block is in.
    module: ModuleId,
    repetition: &'w config::Repetition,
    /// The instances so far.
    total: usize,
    may_defer: bool,
    tracer: Tracer<'w>,
}

impl<'w> Expander<'w> {
    fn new(walk: &'w Walk<'w>, module: ModuleId, repetition: &'w config::Repetition) -> Self {
        Self {
            walk,
            module,
            repetition,
            total: 0,
            may_defer: walk.put_off.is_some(),
            tracer: Tracer::new(walk, Sought::Unknown),
        }
    }

    /// `None` comes with an error.
    fn expand(&mut self, scope: &Scope<'_>, module: &ModuleInstance, diags: &mut Diagnostics) -> Option<Expansion> {
        let Some(expr) = self.repetition.expr() else { return Some(Expansion::Single) };
        let expansion = diags.in_instance(module, |diags| {
            let value = scope.evaluate(expr, diags)?;
            let checked = match self.repetition {
                config::Repetition::Count(_) => Expansion::of_count(&value, expr.span()),
                config::Repetition::Enabled(_) => Expansion::of_enabled(&value, expr.span()),
                _ => Expansion::of_for_each(&value, expr.span()),
            };
            let may_be_unknown = self.walk.settings.kind.allows_unknown_keys() || self.may_defer;
            let expansion = diags.report(checked)?.or(may_be_unknown.then_some(Expansion::Unknown));
            if expansion.is_none() {
                let mut error = not_known(self.repetition.keyword(), &value).at(expr.span());
                if let Some(context) = self.walk.context_of(module) {
                    error.detail +=
                        &self.tracer.awaited(Place { module: self.module, context }, &Repeated::default(), expr);
                }
                diags.push(error);
            }
            expansion
        })?;
        self.total += expansion.positions().len();
        if self.total > MAX_INSTANCES {
            diags.push(Expansion::too_many(expr.span()));
            return None;
        }
        Some(expansion)
    }
}

impl Walk<'_> {
    /// Checks the argument, and gives what `count` and `each` mean in an instance that stands for all.
    pub(crate) fn placeholder(
        &self,
        repetition: &config::Repetition,
        Place { module, context }: Place<'_>,
        diags: &mut Diagnostics,
    ) -> Repetition {
        Expander::new(self, module, repetition).expand(&self.scope(module, context), &context.address, diags);
        match repetition {
            config::Repetition::Single | config::Repetition::Enabled(_) => Repetition::None,
            config::Repetition::Count(_) => Repetition::Count { index: Value::unknown(Type::Number) },
            config::Repetition::ForEach(_) => {
                Repetition::Each { key: Value::unknown(Type::String), value: Some(Value::DYNAMIC) }
            }
        }
    }

    pub(super) fn expand_module(&self, id: ModuleId, diags: &mut Diagnostics) {
        if let Some(call) = &self.blueprint.modules[id].call {
            self.set_members(id, self.expand_call(id, self.members(call.parent), diags));
        }
    }

    /// The instances of a module that these callers declare.
    pub(crate) fn expand_call(
        &self,
        id: ModuleId,
        callers: &[ExpandedModule],
        diags: &mut Diagnostics,
    ) -> Vec<ExpandedModule> {
        let Some(call) = &self.blueprint.modules[id].call else { return Vec::new() };
        let mut expander = Expander::new(self, call.parent, &call.config.repetition);
        self.expand_call_as(
            id,
            callers,
            |_, scope, caller, diags| expander.expand(scope, caller, diags),
            |_| true,
            diags,
        )
    }

    /// `expand` gives the call's instances in one caller. In those that are not wanted, nothing is ever evaluated.
    pub(crate) fn expand_call_as(
        &self,
        id: ModuleId,
        callers: &[ExpandedModule],
        mut expand: impl FnMut(&config::ModuleCall, &Scope<'_>, &ModuleInstance, &mut Diagnostics) -> Option<Expansion>,
        is_wanted: impl Fn(&ModuleInstance) -> bool,
        diags: &mut Diagnostics,
    ) -> Vec<ExpandedModule> {
        let module = &self.blueprint.modules[id];
        let Some(call) = &module.call else { return Vec::new() };
        let mut members = Vec::new();
        for ExpandedModule { context: caller, .. } in callers {
            let scope = self.scope(call.parent, caller);
            let mut add = |key, repetition| {
                let context =
                    Arc::new(EvalContext::new(caller.address.child(call.config.name.clone(), key), module.shape));
                match self.stand_ins().and_then(|stand_ins| stand_ins.outputs(&context.address)) {
                    // With no member, nothing in the instance is ever evaluated.
                    Some(given) => {
                        for (name, slot) in &module.outputs {
                            _ = context.outputs[slot.index]
                                .set(given.get_key(name).cloned().unwrap_or(Value::null(Type::Dynamic)));
                        }
                    }
                    None if !is_wanted(&context.address) => {}
                    None => members
                        .push(ExpandedModule { context: context.clone(), caller: Some((caller.clone(), repetition)) }),
                }
                context
            };
            if self.settings.kind.validates() {
                scope.check_depends_on(&call.config.depends_on, diags);
                add(
                    InstanceKey::None,
                    self.placeholder(&call.config.repetition, Place { module: call.parent, context: caller }, diags),
                );
            } else if let Some(expansion) = expand(call.config, &scope, &caller.address, diags) {
                let instances =
                    expansion.positions().map(|at| add(expansion.key(at), expansion.repetition(at))).collect();
                _ = caller.calls[call.slot].set(CallValues { expansion, instances, whole: OnceLock::new() });
            }
        }
        members
    }

    /// Makes room for the resource's values in each instance of its module.
    pub(crate) fn expand_resource(
        &self,
        resource: &Resource<'_>,
        diags: &mut Diagnostics,
    ) -> Vec<(&EvalContext, &ResourceValues)> {
        self.expand_resource_in(resource, self.members(resource.module), diags)
    }

    pub(crate) fn expand_resource_in<'m>(
        &self,
        resource: &Resource<'_>,
        members: &'m [ExpandedModule],
        diags: &mut Diagnostics,
    ) -> Vec<(&'m EvalContext, &'m ResourceValues)> {
        let Some(config) = resource.config else { return Vec::new() };
        let (mut expanded, mut expander) = (Vec::new(), Expander::new(self, resource.module, &config.repetition));
        for ExpandedModule { context, .. } in members {
            if let Some(expansion) = expander.expand(&self.scope(resource.module, context), &context.address, diags) {
                expanded.push((
                    &**context,
                    context.resources[resource.slot].get_or_init(|| ResourceValues::new(expansion)),
                ));
            }
        }
        if resource.has_conditions()
            && !diags.has_errors()
            && expanded.iter().all(|(_, it)| it.expansion().positions().is_empty() && !it.expansion().is_unknown())
        {
            self.checks.expanded(resource.node, &config.preconditions);
            self.checks.expanded(resource.node, &config.postconditions);
        }
        expanded
    }

    /// Makes room for the arguments of the action's instances, in each instance of its module.
    pub(crate) fn expand_action(
        &self,
        action: &Action<'_>,
        diags: &mut Diagnostics,
    ) -> Vec<(&EvalContext, &ResourceValues)> {
        let mut expander =
            Expander { may_defer: false, ..Expander::new(self, action.module, &action.config.repetition) };
        let contexts = self.members(action.module).iter().map(|member| &*member.context);
        let expanded = contexts.filter_map(|context| {
            let expansion = expander.expand(&self.scope(action.module, context), &context.address, diags)?;
            Some((context, context.resources[action.slot].get_or_init(|| ResourceValues::new(expansion))))
        });
        expanded.collect()
    }

    /// The context of a module instance, if the configuration declares it and the walk has expanded it.
    pub(crate) fn context_of(&self, address: &ModuleInstance) -> Option<&EvalContext> {
        self.look_up(address).ok()
    }

    /// The error tells an instance that is undeclared from one that is not known.
    pub(crate) fn look_up(&self, address: &ModuleInstance) -> Result<&EvalContext, Presence> {
        let (mut module, mut context) = (&self.blueprint.modules[ROOT], self.root());
        for step in address.steps() {
            module = &self.blueprint.modules[*module.children.get(&step.name).ok_or(Presence::Undeclared)?];
            let values = module.call.as_ref().and_then(|call| context.calls[call.slot].get());
            let CallValues { expansion, instances, .. } = values.ok_or(Presence::Undeclared)?;
            context = &instances[expansion.position(&step.key).ok_or_else(|| expansion.presence(&step.key))?];
        }
        Ok(context)
    }

    /// Only for a resource that has been expanded, or once the walk has ended.
    pub(crate) fn presence(&self, address: &AbsResourceInstance) -> Presence {
        let Some(resource) = self.blueprint.resource_at(&address.config()).filter(|it| it.config.is_some()) else {
            return Presence::Undeclared;
        };
        match (self.look_up(&address.module), self.values_of(resource, &address.module)) {
            (Err(presence), _) => presence,
            (_, values) => values.map_or(Presence::Undeclared, |it| it.expansion().presence(&address.key)),
        }
    }

    /// The values of a declared resource in one module instance, once it has been expanded there.
    pub(crate) fn values_of(&self, resource: &Resource<'_>, module: &ModuleInstance) -> Option<&ResourceValues> {
        resource.config.and(self.context_of(module))?.resources[resource.slot].get()
    }
}

fn not_known(name: &str, value: &Value) -> Diagnostic {
    let cause = if value.contains_mark(&Marks::TEMP) {
        "It depends on path.temp, which is not known until apply. Put the path in the instances' arguments instead."
    } else {
        "It depends on values that are not known until apply. Use values from the configuration instead, or plan and \
         apply with -allow-deferral, which first applies what it depends on."
    };
    Diagnostic::error(format!("Invalid {name} argument"))
        .detail(format!("The instances of a block must be known when planning, and this {name} is not. {cause}"))
}

pub(crate) fn instance_key(value: &Value) -> Option<InstanceKey> {
    value.as_i64().map(InstanceKey::Int).or_else(|| value.as_shared_str().cloned().map(InstanceKey::Str))
}
