//! Suggestions for misspelt names.

/// The nearest candidate within two edits.
pub fn suggest<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(given.len()) <= 8)
        .map(|candidate| (strsim::levenshtein(given, candidate.as_ref()), candidate))
        .filter(|(distance, _)| *distance < 3)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// A sentence to append to a detail, with its leading space; empty where nothing is near.
pub fn did_you_mean<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> String {
    suggest(given, candidates).map(|name| format!(" Did you mean {:?}?", name.as_ref())).unwrap_or_default()
}
