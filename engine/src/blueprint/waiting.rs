//! What a plan's deferrals leave untouched.

use addrs::{AbsResourceInstance, Targets};
use graph::NodeId;
use plan::Deferral;

use super::Blueprint;

pub(crate) struct Waiting {
    instances: Targets,
    /// By node: whether it is deferred, at least in part, or follows one that is. Empty where nothing is deferred.
    nodes: Vec<bool>,
}

impl Waiting {
    pub(crate) fn new(blueprint: &Blueprint<'_>, deferred: &[Deferral]) -> Self {
        let deferred = deferred.iter().filter(|deferral| !deferral.is_held_delete());
        let own: Vec<_> = deferred.clone().filter_map(|deferral| blueprint.node_of(deferral)).collect();
        Self {
            instances: Targets::new(deferred.map(|deferral| &deferral.target)),
            nodes: if own.is_empty() { Vec::new() } else { blueprint.graph.downstream(own) },
        }
    }

    pub(crate) fn has(&self, node: NodeId) -> bool {
        self.nodes.get(node.index()) == Some(&true)
    }

    /// Whether the instance itself is deferred.
    pub(crate) fn holds(&self, address: &AbsResourceInstance) -> bool {
        !self.instances.is_empty() && self.instances.contains(address)
    }
}

impl Blueprint<'_> {
    /// That of the resource, or the start of the module.
    pub(crate) fn node_of(&self, deferral: &Deferral) -> Option<NodeId> {
        match deferral.target.instance() {
            Some(instance) => Some(self.resource_at(&instance.config())?.node),
            None => Some(self.modules[self.module_at(&deferral.target.module().path())?].start),
        }
    }
}
