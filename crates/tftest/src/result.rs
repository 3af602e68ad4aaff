//! What becomes of runs and files, as it happens and in the end.

use std::path::Path;
use std::time::{Duration, SystemTime};

use addrs::Name;
use config::Config;
use diag::{Diagnostic, Diagnostics};
use plan::Plan;
use state::State;

use crate::{Run, TestFile};

/// From best to worst. A file has the worst status of its runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Skip,
    Pass,
    /// An assertion did not hold. Later runs go ahead.
    Fail,
    /// The run could not be carried out, so the rest of its file is skipped.
    Error,
}

#[derive(Clone, Debug)]
pub struct RunResult {
    pub name: Name,
    pub status: Status,
    pub diags: Diagnostics,
    pub assertions: usize,
    /// Those of the diagnostics that say an assertion is false.
    pub failed_assertions: Vec<Diagnostic>,
    /// When it began and how long it took, unless it was skipped.
    pub timing: Option<(SystemTime, Duration)>,
}

impl RunResult {
    /// What a run has until it is carried out.
    pub(crate) fn skipped(run: &Run) -> Self {
        Self {
            name: run.name.clone(),
            status: Status::Skip,
            diags: Diagnostics::new(),
            assertions: run.asserts.len(),
            failed_assertions: Vec::new(),
            timing: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct FileResult {
    pub path: String,
    pub status: Status,
    pub runs: Vec<RunResult>,
    /// What concerns no one run.
    pub diags: Diagnostics,
}

/// What a run made, for `-verbose`.
#[derive(Clone, Copy)]
pub enum Shown<'a> {
    Plan(&'a Plan),
    State(&'a State),
}

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Found(&'a [TestFile]),
    FileStarted {
        file: &'a str,
    },
    RunStarted {
        file: &'a str,
        run: &'a str,
    },
    RunFinished {
        file: &'a str,
        result: &'a RunResult,
        shown: Option<(Shown<'a>, &'a Config)>,
    },
    TeardownStarted {
        file: &'a str,
    },
    /// `run` is the last one that applied to the state in question.
    DestroyStarted {
        file: &'a str,
        run: &'a str,
    },
    DestroyFinished {
        file: &'a str,
        run: &'a str,
        diags: &'a Diagnostics,
        left: &'a State,
        /// The state file that has the real objects among those.
        record: Option<&'a Path>,
    },
    FileFinished(&'a FileResult),
    Finished(&'a [FileResult]),
}
