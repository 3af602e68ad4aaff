//! The graph's nodes by name, for people.

use addrs::ConfigResource;
use graph::{Graph, NodeId};

use super::{Blueprint, ModuleId, Node, ROOT, Resource};

/// The work of an operation, for `graph`.
pub struct ObjectGraph {
    pub nodes: Vec<GraphNode>,
    /// Indices of a node and of one that it waits for.
    pub edges: Vec<(usize, usize)>,
}

/// A node, by the name that Terraform gives it.
pub enum GraphNode {
    /// It only passes the order on.
    Hidden,
    Resource(ConfigResource),
    /// A change to the instance with this address.
    Change {
        name: String,
        address: String,
    },
    Provider(String),
    RootVariable(String),
    Other(String),
}

impl Blueprint<'_> {
    pub(crate) fn export(&self) -> ObjectGraph {
        self.export_graph(&self.graph, |node| (self.graph_node(node), self.resource_of(node)))
    }

    /// Exports a graph that starts with the blueprint's nodes. `describe` also tells which resource a node works on.
    pub(crate) fn export_graph<'b, N>(
        &'b self,
        graph: &Graph<N>,
        describe: impl Fn(NodeId) -> (GraphNode, Option<&'b Resource<'b>>),
    ) -> ObjectGraph {
        let (mut nodes, resources): (Vec<_>, Vec<_>) = graph.ids().map(describe).unzip();
        let waits = |id: NodeId| graph.dependencies(id).map(move |other| (id.index(), other.index()));
        let mut edges: Vec<_> = graph.ids().flat_map(waits).collect();
        let first_close = nodes.len();
        nodes.extend(self.providers.iter().map(|it| GraphNode::Other(format!("{} (close)", it.address))));
        edges.extend(resources.iter().enumerate().filter_map(|(node, it)| Some((first_close + (*it)?.provider, node))));
        let root = nodes.len();
        nodes.push(GraphNode::Other("root".to_owned()));
        edges.extend((0..root).map(|node| (root, node)));
        ObjectGraph { nodes, edges }
    }

    pub(crate) fn graph_node(&self, node: NodeId) -> GraphNode {
        let label = self.label(node);
        match self.graph[node] {
            Node::ModuleStart(ROOT) | Node::ModuleEnd(ROOT) => GraphNode::Hidden,
            Node::Resource(id) => GraphNode::Resource(self.resources[id].address.clone()),
            Node::Provider(_) => GraphNode::Provider(label),
            Node::Variable(ROOT, _) => GraphNode::RootVariable(label),
            Node::ModuleStart(_) | Node::ModuleEnd(_) | Node::Close(_) => GraphNode::Other(label),
            _ => GraphNode::Other(format!("{label} (expand)")),
        }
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
