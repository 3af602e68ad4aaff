//! The names of things once they share one module.

use std::hash::Hash;
use std::rc::Rc;

use addrs::{InstanceKey, ModuleInstance, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::evaluate::{FlatResource, Module, Tree};

pub(super) struct Names {
    /// In the order of [`Tree::resources`].
    pub resources: Vec<addrs::Resource>,
    /// In the order of [`Tree::hoisted`].
    pub hoisted: Vec<Name>,
    pub checks: FxHashMap<(ModuleInstance, Name), Name>,
}

/// Something that needs a name that no other in its `space` has.
pub(super) struct Claim<S> {
    pub space: S,
    pub module: ModuleInstance,
    pub name: Name,
    pub key: InstanceKey,
}

impl<S> Claim<S> {
    fn is_plain(&self) -> bool {
        self.module.is_root() && self.key.is_none()
    }

    /// The module path, the name and the key, joined by underscores.
    pub(super) fn derived(&self) -> String {
        let steps = self.module.steps().iter().map(|step| (&step.name, &step.key)).chain([(&self.name, &self.key)]);
        let words = steps.flat_map(|(name, key)| match key {
            InstanceKey::None => vec![name.to_string()],
            InstanceKey::Int(index) => vec![name.to_string(), index.to_string()],
            InstanceKey::Str(key) => {
                vec![name.to_string(), key.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")]
            }
        });
        words.collect::<Vec<_>>().join("_")
    }

    /// A digest of the original address, so that a name does not change when others come and go.
    pub(super) fn digest(&self) -> u32 {
        crc32fast::hash(format!("{} {}{}", self.module, self.name, self.key).as_bytes())
    }
}

/// A name for each claim: its own where that is unique, or else one derived from its address. Only what has always
/// had a `reserved` name may have it.
pub(super) fn assign<S: Clone + Eq + Hash>(claims: &[Claim<S>], reserved: &FxHashSet<(S, Name)>) -> Vec<Name> {
    let own = |claim: &Claim<S>| (claim.space.clone(), claim.name.clone());
    let derived = |claim: &Claim<S>| (claim.space.clone(), Name::from(claim.derived()));
    let rivals = count(claims.iter().map(own));
    let keeps = |claim: &Claim<S>| claim.is_plain() || (rivals[&own(claim)] == 1 && !reserved.contains(&own(claim)));
    let alike = count(claims.iter().filter(|claim| !keeps(claim)).map(derived));
    let is_free = |wanted: &(S, Name)| alike[wanted] == 1 && !rivals.contains_key(wanted) && !reserved.contains(wanted);
    let mut names: Vec<Option<Name>> =
        claims
            .iter()
            .map(|claim| {
                if keeps(claim) {
                    Some(claim.name.clone())
                } else {
                    Some(derived(claim)).filter(is_free).map(|it| it.1)
                }
            })
            .collect();

    let mut taken: FxHashSet<_> = rivals.into_keys().chain(alike.into_keys()).chain(reserved.iter().cloned()).collect();
    let mut left: Vec<_> = (0..claims.len()).filter(|&position| names[position].is_none()).collect();
    left.sort_by_key(|&position| (&claims[position].module, &claims[position].name, &claims[position].key));
    for position in left {
        let claim = &claims[position];
        let mut name = format!("{}_{:08x}", claim.derived(), claim.digest());
        while !taken.insert((claim.space.clone(), name.as_str().into())) {
            name.push('_');
        }
        names[position] = Some(name.into());
    }
    names.into_iter().flatten().collect()
}

fn count<K: Eq + Hash>(keys: impl Iterator<Item = K>) -> FxHashMap<K, usize> {
    let mut counts = FxHashMap::default();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

impl Names {
    pub(super) fn assign(tree: &Tree, modules: &[Rc<Module>], resources: &[Rc<FlatResource>]) -> Self {
        let claim = |module: &ModuleInstance, name: &Name| Claim {
            space: (),
            module: module.clone(),
            name: name.clone(),
            key: InstanceKey::None,
        };
        let root = &tree.root.config.module;

        let hoisted: Vec<_> = tree.hoisted.borrow().iter().map(|it| claim(&it.module, &it.variable.name)).collect();
        // A bare name such as "password" would not say whose it is.
        let variables = root.variables.keys().chain(hoisted.iter().map(|claim| &claim.name));
        let variables = variables.map(|name| ((), name.clone())).collect();

        let checks = modules
            .iter()
            .flat_map(|module| module.config.module.checks.keys().map(|name| claim(&module.address, name)));
        let checks: Vec<_> = checks.collect();
        let check_names = assign(&checks, &FxHashSet::default());
        Self {
            resources: resource_names(tree, resources),
            hoisted: assign(&hoisted, &variables),
            checks: checks.into_iter().map(|claim| (claim.module, claim.name)).zip(check_names).collect(),
        }
    }
}

fn resource_names(tree: &Tree, resources: &[Rc<FlatResource>]) -> Vec<addrs::Resource> {
    let space = |address: &addrs::Resource| (address.mode, address.type_name.clone());
    let claim = |resource: &Rc<FlatResource>| {
        let address = &resource.config.address;
        Claim {
            space: space(address),
            module: resource.module.address.clone(),
            name: address.name.clone(),
            key: resource.key.clone(),
        }
    };
    let claims: Vec<_> = resources.iter().map(claim).collect();
    let removed = tree.root.config.module.removed.iter().filter_map(|removed| match &removed.from {
        config::RemovedTarget::Resource(target) if target.module.is_root() => Some(&target.resource),
        _ => None,
    });
    let reserved = removed.map(|address| (space(address), address.name.clone())).collect();
    let address =
        |(resource, name): (&Rc<FlatResource>, Name)| addrs::Resource { name, ..resource.config.address.clone() };
    resources.iter().zip(assign(&claims, &reserved)).map(address).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(addresses: &[&str]) -> Vec<String> {
        let claim = |text: &&str| {
            let address: addrs::AbsResourceInstance = text.parse().unwrap();
            Claim { space: (), module: address.module, name: address.resource.name, key: address.key }
        };
        assign(&addresses.iter().map(claim).collect::<Vec<_>>(), &FxHashSet::default())
            .iter()
            .map(Name::to_string)
            .collect()
    }

    #[test]
    fn a_unique_name_stays_and_others_are_derived() {
        let found = names(&["module.a.t.only[0]", "t.x", "module.a[\"e u\"].t.x", "t.y[0]", "t.y[1]"]);
        assert_eq!(found, ["only", "x", "a_e_u_x", "y_0", "y_1"]);
    }

    #[test]
    fn derived_names_never_collide_whatever_the_order() {
        let mut addresses =
            ["t.x[\"a.b\"]", "t.x[\"a/b\"]", "t.x_c", "t.x[\"c\"]", "module.x.t.d", "t.d", "t.x[\"d\"]"];
        let mut found = names(&addresses);
        assert_eq!(found.iter().collect::<FxHashSet<_>>().len(), addresses.len(), "{found:?}");
        addresses.reverse();
        found.reverse();
        assert_eq!(names(&addresses), found);
    }
}
