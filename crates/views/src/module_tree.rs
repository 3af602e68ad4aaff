//! Resource instances arranged by module, as state and planned values list them.

use std::collections::BTreeMap;

use addrs::{AbsResourceInstance, ModuleInstance};

pub(crate) struct ModuleTree<'a, T> {
    /// Each item with its address, in the order in which they were given.
    pub resources: Vec<(String, &'a T)>,
    /// By the whole address of each child.
    pub children: BTreeMap<String, Self>,
}

impl<'a, T> ModuleTree<'a, T> {
    pub(crate) fn new(items: impl IntoIterator<Item = &'a T>, address: impl Fn(&T) -> &AbsResourceInstance) -> Self {
        let mut by_module: BTreeMap<&ModuleInstance, Vec<_>> = BTreeMap::new();
        for item in items {
            by_module.entry(&address(item).module).or_default().push((address(item).to_string(), item));
        }
        let mut root = Self::empty();
        for (module, resources) in by_module {
            let mut tree = &mut root;
            for depth in 1..=module.steps().len() {
                let ancestor: ModuleInstance = module.steps()[..depth].iter().cloned().collect();
                tree = tree.children.entry(ancestor.to_string()).or_insert_with(Self::empty);
            }
            tree.resources = resources;
        }
        root
    }

    /// Puts each module's resources in the order of their addresses as text.
    pub(crate) fn sort_by_text(&mut self) {
        self.resources.sort_by(|a, b| a.0.cmp(&b.0));
        self.children.values_mut().for_each(Self::sort_by_text);
    }

    fn empty() -> Self {
        Self { resources: Vec::new(), children: BTreeMap::new() }
    }
}
