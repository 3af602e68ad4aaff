//! Carries out the runs of one file, side by side where they allow it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Instant, SystemTime};

use diag::Diagnostics;
use graph::{Graph, Limits, NodeId, Outcome};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Runner;
use super::holdings::Holdings;
use super::operation::Product;
use super::prepare::Prepared;
use super::scope::FileScope;
use crate::{Event, Record, Run, RunResult, Shown, Status};

/// A state, with the last run that applied to it.
pub(super) struct Deployment<'f> {
    pub(super) run: &'f Run,
    /// Those to destroy it with, last first: that run's, and those of earlier runs whose objects its mocks hide.
    pub(super) settings: Vec<Prepared>,
    pub(super) holdings: Holdings,
    pub(super) record: Record,
}

pub(super) struct Session<'f> {
    runner: &'f Runner<'f>,
    path: &'f str,
    graph: &'f Graph<&'f Run>,
    scope: Mutex<FileScope<'f>>,
    /// By state key.
    deployments: Mutex<FxHashMap<&'f str, Deployment<'f>>>,
    /// By run. It is also held to report, so that events do not mingle.
    results: Mutex<Vec<Option<RunResult>>>,
    has_erred: AtomicBool,
}

impl<'f> Session<'f> {
    /// Returns the results, the states in the order in which to destroy them, and what is wrong with the file.
    pub(super) fn run(
        runner: &'f Runner<'f>,
        graph: &'f Graph<&'f Run>,
        scope: FileScope<'f>,
    ) -> (Vec<RunResult>, Vec<Deployment<'f>>, Diagnostics) {
        let (file, results) = (scope.file, Mutex::new(vec![None; graph.ids().len()]));
        let (deployments, has_erred) = Default::default();
        let session = Self { runner, path: &file.path, graph, scope: scope.into(), deployments, results, has_erred };
        let limits =
            Limits { pools: vec![runner.runs_at_once], in_all: runner.runs_at_once, stack_size: graph::STACK_SIZE };
        graph::walk(graph, &limits, &session);
        let results: Vec<_> = session.results.into_inner().into_iter().flatten().collect();
        let mut deployments = session.deployments.into_inner();
        let latest_first = file.runs.iter().rev().filter_map(|run| deployments.remove(&*run.state_key));
        (results, latest_first.collect(), session.scope.into_inner().finish())
    }

    fn is_halted(&self) -> bool {
        self.runner.host.stop.is_requested()
            || self.scope.lock().diags.has_errors()
            || self.has_erred.load(Ordering::Relaxed)
    }

    /// `None` where the run is to be skipped.
    fn carry_out(&self, node: NodeId) -> Option<()> {
        let (run, started, clock) = (self.graph[node], SystemTime::now(), Instant::now());
        let mut result = RunResult::skipped(run);
        let prepared = self.runner.prepare(run, &mut self.scope.lock(), &mut result.diags);
        if self.scope.lock().diags.has_errors() {
            return None;
        }
        self.report(Event::RunStarted { file: self.path, run: &run.name });
        // The runs of one state never overlap.
        let mut deployment = self.deployments.lock().remove(&*run.state_key).unwrap_or_else(|| {
            let record = Record::new(self.path, &run.name);
            Deployment { run, settings: Vec::new(), holdings: Holdings::default(), record }
        });
        let (status, product) = match &prepared {
            Some(prepared) => {
                let held = (&deployment.holdings.seen_by(prepared), &deployment.record);
                self.runner.operate(run, prepared, held, &self.scope, &mut result)
            }
            None => (Status::Error, None),
        };
        (result.status, result.timing) = (status, Some((started, clock.elapsed())));
        let shown = product.as_ref().filter(|_| status != Status::Error).map(|product| match product {
            Product::Plan(plan) => Shown::Plan(plan),
            Product::Applied(holdings) => Shown::State(&holdings.state),
        });
        let config = prepared.as_ref().map(|prepared| &*prepared.config);
        self.report(Event::RunFinished { file: self.path, result: &result, shown: shown.zip(config) });
        self.results.lock()[node.index()] = Some(result);
        self.has_erred.fetch_or(status == Status::Error, Ordering::Relaxed);
        if let (Some(Product::Applied(holdings)), Some(prepared)) = (product, prepared) {
            if holdings.out_of_reach().next().is_none() {
                deployment.settings.clear();
            }
            deployment.settings.push(prepared);
            (deployment.run, deployment.holdings) = (run, *holdings);
        }
        if !deployment.settings.is_empty() {
            self.deployments.lock().insert(&run.state_key, deployment);
        }
        Some(())
    }

    fn skip(&self, node: NodeId) {
        let result = RunResult::skipped(self.graph[node]);
        self.report(Event::RunFinished { file: self.path, result: &result, shown: None });
        self.results.lock()[node.index()] = Some(result);
    }

    fn report(&self, event: Event<'_>) {
        let _turn = self.results.lock();
        (self.runner.report)(event);
    }
}

impl graph::Visitor for Session<'_> {
    /// Whether the file had halted when the run's turn came.
    type Job = bool;

    fn open(&self, _: NodeId) -> Option<Vec<bool>> {
        Some(vec![self.is_halted()])
    }

    fn run(&self, node: NodeId, halted: bool) -> bool {
        if halted || self.runner.host.stop.is_requested() || self.carry_out(node).is_none() {
            self.skip(node);
        }
        true
    }

    fn waits(&self, node: NodeId) -> bool {
        self.graph[node].parallel
    }

    fn close(&self, _: NodeId, _: Outcome) {}
}
