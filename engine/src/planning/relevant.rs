//! Finds the attributes that the planned changes depend on, so that only their drift is shown.

use addrs::{AbsResourceInstance, ModuleInstance, ResourceMode};
use cty::Step;
use lang::{BoundBody, Reference, Subject};
use plan::{Action, Mode, Plan, RelevantAttribute};
use rustc_hash::FxHashSet;

use super::path_of;
use crate::blueprint::{Blueprint, ModuleId, ROOT, Resource};
use crate::walk::Walk;

pub(super) fn relevant_attributes(walk: &Walk<'_>, plan: &Plan) -> Vec<RelevantAttribute> {
    let blueprint = walk.blueprint;
    let mut search = Search { blueprint, pending: Vec::new(), seen: FxHashSet::default(), found: Vec::new() };
    let changes = plan.changes.iter().filter(|change| change.action != Action::NoOp);
    let mut previous = None;
    for address in changes.map(|change| &change.address) {
        let is_new =
            previous.replace((&address.module, &address.resource)) != Some((&address.module, &address.resource));
        if is_new && let Some(resource) = blueprint.resource_at(&address.config()) {
            search.follow_resource(resource, &address.module, &[]);
        }
    }
    let outputs = &blueprint.modules[ROOT].config.module.outputs;
    for output in plan.outputs.iter().filter(|it| it.action != Action::NoOp).filter_map(|it| outputs.get(&it.name)) {
        search.add(ROOT, &walk.root().address, output.expr.references());
    }
    if plan.mode != Mode::Destroy {
        search.add_module_outputs(walk);
    } else if plan.targets.is_empty() {
        search.add_dropped_data(plan);
    }
    while let Some((module, instance, reference)) = search.pending.pop() {
        search.follow(module, &instance, reference);
    }
    search.found.sort_unstable();
    search.found.dedup();
    search.found
}

/// It reads only the configuration, as Terraform's does, so a key that is not constant counts as no key.
struct Search<'w> {
    blueprint: &'w Blueprint<'w>,
    pending: Vec<(ModuleId, ModuleInstance, &'w Reference)>,
    /// Each reference is followed once in each module instance.
    seen: FxHashSet<(ModuleInstance, *const Reference)>,
    found: Vec<RelevantAttribute>,
}

impl<'w> Search<'w> {
    fn add(
        &mut self,
        module: ModuleId,
        instance: &ModuleInstance,
        references: impl IntoIterator<Item = &'w Reference>,
    ) {
        for reference in references.into_iter().filter(|reference| !reference.subject.varies_by_instance()) {
            if self.seen.insert((instance.clone(), reference)) {
                self.pending.push((module, instance.clone(), reference));
            }
        }
    }

    /// State does not hold the outputs of child modules, so each one that has a value counts as a change.
    fn add_module_outputs(&mut self, walk: &Walk<'_>) {
        for (id, module) in self.blueprint.modules.iter().enumerate().filter(|(id, _)| *id != ROOT) {
            for context in walk.members(id).iter().map(|member| &member.context) {
                let outputs = module.config.module.outputs.values().zip(&context.outputs);
                for (output, _) in outputs.filter(|(_, slot)| slot.get().is_some_and(|value| !value.is_null())) {
                    self.add(id, &context.address, output.expr.references());
                }
            }
        }
    }

    /// A destroy drops the data sources from state, which counts as a change to each.
    fn add_dropped_data(&mut self, plan: &Plan) {
        for address in plan.prior_state.resources.keys().filter(|it| it.resource.mode == ResourceMode::Data) {
            if let Some(resource) = self.blueprint.resource_at(&address.config()) {
                self.follow_resource(resource, &address.module, &[]);
            }
        }
    }

    fn follow(&mut self, id: ModuleId, instance: &ModuleInstance, reference: &'w Reference) -> Option<()> {
        let blueprint = self.blueprint;
        let module = &blueprint.modules[id];
        match &reference.subject {
            Subject::Local(name) => self.add(id, instance, module.config.module.locals.get(name)?.expr.references()),
            Subject::Variable(name) => {
                let (call, caller) = (module.call.as_ref()?, instance.parent()?);
                self.add(call.parent, &caller, call.arguments.get(name)?.expr.references());
            }
            Subject::Module { call, key, output } => {
                let (child, called) = (*module.children.get(call)?, instance.child(call.clone(), key.clone()));
                let outputs = blueprint.modules[child].config.module.outputs.values();
                for declared in outputs.filter(|declared| output.as_ref().is_none_or(|name| *name == declared.name)) {
                    self.add(child, &called, declared.expr.references());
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
                self.follow_resource(target, instance, &path);
                let resource =
                    AbsResourceInstance { module: instance.clone(), resource: resource.clone(), key: key.clone() };
                self.found.push(RelevantAttribute { resource, path });
            }
            _ => {}
        }
        Some(())
    }

    /// Follows what sets one attribute of a resource, or all of them.
    fn follow_resource(&mut self, resource: &'w Resource<'w>, instance: &ModuleInstance, path: &[Step]) {
        let Some(body) = &resource.body else { return };
        let mut references = references_at(body, path);
        if references.iter().any(|reference| reference.subject.varies_by_instance()) {
            references.extend(resource.repetition().expr().into_iter().flat_map(lang::Expr::references));
        }
        self.add(resource.module, instance, references);
    }
}

/// What sets one part of a body. Terraform takes all of the body for the blocks of one type, and stops at an index.
fn references_at<'b>(body: &'b BoundBody, path: &[Step]) -> Vec<&'b Reference> {
    let Some((step, rest)) = path.split_first() else { return body.references() };
    let is_meant = |name: &str| matches!(step, Step::Attr(wanted) | Step::Key(wanted) if **wanted == *name);
    let mut blocks = body.blocks().filter(|block| is_meant(&block.kind)).peekable();
    if rest.is_empty() && blocks.peek().is_some() {
        return body.references();
    }
    let arguments = body.attributes().filter(|it| is_meant(&it.name.text)).flat_map(|it| it.expr.references());
    arguments.chain(blocks.flat_map(|block| references_at(&block.body, rest))).collect()
}
