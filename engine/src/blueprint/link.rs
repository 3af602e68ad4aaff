//! Makes the edges, from the references in each object.

use addrs::{InstanceKey, Name};
use config::{Condition, Repetition, When};
use diag::{Diagnostic, Diagnostics};
use graph::NodeId;
use lang::{Expr, PathKind, Reference, Subject};

use super::{Blueprint, ModuleId, Need, Node, ProviderKey, ROOT, Resource, Wait};

impl Blueprint<'_> {
    pub(super) fn link(&mut self) {
        for node in self.graph.ids() {
            let mut links = Links {
                blueprint: self,
                node,
                waits: Vec::new(),
                problems: Diagnostics::new(),
                names_itself: false,
                uses_path_plan: false,
            };
            let module = links.collect();
            let Links { mut waits, problems, names_itself, uses_path_plan, .. } = links;
            self.uses_path_plan |= uses_path_plan;
            if let Node::Resource(id) = self.graph[node] {
                self.resources[id].names_itself = names_itself;
            }
            self.note(node, problems);
            if let Some(module) = module.map(|module| &self.modules[module]) {
                waits.push(Wait::whole(module.start, Need::Always));
                let need = if matches!(self.graph[node], Node::Output(..)) { Need::Always } else { Need::Never };
                self.waits[module.end.index()].push(Wait::whole(node, need));
            }
            self.waits[node.index()].extend(waits);
        }
        // What waits for a whole module also waits for what is leaving it. Its provider may be configured anywhere, so
        // an orphan does not wait for the module's start.
        for orphan in self.resources.iter().filter(|resource| resource.config.is_none()) {
            let end = self.modules[self.nearest_module(&orphan.address.module)].end;
            self.waits[end.index()].push(Wait::whole(orphan.node, Need::Never));
        }
        for (node, waits) in self.graph.ids().zip(&mut self.waits) {
            waits.sort_by(|a, b| {
                (a.node, &a.key, a.by_own_key, a.need as u8).cmp(&(b.node, &b.key, b.by_own_key, b.need as u8))
            });
            waits.dedup_by(|a, b| (a.node, &a.key, a.by_own_key) == (b.node, &b.key, b.by_own_key));
            waits.chunk_by(|a, b| a.node == b.node).for_each(|same| self.graph.order(same[0].node, node));
        }
    }

    /// The node that gives a reference its value. Evaluating reports those that have none.
    pub(crate) fn referent(&self, module: ModuleId, subject: &Subject) -> Option<NodeId> {
        let module = &self.modules[module];
        match subject {
            Subject::Variable(name) => module.variables.get(name).map(|slot| slot.node),
            Subject::Local(name) => module.locals.get(name).map(|slot| slot.node),
            Subject::Resource { resource, .. } => module.resources.get(resource).map(|&id| self.resources[id].node),
            Subject::Module { call, key, output } => {
                let child = &self.modules[*module.children.get(call)?];
                let is_single = !child.repetition().has_keys();
                // In `module.each.name`, the name is a key.
                let output = output.as_ref().filter(|_| is_single == key.is_none());
                Some(output.and_then(|name| child.outputs.get(name)).map_or(child.end, |slot| slot.node))
            }
            _ => None,
        }
    }
}

/// The edges into one node.
struct Links<'b, 'c> {
    blueprint: &'b Blueprint<'c>,
    node: NodeId,
    waits: Vec<Wait>,
    problems: Diagnostics,
    names_itself: bool,
    uses_path_plan: bool,
}

fn in_conditions(conditions: &[Condition]) -> impl Iterator<Item = &Reference> {
    conditions.iter().flat_map(|rule| rule.condition.references().chain(rule.error_message.references()))
}

fn is_path_plan(reference: &Reference) -> bool {
    reference.subject == Subject::Path(PathKind::Plan)
}

fn in_repetition(repetition: &Repetition) -> impl Iterator<Item = &Reference> {
    repetition.expr().into_iter().flat_map(Expr::references)
}

impl<'b> Links<'b, '_> {
    /// Returns the module between whose start and end the node belongs.
    fn collect(&mut self) -> Option<ModuleId> {
        let blueprint = self.blueprint;
        match blueprint.graph[self.node] {
            Node::ModuleStart(module) => {
                let call = blueprint.modules[module].call.as_ref()?;
                self.wait(blueprint.modules[call.parent].start, Need::Always);
                self.refer(call.parent, in_repetition(&call.config.repetition), Need::Always);
                self.depend_on(call.parent, &call.config.depends_on, Need::Always);
                None
            }
            Node::ModuleEnd(module) => {
                self.wait(blueprint.modules[module].start, Need::Always);
                blueprint.modules[module].call.as_ref().map(|call| call.parent)
            }
            Node::Variable(module, variable) => {
                if let Some(call) = &blueprint.modules[module].call
                    && let Some(argument) = call.arguments.get(&variable.name)
                {
                    self.refer(call.parent, argument.expr.references(), Need::Always);
                }
                self.refer(module, in_conditions(&variable.validations), Need::Always);
                Some(module)
            }
            Node::Local(module, local) => {
                self.refuse_itself(module, local.expr.references(), "Self-referencing local value");
                self.refer(module, local.expr.references(), Need::Always);
                Some(module)
            }
            Node::Output(module, output) => {
                self.refer(module, output.expr.references().chain(in_conditions(&output.preconditions)), Need::Always);
                self.depend_on(module, &output.depends_on, Need::Always);
                Some(module)
            }
            Node::Check(module, check) => {
                self.refer(module, in_conditions(&check.asserts), Need::Always);
                let data = check.data.as_ref().and_then(|data| blueprint.modules[module].resources.get(data));
                data.into_iter().for_each(|&id| self.wait(blueprint.resources[id].node, Need::Always));
                self.wait(blueprint.modules[module].start, Need::Always);
                // Checks run last, so nothing may wait for them by way of their module.
                None
            }
            Node::Resource(id) => self.resource(&blueprint.resources[id]),
            Node::Action(id) => {
                let action = &blueprint.actions[id];
                let references = action.body.references().into_iter().chain(in_repetition(&action.config.repetition));
                self.refer(action.module, references, Need::Always);
                self.provider_key(action.module, action.provider_key, Need::Always);
                self.wait(blueprint.providers[action.provider].node, Need::Always);
                self.wait(blueprint.modules[action.module].start, Need::Always);
                None
            }
            Node::Triggers(id) => {
                self.triggers(&blueprint.resources[id]);
                None
            }
            Node::Provider(id) => {
                let provider = &blueprint.providers[id];
                self.refer(provider.module, provider.body.iter().flat_map(|body| body.references()), Need::Always);
                self.refer(provider.module, provider.for_each().into_iter().flat_map(Expr::references), Need::Always);
                self.wait(blueprint.modules[provider.module].start, Need::Always);
                None
            }
            Node::Close(_) => None,
        }
    }

    fn resource(&mut self, resource: &'b Resource<'_>) -> Option<ModuleId> {
        let module = resource.module;
        self.uses_path_plan |= resource.provisioners.iter().flat_map(|it| it.references()).any(is_path_plan);
        self.wait(self.blueprint.providers[resource.provider].node, Need::ForInstances);
        self.provider_key(module, resource.provider_key, Need::ForInstances);
        for &(holder, import) in &resource.imports {
            let exprs = || import.to.keys().chain(&import.for_each).chain([import.identifier.expr()]);
            self.refuse_itself(holder, exprs().flat_map(Expr::references), "Invalid import id argument");
            self.refer(holder, exprs().flat_map(Expr::references), Need::Never);
        }
        let Some(config) = resource.config else {
            self.wait(self.blueprint.modules[ROOT].start, Need::Always);
            return None;
        };
        let arguments = resource.body.iter().flat_map(|body| body.references());
        let options = config.listing.iter().flat_map(|it| it.include_resource.iter().chain(&it.limit));
        let arguments: Vec<_> = arguments.chain(options.flat_map(Expr::references)).collect();
        let before_it_exists = arguments.iter().copied().chain(in_repetition(&config.repetition));
        let ignored = || resource.ignore_exprs().flat_map(Expr::references);
        let protection = || config.lifecycle.prevent_destroy.iter().flat_map(Expr::references);
        let key = config.provider_key().into_iter().flat_map(Expr::references);
        self.refuse_itself(
            module,
            before_it_exists
                .chain(in_conditions(&config.preconditions))
                .chain(ignored())
                .chain(protection())
                .chain(key),
            "Self-referential block",
        );

        self.refer(module, in_repetition(&config.repetition), Need::Always);
        self.refer(
            module,
            in_conditions(&config.preconditions).chain(in_conditions(&config.postconditions)),
            Need::Always,
        );
        self.refer(module, arguments.into_iter().chain(ignored()), Need::ForInstances);
        self.refer(module, protection(), Need::Never);
        self.refer(module, resource.provisioners_at(When::Create).flat_map(|it| it.references()), Need::ForInstances);
        self.refer(
            module,
            config.lifecycle.replace_triggered_by.iter().flat_map(|it| it.expr.references()),
            Need::Never,
        );
        // With a destroy provisioner it can refer only to temporary files, which have a walk of their own.
        if resource.provisioners_at(When::Destroy).next().is_none() {
            self.refer(module, resource.connection.iter().flat_map(|body| body.references()), Need::Never);
        }
        self.depend_on(module, &config.depends_on, Need::ForInstances);
        if resource.is_in_check() {
            self.wait(self.blueprint.modules[module].start, Need::Always);
            return None;
        }
        Some(module)
    }

    fn provider_key(&mut self, module: ModuleId, key: Option<ProviderKey<'_>>, need: Need) {
        let parent = |called: ModuleId| self.blueprint.modules[called].call.as_ref().map_or(ROOT, |call| call.parent);
        match key {
            Some(ProviderKey::Own(expr)) => self.refer(module, expr.references(), need),
            Some(ProviderKey::Passed(called, expr)) => self.refer(parent(called), expr.references(), need),
            None => {}
        }
    }

    fn triggers(&mut self, resource: &Resource<'_>) {
        self.wait(resource.node, Need::Never);
        for trigger in resource.action_triggers() {
            let exprs = trigger.actions.iter().flat_map(|entry| &entry.key).chain(&trigger.condition);
            self.refer(resource.module, exprs.flat_map(Expr::references), Need::Never);
            for entry in &trigger.actions {
                if let Some(action) = self.problems.report(self.blueprint.action_named(resource.module, entry)) {
                    self.wait(action.node, Need::Never);
                }
            }
        }
    }

    fn wait(&mut self, node: NodeId, need: Need) {
        self.waits.push(Wait::whole(node, need));
    }

    fn refer<'r>(&mut self, module: ModuleId, references: impl IntoIterator<Item = &'r Reference>, need: Need) {
        for reference in references {
            self.uses_path_plan |= is_path_plan(reference);
            let Some(node) = self.blueprint.referent(module, &reference.subject) else { continue };
            if let Some(check) = self.check_of(node).filter(|&check| Some(check) != self.check_of(self.node)) {
                let detail =
                    format!("{} belongs to the check block {check:?}, and only that can use it.", reference.subject);
                self.problems
                    .push(Diagnostic::error("Reference to scoped resource").detail(detail).at(&reference.span));
            } else if node == self.node {
                self.names_itself = true;
            } else {
                let key = match &reference.subject {
                    Subject::Resource { key, .. } | Subject::Module { key, .. } => key.clone(),
                    _ => InstanceKey::None,
                };
                self.waits.push(Wait { node, key, by_own_key: reference.by_own_key, need });
            }
        }
    }

    fn depend_on(&mut self, module: ModuleId, references: &[Reference], need: Need) {
        for reference in references.iter().filter(|reference| !reference.remaining.is_empty()) {
            let detail = format!("depends_on takes whole objects, not their attributes. Write {}.", reference.subject);
            self.problems.push(Diagnostic::error("Invalid depends_on reference").detail(detail).at(&reference.span));
        }
        let first = self.waits.len();
        self.refer(module, references, need);
        // As in Terraform, a module's key here narrows nothing.
        for wait in self.waits[first..].iter_mut().filter(|wait| self.blueprint.resource_of(wait.node).is_none()) {
            wait.key = InstanceKey::None;
        }
    }

    fn refuse_itself<'r>(&mut self, module: ModuleId, references: impl Iterator<Item = &'r Reference>, summary: &str) {
        for reference in references.filter(|it| self.blueprint.referent(module, &it.subject) == Some(self.node)) {
            let detail = format!("{} cannot be worked out from itself.", reference.subject);
            self.problems.push(Diagnostic::error(summary).detail(detail).at(&reference.span));
        }
    }

    fn check_of(&self, node: NodeId) -> Option<&'b Name> {
        match self.blueprint.graph[node] {
            Node::Check(_, check) => Some(&check.name),
            _ => self.blueprint.resource_of(node)?.config?.check.as_ref(),
        }
    }
}
