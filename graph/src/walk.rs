//! The concurrent walk: a ready queue with counters, served by threads that start when there is work for them.
//!
//! A node may fan out into jobs, and is finished when they all are. Only jobs count towards the parallelism, so
//! nodes are still opened while every job is waiting on the outside world.

use std::collections::VecDeque;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use tracing::Span;

use crate::{Graph, NodeId};

/// Evaluating recurses as deeply as expressions nest. Pages that are never touched cost nothing.
pub const STACK_SIZE: usize = 64 << 20;

/// A small walk ends within this time, which is about what it costs to start and join a thread.
const ALONE: Duration = Duration::from_micros(700);

/// `tracing-subscriber` panics when more than 4,096 threads have spans.
const MAX_LOGGED_THREADS: usize = 4000;

pub trait Visitor: Sync {
    type Job: Send;

    /// Starts a node whose dependencies have all succeeded. `None` is a failure.
    fn open(&self, node: NodeId) -> Option<Vec<Self::Job>>;

    /// Returns whether the job succeeded. The node's other jobs run either way.
    fn run(&self, node: NodeId, job: Self::Job) -> bool;

    /// Whether jobs of this node spend their time waiting, so that more threads than processors are of use.
    fn waits(&self, node: NodeId) -> bool;

    /// Called once for every node, before any of its dependents is opened.
    fn close(&self, node: NodeId, outcome: Outcome);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
    /// Never opened, because something that it waits for did not succeed.
    Skipped,
}

/// Visits every node of a graph without cycles, with at most `parallelism` jobs running at once.
pub fn walk<N: Sync, V: Visitor>(graph: &Graph<N>, parallelism: usize, visitor: &V) {
    let nodes: Vec<_> = graph
        .ids()
        .map(|id| Progress { waiting_for: graph.dependencies(id).count(), outcome: Outcome::Succeeded })
        .collect();
    let ready = graph.ids().filter(|id| nodes[id.index()].waiting_for == 0).collect();
    let queue = Queue { nodes, ready, jobs: VecDeque::new(), running: 0, waiting: 0, busy: 0, idle: 0, threads: 1 };
    let (queue, wake, started) = (Mutex::new(queue), Condvar::new(), Instant::now());
    let walk = Walk { graph, visitor, parallelism: parallelism.max(1), queue, wake, started, span: Span::current() };
    thread::scope(|scope| walk.work(scope));
}

struct Progress {
    /// Dependencies until the node is opened, then its own jobs.
    waiting_for: usize,
    outcome: Outcome,
}

struct Queue<J> {
    nodes: Vec<Progress>,
    ready: VecDeque<NodeId>,
    jobs: VecDeque<(NodeId, std::vec::IntoIter<J>)>,
    /// Jobs in progress, and those among them that wait on the outside world.
    running: usize,
    waiting: usize,
    /// Threads that are in the visitor, that are asleep, and in all.
    busy: usize,
    idle: usize,
    threads: usize,
}

struct Walk<'a, N, V: Visitor> {
    graph: &'a Graph<N>,
    visitor: &'a V,
    parallelism: usize,
    queue: Mutex<Queue<V::Job>>,
    wake: Condvar,
    started: Instant,
    /// The caller's, which the other threads work in too.
    span: Span,
}

type Guard<'a, V> = MutexGuard<'a, Queue<<V as Visitor>::Job>>;

impl<N: Sync, V: Visitor> Walk<'_, N, V> {
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut queue = self.queue.lock();
        loop {
            if let Some(node) = queue.ready.pop_front() {
                self.open(&mut queue, node, scope);
            } else if let Some((node, job)) = self.next_job(&mut queue) {
                self.run(&mut queue, node, job, scope);
            } else if queue.busy == 0 {
                self.wake.notify_all();
                return;
            } else {
                queue.idle += 1;
                self.wake.wait(&mut queue);
            }
        }
    }

    fn next_job(&self, queue: &mut Queue<V::Job>) -> Option<(NodeId, V::Job)> {
        let (node, jobs) = queue.jobs.front_mut().filter(|_| queue.running < self.parallelism)?;
        let next = (*node, jobs.next()?);
        if jobs.len() == 0 {
            queue.jobs.pop_front();
        }
        Some(next)
    }

    fn open<'scope>(&'scope self, queue: &mut Guard<'_, V>, node: NodeId, scope: &'scope Scope<'scope, '_>) {
        if queue.nodes[node.index()].outcome == Outcome::Succeeded {
            match self.visit(queue, Some(scope), || self.visitor.open(node)) {
                Some(jobs) if !jobs.is_empty() => {
                    queue.nodes[node.index()].waiting_for = jobs.len();
                    return queue.jobs.push_back((node, jobs.into_iter()));
                }
                Some(_) => {}
                None => queue.nodes[node.index()].outcome = Outcome::Failed,
            }
        }
        self.finish(queue, node);
    }

    fn run<'scope>(
        &'scope self,
        queue: &mut Guard<'_, V>,
        node: NodeId,
        job: V::Job,
        scope: &'scope Scope<'scope, '_>,
    ) {
        let waits = usize::from(self.visitor.waits(node));
        queue.running += 1;
        queue.waiting += waits;
        let succeeded = self.visit(queue, Some(scope), || self.visitor.run(node, job));
        queue.running -= 1;
        queue.waiting -= waits;
        let progress = &mut queue.nodes[node.index()];
        progress.waiting_for -= 1;
        if !succeeded {
            progress.outcome = Outcome::Failed;
        }
        if progress.waiting_for == 0 {
            self.finish(queue, node);
        }
    }

    fn finish(&self, queue: &mut Guard<'_, V>, node: NodeId) {
        let outcome = queue.nodes[node.index()].outcome;
        self.visit(queue, None, || self.visitor.close(node, outcome));
        let first = queue.ready.len();
        for dependent in self.graph.dependents(node) {
            let progress = &mut queue.nodes[dependent.index()];
            progress.waiting_for -= 1;
            if outcome != Outcome::Succeeded {
                progress.outcome = Outcome::Skipped;
            }
            if progress.waiting_for == 0 {
                queue.ready.push_back(dependent);
            }
        }
        // Edges come newest first; nodes should start in the order of their edges.
        let released = queue.ready.len() - first;
        (0..released / 2).for_each(|offset| queue.ready.swap(first + offset, first + released - 1 - offset));
    }

    /// Calls the visitor without the lock, first finding another thread for any work that is left.
    fn visit<'scope, T>(
        &'scope self,
        queue: &mut Guard<'_, V>,
        scope: Option<&'scope Scope<'scope, '_>>,
        call: impl FnOnce() -> T,
    ) -> T {
        queue.busy += 1;
        if let Some(scope) = scope {
            self.recruit(queue, scope);
        }
        let result = MutexGuard::unlocked(queue, || std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)));
        queue.busy -= 1;
        result.unwrap_or_else(|panic| {
            // The other threads must end, or the panic would never leave the scope.
            queue.ready.clear();
            queue.jobs.clear();
            self.wake.notify_all();
            std::panic::resume_unwind(panic)
        })
    }

    fn recruit<'scope>(&'scope self, queue: &mut Queue<V::Job>, scope: &'scope Scope<'scope, '_>) {
        let has_work = !queue.ready.is_empty() || (!queue.jobs.is_empty() && queue.running < self.parallelism);
        let computing = queue.threads - queue.idle - queue.waiting;
        let is_early = || queue.threads == 1 && queue.waiting == 0 && self.started.elapsed() < ALONE;
        if !has_work || is_early() || computing >= processors() {
            return;
        }
        let work = || self.span.in_scope(|| self.work(scope));
        if queue.idle > 0 {
            queue.idle -= 1;
            self.wake.notify_one();
        } else if (queue.threads < MAX_LOGGED_THREADS || self.span.is_disabled())
            && thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).is_ok()
        {
            queue.threads += 1;
        }
    }
}

fn processors() -> usize {
    static COUNT: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *COUNT.get_or_init(|| thread::available_parallelism().map_or(2, usize::from))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A node is its number of jobs, and whether they fail.
    struct Recorder<'a> {
        graph: &'a Graph<(usize, bool)>,
        closed: Mutex<Vec<Option<Outcome>>>,
        running: AtomicUsize,
        most: AtomicUsize,
    }

    impl Visitor for Recorder<'_> {
        type Job = ();

        fn open(&self, node: NodeId) -> Option<Vec<()>> {
            let closed = self.closed.lock();
            assert!(self.graph.dependencies(node).all(|other| closed[other.index()] == Some(Outcome::Succeeded)));
            Some(vec![(); self.graph[node].0])
        }

        fn run(&self, node: NodeId, (): ()) -> bool {
            self.most.fetch_max(self.running.fetch_add(1, SeqCst) + 1, SeqCst);
            thread::yield_now();
            self.running.fetch_sub(1, SeqCst);
            !self.graph[node].1
        }

        fn waits(&self, node: NodeId) -> bool {
            !node.index().is_multiple_of(3)
        }

        fn close(&self, node: NodeId, outcome: Outcome) {
            assert_eq!(self.closed.lock()[node.index()].replace(outcome), None);
        }
    }

    proptest! {
            #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

            #[test]
            fn a_failure_skips_its_dependents_and_nothing_else(
                nodes in prop::collection::vec((0..4usize, prop::bool::weighted(0.1)), 12),
                edges in prop::collection::vec((0..12usize, 0..12usize), 0..24),
                parallelism in 1..5usize,
            ) {
                let mut graph = Graph::default();
                let ids: Vec<_> = nodes.into_iter().map(|node| graph.add(node)).collect();
                edges.into_iter().filter(|(a, b)| a < b).for_each(|(a, b)| graph.order(ids[a], ids[b]));
                let recorder = Recorder { graph: &graph, closed: Mutex::new(vec![None; 12]), running: 0.into(), most: 0.into() };
                walk(&graph, parallelism, &recorder);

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
                prop_assert!(recorder.most.into_inner() <= parallelism);
            }
        }
}
