//! `expect_failures`.

use config::decode::error;
use diag::{Diagnostic, Diagnostics, Severity};
use rustc_hash::FxHashSet;

use crate::Run;

/// The ways to name what has failed. A reference without a key stands for every instance.
fn names(diagnostic: &Diagnostic) -> impl Iterator<Item = &str> {
    let address = diagnostic.failed_check.as_deref();
    let prefixes = address.into_iter().flat_map(|address| address.match_indices('[').map(|(end, _)| &address[..end]));
    prefixes.chain(address)
}

/// Tells the failures that the run expects.
pub(super) fn expected_by(run: &Run) -> impl Fn(&Diagnostic) -> bool {
    let expected: FxHashSet<_> = run.expected_failures.iter().map(|it| it.subject.to_string()).collect();
    move |diagnostic| names(diagnostic).any(|name| expected.contains(name))
}

/// Takes out the failures that the run expects, and makes errors of the other failed checks. Returns an error for each
/// expected failure that did not come.
pub(super) fn settle(run: &Run, diags: &mut Diagnostics) -> Diagnostics {
    let failed: FxHashSet<_> = diags.iter().flat_map(names).collect();
    let unmet = run.expected_failures.iter().filter(|expected| !failed.contains(&*expected.subject.to_string()));
    let missing = unmet.map(|expected| {
        let detail = format!("The run expects a condition of {} to fail, and none did.", expected.subject);
        error("Missing expected failure", detail, &expected.span)
    });
    let missing = missing.collect();
    let is_expected = expected_by(run);
    diags.retain(|diagnostic| !is_expected(diagnostic));
    for diagnostic in diags.iter_mut().filter(|diagnostic| diagnostic.failed_check.is_some()) {
        diagnostic.severity = Severity::Error;
    }
    missing
}
