//! Times a walk's jobs, and finds the longest chain of them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use graph::{Graph, NodeId};

use super::Phase;
use crate::blueprint::Blueprint;
use crate::{Activity, Timings};

pub(super) struct Stopwatch {
    started: Instant,
    /// By node.
    laps: Vec<Laps>,
}

/// The times of one node's jobs, in nanoseconds.
#[derive(Default)]
struct Laps {
    count: AtomicUsize,
    longest: AtomicU64,
    total: AtomicU64,
}

impl Stopwatch {
    pub(super) fn start<N>(graph: &Graph<N>) -> Self {
        Self { started: Instant::now(), laps: graph.ids().map(|_| Laps::default()).collect() }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn time<T>(&self, node: NodeId, job: impl FnOnce() -> T) -> T {
        let (started, result) = (Instant::now(), job());
        let (laps, time) = (&self.laps[node.index()], started.elapsed().as_nanos() as u64);
        laps.count.fetch_add(1, Ordering::Relaxed);
        laps.longest.fetch_max(time, Ordering::Relaxed);
        laps.total.fetch_add(time, Ordering::Relaxed);
        result
    }

    pub(super) fn timings<N>(
        &self,
        activity: Activity,
        graph: &Graph<N>,
        phase: &dyn Phase,
        blueprint: &Blueprint<'_>,
    ) -> Timings {
        let elapsed = self.elapsed();
        let mut providers = BTreeMap::<_, (usize, Duration)>::new();
        for (node, laps) in graph.ids().zip(&self.laps).filter(|(_, laps)| laps.count.load(Ordering::Relaxed) > 0) {
            let Some(provider) = phase.owner(node).and_then(|owner| blueprint.provider_of(owner)) else { continue };
            let (count, total) = providers.entry(blueprint.providers[provider].address.provider.clone()).or_default();
            *count += laps.count.load(Ordering::Relaxed);
            *total += Duration::from_nanos(laps.total.load(Ordering::Relaxed));
        }
        let link = |node| {
            let name = phase.name(node).or_else(|| Some(blueprint.label(phase.owner(node)?)))?;
            Some((name, Duration::from_nanos(self.longest(node))))
        };
        let chain = self.longest_chain(graph).into_iter().filter(|&node| self.longest(node) > 0).filter_map(link);
        Timings { activity, elapsed, chain: chain.collect(), providers }
    }

    /// A node's jobs can run side by side, so it need take no longer than its longest.
    fn longest(&self, node: NodeId) -> u64 {
        self.laps[node.index()].longest.load(Ordering::Relaxed)
    }

    fn longest_chain<N>(&self, graph: &Graph<N>) -> Vec<NodeId> {
        let ahead = graph.longest_paths(|node| self.longest(node));
        let first = graph.ids().max_by_key(|node| ahead[node.index()]);
        std::iter::successors(first, |&node| graph.dependents(node).max_by_key(|next| ahead[next.index()])).collect()
    }
}
