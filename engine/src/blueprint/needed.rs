//! Finds the nodes whose values an apply needs. The others only pass the order on.

use graph::NodeId;

use super::{Blueprint, Need, Resource};

/// By node, whether one of `roots` needs it. `has_work` says whether a resource, if needed, works on instances.
pub(crate) fn needed(
    blueprint: &Blueprint<'_>,
    roots: impl IntoIterator<Item = NodeId>,
    has_work: impl Fn(&Resource<'_>) -> bool,
) -> Vec<bool> {
    let mut needed = vec![false; blueprint.waits.len()];
    let mut pending: Vec<_> = roots.into_iter().collect();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut needed[node.index()], true) {
            let works = blueprint.resource_of(node).is_some_and(&has_work);
            let waits = blueprint.waits[node.index()].iter();
            let waits = waits.filter(|wait| wait.need == Need::Always || (wait.need == Need::ForInstances && works));
            pending.extend(waits.map(|wait| wait.node));
        }
    }
    needed
}
