//! Dependencies in Graphviz's DOT language.

use addrs::ConfigResource;
use engine::{GraphNode, ObjectGraph};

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
    let mut shown: Vec<_> =
        graph.nodes.iter().enumerate().filter_map(|(node, it)| Some((drawing(it)?, node))).collect();
    shown.sort_unstable();
    let nodes = shown.iter().filter_map(|((name, look), _)| {
        look.as_ref()
            .map(|(label, shape)| format!("\t\t{} [label = {}, shape = \"{shape}\"]\n", quoted(name), quoted(label)))
    });
    let (reach, name) = (reach(graph, &shown), |number: usize| quoted(&shown[number].0.0));
    let edges = shown.iter().flat_map(|((from, _), node)| {
        reach[*node].nearest().map(move |to| format!("\t\t{} -> {}\n", quoted(from), name(to)))
    });
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable();
    printer.print("digraph {\n\tcompound = \"true\"\n\tnewrank = \"true\"\n\tsubgraph \"root\" {\n");
    printer.print(&nodes.chain(edges).collect::<String>());
    printer.print("\t}\n}\n");
}

/// Prints the resources by module, and the dependencies between them that no others imply.
pub fn print_resource_graph(printer: &Printer, graph: &ObjectGraph) {
    let resources = graph.nodes.iter().enumerate().filter_map(|(node, it)| match it {
        GraphNode::Resource(address) => Some((address, node)),
        _ => None,
    });
    let mut resources: Vec<(&ConfigResource, usize)> = resources.collect();
    resources.sort_unstable();
    printer.print("digraph G {\n  rankdir = \"RL\";\n  node [shape = rect, fontname = \"sans-serif\"];\n");
    for group in resources.chunk_by(|a, b| a.0.module == b.0.module) {
        let module = &group[0].0.module;
        let indent = if module.is_root() { "  " } else { "    " };
        let node = |(address, _): &(&ConfigResource, usize)| {
            format!("{indent}{} [label={}];\n", quoted(address), quoted(&address.resource))
        };
        let nodes: String = group.iter().map(node).collect();
        printer.print(&if module.is_root() {
            nodes
        } else {
            format!("  subgraph \"cluster_{module}\" {{\n    label = \"{module}\"\n    fontname = \"sans-serif\"\n{nodes}  }}\n")
        });
    }
    let reach = reach(graph, &resources);
    for (address, node) in &resources {
        for target in reach[*node].nearest() {
            printer.print(&format!("  {} -> {};\n", quoted(address), quoted(resources[target].0)));
        }
    }
    printer.print("}\n");
}

/// Sets of the nodes that are shown, one bit for each.
#[derive(Clone, Default)]
struct Reach {
    /// All that a node depends on.
    all: Vec<u64>,
    /// Those that it depends on through another that is shown.
    implied: Vec<u64>,
}

impl Reach {
    fn nearest(&self) -> impl Iterator<Item = usize> {
        let words = self.all.iter().zip(&self.implied).map(|(all, implied)| all & !implied).enumerate();
        let words = words.filter(|(_, word)| *word != 0);
        words.flat_map(|(index, word)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| index * 64 + bit))
    }

    /// Adds a dependency, which has this number if it is shown.
    fn add(&mut self, dependency: &Reach, shown: Option<usize>) {
        let words = self.all.len().max(dependency.all.len()).max(shown.map_or(0, |number| number / 64 + 1));
        self.all.resize(words, 0);
        self.implied.resize(words, 0);
        let implied = if shown.is_some() { &dependency.all } else { &dependency.implied };
        self.all.iter_mut().zip(&dependency.all).for_each(|(word, more)| *word |= more);
        self.implied.iter_mut().zip(implied).for_each(|(word, more)| *word |= more);
        if let Some(number) = shown {
            self.all[number / 64] |= 1 << (number % 64);
        }
    }
}

/// What each node reaches, worked out from the dependencies up.
fn reach<T>(graph: &ObjectGraph, shown: &[(T, usize)]) -> Vec<Reach> {
    let count = graph.nodes.len();
    let mut numbers = vec![None; count];
    shown.iter().enumerate().for_each(|(number, (_, node))| numbers[*node] = Some(number));
    let mut dependents = vec![Vec::new(); count];
    let mut waiting = vec![0_usize; count];
    for &(from, to) in &graph.edges {
        dependents[to].push(from);
        waiting[from] += 1;
    }
    let mut reach = vec![Reach::default(); count];
    let mut ready: Vec<_> = (0..count).filter(|&node| waiting[node] == 0).collect();
    while let Some(node) = ready.pop() {
        let done = std::mem::take(&mut reach[node]);
        for &dependent in &dependents[node] {
            reach[dependent].add(&done, numbers[node]);
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                ready.push(dependent);
            }
        }
        reach[node] = done;
    }
    reach
}
