//! A set of paths, arranged to be followed down into a value.

use cty::{Path, Step, Str};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Paths {
    pub(super) ends_here: bool,
    /// Attributes, keys and indices alike, since providers do not always tell them apart.
    below: FxHashMap<Str, Paths>,
}

impl Paths {
    pub(crate) fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut all = Self::default();
        paths.into_iter().for_each(|path| all.insert(path));
        all
    }

    pub(crate) fn insert(&mut self, path: &Path) {
        let mut node = self;
        for step in path.iter() {
            let name = match step {
                Step::Attr(name) | Step::Key(name) => name.clone(),
                Step::Index(index) => index.to_string().into(),
                // A diff knows a set's members only by position.
                Step::Element(_) => return,
            };
            node = node.below.entry(name).or_default();
        }
        node.ends_here = true;
    }

    pub(super) fn member(&self, name: &str) -> Option<&Self> {
        self.below.get(name)
    }

    pub(super) fn element(&self, index: usize) -> Option<&Self> {
        self.member(&index.to_string())
    }
}
