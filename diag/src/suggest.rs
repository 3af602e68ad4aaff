//! Suggestions for misspelt names.

/// Among more names than this there may be as many mistakes, and comparing each with each would take minutes.
const MOST_CANDIDATES: usize = 3_000;

/// The nearest candidate within two edits.
pub fn suggest<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let candidates = Some(candidates.into_iter()).filter(|candidates| candidates.size_hint().0 <= MOST_CANDIDATES)?;
    candidates
        .filter(|candidate| candidate.as_ref().len().abs_diff(given.len()) <= 8)
        .map(|candidate| (distance(given, candidate.as_ref()), candidate))
        .filter(|(distance, _)| *distance < 3)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// Names often share a long start, which adds nothing to the distance and most of the cost.
fn distance(a: &str, b: &str) -> usize {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    strsim::levenshtein(&a[shared..], &b[shared..])
}

/// A sentence to append to a detail, with its leading space; empty where nothing is near.
pub fn did_you_mean<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> String {
    suggest(given, candidates).map(|name| format!(" Did you mean {:?}?", name.as_ref())).unwrap_or_default()
}
