//! Carries out the runs of one file, side by side where they allow it.

use std::time::{Instant, SystemTime};

use diag::Diagnostics;
use graph::{Graph, NodeId, Outcome};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use state::State;

use super::Runner;
use super::operation::Product;
use super::prepare::Prepared;
use super::scope::FileScope;
use crate::{Event, Run, RunResult, Shown, Status};

/// How many parallel runs go on at once.
const MAX_RUNNING: usize = 10;

/// A state, with the last run that applied to it, whose settings are those to destroy it with.
pub(super) struct Deployment<'f> {
    pub(super) run: &'f Run,
    pub(super) prepared: Prepared,
    pub(super) state: State,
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
}

impl<'f> Session<'f> {
    /// Returns the results, the states in the order in which to destroy them, and what is wrong with the file.
    pub(super) fn run(
        runner: &'f Runner<'f>,
        graph: &'f Graph<&'f Run>,
        scope: FileScope<'f>,
    ) -> (Vec<RunResult>, Vec<Deployment<'f>>, Diagnostics) {
        let (file, results) = (scope.file, Mutex::new(vec![None; graph.ids().len()]));
        let session =
            Self { runner, path: &file.path, graph, scope: scope.into(), deployments: Mutex::default(), results };
        graph::walk(graph, MAX_RUNNING, &session);
        let results: Vec<_> = session.results.into_inner().into_iter().flatten().collect();
        let mut deployments = session.deployments.into_inner();
        let latest_first = file.runs.iter().rev().filter_map(|run| deployments.remove(&*run.state_key));
        (results, latest_first.collect(), session.scope.into_inner().finish())
    }

    fn is_halted(&self) -> bool {
        self.runner.host.stop.is_requested()
            || self.scope.lock().diags.has_errors()
            || self.results.lock().iter().flatten().any(|result| result.status == Status::Error)
    }

    /// `None` where the run is to be skipped.
    fn carry_out(&self, node: NodeId) -> Option<()> {
        let (run, started, clock) = (self.graph[node], SystemTime::now(), Instant::now());
        let mut diags = Diagnostics::new();
        let prepared = self.runner.prepare(run, &mut self.scope.lock(), &mut diags);
        if self.scope.lock().diags.has_errors() {
            return None;
        }
        self.report(Event::RunStarted { file: self.path, run: &run.name });
        let state = self.deployments.lock().get(&*run.state_key).map(|it| it.state.clone()).unwrap_or_default();
        let (status, product) = match &prepared {
            Some(prepared) => self.runner.operate(run, prepared, &state, &self.scope, &mut diags),
            None => (Status::Error, None),
        };
        let timing = Some((started, clock.elapsed()));
        let result = RunResult { name: run.name.clone(), status, diags, assertions: run.asserts.len(), timing };
        let shown = product.as_ref().filter(|_| status != Status::Error).map(|product| match product {
            Product::Plan(plan) => Shown::Plan(plan),
            Product::State(state) => Shown::State(state),
        });
        let config = prepared.as_ref().map(|prepared| &*prepared.config);
        self.report(Event::RunFinished { file: self.path, result: &result, shown: shown.zip(config) });
        self.results.lock()[node.index()] = Some(result);
        if let (Some(Product::State(state)), Some(prepared)) = (product, prepared) {
            self.deployments.lock().insert(&run.state_key, Deployment { run, prepared, state });
        }
        Some(())
    }

    fn skip(&self, node: NodeId) {
        let (name, assertions) = (self.graph[node].name.clone(), self.graph[node].asserts.len());
        let result = RunResult { name, status: Status::Skip, diags: Diagnostics::new(), assertions, timing: None };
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
