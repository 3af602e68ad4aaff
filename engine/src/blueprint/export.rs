//! The graph's nodes by name, for people.

use addrs::ConfigResource;
use graph::NodeId;

use super::{Blueprint, ModuleId, Node};

/// The configuration's objects and what each refers to, for `graph`.
pub struct ObjectGraph {
    /// Each node's label, and its address if it is a resource.
    pub nodes: Vec<(String, Option<ConfigResource>)>,
    /// Indices of a node and of one that it waits for.
    pub edges: Vec<(usize, usize)>,
}

impl Blueprint<'_> {
    pub(crate) fn export(&self) -> ObjectGraph {
        let node = |id| (self.label(id), self.resource_of(id).map(|resource| resource.address.clone()));
        let edges = |id: NodeId| self.graph.dependencies(id).map(move |other| (id.index(), other.index()));
        ObjectGraph { nodes: self.graph.ids().map(node).collect(), edges: self.graph.ids().flat_map(edges).collect() }
    }

    pub(crate) fn label(&self, node: NodeId) -> String {
        let module = |id: ModuleId| match &self.modules[id].config.path {
            path if path.is_root() => "root".to_owned(),
            path => path.to_string(),
        };
        let named = |id: ModuleId, kind: &str, name: &str| qualified(&self.modules[id].config.path, kind, name);
        match self.graph[node] {
            Node::ModuleStart(id) => format!("{} (expand)", module(id)),
            Node::ModuleEnd(id) => format!("{} (close)", module(id)),
            Node::Variable(id, variable) => named(id, "var", &variable.name),
            Node::Local(id, local) => named(id, "local", &local.name),
            Node::Output(id, output) => named(id, "output", &output.name),
            Node::Check(id, check) => named(id, "check", &check.name),
            Node::Resource(id) => self.resources[id].address.to_string(),
            Node::Provider(id) => self.providers[id].address.to_string(),
            Node::Close(id) => format!("{} (close)", self.resources[id].address),
        }
    }
}

/// The address of a named object in a module or a module instance.
pub(crate) fn qualified(module: &impl ToString, kind: &str, name: &str) -> String {
    let module = module.to_string();
    format!("{module}{}{kind}.{name}", if module.is_empty() { "" } else { "." })
}
