//! What each node depends on, directly or not.

use std::sync::{Arc, OnceLock};

use addrs::{ConfigResource, Targeting};
use graph::NodeId;
use rustc_hash::FxHashSet;

use super::{Blueprint, Resource, ResourceId, ResourceKind};

pub(super) type Ancestors = OnceLock<Arc<[ResourceId]>>;

impl<'c> Blueprint<'c> {
    /// The resources that a node waits for, in order, less the extensions: state does not name those.
    pub(crate) fn ancestors(&self, node: NodeId) -> &[ResourceId] {
        let known = self.ancestry.get_or_init(|| self.trace_ancestry());
        known[node.index()].get_or_init(|| self.gather_ancestors(node, known))
    }

    /// Lists and not bit sets, which would grow with the square of the number of unrelated resources. Only the nodes
    /// that several resources may come through get theirs now: a list for every local value would be quadratic too.
    fn trace_ancestry(&self) -> Vec<Ancestors> {
        let known = vec![Ancestors::new(); self.waits.len()];
        let leads_to_resource = self.graph.upstream(self.resources.iter().map(|resource| resource.node));
        for &node in &self.order {
            let mut readers = self.graph.dependents(node).filter(|it| leads_to_resource[it.index()]);
            if self.resource_of(node).is_some() || readers.nth(1).is_some() {
                _ = known[node.index()].set(self.gather_ancestors(node, &known));
            }
        }
        known
    }

    fn gather_ancestors(&self, node: NodeId, known: &[Ancestors]) -> Arc<[ResourceId]> {
        let (mut all, mut lists) = (Vec::new(), Vec::<&Arc<[ResourceId]>>::new());
        let (mut pending, mut seen) = (vec![node], FxHashSet::default());
        while let Some(node) = pending.pop() {
            for parent in self.graph.dependencies(node) {
                all.extend(self.resource_of(parent).filter(|it| !it.is_extension()).map(|it| it.id));
                match known[parent.index()].get() {
                    Some(list) => lists.extend((!list.is_empty()).then_some(list)),
                    None => pending.extend(seen.insert(parent).then_some(parent)),
                }
            }
        }
        lists.sort_by_key(|list| list.as_ptr());
        lists.dedup_by_key(|list| list.as_ptr());
        if let ([], [only]) = (&all[..], &lists[..]) {
            return Arc::clone(only);
        }
        lists.into_iter().for_each(|list| all.extend_from_slice(list));
        all.sort();
        all.dedup();
        all.into()
    }

    /// What state records that a resource's objects depend on.
    pub(crate) fn dependencies(&self, resource: &Resource<'_>) -> Arc<[ConfigResource]> {
        self.ancestors_where(resource, |_| true)
    }

    /// The same for an object that an apply makes or changes, by when the orphans before it are going.
    pub(crate) fn lasting_dependencies(&self, resource: &Resource<'_>) -> Arc<[ConfigResource]> {
        self.ancestors_where(resource, |it| it.config.is_some())
    }

    fn ancestors_where(&self, resource: &Resource<'_>, wanted: fn(&Resource<'_>) -> bool) -> Arc<[ConfigResource]> {
        let ancestors = self.ancestors(resource.node).iter().map(|&id| &self.resources[id]);
        let mut addresses: Vec<_> = ancestors.filter(|it| wanted(it)).map(|it| it.address.clone()).collect();
        addresses.sort();
        addresses.into()
    }

    /// Otherwise a dependency would have to go both before and after its dependent is replaced.
    /// A resource that the targets leave out is not replaced, and so has no say.
    pub(super) fn spread_create_before_destroy(&mut self, targets: &Targeting) {
        let selection = super::Selection::new(self, targets);
        let sources = self.resources.iter().filter(|it| it.create_before_destroy).map(|it| it.node);
        let upstream = self.graph.upstream(sources.filter(|&node| selection.includes(node)));
        for resource in self.resources.iter_mut().filter(|resource| resource.kind == ResourceKind::Managed) {
            resource.create_before_destroy |= upstream[resource.node.index()];
        }
    }
}
