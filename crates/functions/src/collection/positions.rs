//! Finds strings in a long list by hashing, so that `contains` or `index` in a loop over that list is not quadratic.

use std::cell::RefCell;
use std::collections::VecDeque;

use cty::{Str, Value};
use rustc_hash::FxHashMap;

/// Below this, looking at every element is as quick.
const LONG: usize = 64;
/// How many lists one loop may search by turns.
const REMEMBERED: usize = 8;
/// Hashing a list costs about as much as this many searches of it.
const SEARCHES_FIRST: usize = 8;

struct Searched {
    list: Value,
    searches: usize,
    positions: Option<FxHashMap<Str, usize>>,
}

thread_local! {
    static RECENT: RefCell<VecDeque<Searched>> = const { RefCell::new(VecDeque::new()) };
}

/// The part of the list that can hold the first element equal to `wanted`, with the position at which it starts.
pub(super) fn candidates<'l>(list: &'l Value, wanted: &Value) -> (usize, &'l [Value]) {
    let elements = list.elements();
    let Some(text) = wanted.as_str().filter(|_| elements.len() >= LONG && list.is_wholly_known()) else {
        return (0, elements);
    };
    RECENT.with_borrow_mut(|recent| {
        let known = recent.iter().position(|it| it.list.is_identical(list)).and_then(|at| recent.remove(at));
        let mut searched = known.unwrap_or_else(|| Searched { list: list.clone(), searches: 0, positions: None });
        searched.searches += 1;
        if searched.searches == SEARCHES_FIRST {
            // Backwards, so that the first of equal strings wins.
            let strings =
                elements.iter().enumerate().rev().filter_map(|(at, item)| Some((item.as_shared_str()?.clone(), at)));
            searched.positions = Some(strings.collect());
        }
        let start = searched.positions.as_ref().map_or(0, |all| all.get(text).copied().unwrap_or(elements.len()));
        recent.truncate(REMEMBERED - 1);
        recent.push_front(searched);
        (start, &elements[start..])
    })
}
