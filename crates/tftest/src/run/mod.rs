//! Takes a suite file by file: the runs, then the destruction of all that they made.

mod assertions;
mod comparison;
mod expectations;
mod holdings;
mod operation;
mod order;
mod prepare;
mod scope;
mod session;
mod teardown;

use std::sync::Arc;

use addrs::Name;
use config::{Config, Variable};
use diag::{Diagnostic, Diagnostics};
use engine::{Host, Stop, VariableValue};
use provider::Launcher;

use self::scope::FileScope;
use self::session::Session;
use crate::{Event, FileResult, Records, Status, Suite, TestFile};

/// The values that come from the command line, the environment and variable files.
pub trait Globals: Sync {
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
    /// Stops a teardown, which the host's stop does not.
    pub abort: Stop,
    pub allow_deferral: bool,
    /// The most parallel runs of a file that overlap. At least 1.
    pub runs_at_once: usize,
    pub globals: &'a dyn Globals,
    pub records: &'a Records,
    /// Is given one event at a time.
    pub report: &'a (dyn Fn(Event<'_>) + Sync),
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
        let graph = scope.diags.report(order::order(file, self.config)).unwrap_or_default();
        let (runs, deployments, mut diags) = Session::run(self, &graph, scope);
        if !runs.is_empty() {
            (self.report)(Event::TeardownStarted { file: &file.path });
        }
        let failures = deployments.into_iter().map(|it| self.tear_down(file, it)).filter(|is_gone| !is_gone).count();
        if self.host.stop.is_requested() && runs.iter().any(|run| run.status == Status::Skip) {
            diags.push(Diagnostic::error("Test interrupted").detail("The runs that had not started were skipped."));
        }
        let worst = runs.iter().map(|run| run.status).max().unwrap_or(Status::Pass);
        let status = if failures > 0 || diags.has_errors() { Status::Error } else { worst };
        let result = FileResult { path: file.path.clone(), status, runs, diags };
        (self.report)(Event::FileFinished(&result));
        result
    }
}
