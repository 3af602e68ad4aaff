//! `expect_failures`.

use config::decode::error;
use diag::{Diagnostic, Diagnostics, Severity};
use lang::Reference;

use crate::Run;

/// A reference without a key stands for every instance.
fn matches(expected: &Reference, diagnostic: &Diagnostic) -> bool {
    let rest = diagnostic.failed_check.as_ref().and_then(|address| address.strip_prefix(&expected.subject.to_string()));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
}

pub(super) fn is_expected(run: &Run, diagnostic: &Diagnostic) -> bool {
    run.expected_failures.iter().any(|expected| matches(expected, diagnostic))
}

/// Takes out the failures that the run expects, and makes errors of the other failed checks. Returns an error for each
/// expected failure that did not come.
pub(super) fn settle(run: &Run, diags: &mut Diagnostics) -> Diagnostics {
    let unmet =
        run.expected_failures.iter().filter(|expected| !diags.iter().any(|diagnostic| matches(expected, diagnostic)));
    let missing = unmet.map(|expected| {
        let detail = format!("The run expects a condition of {} to fail, and none did.", expected.subject);
        error("Missing expected failure", detail, &expected.span)
    });
    let missing = missing.collect();
    diags.retain(|diagnostic| !is_expected(run, diagnostic));
    for diagnostic in diags.iter_mut().filter(|diagnostic| diagnostic.failed_check.is_some()) {
        diagnostic.severity = Severity::Error;
    }
    missing
}
