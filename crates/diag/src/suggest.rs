//! Suggestions for misspelt names.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Among more names than this there may be as many mistakes, and comparing each with each would take minutes.
const MANY_CANDIDATES: usize = 200;
/// So only the first few such searches of a process are made. Nobody reads further than their errors.
const MOST_LONG_SEARCHES: usize = 50;

/// The nearest candidate within two edits.
pub fn suggest<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    static LONG_SEARCHES: AtomicUsize = AtomicUsize::new(0);
    let mut candidates = candidates.into_iter().fuse();
    let first: Vec<_> = candidates.by_ref().take(MANY_CANDIDATES).collect();
    if first.len() == MANY_CANDIDATES && LONG_SEARCHES.fetch_add(1, Ordering::Relaxed) >= MOST_LONG_SEARCHES {
        return None;
    }
    first
        .into_iter()
        .chain(candidates)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_name_within_two_edits_is_suggested() {
        assert_eq!(suggest("regoin", ["reign", "region", "regions"]), Some("region"));
        assert_eq!(suggest("zone", ["zones", "one", "zoo"]), Some("one"));
        assert_eq!(suggest("été", ["ètè"]), Some("ètè"));
        assert_eq!(suggest("abc", ["xyz", "abcdef", ""]), None);
    }
}
