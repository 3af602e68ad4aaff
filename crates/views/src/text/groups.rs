//! One name for many instances.

use std::hash::Hash;

use addrs::{AbsResourceInstance, InstanceKey};
use rustc_hash::FxHashMap;

const LISTED_NAMES: usize = 2;

/// The items that share a key, in the order in which each key first occurs.
pub(crate) fn grouped<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut positions) = (Vec::<Vec<T>>::new(), FxHashMap::default());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Names instances of one type, which are in order. `*` stands where their modules or their keys differ.
pub(crate) fn instances_name(addresses: &[&AbsResourceInstance]) -> String {
    let (Some(first), Some(last)) = (addresses.first(), addresses.last()) else { return String::new() };
    if let [only] = addresses {
        return only.to_string();
    }
    let key = |of: &dyn Fn(&AbsResourceInstance) -> Option<&InstanceKey>| match of(first) {
        Some(key) if addresses.iter().all(|other| of(other) == Some(key)) => key.to_string(),
        _ => "[*]".to_owned(),
    };
    let step = |(at, step): (usize, &addrs::ModuleStep)| {
        format!("module.{}{}.", step.name, key(&|it| it.module.steps().get(at).map(|step| &step.key)))
    };
    let path = first.module.path();
    let module: String = match addresses.iter().all(|other| other.module.path() == path) {
        true => first.module.steps().iter().enumerate().map(step).collect(),
        false => "*.".to_owned(),
    };
    let names = grouped(addresses, |it| &it.resource.name);
    let is_run = |from: i64, to: i64| first.module == last.module && to.abs_diff(from) == addresses.len() as u64 - 1;
    let own = match (&first.key, &last.key) {
        _ if names.len() > 1 => {
            let names: Vec<_> = names.iter().map(|alike| alike[0].resource.name.to_string()).collect();
            let any = addrs::Resource {
                name: format!("{{{}}}", some_of(&names, LISTED_NAMES)).into(),
                ..first.resource.clone()
            };
            any.to_string()
        }
        (&InstanceKey::Int(from), &InstanceKey::Int(to)) if is_run(from, to) => {
            format!("{}[{from}..{to}]", first.resource)
        }
        _ => format!("{}{}", first.resource, key(&|it| Some(&it.key))),
    };
    format!("{module}{own} ({} instances)", addresses.len())
}

/// `a, b and 3 more`.
pub(crate) fn some_of(names: &[String], most: usize) -> String {
    match names.len().checked_sub(most).filter(|&rest| rest > 1) {
        Some(rest) => format!("{} and {rest} more", names[..most].join(", ")),
        None => names.join(", "),
    }
}
