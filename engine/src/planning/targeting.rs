//! `-target`: which nodes and instances take part.

use addrs::{AbsResourceInstance, Target, Targets};
use diag::Diagnostic;
use graph::NodeId;

use crate::blueprint::{Blueprint, Resource};
use crate::moves::Moved;

pub(super) struct Selection {
    targets: Targets,
    /// By node; empty without targets.
    nodes: Vec<bool>,
}

impl Selection {
    pub(super) fn new(blueprint: &Blueprint<'_>, targets: &[Target]) -> Self {
        let nodes = if targets.is_empty() { Vec::new() } else { targeted(blueprint, targets) };
        Self { targets: Targets::new(targets), nodes }
    }

    pub(super) fn is_everything(&self) -> bool {
        self.targets.is_empty()
    }

    pub(super) fn includes(&self, node: NodeId) -> bool {
        self.is_everything() || self.nodes[node.index()]
    }

    pub(super) fn names(&self, address: &AbsResourceInstance) -> bool {
        self.is_everything() || self.targets.contains(address)
    }

    /// Tells which instances of an included resource take part. One that is only depended on has all of its own.
    pub(super) fn of(&self, resource: &Resource<'_>) -> impl Fn(&AbsResourceInstance) -> bool {
        let is_named = !self.is_everything() && self.targets.touches(&resource.address);
        move |address| !is_named || self.names(address)
    }
}

/// By node: whether it is a target, something that one depends on, or a root output that depends on nothing else.
pub(crate) fn targeted(blueprint: &Blueprint<'_>, targets: &[Target]) -> Vec<bool> {
    let targets = Targets::new(targets);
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

pub(super) fn warning() -> Diagnostic {
    Diagnostic::warning("Resource targeting is in effect").detail(
        "With -target, this plan may leave out changes that the configuration asks for. Keep -target for recovering \
         from mistakes, and follow it with a plan that has none.",
    )
}

/// Moves are made all together, so a plan that leaves one out would make it unseen.
pub(super) fn check_moves(targets: &[Target], moved: &Moved) -> Result<(), Diagnostic> {
    let targets = Targets::new(targets);
    let ends = moved.origins.iter().flat_map(|(to, from)| [from, to]);
    let mut missing: Vec<_> = ends.filter(|end| !targets.is_empty() && !targets.contains(end)).collect();
    missing.sort();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::error("Moved resource instances excluded by targeting").detail(format!(
        "Instances have moved, and a plan must cover both ends of each move. Leave out -target, or target these too:{}",
        super::listed(missing),
    )))
}
