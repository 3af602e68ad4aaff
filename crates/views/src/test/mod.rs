//! The progress and the results of `terraform test`.

mod json;
mod junit;
mod text;

use tftest::{FileResult, Status};

pub use junit::junit_report;
pub use text::{print_test_event, test_abandoned_text, test_leftovers_text};

/// How many runs ended in each way.
struct Tally {
    passed: usize,
    failed: usize,
    errored: usize,
    skipped: usize,
    status: Status,
}

impl Tally {
    fn of(files: &[FileResult]) -> Self {
        let count = |status| files.iter().flat_map(|file| &file.runs).filter(|run| run.status == status).count();
        Self {
            passed: count(Status::Pass),
            failed: count(Status::Fail),
            errored: count(Status::Error),
            skipped: count(Status::Skip),
            status: files.iter().map(|file| file.status).max().unwrap_or(Status::Pass),
        }
    }

    fn headline(&self) -> &'static str {
        if self.status > Status::Pass { "Failure!" } else { "Success!" }
    }

    fn figures(&self) -> String {
        let skipped = if self.skipped > 0 { format!(", {} skipped", self.skipped) } else { String::new() };
        format!("{} passed, {} failed{skipped}.", self.passed, self.failed + self.errored)
    }
}

/// People are not told an error from a failure.
fn status_word(status: Status) -> &'static str {
    match status {
        Status::Skip => "skip",
        Status::Pass => "pass",
        Status::Fail | Status::Error => "fail",
    }
}

/// The managed objects in a state, each with its deposed key if it has one.
fn leftovers(state: &state::State) -> Vec<(String, Option<String>)> {
    let managed = state.instances().filter(|(address, ..)| address.resource.mode == addrs::ResourceMode::Managed);
    let objects = managed.flat_map(|(address, _, instance)| {
        let keys =
            instance.current.iter().map(|_| None).chain(instance.deposed.keys().map(|key| Some(key.to_string())));
        keys.map(move |key| (address.to_string(), key))
    });
    objects.collect()
}
