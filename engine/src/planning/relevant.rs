//! Finds the attributes that the planned changes depend on, so that only their drift is shown.

use std::collections::BTreeSet;

use addrs::{AbsResourceInstance, ModuleInstance};
use cty::Step;
use evalctx::EvalContext;
use lang::{Reference, Subject};
use plan::{Action, Plan, RelevantAttribute};
use rustc_hash::FxHashSet;

use super::path_of;
use crate::blueprint::{ModuleId, ROOT, Resource};
use crate::walk::Walk;

pub(super) fn relevant_attributes(walk: &Walk<'_>, plan: &Plan) -> Vec<RelevantAttribute> {
    let mut search = Search { walk, pending: Vec::new(), seen: FxHashSet::default(), found: BTreeSet::new() };
    let changes = plan.changes.iter().filter(|change| change.action != Action::NoOp);
    let mut previous = None;
    for address in changes.map(|change| &change.address) {
        let is_new =
            previous.replace((&address.module, &address.resource)) != Some((&address.module, &address.resource));
        if is_new
            && let Some((resource, context)) =
                walk.blueprint.resource_at(&address.config()).zip(walk.context_of(&address.module))
        {
            search.follow_resource(resource, context, None);
        }
    }
    let outputs = &walk.blueprint.modules[ROOT].config.module.outputs;
    for output in plan.outputs.iter().filter(|it| it.action != Action::NoOp).filter_map(|it| outputs.get(&it.name)) {
        search.add(ROOT, walk.root(), output.expr.references());
    }
    while let Some((module, context, reference)) = search.pending.pop() {
        search.follow(module, context, reference);
    }
    search.found.into_iter().collect()
}

struct Search<'w> {
    walk: &'w Walk<'w>,
    pending: Vec<(ModuleId, &'w EvalContext, &'w Reference)>,
    /// Each reference is followed once in each module instance.
    seen: FxHashSet<(*const EvalContext, *const Reference)>,
    found: BTreeSet<RelevantAttribute>,
}

impl<'w> Search<'w> {
    fn add(&mut self, module: ModuleId, context: &'w EvalContext, references: impl IntoIterator<Item = &'w Reference>) {
        for reference in references.into_iter().filter(|reference| !reference.subject.varies_by_instance()) {
            if self.seen.insert((context, reference)) {
                self.pending.push((module, context, reference));
            }
        }
    }

    fn follow(&mut self, id: ModuleId, context: &'w EvalContext, reference: &'w Reference) -> Option<()> {
        let blueprint = self.walk.blueprint;
        let module = &blueprint.modules[id];
        match &reference.subject {
            Subject::Local(name) => self.add(id, context, module.config.module.locals.get(name)?.expr.references()),
            Subject::Variable(name) => {
                let call = module.call.as_ref()?;
                let caller = self.walk.context_of(&context.address.parent().unwrap_or_else(ModuleInstance::root))?;
                self.add(call.parent, caller, call.arguments.get(name)?.expr.references());
                self.add(call.parent, caller, call.config.repetition.expr()?.references());
            }
            Subject::Module { call, key, output } => {
                let child = *module.children.get(call)?;
                let values = context.calls[blueprint.modules[child].call.as_ref()?.slot].get()?;
                let instances =
                    values.expansion.position(key).map_or(&values.instances[..], |at| &values.instances[at..=at]);
                let outputs = blueprint.modules[child].config.module.outputs.values();
                for declared in outputs.filter(|declared| output.as_ref().is_none_or(|name| *name == declared.name)) {
                    instances.iter().for_each(|instance| self.add(child, instance, declared.expr.references()));
                }
            }
            Subject::Resource { resource, key } => {
                let target = &blueprint.resources[*module.resources.get(resource)?];
                let mut path = path_of(&reference.remaining);
                // What lies within an attribute of no fixed type cannot be told from its schema.
                let is_untyped =
                    |above: &[Step]| target.schema.block.attribute_at(above).is_some_and(|it| it.ty.is_dynamic());
                while path.split_last().is_some_and(|(_, above)| is_untyped(above)) {
                    path.pop();
                }
                self.follow_resource(target, context, path.first());
                let resource = AbsResourceInstance {
                    module: context.address.clone(),
                    resource: resource.clone(),
                    key: key.clone(),
                };
                self.found.insert(RelevantAttribute { resource, path });
            }
            _ => {}
        }
        Some(())
    }

    /// Follows what sets one attribute of a resource, or all of them.
    fn follow_resource(&mut self, resource: &'w Resource<'w>, context: &'w EvalContext, step: Option<&Step>) {
        let Some(body) = &resource.body else { return };
        let is_meant = |name: &str| !matches!(step, Some(Step::Attr(wanted) | Step::Key(wanted)) if **wanted != *name);
        let arguments =
            body.attributes().filter(|argument| is_meant(&argument.name.text)).flat_map(|it| it.expr.references());
        let mut references: Vec<_> = arguments.collect();
        if body.blocks().any(|block| is_meant(&block.kind)) {
            references = body.references();
        }
        if step.is_none() || references.iter().any(|reference| reference.subject.varies_by_instance()) {
            references.extend(resource.repetition().expr().into_iter().flat_map(lang::Expr::references));
        }
        self.add(resource.module, context, references);
    }
}
