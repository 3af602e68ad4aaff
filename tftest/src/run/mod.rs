//! Takes a suite file by file: each run in turn, then the destruction of all that they made.

mod assertions;
mod expectations;
mod operation;
mod prepare;
mod scope;

use std::sync::Arc;
use std::time::{Instant, SystemTime};

use addrs::Name;
use config::{Config, Variable};
use diag::Diagnostics;
use engine::{Host, VariableValue};
use provider::Launcher;
use state::State;

use self::operation::Product;
use self::prepare::Prepared;
use self::scope::FileScope;
use crate::{Event, FileResult, Run, RunResult, Shown, Status, Suite, TestFile};

/// The values that come from the command line, the environment and variable files.
pub trait Globals {
    fn contains(&self, file: &TestFile, name: &str) -> bool;

    /// Reads text as the declaration asks, where there is one.
    fn value(
        &self,
        file: &TestFile,
        name: &Name,
        declared: Option<&Variable>,
        diags: &mut Diagnostics,
    ) -> Option<VariableValue>;
}

pub struct Runner<'a> {
    /// The module under test, unless a run names another.
    pub config: &'a Arc<Config>,
    pub launcher: Arc<dyn Launcher>,
    pub host: Host,
    pub globals: &'a dyn Globals,
    pub report: &'a dyn Fn(Event<'_>),
}

/// A state, with the last run that applied to it, whose settings are those to destroy it with.
struct Deployment<'a> {
    run: &'a Run,
    prepared: Prepared,
    state: State,
}

impl Runner<'_> {
    pub fn run(&self, suite: &Suite) -> Vec<FileResult> {
        (self.report)(Event::Found(&suite.files));
        let results: Vec<_> = suite.files.iter().map(|file| self.file(file)).collect();
        (self.report)(Event::Finished(&results));
        results
    }

    fn file(&self, file: &TestFile) -> FileResult {
        (self.report)(Event::FileStarted { file: &file.path });
        let mut scope = FileScope::new(file, self);
        file.validate(self.config, &mut scope.diags);
        // In the order of their last applies.
        let mut deployments = Vec::new();
        let mut runs = Vec::<RunResult>::new();
        for run in &file.runs {
            let halted = self.host.stop.is_requested()
                || scope.diags.has_errors()
                || runs.last().is_some_and(|last| matches!(last.status, Status::Error | Status::Skip));
            runs.push(if halted { self.skip(file, run) } else { self.one(run, &mut scope, &mut deployments) });
        }
        let mut diags = scope.finish();
        if !runs.is_empty() {
            (self.report)(Event::TeardownStarted { file: &file.path });
        }
        let failures = deployments.into_iter().rev().filter(|deployment| !self.tear_down(file, deployment)).count();
        if self.host.stop.is_requested() && runs.iter().any(|run| run.status == Status::Skip) {
            diags.push(
                diag::Diagnostic::error("Test interrupted").detail("The runs that had not started were skipped."),
            );
        }
        let worst = runs.iter().map(|run| run.status).max().unwrap_or(Status::Pass);
        let status = if failures > 0 || diags.has_errors() { Status::Error } else { worst };
        let result = FileResult { path: file.path.clone(), status, runs, diags };
        (self.report)(Event::FileFinished(&result));
        result
    }

    fn skip(&self, file: &TestFile, run: &Run) -> RunResult {
        let (name, assertions) = (run.name.clone(), run.asserts.len());
        let result = RunResult { name, status: Status::Skip, diags: Diagnostics::new(), assertions, timing: None };
        (self.report)(Event::RunFinished { file: &file.path, result: &result, shown: None });
        result
    }

    fn one<'f>(&self, run: &'f Run, scope: &mut FileScope<'f>, deployments: &mut Vec<Deployment<'f>>) -> RunResult {
        let file = scope.file;
        let (started, clock) = (SystemTime::now(), Instant::now());
        let mut diags = Diagnostics::new();
        let prepared = self.prepare(run, scope, &mut diags);
        if scope.diags.has_errors() {
            return self.skip(file, run);
        }
        (self.report)(Event::RunStarted { file: &file.path, run: &run.name });
        let position = deployments.iter().position(|deployment| deployment.run.state_key == run.state_key);
        let empty = State::default();
        let state = position.map_or(&empty, |position| &deployments[position].state);
        let (status, product) = match &prepared {
            Some(prepared) => self.operate(run, prepared, state, scope, &mut diags),
            None => (Status::Error, None),
        };
        let timing = Some((started, clock.elapsed()));
        let result = RunResult { name: run.name.clone(), status, diags, assertions: run.asserts.len(), timing };
        let shown = product.as_ref().filter(|_| status != Status::Error).map(|product| match product {
            Product::Plan(plan) => Shown::Plan(plan),
            Product::State(state) => Shown::State(state),
        });
        let config = prepared.as_ref().map(|prepared| &*prepared.config);
        (self.report)(Event::RunFinished { file: &file.path, result: &result, shown: shown.zip(config) });
        if let (Some(Product::State(state)), Some(prepared)) = (product, prepared) {
            deployments.retain(|deployment| deployment.run.state_key != run.state_key);
            deployments.push(Deployment { run, prepared, state });
        }
        result
    }

    /// Returns whether all is gone.
    fn tear_down(&self, file: &TestFile, deployment: &Deployment) -> bool {
        if deployment.state.is_empty() {
            return true;
        }
        let (file, run) = (&*file.path, &*deployment.run.name);
        (self.report)(Event::DestroyStarted { file, run });
        let mut diags = Diagnostics::new();
        let after = self.destroy(&deployment.prepared, &deployment.state, &mut diags);
        (self.report)(Event::DestroyFinished {
            file,
            run,
            diags: &diags,
            left: after.as_ref().unwrap_or(&deployment.state),
        });
        !diags.has_errors()
    }
}
