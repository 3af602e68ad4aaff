//! Suggestions for misspelt names.

/// Among more names than this there may be as many mistakes, and comparing each with each would take minutes.
const MOST_CANDIDATES: usize = 3_000;

/// The nearest candidate within two edits.
pub fn suggest<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let candidates = Some(candidates.into_iter()).filter(|candidates| candidates.size_hint().0 <= MOST_CANDIDATES)?;
    candidates
        .take(MOST_CANDIDATES)
        .filter_map(|candidate| Some((distance(given, candidate.as_ref(), 2)?, candidate)))
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// The edits from one to the other, if there are at most so many. The bound keeps this linear in their length.
fn distance(a: &str, b: &str, most: usize) -> Option<usize> {
    let shared = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count());
    let (a, b) = (&a[shared..], &b[shared..]);
    if a.is_empty() && b.is_empty() {
        return Some(0);
    }
    let most = most.checked_sub(1)?;
    let (a_rest, b_rest) = (&a[a.ceil_char_boundary(1)..], &b[b.ceil_char_boundary(1)..]);
    [(a_rest, b_rest), (a_rest, b), (a, b_rest)].into_iter().filter_map(|(a, b)| Some(distance(a, b, most)? + 1)).min()
}

/// A sentence to append to a detail, with its leading space; empty where nothing is near.
pub fn did_you_mean<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> String {
    suggest(given, candidates).map(|name| format!(" Did you mean {:?}?", name.as_ref())).unwrap_or_default()
}
