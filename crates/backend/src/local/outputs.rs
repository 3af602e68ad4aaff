//! Keeps `-state-out` and `-backup` from replacing a state that the one which they write does not account for.

use std::path::Path;

use diag::Diagnostic;
use encryption::{Cipher, Stamp};
use state::State;

use super::in_place;
use super::replace::{is_placeholder, is_special};
use crate::codec::parse_state;

/// Fails if the state in `output` would be lost when the one from `source` took its place.
pub(super) fn check(written: &str, output: &Path, source: &Path, cipher: &Cipher) -> Result<(), Diagnostic> {
    let Some(document) = document_in(output) else { return Ok(()) };
    let Ok(held) = parse_state(cipher, &document) else {
        let problem = "holds an encrypted state that no method opens, unlike";
        return Stamp::on(&document).map_or(Ok(()), |_| Err(refusal(written, output, problem, source)));
    };
    let has_more_than = |state: &State| !held.state.lacking_in(state).is_empty();
    let problem = match document_in(source).and_then(|document| parse_state(cipher, &document).ok()) {
        Some(new) if new.lineage != held.lineage => (!held.state.is_empty()).then_some("holds another state than"),
        // What only an earlier version has was removed on purpose. A mere copy already has the next serial.
        Some(new) if held.serial <= new.serial => None,
        new => has_more_than(&new.map(|file| file.state).unwrap_or_default()).then_some("has objects that are not in"),
    };
    problem.map_or(Ok(()), |problem| Err(refusal(written, output, problem, source)))
}

fn refusal(written: &str, output: &Path, problem: &str, source: &Path) -> Diagnostic {
    let (output, source) = (output.display(), source.display());
    Diagnostic::error("Refusing to overwrite a state").detail(format!(
        "{output} {problem} {source}, and {written} would replace it. Name another file, or remove this one if it is \
         no longer needed. To go on from it, name it with -state."
    ))
}

fn document_in(path: &Path) -> Option<Vec<u8>> {
    let document = (!is_special(path)).then(|| in_place::read(path))?.ok()?;
    (!is_placeholder(&document)).then_some(document)
}
