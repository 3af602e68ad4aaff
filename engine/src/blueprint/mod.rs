//! The object graph: a node for each declared object in each module, whatever its number of instances.
//!
//! It is built before any evaluation, and every operation walks it or an extension of it.

mod action;
mod ancestry;
mod cyclic;
mod declare;
mod export;
mod file_sources;
mod link;
mod needed;
mod providers;
mod provisioner_kind;
mod resource;
mod targeting;
mod temp_flow;
mod waiting;

use std::sync::{Arc, OnceLock};

use addrs::{AbsProviderConfig, ConfigResource, InstanceKey, Name, Targeting};
use config::{Config, Repetition};
use diag::{Diagnostic, Diagnostics};
use evalctx::Shape;
use graph::{Graph, NodeId};
use lang::BoundBody;
use provider::{Launcher, ProviderSchema};
use rustc_hash::FxHashMap;
use state::State;

pub(crate) use action::{Action, ActionId};
pub(crate) use declare::{ADD_BLOCK, no_target};
pub(crate) use export::qualified;
pub use export::{GraphNode, ObjectGraph};
pub(crate) use needed::needed;
pub(crate) use providers::ProviderKey;
pub(crate) use resource::{Provisioner, Resource, ResourceKind};
pub(crate) use targeting::Selection;
pub(crate) use temp_flow::{TempFlow, Writing};
pub(crate) use waiting::Waiting;

pub(crate) type ModuleId = usize;
pub(crate) type ResourceId = usize;
pub(crate) type ProviderId = usize;

pub(crate) const ROOT: ModuleId = 0;

#[derive(Clone, Copy)]
pub(crate) enum Node<'c> {
    /// Expands the call. Everything in the module waits for it.
    ModuleStart(ModuleId),
    /// Waits for everything in the module. A module is not one node, because two calls may feed each other.
    ModuleEnd(ModuleId),
    Variable(ModuleId, &'c config::Variable),
    Local(ModuleId, &'c config::Local),
    Output(ModuleId, &'c config::Output),
    Check(ModuleId, &'c config::Check),
    Resource(ResourceId),
    Action(ActionId),
    /// Plans the invocations that a resource's changes trigger.
    Triggers(ResourceId),
    Provider(ProviderId),
    /// Closes an ephemeral resource, after all that could use it.
    Close(ResourceId),
}

/// One reason for a node to wait for another.
pub(crate) struct Wait {
    pub node: NodeId,
    /// The constant key, where a reference names one instance of a resource or a call.
    pub key: InstanceKey,
    /// Each instance of the waiting block names the instance that has its own key.
    pub by_own_key: bool,
    pub need: Need,
}

impl Wait {
    fn whole(node: NodeId, need: Need) -> Self {
        Self { node, key: InstanceKey::None, by_own_key: false, need }
    }
}

/// When the node that is waited for has to be evaluated, and not merely passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// Whenever the waiting node is.
    Always,
    /// When an instance of the waiting resource is worked on.
    ForInstances,
    Never,
}

/// Where a named value is kept in its module's contexts, and the node that puts it there.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub index: usize,
    pub node: NodeId,
}

pub(crate) struct Module<'c> {
    pub config: &'c Config,
    /// Absent for the root.
    pub call: Option<Call<'c>>,
    pub start: NodeId,
    pub end: NodeId,
    pub variables: FxHashMap<Name, Slot>,
    pub locals: FxHashMap<Name, Slot>,
    pub outputs: FxHashMap<Name, Slot>,
    pub resources: FxHashMap<addrs::Resource, ResourceId>,
    pub actions: FxHashMap<addrs::Action, ActionId>,
    pub children: FxHashMap<Name, ModuleId>,
    pub shape: Shape,
    pub reports_deprecations: bool,
    /// What validation takes a call's value to be, once it has been asked for.
    pub placeholder: OnceLock<cty::Value>,
}

impl<'c> Module<'c> {
    pub(crate) fn repetition(&self) -> &'c Repetition {
        self.call.as_ref().map_or(&Repetition::Single, |call| &call.config.repetition)
    }
}

pub(crate) struct Call<'c> {
    pub config: &'c config::ModuleCall,
    pub parent: ModuleId,
    /// Its place among the parent's calls.
    pub slot: usize,
    pub arguments: FxHashMap<Name, lang::Attribute>,
}

/// A provider configuration that some resource or action uses, or that has `for_each`.
pub(crate) struct ProviderConfig<'c> {
    pub address: AbsProviderConfig,
    pub node: NodeId,
    pub module: ModuleId,
    /// Absent for the empty configuration that the root module implies.
    pub config: Option<&'c config::ProviderConfig>,
    pub body: Option<BoundBody>,
    pub schema: Arc<ProviderSchema>,
}

impl<'c> ProviderConfig<'c> {
    pub(crate) fn for_each(&self) -> Option<&'c lang::Expr> {
        self.config?.for_each.as_ref()
    }
}

/// What a blueprint covers, beside the configuration's own objects.
#[derive(Clone, Copy)]
pub(crate) struct Extent<'a> {
    /// Its objects that have no block get nodes.
    pub state: Option<&'a State>,
    pub targets: &'a Targeting,
    /// A plan has made the imports, so nothing waits for what their blocks refer to.
    pub imported: bool,
}

impl Default for Extent<'_> {
    fn default() -> Self {
        Self { state: None, targets: &Targeting::Everything, imported: false }
    }
}

#[derive(Default)]
pub(crate) struct Blueprint<'c> {
    pub graph: Graph<Node<'c>>,
    /// By node: the graph's edges, with their reasons.
    pub waits: Vec<Vec<Wait>>,
    pub modules: Vec<Module<'c>>,
    /// Those that are declared, and those that only the state or an import has.
    pub resources: Vec<Resource<'c>>,
    pub actions: Vec<Action<'c>>,
    pub providers: Vec<ProviderConfig<'c>>,
    /// Mistakes found without evaluating. Each is reported when its node is reached, as any other would be.
    pub problems: FxHashMap<NodeId, Diagnostics>,
    /// An error for each `removed` block whose object is still declared, which only a plan refuses.
    pub not_removed: Diagnostics,
    pub uses_path_plan: bool,
    resource_ids: FxHashMap<ConfigResource, ResourceId>,
    provider_ids: FxHashMap<AbsProviderConfig, ProviderId>,
    /// Each node after those that it waits for, without the `Close` nodes.
    order: Vec<NodeId>,
    ancestry: OnceLock<Vec<ancestry::Ancestors>>,
}

impl<'c> Blueprint<'c> {
    pub(crate) fn build(
        config: &'c Config,
        extent: Extent<'_>,
        launcher: &dyn Launcher,
        diags: &mut Diagnostics,
    ) -> Option<Self> {
        let _span = tracing::debug_span!("blueprint").entered();
        let mut blueprint = Self::linked(config, extent, launcher, diags)?;
        let order = blueprint.graph.sorted().map_err(|cycles| cycle_errors(&cycles, |node| blueprint.label(node)));
        blueprint.order = diags.report(order)?;
        blueprint.add_closers();
        blueprint.spread_create_before_destroy(extent.targets);
        Some(blueprint)
    }

    fn linked(
        config: &'c Config,
        extent: Extent<'_>,
        launcher: &dyn Launcher,
        diags: &mut Diagnostics,
    ) -> Option<Self> {
        let before = diags.len();
        let mut blueprint = Self::default();
        blueprint.declare(config, extent, launcher, diags);
        if diags.has_errors_since(before) {
            return None;
        }
        blueprint.link();
        blueprint.link_file_sources();
        Some(blueprint)
    }

    pub(crate) fn resource_at(&self, address: &ConfigResource) -> Option<&Resource<'c>> {
        self.resource_ids.get(address).map(|&id| &self.resources[id])
    }

    pub(crate) fn resource_of(&self, node: NodeId) -> Option<&Resource<'c>> {
        match self.graph[node] {
            Node::Resource(id) => Some(&self.resources[id]),
            _ => None,
        }
    }

    /// The provider configuration that a node is, or whose work it does.
    pub(crate) fn provider_of(&self, node: NodeId) -> Option<ProviderId> {
        match self.graph[node] {
            Node::Provider(id) => Some(id),
            Node::Resource(id) => Some(self.resources[id].provider),
            Node::Action(id) => Some(self.actions[id].provider),
            _ => None,
        }
    }

    /// The root module's outputs, by name.
    pub(crate) fn root_outputs(&self) -> impl Iterator<Item = (&'c config::Output, Slot)> {
        let root = &self.modules[ROOT];
        root.config.module.outputs.values().map(|output| (output, root.outputs[&output.name]))
    }

    fn add(&mut self, node: Node<'c>) -> NodeId {
        self.waits.push(Vec::new());
        self.graph.add(node)
    }

    fn note(&mut self, node: NodeId, problems: impl Into<Diagnostics>) {
        let problems = problems.into();
        if !problems.is_empty() {
            self.problems.entry(node).or_default().extend(problems);
        }
    }

    fn add_closers(&mut self) {
        let ephemeral = self.order.iter().rev().filter_map(|&node| self.resource_of(node));
        let ephemeral: Vec<_> = ephemeral.filter(|resource| resource.kind == ResourceKind::Ephemeral).collect();
        for id in ephemeral.iter().map(|resource| resource.id).collect::<Vec<_>>() {
            self.add(Node::Close(id));
        }
        self.graph.order_after_dependents(self.closers());
    }

    /// Each ephemeral resource with the node that closes it, those that depend on others first.
    pub(crate) fn closers(&self) -> Vec<(NodeId, NodeId)> {
        let pair = |closer| match self.graph[closer] {
            Node::Close(id) => Some((self.resources[id].node, closer)),
            _ => None,
        };
        self.graph.ids().filter_map(pair).collect()
    }
}

pub(crate) fn cycle_errors(cycles: &[Vec<NodeId>], label: impl Fn(NodeId) -> String) -> Diagnostics {
    let error = |cycle: &Vec<NodeId>| {
        let members: Vec<_> = cycle.iter().map(|&node| label(node)).filter(|label| !label.is_empty()).collect();
        Diagnostic::error(format!("Cycle: {}", members.join(", ")))
            .detail("Each of these waits for another of them. Remove a reference or a depends_on entry between them.")
    };
    cycles.iter().map(error).collect()
}
