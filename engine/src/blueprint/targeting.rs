//! `-target` and `-exclude`: which nodes and instances take part.

use addrs::{AbsResourceInstance, DeposedKey, Target, Targeting, Targets};
use graph::{NodeId, reach};

use super::{Blueprint, Node, Resource};

pub(crate) struct Selection {
    named: Targets,
    /// For an exclusion, those of its addresses that take out whole blocks.
    excluded_blocks: Option<Targets>,
    /// By node; empty where everything takes part.
    nodes: Vec<bool>,
}

impl Selection {
    pub(crate) fn new(blueprint: &Blueprint<'_>, targeting: &Targeting) -> Self {
        let named = Targets::new(targeting.addresses());
        let (nodes, excluded_blocks) = match targeting {
            Targeting::Everything => (Vec::new(), None),
            Targeting::Only(_) => (targeted(blueprint, &named), None),
            Targeting::AllBut(addresses) => {
                let blocks = Targets::new(addresses.iter().filter(|address| address.is_keyless()));
                (not_excluded(blueprint, addresses, &named, &blocks), Some(blocks))
            }
        };
        Self { named, excluded_blocks, nodes }
    }

    /// For `-invoke` and `query`: these nodes and what they use.
    pub(crate) fn around(blueprint: &Blueprint<'_>, nodes: impl IntoIterator<Item = NodeId>) -> Self {
        Self { nodes: blueprint.graph.upstream(nodes), ..Self::new(blueprint, &Targeting::Everything) }
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.nodes.is_empty()
    }

    pub(crate) fn includes(&self, node: NodeId) -> bool {
        self.is_everything() || self.nodes[node.index()]
    }

    /// Whether the addresses themselves let it take part, whatever it depends on.
    pub(crate) fn names(&self, address: &AbsResourceInstance) -> bool {
        match &self.excluded_blocks {
            Some(blocks) => !self.named.contains(address) && !blocks.touches(&address.config()),
            None => self.is_everything() || self.named.contains(address),
        }
    }

    /// Whether any of the addresses is about the resource.
    pub(crate) fn mentions(&self, resource: &Resource<'_>) -> bool {
        !self.is_everything() && self.named.touches(&resource.address)
    }

    /// Tells which objects of an included resource take part. One that is only depended on has all of its current ones:
    /// nothing depends on a deposed object.
    pub(crate) fn of(&self, resource: &Resource<'_>) -> impl Fn(&AbsResourceInstance, Option<&DeposedKey>) -> bool {
        let is_named = self.mentions(resource);
        move |address, deposed| (!is_named && deposed.is_none()) || self.names(address)
    }
}

/// By node: whether it is a target, something that one depends on, or a root output that depends on nothing else.
fn targeted(blueprint: &Blueprint<'_>, targets: &Targets) -> Vec<bool> {
    let named = blueprint.with_triggers(touched(blueprint, targets)).into_iter();
    let included = blueprint.graph.upstream(named.clone());
    let after = |is_included: bool| {
        let nodes = blueprint.resources.iter().filter(|resource| !resource.is_extension()).map(|it| it.node);
        blueprint.graph.downstream(nodes.filter(|node| included[node.index()] == is_included))
    };
    let (after_included, after_others) = (after(true), after(false));
    let is_reached = |node: &NodeId| after_included[node.index()] && !after_others[node.index()];
    blueprint.graph.upstream(named.chain(blueprint.root_outputs().map(|(_, slot)| slot.node).filter(is_reached)))
}

/// By node. As in OpenTofu, what depends on a block is left out even if only one instance of that is.
fn not_excluded(blueprint: &Blueprint<'_>, addresses: &[Target], named: &Targets, blocks: &Targets) -> Vec<bool> {
    let graph = &blueprint.graph;
    let dependents = blueprint.resources.iter().filter(|resource| named.touches(&resource.address));
    let dependents = dependents.flat_map(|it| graph.dependents(it.node).filter(|&node| Some(node) != it.triggers));
    let calls = addresses.iter().filter(|address| address.is_keyless() && address.instance().is_none());
    let starts = calls.filter_map(|call| Some(blueprint.modules[blueprint.module_at(&call.module().path())?].start));
    // A resource does not change without the actions that it triggers.
    let triggering = |node| match graph[node] {
        Node::Triggers(id) => Some(blueprint.resources[id].node),
        _ => None,
    };
    let first: Vec<_> = dependents.chain(touched(blueprint, blocks)).chain(starts).collect();
    let further = reach(first.clone(), |node| graph.dependents(node).chain(triggering(node)));
    let excluded = graph.downstream(first.into_iter().chain(further));
    // A provider that cannot be configured is a common reason to exclude its resources.
    let is_wanted =
        |node: &NodeId| !excluded[node.index()] && !matches!(graph[*node], Node::Provider(_) | Node::Close(_));
    graph.upstream(graph.ids().filter(is_wanted))
}

fn touched(blueprint: &Blueprint<'_>, targets: &Targets) -> impl Iterator<Item = NodeId> + Clone {
    blueprint.resources.iter().filter(|resource| targets.touches(&resource.address)).map(|resource| resource.node)
}
