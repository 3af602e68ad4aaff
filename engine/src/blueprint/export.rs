//! The graph's nodes by name, for people.

use addrs::ConfigResource;
use graph::{Graph, NodeId};

use super::{Blueprint, ModuleId, Node, ROOT, Resource};

/// The work of an operation, for `graph`.
pub type ObjectGraph = Graph<GraphNode>;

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
        // The nodes keep their ids.
        let (mut exported, mut users) = (ObjectGraph::default(), Vec::new());
        for (node, resource) in graph.ids().map(describe) {
            let id = exported.add(node);
            users.extend(resource.map(|resource| (id, resource.provider)));
        }
        graph.ids().for_each(|id| graph.dependencies(id).for_each(|other| exported.order(other, id)));
        let closers = self.providers.iter().map(|it| exported.add(GraphNode::Other(format!("{} (close)", it.address))));
        let closers: Vec<_> = closers.collect();
        users.into_iter().for_each(|(user, provider)| exported.order(user, closers[provider]));
        let (all, root) = (exported.ids(), exported.add(GraphNode::Other("root".to_owned())));
        all.for_each(|node| exported.order(node, root));
        exported
    }

    pub(crate) fn graph_node(&self, node: NodeId) -> GraphNode {
        let label = self.label(node);
        match self.graph[node] {
            Node::ModuleStart(ROOT) | Node::ModuleEnd(ROOT) | Node::Triggers(_) => GraphNode::Hidden,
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
            Node::Action(id) => {
                let (module, address) = (self.actions[id].module, &self.actions[id].config.address);
                named(module, &format!("action.{}", address.type_name), &address.name)
            }
            Node::Triggers(id) => format!("{} (triggers)", self.resources[id].address),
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
