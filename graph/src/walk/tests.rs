use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const NODES: usize = 12;

/// A node is its number of jobs, and whether they fail. Nodes are in two pools by turns.
struct Recorder<'a> {
    graph: &'a Graph<(usize, bool)>,
    closed: Mutex<Vec<Option<Outcome>>>,
    started: Mutex<Vec<usize>>,
    /// By pool, and then for both together.
    running: [AtomicUsize; 3],
    most: [AtomicUsize; 3],
}

impl<'a> Recorder<'a> {
    fn walk(graph: &'a Graph<(usize, bool)>, [first, second, in_all]: [usize; 3]) -> Self {
        let (started, running, most) = Default::default();
        let recorder = Self { graph, closed: Mutex::new(vec![None; NODES]), started, running, most };
        walk(graph, &Limits { pools: vec![first, second], in_all, stack_size: 1 << 20 }, &recorder);
        recorder
    }
}

impl Visitor for Recorder<'_> {
    type Job = ();

    fn open(&self, node: NodeId) -> Option<Vec<()>> {
        let closed = self.closed.lock();
        assert!(self.graph.dependencies(node).all(|other| closed[other.index()] == Some(Outcome::Succeeded)));
        Some(vec![(); self.graph[node].0])
    }

    fn run(&self, node: NodeId, (): ()) -> bool {
        self.started.lock().push(node.index());
        let counts = [self.pool(node), 2];
        counts.iter().for_each(|&it| _ = self.most[it].fetch_max(self.running[it].fetch_add(1, SeqCst) + 1, SeqCst));
        thread::yield_now();
        counts.iter().for_each(|&it| _ = self.running[it].fetch_sub(1, SeqCst));
        !self.graph[node].1
    }

    fn waits(&self, node: NodeId) -> bool {
        !node.index().is_multiple_of(3)
    }

    fn duration(&self, node: NodeId) -> u64 {
        u64::from(self.graph[node].0 > 0)
    }

    fn pool(&self, node: NodeId) -> usize {
        node.index() % 2
    }

    fn close(&self, node: NodeId, outcome: Outcome) {
        assert_eq!(self.closed.lock()[node.index()].replace(outcome), None);
    }
}

fn graph(nodes: Vec<(usize, bool)>, edges: Vec<(usize, usize)>) -> Graph<(usize, bool)> {
    let mut graph = Graph::default();
    let ids: Vec<_> = nodes.into_iter().map(|node| graph.add(node)).collect();
    edges.into_iter().filter(|(a, b)| a < b).for_each(|(a, b)| graph.order(ids[a], ids[b]));
    graph
}

#[test]
fn a_chain_starts_first_and_keeps_its_place() {
    // The chain is 2, 4, 6 and 7. It passes through nodes without jobs.
    let nodes = [3, 3, 1, 0, 1, 0, 1, 1].map(|jobs| (jobs, false));
    let graph = graph(nodes.into(), (2..7).map(|node| (node, node + 1)).collect());
    assert_eq!(Recorder::walk(&graph, [1, 1, 1]).started.lock()[..3], [2, 4, 6]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn limits_are_kept_and_a_failure_skips_its_dependents_and_nothing_else(
        nodes in prop::collection::vec((0..4usize, prop::bool::weighted(0.1)), NODES),
        edges in prop::collection::vec((0..NODES, 0..NODES), 0..24),
        limits in [1..5usize, 1..5usize, 1..9usize],
    ) {
        let graph = graph(nodes, edges);
        let recorder = Recorder::walk(&graph, limits);
        let fails = |id: &NodeId| graph[*id].0 > 0 && graph[*id].1;
        for id in graph.ids() {
            let awaited = graph.upstream(graph.dependencies(id));
            let expected = match (graph.ids().filter(fails).any(|failed| awaited[failed.index()]), fails(&id)) {
                (true, _) => Outcome::Skipped,
                (false, true) => Outcome::Failed,
                (false, false) => Outcome::Succeeded,
            };
            prop_assert_eq!(recorder.closed.lock()[id.index()], Some(expected));
        }
        prop_assert!(recorder.most.iter().zip(limits).all(|(most, limit)| most.load(SeqCst) <= limit));
    }
}
