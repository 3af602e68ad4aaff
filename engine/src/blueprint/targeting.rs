//! `-target`: which nodes and instances take part.

use addrs::{AbsResourceInstance, DeposedKey, Target, Targets};
use graph::NodeId;

use super::{Blueprint, Resource};

pub(crate) struct Selection {
    targets: Targets,
    /// By node; empty without targets.
    nodes: Vec<bool>,
}

impl Selection {
    pub(crate) fn new(blueprint: &Blueprint<'_>, targets: &[Target]) -> Self {
        let targets = Targets::new(targets);
        let nodes = if targets.is_empty() { Vec::new() } else { targeted(blueprint, &targets) };
        Self { targets, nodes }
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.targets.is_empty()
    }

    pub(crate) fn includes(&self, node: NodeId) -> bool {
        self.is_everything() || self.nodes[node.index()]
    }

    pub(crate) fn names(&self, address: &AbsResourceInstance) -> bool {
        self.is_everything() || self.targets.contains(address)
    }

    /// Tells which objects of an included resource take part. One that is only depended on has all of its current ones:
    /// nothing depends on a deposed object.
    pub(crate) fn of(&self, resource: &Resource<'_>) -> impl Fn(&AbsResourceInstance, Option<&DeposedKey>) -> bool {
        let is_named = !self.is_everything() && self.targets.touches(&resource.address);
        move |address, deposed| (!is_named && deposed.is_none()) || self.names(address)
    }
}

/// By node: whether it is a target, something that one depends on, or a root output that depends on nothing else.
fn targeted(blueprint: &Blueprint<'_>, targets: &Targets) -> Vec<bool> {
    let named = blueprint.resources.iter().filter(|resource| targets.touches(&resource.address));
    let named = named.map(|resource| resource.node);
    let included = blueprint.graph.upstream(named.clone());
    let after = |is_included: bool| {
        let nodes = blueprint.resources.iter().filter(|resource| !resource.is_extension()).map(|it| it.node);
        blueprint.graph.downstream(nodes.filter(|node| included[node.index()] == is_included))
    };
    let (after_included, after_others) = (after(true), after(false));
    let is_reached = |node: &NodeId| after_included[node.index()] && !after_others[node.index()];
    blueprint.graph.upstream(named.chain(blueprint.root_outputs().map(|(_, slot)| slot.node).filter(is_reached)))
}
