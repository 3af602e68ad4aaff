//! The graph, and the questions that are asked of it before a walk.

use std::collections::HashSet;
use std::ops::Index;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NodeIndex);

impl NodeId {
    /// Nodes are numbered from 0, in the order of their addition.
    pub fn index(self) -> usize {
        self.0.index()
    }
}

/// Nodes, and edges that say which must finish before which may start. Edges may repeat.
pub struct Graph<N>(DiGraph<N, ()>);

impl<N> Default for Graph<N> {
    fn default() -> Self {
        Self(DiGraph::default())
    }
}

impl<N> Index<NodeId> for Graph<N> {
    type Output = N;

    fn index(&self, id: NodeId) -> &N {
        &self.0[id.0]
    }
}

impl<N> Graph<N> {
    pub fn add(&mut self, node: N) -> NodeId {
        NodeId(self.0.add_node(node))
    }

    pub fn order(&mut self, before: NodeId, after: NodeId) {
        self.0.add_edge(before.0, after.0, ());
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<N> {
        self.0.node_indices().map(NodeId)
    }

    pub fn dependencies(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.0.neighbors_directed(id.0, Incoming).map(NodeId)
    }

    pub fn dependents(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.0.neighbors_directed(id.0, Outgoing).map(NodeId)
    }

    /// A copy with other contents under the same ids, and with the edges, each `(before, after)`, that are wanted.
    pub fn map<M>(&self, content: impl Fn(NodeId, &N) -> M, is_wanted: impl Fn(NodeId, NodeId) -> bool) -> Graph<M> {
        let mut copy = Graph(DiGraph::with_capacity(self.0.node_count(), self.0.edge_count()));
        self.ids().for_each(|id| _ = copy.add(content(id, &self[id])));
        let edges = self.0.raw_edges().iter().map(|edge| (NodeId(edge.source()), NodeId(edge.target())));
        edges.filter(|&(before, after)| is_wanted(before, after)).for_each(|(before, after)| copy.order(before, after));
        copy
    }

    /// For each node of a graph without cycles, the greatest sum of weights on a path that starts with it.
    pub fn longest_paths(&self, weight: impl Fn(NodeId) -> u64) -> Vec<u64> {
        let mut unmeasured = vec![0u32; self.0.node_count()];
        self.0.raw_edges().iter().for_each(|edge| unmeasured[edge.source().index()] += 1);
        let mut pending: Vec<_> = self.ids().filter(|id| unmeasured[id.index()] == 0).collect();
        let mut lengths = vec![0; self.0.node_count()];
        while let Some(node) = pending.pop() {
            lengths[node.index()] += weight(node);
            for earlier in self.dependencies(node) {
                lengths[earlier.index()] = lengths[earlier.index()].max(lengths[node.index()]);
                unmeasured[earlier.index()] -= 1;
                if unmeasured[earlier.index()] == 0 {
                    pending.push(earlier);
                }
            }
        }
        lengths
    }

    /// Every node after its dependencies; or else each group of nodes that wait for one another.
    pub fn sorted(&self) -> Result<Vec<NodeId>, Vec<Vec<NodeId>>> {
        match petgraph::algo::toposort(&self.0, None) {
            Ok(order) => Ok(order.into_iter().map(NodeId).collect()),
            Err(_) => Err(self.cycles()),
        }
    }

    fn cycles(&self) -> Vec<Vec<NodeId>> {
        // Kosaraju's algorithm, as petgraph has it, needs no recursion.
        let mut components = petgraph::algo::kosaraju_scc(&self.0);
        components.retain(|component| !matches!(component[..], [only] if !self.0.contains_edge(only, only)));
        components.iter_mut().for_each(|component| component.sort());
        components.sort();
        components.into_iter().map(|component| component.into_iter().map(NodeId).collect()).collect()
    }

    /// For each `(node, last)` in turn, makes `last` wait for `node` and for everything that waits for it so far.
    pub fn order_after_dependents(&mut self, pairs: impl IntoIterator<Item = (NodeId, NodeId)>) {
        // By node: a `last` that waits for all that follows it. Waiting for that spares going through them again.
        let mut covered = vec![None; self.0.node_count()];
        for (node, last) in pairs {
            let (mut pending, mut ends) = (vec![node], Vec::new());
            while let Some(node) = pending.pop() {
                match covered[node.index()] {
                    Some(earlier) => ends.extend((earlier != last).then_some(earlier)),
                    None if self.dependents(node).next().is_none() => ends.push(node),
                    None => pending.extend(self.dependents(node)),
                }
                covered[node.index()] = Some(last);
            }
            ends.sort();
            ends.dedup();
            ends.into_iter().for_each(|end| self.order(end, last));
        }
    }

    /// Adds those of the edges, each `(before, after)`, that lie on no cycle once all have been added.
    pub fn order_where_possible(&mut self, edges: &[(NodeId, NodeId)]) {
        if edges.is_empty() {
            return;
        }
        let added: Vec<_> = edges.iter().map(|(before, after)| self.0.add_edge(before.0, after.0, ())).collect();
        let mut cycle_of = vec![None; self.0.node_count()];
        for (number, cycle) in self.cycles().iter().enumerate() {
            cycle.iter().for_each(|id| cycle_of[id.index()] = Some(number));
        }
        // Last first, because a removal renumbers the last edge.
        for (edge, (before, after)) in added.into_iter().zip(edges).rev() {
            if cycle_of[before.index()].is_some() && cycle_of[before.index()] == cycle_of[after.index()] {
                self.0.remove_edge(edge);
            }
        }
    }

    /// For each node, whether it is one of these or something that they wait for.
    pub fn upstream(&self, of: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        self.reach(of, Incoming)
    }

    /// For each node, whether it is one of these or something that waits for them.
    pub fn downstream(&self, of: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        self.reach(of, Outgoing)
    }

    fn reach(&self, of: impl IntoIterator<Item = NodeId>, direction: Direction) -> Vec<bool> {
        let mut reached = vec![false; self.0.node_count()];
        let step = |node: NodeId| self.0.neighbors_directed(node.0, direction).map(NodeId);
        search(of.into_iter().collect(), step, |node| !std::mem::replace(&mut reached[node.index()], true));
        reached
    }
}

/// The nodes that one or more steps lead to. It costs only as much as it finds.
pub fn reach<I: Iterator<Item = NodeId>>(from: Vec<NodeId>, step: impl Fn(NodeId) -> I) -> HashSet<NodeId> {
    let mut reached = HashSet::new();
    search(from.into_iter().flat_map(&step).collect(), &step, |node| reached.insert(node));
    reached
}

fn search<I: Iterator<Item = NodeId>>(
    mut pending: Vec<NodeId>,
    step: impl Fn(NodeId) -> I,
    mut is_new: impl FnMut(NodeId) -> bool,
) {
    while let Some(node) = pending.pop() {
        if is_new(node) {
            pending.extend(step(node));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_edges_that_close_a_cycle_are_dropped() {
        let mut graph = Graph::default();
        let [a, b, c] = [(); 3].map(|()| graph.add(()));
        graph.order(a, b);
        graph.order_where_possible(&[(b, a), (b, c)]);
        assert_eq!(graph.sorted(), Ok(vec![a, b, c]));
        graph.order(c, b);
        graph.order(a, a);
        assert_eq!(graph.sorted(), Err(vec![vec![a], vec![b, c]]));
    }
}
