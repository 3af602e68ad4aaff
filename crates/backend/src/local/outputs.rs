//! Keeps `-state-out` and `-backup` from replacing a state that the one which they write does not account for.

use std::path::Path;

use diag::Diagnostic;
use state::{State, StateFile};

use super::in_place;
use super::replace::{is_placeholder, is_special};

/// Fails if the state in `output` would be lost when the one from `source` took its place.
pub(super) fn check(written: &str, output: &Path, source: &Path) -> Result<(), Diagnostic> {
    let Some(held) = state_in(output) else { return Ok(()) };
    let has_more_than = |state: &State| !held.state.lacking_in(state).is_empty();
    let problem = match state_in(source) {
        Some(new) if new.lineage != held.lineage => (!held.state.is_empty()).then_some("holds another state than"),
        // What only an earlier version has was removed on purpose. A mere copy already has the next serial.
        Some(new) if held.serial <= new.serial => None,
        new => has_more_than(&new.map(|file| file.state).unwrap_or_default()).then_some("has objects that are not in"),
    };
    let Some(problem) = problem else { return Ok(()) };
    let (output, source) = (output.display(), source.display());
    Err(Diagnostic::error("Refusing to overwrite a state").detail(format!(
        "{output} {problem} {source}, and {written} would replace it. Name another file, or remove this one if it is \
         no longer needed. To go on from it, name it with -state."
    )))
}

fn state_in(path: &Path) -> Option<StateFile> {
    let document = (!is_special(path)).then(|| in_place::read(path))?.ok()?;
    (!is_placeholder(&document)).then(|| StateFile::parse(&document))?.ok()
}
