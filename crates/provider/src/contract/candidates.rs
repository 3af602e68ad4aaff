//! Finding the elements of a set that may match a partly known one, without comparing every pair.

use std::hash::BuildHasher;

use cty::Value;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Up to this size, trying every element is quicker than building an index.
const SMALL_SET: usize = 16;

pub(super) struct Candidates {
    all: Vec<usize>,
    /// Which elements have each known primitive at each place.
    by_leaf: FxHashMap<u64, Vec<usize>>,
}

impl Candidates {
    pub(super) fn new(elements: &[Value]) -> Self {
        let mut by_leaf: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        if elements.len() > SMALL_SET {
            for (index, element) in elements.iter().enumerate() {
                leaves(element, 0, &mut |leaf| by_leaf.entry(leaf).or_default().push(index));
            }
        }
        Self { all: (0..elements.len()).collect(), by_leaf }
    }

    /// The positions, in order, of at least all those elements that have every known primitive of `pattern`.
    pub(super) fn like(&self, pattern: &Value) -> &[usize] {
        let mut fewest = self.all.as_slice();
        if self.all.len() > SMALL_SET {
            leaves(pattern, 0, &mut |leaf| {
                let holders = self.by_leaf.get(&leaf).map_or(&[][..], Vec::as_slice);
                if holders.len() < fewest.len() {
                    fewest = holders;
                }
            });
        }
        fewest
    }
}

/// Visits a hash of each known primitive together with its place. All elements of a set share one place.
fn leaves(value: &Value, place: u64, visit: &mut dyn FnMut(u64)) {
    if value.is_known() && !value.is_null() && !value.is_container() {
        visit(FxBuildHasher.hash_one((place, value)));
    }
    let is_indexed = value.ty().is_list() || value.ty().is_tuple();
    for (index, item) in value.values().iter().enumerate() {
        leaves(item, FxBuildHasher.hash_one((place, value.keys().get(index), is_indexed.then_some(index))), visit);
    }
}
