//! Finds the attributes that the planned changes depend on, so that only their drift is shown.

use addrs::{AbsResourceInstance, ModuleInstance, ResourceMode};
use cty::Step;
use lang::{BoundBody, Expr, Reference, Subject};
use plan::{Action, Mode, Plan, RelevantAttribute};
use rustc_hash::FxHashSet;

use crate::blueprint::{Blueprint, ModuleId, ROOT, Resource};
use crate::instance::path_of;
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
        search.add(ROOT, &walk.root().address, &output.expr);
    }
    if plan.mode != Mode::Destroy {
        search.add_module_outputs(walk);
    } else if plan.targets.is_everything() {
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
    /// Each source is gone through once in each module instance, however many references lead to it.
    seen: FxHashSet<(ModuleInstance, Source)>,
    found: Vec<RelevantAttribute>,
}

/// What holds references, by its identity.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    Expr(*const Expr),
    Body(*const BoundBody),
    Outputs(ModuleId),
}

impl<'w> Search<'w> {
    fn is_new(&mut self, instance: &ModuleInstance, source: Source) -> bool {
        self.seen.insert((instance.clone(), source))
    }

    /// Returns whether the expression is new here, and differs between the instances of its block.
    fn add(&mut self, module: ModuleId, instance: &ModuleInstance, expr: &'w Expr) -> bool {
        expr.has_references()
            && self.is_new(instance, Source::Expr(expr))
            && self.queue(module, instance, expr.references())
    }

    fn queue(
        &mut self,
        module: ModuleId,
        instance: &ModuleInstance,
        references: impl IntoIterator<Item = &'w Reference>,
    ) -> bool {
        let mut varies = false;
        for reference in references {
            match reference.subject.varies_by_instance() {
                true => varies = true,
                false => self.pending.push((module, instance.clone(), reference)),
            }
        }
        varies
    }

    /// State does not hold the outputs of child modules, so each one that has a value counts as a change.
    fn add_module_outputs(&mut self, walk: &Walk<'_>) {
        for (id, module) in self.blueprint.modules.iter().enumerate().filter(|(id, _)| *id != ROOT) {
            for context in walk.members(id).iter().map(|member| &member.context) {
                let outputs = module.config.module.outputs.values().zip(&context.outputs);
                for (output, _) in outputs.filter(|(_, slot)| slot.get().is_some_and(|value| !value.is_null())) {
                    self.add(id, &context.address, &output.expr);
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
            Subject::Local(name) => _ = self.add(id, instance, &module.config.module.locals.get(name)?.expr),
            Subject::Variable(name) => {
                let (call, caller) = (module.call.as_ref()?, instance.parent()?);
                self.add(call.parent, &caller, &call.arguments.get(name)?.expr);
            }
            Subject::Module { call, key, output } => {
                let (child, called) = (*module.children.get(call)?, instance.child(call.clone(), key.clone()));
                let outputs = &blueprint.modules[child].config.module.outputs;
                if let Some(name) = output {
                    self.add(child, &called, &outputs.get(name)?.expr);
                } else if self.is_new(&called, Source::Outputs(child)) {
                    outputs.values().for_each(|output| _ = self.add(child, &called, &output.expr));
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
        if self.add_part(resource.module, instance, body, path)
            && let Some(repetition) = resource.repetition().expr()
        {
            self.add(resource.module, instance, repetition);
        }
    }

    /// As [`Search::add`], for what sets one part of a body. Terraform takes all of the body for the blocks of one
    /// type, and stops at an index.
    fn add_part(&mut self, module: ModuleId, instance: &ModuleInstance, body: &'w BoundBody, path: &[Step]) -> bool {
        let is_meant =
            |name: &str| matches!(path.first(), Some(Step::Attr(wanted) | Step::Key(wanted)) if **wanted == *name);
        let mut blocks = body.blocks().filter(|block| is_meant(&block.kind)).peekable();
        if path.is_empty() || (path.len() == 1 && blocks.peek().is_some()) {
            return self.is_new(instance, Source::Body(body)) && self.queue(module, instance, body.references());
        }
        let argument = body.attributes().find(|it| is_meant(&it.name.text));
        let varies = argument.is_some_and(|argument| self.add(module, instance, &argument.expr));
        blocks.fold(varies, |varies, block| self.add_part(module, instance, &block.body, &path[1..]) | varies)
    }
}
