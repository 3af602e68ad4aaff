//! Keeps stored dependencies true when objects move. A delete has nothing else to be ordered by.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use addrs::{AbsResourceInstance, ConfigResource};

use crate::State;

impl State {
    /// Makes what depended on an instance's old resource depend on its new one. `moves` gives each old address with
    /// the new, and this state must be the one after them.
    pub fn follow_moves<'a>(
        &mut self,
        moves: impl IntoIterator<Item = (&'a AbsResourceInstance, &'a AbsResourceInstance)>,
    ) {
        let (mut renamed, mut arrived) = (HashMap::<_, BTreeSet<_>>::new(), HashSet::new());
        for (from, to) in moves.into_iter().filter(|(from, to)| from.config() != to.config()) {
            renamed.entry(from.config()).or_default().insert(to.config());
            arrived.insert(to);
        }
        if renamed.is_empty() {
            return;
        }
        // An old name still holds for the instances that stay under it.
        for (address, ..) in self.instances().filter(|(address, ..)| !arrived.contains(address)) {
            renamed.get_mut(&address.config()).map(|names| names.insert(address.config()));
        }
        let rename = |old: &[ConfigResource]| -> Arc<[ConfigResource]> {
            let kept = old.iter().filter(|name| !renamed.contains_key(name));
            let all: BTreeSet<_> = kept.chain(old.iter().filter_map(|name| renamed.get(name)).flatten()).collect();
            all.into_iter().cloned().collect()
        };
        // The instances of a resource share one list, and go on doing so.
        let mut last: Option<(Arc<[_]>, _)> = None;
        for instance in self.resources.values_mut().flat_map(|resource| resource.instances.values_mut()) {
            for object in instance.current.iter_mut().chain(instance.deposed.values_mut()) {
                if object.dependencies.iter().any(|name| renamed.contains_key(name)) {
                    last.take_if(|(old, _)| *old != object.dependencies);
                    let (_, new) =
                        last.get_or_insert_with(|| (object.dependencies.clone(), rename(&object.dependencies)));
                    Arc::make_mut(object).dependencies = new.clone();
                }
            }
        }
    }
}
