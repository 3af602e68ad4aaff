//! Dependencies in Graphviz's DOT language.

use std::collections::{HashMap, HashSet};

use addrs::ConfigResource;
use engine::{GraphNode, ObjectGraph};
use graph::NodeId;

use crate::Printer;

fn quoted(text: &impl ToString) -> String {
    format!("\"{}\"", text.to_string().replace('\\', "\\\\").replace('"', "\\\""))
}

/// A node's name, and its label and shape unless it takes the defaults.
fn drawing(node: &GraphNode) -> Option<(String, Option<(String, &'static str)>)> {
    let (name, look) = match node {
        GraphNode::Hidden => return None,
        GraphNode::Resource(address) => (format!("{address} (expand)"), Some((address.to_string(), "box"))),
        GraphNode::Change { name, address } => (name.clone(), Some((address.clone(), "box"))),
        GraphNode::Provider(name) => (name.clone(), Some((name.clone(), "diamond"))),
        GraphNode::RootVariable(name) => (name.clone(), Some((name.clone(), "note"))),
        GraphNode::Other(name) => (name.clone(), None),
    };
    Some((format!("[root] {name}"), look))
}

/// Prints every object, and the dependencies between them that no others imply.
pub fn print_object_graph(printer: &Printer, graph: &ObjectGraph) {
    let mut shown: Vec<_> = graph.ids().filter_map(|node| Some((drawing(&graph[node])?, node))).collect();
    shown.sort_unstable();
    let nodes = shown.iter().filter_map(|((name, look), _)| {
        look.as_ref()
            .map(|(label, shape)| format!("\t\t{} [label = {}, shape = \"{shape}\"]\n", quoted(name), quoted(label)))
    });
    let names = shown.iter().map(|((name, _), node)| (quoted(name), *node));
    let (junctions, mut edges) = match graph.sorted() {
        Ok(_) => outline(graph, names, "\t\t", ""),
        Err(cycles) => (Vec::new(), every_edge(graph, names, &cycles)),
    };
    edges.sort_unstable();
    printer.print("digraph {\n\tcompound = \"true\"\n\tnewrank = \"true\"\n\tsubgraph \"root\" {\n");
    printer.print(&nodes.chain(junctions).chain(edges).collect::<String>());
    printer.print("\t}\n}\n");
}

/// Prints the resources by module, and the dependencies between them that no others imply.
pub fn print_resource_graph(printer: &Printer, graph: &ObjectGraph) {
    let resources = graph.ids().filter_map(|node| match &graph[node] {
        GraphNode::Resource(address) => Some((address, node)),
        _ => None,
    });
    let mut resources: Vec<(&ConfigResource, NodeId)> = resources.collect();
    resources.sort_unstable();
    printer.print("digraph G {\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];\n");
    for group in resources.chunk_by(|a, b| a.0.module == b.0.module) {
        let module = &group[0].0.module;
        let indent = if module.is_root() { "  " } else { "    " };
        let node = |(address, _): &(&ConfigResource, NodeId)| {
            format!("{indent}{} [label={}];\n", quoted(address), quoted(&address.resource))
        };
        let nodes: String = group.iter().map(node).collect();
        printer.print(&if module.is_root() {
            nodes
        } else {
            format!("  subgraph \"cluster_{module}\" {{\n    label = \"{module}\"\n    fontname = \"sans-serif\"\n{nodes}  }}\n")
        });
    }
    let (junctions, edges) =
        outline(graph, resources.iter().map(|(address, node)| (quoted(address), *node)), "  ", ";");
    printer.print(&[junctions, edges].concat().concat());
    printer.print("}\n");
}

/// Where there are cycles no edge can be left out as implied. Those within a cycle are red.
fn every_edge(
    graph: &ObjectGraph,
    shown: impl Iterator<Item = (String, NodeId)>,
    cycles: &[Vec<NodeId>],
) -> Vec<String> {
    let names: HashMap<_, _> = shown.map(|(name, node)| (node, name)).collect();
    let cycle_of: HashMap<_, _> = cycles.iter().flat_map(|cycle| cycle.iter().map(|node| (node, cycle[0]))).collect();
    let edges: HashSet<_> = graph.ids().flat_map(|from| graph.dependencies(from).map(move |to| (from, to))).collect();
    let line = |(from, to)| {
        let is_in_cycle = cycle_of.contains_key(&from) && cycle_of.get(&from) == cycle_of.get(&to);
        let look = if is_in_cycle { " [color = \"red\", penwidth = \"2.0\"]" } else { "" };
        Some(format!("\t\t{} -> {}{look}\n", names.get(&from)?, names.get(&to)?))
    };
    edges.into_iter().filter_map(line).collect()
}

/// The lines that declare the junctions between these named nodes, and those for the edges, in the nodes' order.
fn outline(
    graph: &ObjectGraph,
    shown: impl Iterator<Item = (String, NodeId)>,
    indent: &str,
    end: &str,
) -> (Vec<String>, Vec<String>) {
    let (mut names, mut numbers) = (Vec::new(), vec![None; graph.ids().len()]);
    for (name, node) in shown {
        numbers[node.index()] = Some(names.len());
        names.push(name);
    }
    let outline = graph.outline(|node| numbers[node.index()].is_some());
    let first_junction = names.len();
    for (count, node) in (1..).zip(outline.junctions) {
        numbers[node.index()] = Some(names.len());
        names.push(format!("\"junction {count}\""));
    }
    let numbered = |(from, to): (NodeId, NodeId)| numbers[from.index()].zip(numbers[to.index()]);
    let mut edges: Vec<_> = outline.edges.into_iter().filter_map(numbered).collect();
    edges.sort_unstable();
    (
        names[first_junction..].iter().map(|name| format!("{indent}{name} [shape = \"point\"]{end}\n")).collect(),
        edges.into_iter().map(|(from, to)| format!("{indent}{} -> {}{end}\n", names[from], names[to])).collect(),
    )
}
