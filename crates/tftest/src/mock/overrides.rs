//! Finds the override of a module or resource instance without going through the others.

use addrs::{AbsResourceInstance, InstanceKey, ModuleInstance, ModulePath, Resource, Target};
use rustc_hash::FxHashMap;

use super::Values;

/// A module, or a resource in one.
type Declared = (ModulePath, Option<Resource>);

/// Which steps of a target give a key.
type Pattern = Vec<bool>;

/// An override with its place in the list, by the keys of its target.
type ByKeys = FxHashMap<Vec<InstanceKey>, (usize, Values)>;

#[derive(Clone, Default)]
pub(crate) struct Overrides(FxHashMap<Declared, FxHashMap<Pattern, ByKeys>>);

impl FromIterator<(Target, Values)> for Overrides {
    fn from_iter<I: IntoIterator<Item = (Target, Values)>>(overrides: I) -> Self {
        let mut index = Self::default();
        for (place, (target, values)) in overrides.into_iter().enumerate() {
            let (declared, keys) = split(target.module(), target.instance().as_ref());
            let pattern = keys.iter().map(|key| !key.is_none()).collect();
            index.0.entry(declared).or_default().entry(pattern).or_default().entry(keys).or_insert((place, values));
        }
        index
    }
}

impl Overrides {
    /// The override whose target gives the most keys, with their number; the first of equals.
    pub(super) fn closest(
        &self,
        module: &ModuleInstance,
        resource: Option<&AbsResourceInstance>,
    ) -> Option<(usize, &Values)> {
        if self.0.is_empty() {
            return None;
        }
        let (declared, keys) = split(module, resource);
        let fitting = self.0.get(&declared)?.iter().filter_map(|(pattern, overrides)| {
            let written = |(key, &given): (&InstanceKey, &bool)| if given { key.clone() } else { InstanceKey::None };
            let (place, values) = overrides.get(&keys.iter().zip(pattern).map(written).collect::<Vec<_>>())?;
            Some((pattern.iter().filter(|&&given| given).count(), *place, values))
        });
        fitting.max_by_key(|&(given, place, _)| (given, std::cmp::Reverse(place))).map(|(given, _, it)| (given, it))
    }
}

fn split(module: &ModuleInstance, resource: Option<&AbsResourceInstance>) -> (Declared, Vec<InstanceKey>) {
    let keys = module.steps().iter().map(|step| &step.key).chain(resource.map(|instance| &instance.key));
    ((module.path(), resource.map(|instance| instance.resource.clone())), keys.cloned().collect())
}
