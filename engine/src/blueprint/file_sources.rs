//! The managed resources that a destroy provisioner's temporary files are built from. They have to outlast its object.

use config::When;
use diag::Diagnostic;
use graph::{NodeId, reach};
use lang::Reference;

use super::{Blueprint, Need, Resource, ResourceKind, Wait};

impl<'c> Blueprint<'c> {
    /// The temporary files that a resource's destroy provisioners refer to.
    pub(crate) fn destroy_time_files<'b>(
        &'b self,
        resource: &'b Resource<'c>,
    ) -> impl Iterator<Item = (&'b Reference, &'b Resource<'c>)> {
        let references = resource.provisioners_at(When::Destroy).flat_map(|provisioner| provisioner.references());
        references.filter_map(|it| Some((it, self.resource_of(self.referent(resource.module, &it.subject)?)?)))
    }

    /// Makes each resource depend on those sources. It cannot wait for the file, which may be built from itself.
    pub(super) fn link_file_sources(&mut self) {
        for id in 0..self.resources.len() {
            let (resource, mut sources, mut problems) = (&self.resources[id], Vec::new(), Vec::new());
            for (reference, file) in self.destroy_time_files(resource) {
                let upstream = reach(vec![file.node], |node| self.graph.dependencies(node));
                let mut found: Vec<_> = upstream.iter().filter_map(|&node| self.resource_of(node)).collect();
                found.retain(|it| it.kind == ResourceKind::Managed && it.config.is_some() && it.id != id);
                found.sort_by_key(|it| it.id);
                match self.first_dependent(resource.node, &found) {
                    Some(source) => problems.push(gone_first(reference, resource, source)),
                    None => sources.extend(found.iter().map(|it| (it.node, it.address.clone()))),
                }
            }
            let node = resource.node;
            problems.into_iter().for_each(|problem| self.note(node, problem));
            for (source, address) in sources {
                if !self.resources[id].file_sources.contains(&address) {
                    self.resources[id].file_sources.push(address);
                    self.waits[node.index()].push(Wait::whole(source, Need::Never));
                    if !self.graph.dependencies(node).any(|other| other == source) {
                        self.graph.order(source, node);
                    }
                }
            }
        }
    }

    fn first_dependent<'r>(&self, node: NodeId, among: &[&'r Resource<'c>]) -> Option<&'r Resource<'c>> {
        among.first()?;
        let downstream = reach(vec![node], |node| self.graph.dependents(node));
        among.iter().copied().find(|it| downstream.contains(&it.node))
    }
}

fn gone_first(reference: &Reference, resource: &Resource<'_>, source: &Resource<'_>) -> Diagnostic {
    let (resource, source) = (&resource.address, &source.address);
    Diagnostic::error("Invalid reference from destroy provisioner").at(&reference.span).detail(format!(
        "This file is built from {source}, which depends on {resource} and so is destroyed before it. Build the file \
         from what {resource} can depend on."
    ))
}
