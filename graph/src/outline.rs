//! A graph as it is drawn: some of its nodes, and the dependencies between them that no others imply.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Graph, NodeId};

/// A hidden node is drawn where leaving it out would take this many times more edges: from 65 nodes on each side.
const MOST_EDGES_FOR_ONE: usize = 32;
/// How many nodes the reduction looks for in one pass, in words of 64.
const WORDS: usize = 64;

pub struct Outline {
    /// The hidden nodes that are drawn all the same, so that N nodes which wait for M others do not take N × M edges.
    pub junctions: Vec<NodeId>,
    /// A node, and one that it waits for.
    pub edges: Vec<(NodeId, NodeId)>,
}

impl<N> Graph<N> {
    /// A graph with a cycle has an empty outline.
    pub fn outline(&self, is_shown: impl Fn(NodeId) -> bool) -> Outline {
        let order = self.sorted().unwrap_or_default();
        // By node: at most how many shown nodes wait for it with only hidden ones between.
        let mut users = vec![0_usize; order.len()];
        for &node in order.iter().rev() {
            let through_dependents = || self.dependents(node).fold(0, |sum, it| users[it.index()].saturating_add(sum));
            users[node.index()] = if is_shown(node) { 1 } else { through_dependents() };
        }
        let readers = |node| self.dependents(node).filter(|it| users[it.index()] > 0).count();
        let mut readers: Vec<_> = self.ids().take(order.len()).map(readers).collect();

        // Drawn nodes are numbered in order. Each node passes on its own number, or those that it was passed.
        let (mut drawn, mut dependents, mut junctions) = (Vec::new(), Vec::<Vec<usize>>::new(), Vec::new());
        let mut passed = vec![BTreeSet::new(); order.len()];
        for &node in order.iter().filter(|node| users[node.index()] > 0) {
            let mut nearest = BTreeSet::new();
            for dependency in self.dependencies(node).map(NodeId::index) {
                readers[dependency] -= 1;
                // The last reader takes the set over, or a long chain would copy it at each link.
                if readers[dependency] == 0 && passed[dependency].len() > nearest.len() {
                    std::mem::swap(&mut passed[dependency], &mut nearest);
                }
                nearest.extend(&passed[dependency]);
            }
            let (above, below) = (users[node.index()].min(order.len()), nearest.len());
            let is_junction = above * below > MOST_EDGES_FOR_ONE * (above + below);
            if is_junction || is_shown(node) {
                nearest.iter().for_each(|&number: &usize| dependents[number].push(drawn.len()));
                nearest = BTreeSet::from([drawn.len()]);
                drawn.push(node);
                dependents.push(Vec::new());
                junctions.extend(is_junction.then_some(node));
            }
            passed[node.index()] = nearest;
        }
        let edges = reduce(&dependents).into_iter().map(|(from, to)| (drawn[from], drawn[to])).collect();
        Outline { junctions, edges }
    }
}

/// Which of the nodes that one pass looks for a node waits for, one bit for each.
struct Reach {
    direct: [u64; WORDS],
    indirect: [u64; WORDS],
}

/// The edges that no longer path implies. Each node's dependents have higher numbers than itself.
///
/// A pass visits only what waits for the nodes that it looks for, and a node's bits last only until it is visited.
fn reduce(dependents: &[Vec<usize>]) -> Vec<(usize, usize)> {
    let empty = || Box::new(Reach { direct: [0; WORDS], indirect: [0; WORDS] });
    let mut edges = Vec::new();
    for first in (0..dependents.len()).step_by(64 * WORDS) {
        let sought = first..dependents.len().min(first + 64 * WORDS);
        let mut pending: BTreeMap<_, _> = sought.clone().map(|node| (node, empty())).collect();
        while let Some((node, mut reach)) = pending.pop_first() {
            let Reach { direct, indirect } = &mut *reach;
            for (index, (direct, all)) in direct.iter().zip(indirect.iter_mut()).enumerate() {
                let mut nearest = direct & !*all;
                while nearest != 0 {
                    edges.push((node, first + 64 * index + nearest.trailing_zeros() as usize));
                    nearest &= nearest - 1;
                }
                *all |= direct;
            }
            for &dependent in &dependents[node] {
                let theirs = pending.entry(dependent).or_insert_with(empty);
                theirs.indirect.iter_mut().zip(&*indirect).for_each(|(word, more)| *word |= more);
                if sought.contains(&node) {
                    theirs.direct[(node - first) / 64] |= 1 << (node % 64);
                }
            }
        }
    }
    edges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_chain_that_spans_several_passes_keeps_only_its_links() {
        let mut graph = Graph::default();
        let nodes: Vec<_> = (0..5000).map(|_| graph.add(())).collect();
        for pair in nodes.windows(2) {
            graph.order(pair[0], pair[1]);
            graph.order(nodes[0], pair[1]);
        }
        let mut edges = graph.outline(|_| true).edges;
        edges.sort();
        assert!(edges.into_iter().eq(nodes.windows(2).map(|pair| (pair[1], pair[0]))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_edge_is_drawn_where_no_shown_node_lies_between(
            shown: [bool; 12],
            edges in prop::collection::vec((0..12_usize, 0..12_usize), 0..40),
        ) {
            let mut graph = Graph::default();
            let nodes = shown.map(|shown| graph.add(shown));
            edges.iter().filter(|(a, b)| a < b).for_each(|&(a, b)| graph.order(nodes[a], nodes[b]));
            let waits = |a: NodeId, b: NodeId| a != b && graph.upstream([a])[b.index()];
            let shown = || graph.ids().filter(|&node| graph[node]);
            let pairs = shown().flat_map(|a| shown().map(move |b| (a, b)));
            let wanted = pairs.filter(|&(a, b)| waits(a, b) && !shown().any(|it| waits(a, it) && waits(it, b)));
            let mut edges = graph.outline(|node| graph[node]).edges;
            edges.sort();
            prop_assert_eq!(edges, wanted.collect::<Vec<_>>());
        }
    }
}
