//! What each node depends on, directly or not.

use std::sync::Arc;

use addrs::{ConfigResource, Target};
use config::When;
use diag::Diagnostic;
use graph::NodeId;
use lang::Reference;

use super::{Blueprint, Node, Resource, ResourceId, ResourceKind};

impl<'c> Blueprint<'c> {
    /// The resources that a node waits for, in order.
    pub(crate) fn ancestors(&self, node: NodeId) -> &[ResourceId] {
        &self.ancestry.get_or_init(|| self.trace_ancestry())[node.index()]
    }

    /// Lists and not bit sets, which would grow with the square of the number of unrelated resources.
    fn trace_ancestry(&self) -> Vec<Arc<[ResourceId]>> {
        let mut ancestry = vec![Arc::<[ResourceId]>::default(); self.waits.len()];
        for &node in &self.order {
            let mut parents: Vec<_> = self.graph.dependencies(node).collect();
            parents.retain(|&parent| !ancestry[parent.index()].is_empty() || self.resource_of(parent).is_some());
            ancestry[node.index()] = match parents[..] {
                [] => continue,
                [only] if self.resource_of(only).is_none() => ancestry[only.index()].clone(),
                _ => {
                    let mut all: Vec<_> = parents.iter().flat_map(|it| ancestry[it.index()].iter().copied()).collect();
                    all.extend(parents.iter().filter_map(|&parent| Some(self.resource_of(parent)?.id)));
                    all.sort();
                    all.dedup();
                    all.into()
                }
            };
        }
        ancestry
    }

    /// What state records that a resource's objects depend on.
    pub(crate) fn dependencies(&self, resource: &Resource<'_>) -> Arc<[ConfigResource]> {
        self.ancestors_where(resource, |it| !it.is_extension())
    }

    /// The same for an object that an apply makes or changes, by when the orphans before it are going.
    pub(crate) fn lasting_dependencies(&self, resource: &Resource<'_>) -> Arc<[ConfigResource]> {
        self.ancestors_where(resource, |it| !it.is_extension() && it.config.is_some())
    }

    fn ancestors_where(&self, resource: &Resource<'_>, wanted: fn(&Resource<'_>) -> bool) -> Arc<[ConfigResource]> {
        let ancestors = self.ancestors(resource.node).iter().map(|&id| &self.resources[id]);
        let mut addresses: Vec<_> = ancestors.filter(|it| wanted(it)).map(|it| it.address.clone()).collect();
        addresses.sort();
        addresses.into()
    }

    /// Otherwise a dependency would have to go both before and after its dependent is replaced.
    /// A resource that the targets leave out is not replaced, and so has no say.
    pub(super) fn spread_create_before_destroy(&mut self, targets: &[Target]) {
        let included = (!targets.is_empty()).then(|| crate::planning::targeted(self, targets));
        let sources = self.resources.iter().filter(|it| it.create_before_destroy).map(|it| it.node);
        let upstream = self.graph.upstream(sources.filter(|node| included.as_ref().is_none_or(|it| it[node.index()])));
        for resource in self.resources.iter_mut().filter(|resource| resource.kind == ResourceKind::Managed) {
            resource.create_before_destroy |= upstream[resource.node.index()];
        }
    }

    /// The temporary files that a resource's destroy provisioners refer to.
    pub(crate) fn destroy_time_files<'b>(
        &'b self,
        resource: &'b Resource<'c>,
    ) -> impl Iterator<Item = (&'b Reference, NodeId)> {
        let references = resource.provisioners_at(When::Destroy).flat_map(|provisioner| provisioner.references());
        references.filter_map(|reference| Some((reference, self.referent(resource.module, &reference.subject)?)))
    }

    /// A delete comes before the creates and updates that it is related to, so it cannot wait for their results.
    pub(super) fn refuse_late_temp_files(&mut self) {
        let mut problems = Vec::new();
        for resource in &self.resources {
            for (reference, file) in self.destroy_time_files(resource) {
                let Some(chain) = self.chain_to_managed(file) else { continue };
                let chain: Vec<_> = chain.into_iter().map(|node| self.label(node)).collect();
                let error = Diagnostic::error("Invalid reference from destroy provisioner").detail(format!(
                    "A destroy provisioner can use a temporary file only if that depends on no managed resource, \
                     but: {}. Build the file from variables, data sources or ephemeral resources instead.",
                    chain.join(" -> "),
                ));
                problems.push((resource.node, error.at(&reference.span)));
            }
        }
        problems.into_iter().for_each(|(node, error)| self.note(node, error));
    }

    fn chain_to_managed(&self, from: NodeId) -> Option<Vec<NodeId>> {
        let is_managed = |id: &ResourceId| self.resources[*id].kind == ResourceKind::Managed;
        let ends = |node: NodeId| matches!(self.graph[node], Node::Resource(id) if is_managed(&id));
        let leads_on = |node: NodeId| ends(node) || self.ancestors(node).iter().any(is_managed);
        let next = |&node: &NodeId| self.graph.dependencies(node).find(|&next| !ends(node) && leads_on(next));
        leads_on(from).then(|| std::iter::successors(Some(from), next).collect())
    }
}
