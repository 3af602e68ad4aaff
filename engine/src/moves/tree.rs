//! Finds what a pattern could name without looking at everything: there may be thousands of blocks and of modules.

use std::collections::BTreeMap;

use addrs::{InstanceKey, Name};

/// A name and a key, where `None` stands for any key.
pub(super) type Step = (Name, Option<InstanceKey>);

/// Items, filed by the steps of their addresses.
pub(super) struct Tree<T> {
    pub items: Vec<T>,
    children: BTreeMap<Step, Tree<T>>,
}

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self { items: Vec::new(), children: BTreeMap::new() }
    }
}

impl<T> Tree<T> {
    /// The items at exactly these steps.
    pub(super) fn entry(&mut self, steps: &[Step]) -> &mut Vec<T> {
        &mut steps.iter().fold(self, |tree, step| tree.children.entry(step.clone()).or_default()).items
    }

    /// The subtrees at addresses that these steps could also name.
    pub(super) fn overlapping(&self, steps: &[Step]) -> Vec<&Self> {
        steps.iter().fold(vec![self], |trees, step| trees.into_iter().flat_map(|tree| tree.next(step)).collect())
    }

    /// The items at those addresses.
    pub(super) fn at(&self, steps: &[Step]) -> impl Iterator<Item = &T> + use<'_, T> {
        self.overlapping(steps).into_iter().flat_map(|tree| &tree.items)
    }

    /// The items at addresses that could contain the one with these steps.
    pub(super) fn above<'t>(&'t self, steps: &[Step]) -> impl Iterator<Item = &'t T> {
        (0..steps.len()).flat_map(|length| self.at(&steps[..length]))
    }

    /// The items of the whole tree.
    pub(super) fn all(&self) -> Vec<&T> {
        self.items.iter().chain(self.children.values().flat_map(Self::all)).collect()
    }

    fn next(&self, step @ (name, key): &Step) -> Vec<&Self> {
        let any = (name.clone(), None);
        match key {
            Some(_) => [&any, step].into_iter().filter_map(|step| self.children.get(step)).collect(),
            None => self.children.range(any..).take_while(|((other, _), _)| other == name).map(|it| it.1).collect(),
        }
    }
}
