//! The concurrent walk: a ready queue with counters, served by threads that start when there is work for them.
//!
//! A node may fan out into jobs, and is finished when they all are. Only jobs count towards the limits, so
//! nodes are still opened while every job is waiting on the outside world. Of the jobs that could start, the one with
//! the most work behind it goes first.

use std::collections::VecDeque;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use tracing::Span;

use crate::backlog::{Backlog, Urgency};
use crate::{Graph, NodeId};

/// Evaluating recurses as deeply as expressions nest. Pages that are never touched cost nothing.
pub const STACK_SIZE: usize = 64 << 20;

/// A small walk ends within this time, which is about what it costs to start and join a thread.
const ALONE: Duration = Duration::from_micros(700);

/// `tracing-subscriber` panics when more than 4,096 threads have spans.
const MAX_LOGGED_THREADS: usize = 4000;

/// How many jobs may run at once.
pub struct Limits {
    /// In each pool.
    pub pools: Vec<usize>,
    pub in_all: usize,
    /// For each thread that the walk starts.
    pub stack_size: usize,
}

pub trait Visitor: Sync {
    type Job: Send;

    /// Starts a node whose dependencies have all succeeded. `None` is a failure.
    fn open(&self, node: NodeId) -> Option<Vec<Self::Job>>;

    /// Returns whether the job succeeded. The node's other jobs run either way.
    fn run(&self, node: NodeId, job: Self::Job) -> bool;

    /// Whether jobs of this node spend their time waiting, so that more threads than processors are of use.
    fn waits(&self, node: NodeId) -> bool;

    /// A guess at how long the node takes, in any unit. Without guesses, jobs start in the order that they come.
    fn duration(&self, _node: NodeId) -> u64 {
        0
    }

    /// The position of the node's pool among [`Limits::pools`].
    fn pool(&self, _node: NodeId) -> usize {
        0
    }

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

/// Visits every node of a graph without cycles.
pub fn walk<N: Sync, V: Visitor>(graph: &Graph<N>, limits: &Limits, visitor: &V) {
    let nodes: Vec<_> = graph
        .ids()
        .map(|id| Progress { waiting_for: graph.dependencies(id).count(), outcome: Outcome::Succeeded })
        .collect();
    let ready = graph.ids().filter(|id| nodes[id.index()].waiting_for == 0).collect();
    let urgencies = graph.longest_paths(|node| visitor.duration(node));
    let (jobs, stack_size) = (Backlog::new(&limits.pools, limits.in_all), limits.stack_size);
    let queue = Queue { nodes, ready, jobs, waiting: 0, busy: 0, idle: 0, threads: 1 };
    let (queue, wake, started) = (Mutex::new(queue), Condvar::new(), Instant::now());
    let walk = Walk { graph, visitor, urgencies, stack_size, queue, wake, started, span: Span::current() };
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
    jobs: Backlog<J>,
    /// Jobs in progress that wait on the outside world.
    waiting: usize,
    /// Threads that are in the visitor, that are asleep, and in all.
    busy: usize,
    idle: usize,
    threads: usize,
}

struct Walk<'a, N, V: Visitor> {
    graph: &'a Graph<N>,
    visitor: &'a V,
    /// By node.
    urgencies: Vec<Urgency>,
    stack_size: usize,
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
            } else if let Some((pool, node, job)) = queue.jobs.start() {
                self.run(&mut queue, pool, node, job, scope);
            } else if queue.busy == 0 {
                self.wake.notify_all();
                return;
            } else {
                queue.idle += 1;
                self.wake.wait(&mut queue);
            }
        }
    }

    fn open<'scope>(&'scope self, queue: &mut Guard<'_, V>, node: NodeId, scope: &'scope Scope<'scope, '_>) {
        if queue.nodes[node.index()].outcome == Outcome::Succeeded {
            match self.settle(queue, node, Some(scope), || self.visitor.open(node)) {
                Some(jobs) if !jobs.is_empty() => {
                    queue.nodes[node.index()].waiting_for = jobs.len();
                    return queue.jobs.add(self.visitor.pool(node), self.urgencies[node.index()], node, jobs);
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
        pool: usize,
        node: NodeId,
        job: V::Job,
        scope: &'scope Scope<'scope, '_>,
    ) {
        let waits = usize::from(self.visitor.waits(node));
        queue.waiting += waits;
        let succeeded = self.visit(queue, Some(scope), || self.visitor.run(node, job));
        queue.jobs.end(pool);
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
        self.settle(queue, node, None, || self.visitor.close(node, outcome));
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

    /// Opens or closes a node, with a place kept for the jobs that it leads to.
    fn settle<'scope, T>(
        &'scope self,
        queue: &mut Guard<'_, V>,
        node: NodeId,
        scope: Option<&'scope Scope<'scope, '_>>,
        call: impl FnOnce() -> T,
    ) -> T {
        let urgency = self.urgencies[node.index()];
        queue.jobs.expect(urgency);
        let result = self.visit(queue, scope, call);
        queue.jobs.stop_expecting(urgency);
        result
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
        let has_work = || !queue.ready.is_empty() || queue.jobs.can_start();
        let computing = queue.threads - queue.idle - queue.waiting;
        let is_early = || queue.threads == 1 && queue.waiting == 0 && self.started.elapsed() < ALONE;
        if !has_work() || is_early() || computing >= processors() {
            return;
        }
        let work = || self.span.in_scope(|| self.work(scope));
        if queue.idle > 0 {
            queue.idle -= 1;
            self.wake.notify_one();
        } else if (queue.threads < MAX_LOGGED_THREADS || self.span.is_disabled())
            && thread::Builder::new().stack_size(self.stack_size).spawn_scoped(scope, work).is_ok()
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
mod tests;
