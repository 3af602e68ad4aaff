//! Matching up the elements of two lists or sets, in time close to linear.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use cty::{Str, Value, View};
use rustc_hash::{FxHashMap, FxHashSet};

use super::document::is_spelt_number;

/// An index into the old elements and one into the new; an element that comes or goes has only one.
pub(super) type Match = (Option<usize>, Option<usize>);

/// The largest table with which the best alignment is found. Beyond it a good one has to do.
const MAX_CELLS: usize = 1 << 20;

/// Whether two values have the same JSON, in which an unknown is left out of an object and is null elsewhere.
pub(super) fn alike(a: &Value, b: &Value) -> bool {
    match (a.view(), b.view()) {
        (View::Null | View::Unknown, View::Null | View::Unknown) => true,
        (View::Bool(a), View::Bool(b)) => a == b,
        (View::Number(a), View::Number(b)) => a == b,
        (View::String(one), View::String(other)) => one == other && is_spelt_number(a) == is_spelt_number(b),
        (View::Map(_) | View::Object(_), View::Map(_) | View::Object(_)) => {
            let alike_entries = |(a, b): ((&Str, &Value), (&Str, &Value))| a.0 == b.0 && alike(a.1, b.1);
            known_entries(a).count() == known_entries(b).count()
                && known_entries(a).zip(known_entries(b)).all(alike_entries)
        }
        _ => match (a.as_sequence(), b.as_sequence()) {
            (Some(a), Some(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b)),
            _ => false,
        },
    }
}

fn known_entries(value: &Value) -> impl Iterator<Item = (&Str, &Value)> {
    value.entries().filter(|(_, value)| value.is_known())
}

/// A value that is compared with [`alike`].
pub(super) struct Likeness<'a>(pub &'a Value);

impl PartialEq for Likeness<'_> {
    fn eq(&self, other: &Self) -> bool {
        alike(self.0, other.0)
    }
}

impl Eq for Likeness<'_> {}

impl Hash for Likeness<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0.view() {
            View::Null | View::Unknown => state.write_u8(0),
            View::Bool(_) | View::Number(_) | View::String(_) => self.0.hash(state),
            View::Map(_) | View::Object(_) => {
                known_entries(self.0).for_each(|(key, item)| (key, Likeness(item)).hash(state))
            }
            View::List(items) | View::Set(items) | View::Tuple(items) => {
                state.write_usize(items.len());
                items.iter().for_each(|item| Likeness(item).hash(state));
            }
        }
    }
}

/// The old members in order, each with its equal if it has one, and then the new members.
pub(super) fn match_sets(before: &[Value], after: &[Value]) -> Vec<Match> {
    let mut unmatched: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
    if !before.is_empty() {
        for (index, member) in after.iter().enumerate().filter(|(_, member)| member.is_known()) {
            unmatched.entry(Likeness(member)).or_default().push_back(index);
        }
    }
    let mut is_new = vec![true; after.len()];
    let mut matches = Vec::with_capacity(before.len().max(after.len()));
    for (index, member) in before.iter().enumerate() {
        let equal = unmatched.get_mut(&Likeness(member)).and_then(VecDeque::pop_front);
        equal.into_iter().for_each(|equal| is_new[equal] = false);
        matches.push((Some(index), equal));
    }
    matches.extend((0..after.len()).filter(|&index| is_new[index]).map(|index| (None, Some(index))));
    matches
}

/// Lines up two lists around what they have in common. Between the common elements, an old and a new one for which
/// `is_edit` holds are taken to be one element that changed.
pub(super) fn match_lists<T: Hash + Eq>(
    before: impl ExactSizeIterator<Item = T>,
    after: impl ExactSizeIterator<Item = T>,
    is_edit: impl Fn(usize, usize) -> bool,
) -> Vec<Match> {
    if before.len() == 0 || after.len() == 0 {
        let removed = (0..before.len()).map(|index| (Some(index), None));
        return removed.chain((0..after.len()).map(|index| (None, Some(index)))).collect();
    }
    let mut numbers = FxHashMap::default();
    let mut number = |element| {
        let next = numbers.len();
        *numbers.entry(element).or_insert(next)
    };
    let before: Vec<_> = before.map(&mut number).collect();
    let after: Vec<_> = after.map(&mut number).collect();
    if before.len() == after.len() && !is_reordering(&before, &after) {
        return (0..before.len()).map(|index| (Some(index), Some(index))).collect();
    }
    let mut matches = Vec::with_capacity(before.len().max(after.len()));
    let (mut old, mut new) = (0, 0);
    for anchor in common_subsequence(&before, &after).into_iter().map(Some).chain([None]) {
        let precedes_anchor = |list: &[usize], index: usize| index < list.len() && Some(list[index]) != anchor;
        while precedes_anchor(&before, old) {
            let edited = precedes_anchor(&after, new) && is_edit(old, new);
            matches.push((Some(old), edited.then_some(new)));
            old += 1;
            new += usize::from(edited);
        }
        while precedes_anchor(&after, new) {
            matches.push((None, Some(new)));
            new += 1;
        }
        matches.extend(anchor.map(|_| (Some(old), Some(new))));
        (old, new) = (old + 1, new + 1);
    }
    matches
}

fn is_reordering(before: &[usize], after: &[usize]) -> bool {
    let after: FxHashSet<_> = after.iter().collect();
    before.iter().all(|element| after.contains(element))
}

fn common_subsequence(before: &[usize], after: &[usize]) -> Vec<usize> {
    let tail = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&before[..before.len() - tail], &after[..after.len() - tail]);
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[head..], &new[head..]);
    let middle =
        if old.len().saturating_mul(new.len()) <= MAX_CELLS { by_table(old, new) } else { by_occurrence(old, new) };
    [&before[..head], &middle, &before[before.len() - tail..]].concat()
}

/// A longest common subsequence. Among equally long ones, the choice is Terraform's.
fn by_table(old: &[usize], new: &[usize]) -> Vec<usize> {
    let at = |row: usize, column: usize| row * (new.len() + 1) + column;
    let mut lengths = vec![0_u32; at(old.len() + 1, 0)];
    for row in 1..=old.len() {
        for column in 1..=new.len() {
            lengths[at(row, column)] = if old[row - 1] == new[column - 1] {
                lengths[at(row - 1, column - 1)] + 1
            } else {
                lengths[at(row - 1, column)].max(lengths[at(row, column - 1)])
            };
        }
    }
    let mut common = Vec::new();
    let (mut row, mut column) = (old.len(), new.len());
    while row > 0 && column > 0 {
        if old[row - 1] == new[column - 1] {
            common.push(old[row - 1]);
            (row, column) = (row - 1, column - 1);
        } else if lengths[at(row - 1, column)] > lengths[at(row, column - 1)] {
            row -= 1;
        } else {
            column -= 1;
        }
    }
    common.reverse();
    common
}

/// Pairs the nth occurrences of each element, and keeps the longest run of pairs that are in order on both sides. It is
/// a longest common subsequence where no element repeats, which `imara-diff` gives only in quadratic time.
fn by_occurrence(old: &[usize], new: &[usize]) -> Vec<usize> {
    let mut places: FxHashMap<usize, VecDeque<usize>> = FxHashMap::default();
    new.iter().enumerate().for_each(|(place, element)| places.entry(*element).or_default().push_back(place));
    // `ends[n]` is the earliest place at which a run of n + 1 pairs ends.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; new.len()];
    for place in old.iter().filter_map(|element| places.get_mut(element)?.pop_front()) {
        let length = ends.partition_point(|&end| end < place);
        previous[place] = ends[..length].last().copied();
        match ends.get_mut(length) {
            Some(end) => *end = place,
            None => ends.push(place),
        }
    }
    let mut common: Vec<_> =
        std::iter::successors(ends.last().copied(), |&place| previous[place]).map(|place| new[place]).collect();
    common.reverse();
    common
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn is_subsequence(part: &[usize], whole: &[usize]) -> bool {
        let mut whole = whole.iter();
        part.iter().all(|element| whole.any(|candidate| candidate == element))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_element_is_listed_once_and_in_order(old in vec(0..6_usize, 0..12), new in vec(0..6_usize, 0..12)) {
            let matches = match_lists(old.iter(), new.iter(), |a, b| (old[a] + new[b]) % 2 == 0);
            prop_assert!(matches.iter().filter_map(|found| found.0).eq(0..old.len()));
            prop_assert!(matches.iter().filter_map(|found| found.1).eq(0..new.len()));
        }

        #[test]
        fn shortcuts_keep_a_common_subsequence(old in vec(0..6_usize, 0..12), new in vec(0..6_usize, 0..12)) {
            prop_assert_eq!(common_subsequence(&old, &new), by_table(&old, &new));
            let quick = by_occurrence(&old, &new);
            prop_assert!(is_subsequence(&quick, &old) && is_subsequence(&quick, &new));
        }
    }

    #[test]
    fn a_long_rotated_list_has_one_removal_and_one_addition() {
        let rotated = (0..200_000).map(|index| (index + 1) % 200_000);
        let matches = match_lists(0..200_000, rotated, |_, _| false);
        let unmatched: Vec<_> = matches.into_iter().filter(|(old, new)| old.is_none() || new.is_none()).collect();
        assert_eq!(unmatched, [(Some(0), None), (None, Some(199_999))]);
    }
}
