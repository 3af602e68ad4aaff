//! A list of things that name provider configurations, of which a module can have thousands.

use std::ops::Deref;

use addrs::Name;
use rustc_hash::FxHashMap;

pub trait Aliased {
    fn alias(&self) -> Option<&Name>;
}

/// Dereferences to the items, in the order of their addition.
#[derive(Clone, Debug)]
pub struct ByAlias<T> {
    items: Vec<T>,
    /// No alias is empty, so that stands for none.
    positions: FxHashMap<Name, Vec<usize>>,
}

impl<T: Aliased> ByAlias<T> {
    pub fn push(&mut self, item: T) {
        self.positions.entry(item.alias().cloned().unwrap_or_default()).or_default().push(self.items.len());
        self.items.push(item);
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        *self = std::mem::take(&mut self.items).into_iter().filter(keep).collect();
    }

    /// The first item that has this alias and passes the test.
    pub fn find(&self, alias: Option<&str>, test: impl Fn(&T) -> bool) -> Option<&T> {
        self.position(alias, test).map(|position| &self.items[position])
    }

    /// As [`ByAlias::find`]. The item must keep its alias.
    pub(crate) fn find_mut(&mut self, alias: Option<&str>, test: impl Fn(&T) -> bool) -> Option<&mut T> {
        self.position(alias, test).map(|position| &mut self.items[position])
    }

    fn position(&self, alias: Option<&str>, test: impl Fn(&T) -> bool) -> Option<usize> {
        self.positions.get(alias.unwrap_or_default())?.iter().copied().find(|&position| test(&self.items[position]))
    }
}

impl<T> Default for ByAlias<T> {
    fn default() -> Self {
        Self { items: Vec::new(), positions: FxHashMap::default() }
    }
}

impl<T: Aliased> FromIterator<T> for ByAlias<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut all = Self::default();
        items.into_iter().for_each(|item| all.push(item));
        all
    }
}

impl<T> Deref for ByAlias<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<'a, T> IntoIterator for &'a ByAlias<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}
