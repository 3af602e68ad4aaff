//! Actions, and the nodes that decide which of them a resource's changes trigger.
//!
//! Nothing waits for either kind of node, so an action adds no dependency to the resource that triggers it, and may use
//! that resource. When an invocation runs is for the schedule to say.

use std::sync::Arc;

use addrs::AbsActionInstance;
use config::{ActionReference, ActionTrigger};
use diag::{Diagnostic, Diagnostics, did_you_mean};
use graph::{NodeId, reach};
use lang::{Body, BoundBody};
use provider::{Kind, Launcher, Schema};

use super::{Blueprint, ModuleId, Node, ProviderConfig, ProviderId, ProviderKey, Resource};

pub(crate) type ActionId = usize;

pub(crate) struct Action<'c> {
    pub id: ActionId,
    pub node: NodeId,
    pub config: &'c config::Action,
    pub module: ModuleId,
    /// Where a context keeps its instances with their arguments: after the module's resources.
    pub slot: usize,
    pub provider: ProviderId,
    pub provider_key: Option<ProviderKey<'c>>,
    pub schema: Arc<Schema>,
    pub body: BoundBody,
}

impl<'c> Resource<'c> {
    pub(crate) fn action_triggers(&self) -> &'c [ActionTrigger] {
        self.config.map_or(&[], |config| &config.lifecycle.action_triggers)
    }
}

impl<'c> Blueprint<'c> {
    pub(super) fn declare_actions(&mut self, launcher: &dyn Launcher, diags: &mut Diagnostics) {
        for module in 0..self.modules.len() {
            let config = self.modules[module].config;
            for action in config.module.actions.values() {
                diags.report(self.declare_action(module, action, launcher));
            }
        }
        for id in 0..self.resources.len() {
            if !self.resources[id].action_triggers().is_empty() {
                self.resources[id].triggers = Some(self.add(Node::Triggers(id)));
            }
        }
    }

    fn declare_action(
        &mut self,
        module: ModuleId,
        config: &'c config::Action,
        launcher: &dyn Launcher,
    ) -> Result<(), Diagnostic> {
        let (alias, own_key) =
            (config.provider_config().alias, config.provider_reference.as_ref().and_then(|it| it.key.as_ref()));
        let provider_key = self.provider_key(module, (&config.provider, alias.as_deref()), own_key);
        let provider = self.resolve_provider(module, &config.provider, alias);
        let provider = self.provider_for(&provider, &config.address, launcher)?;
        let schema = schema(config, &self.providers[provider])?;
        let (id, mut problems) = (self.actions.len(), Diagnostics::new());
        let body = config.body.clone().unwrap_or_else(|| Body::empty(config.span.clone()));
        let body = body.bind(&schema.block, &mut problems);
        // Terraform gives these no place, so the text has to lead to them.
        for problem in problems.iter_mut().filter(|_| config.body.is_none()) {
            problem.subject = None;
            problem.detail += &format!(" The action at {} needs a config block for that.", config.span);
        }
        let node = self.add(Node::Action(id));
        self.note(node, problems);
        let home = &mut self.modules[module];
        let slot = home.shape.resources;
        home.shape.resources += 1;
        home.actions.insert(config.address.clone(), id);
        self.actions.push(Action { id, node, config, module, slot, provider, provider_key, schema, body });
        Ok(())
    }

    pub(crate) fn action_at(&self, address: &AbsActionInstance) -> Option<&Action<'c>> {
        let module = &self.modules[self.module_at(&address.module.path())?];
        module.actions.get(&address.action).map(|&id| &self.actions[id])
    }

    pub(crate) fn action_named(&self, module: ModuleId, entry: &ActionReference) -> Result<&Action<'c>, Diagnostic> {
        let module = &self.modules[module];
        let id = module.actions.get(&entry.action).ok_or_else(|| module.config.module.undeclared_action(entry))?;
        Ok(&self.actions[*id])
    }

    /// The block that an invocation comes from, and its entry there.
    pub(crate) fn trigger_at(&self, trigger: &plan::Trigger) -> Option<(&'c ActionTrigger, &'c ActionReference)> {
        let block = self.resource_at(&trigger.resource.config())?.action_triggers().get(trigger.block)?;
        Some((block, block.actions.get(trigger.entry)?))
    }

    /// What a resource's triggers use besides the resource. Where that is left out of a plan, so are its changes.
    pub(crate) fn used_by_triggers(&self, resource: &Resource<'_>) -> impl Iterator<Item = NodeId> {
        let own = resource.node;
        resource.triggers.into_iter().flat_map(|node| self.graph.dependencies(node)).filter(move |&node| node != own)
    }

    /// These nodes, with the triggers of every resource that they need. So a target brings along what its actions use.
    pub(super) fn with_triggers(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let mut nodes: Vec<_> = nodes.collect();
        if !self.actions.is_empty() {
            let step = |node| self.graph.dependencies(node).chain(self.resource_of(node).and_then(|it| it.triggers));
            let reached = reach(nodes.clone(), step).into_iter();
            nodes.extend(reached.filter(|&node| matches!(self.graph[node], Node::Triggers(_))));
        }
        nodes
    }
}

fn schema(action: &config::Action, provider: &ProviderConfig<'_>) -> Result<Arc<Schema>, Diagnostic> {
    let name = &action.address.type_name;
    provider.schema.get(Kind::Action, name).cloned().ok_or_else(|| {
        let (source, remedy) =
            (provider.address.provider.short(), did_you_mean(name, provider.schema.names(Kind::Action)));
        let detail = format!("The provider {source} has no action {name:?}.{remedy}");
        Diagnostic::error("Invalid action type").detail(detail).at(&action.type_span)
    })
}
