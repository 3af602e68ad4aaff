//! The changes that other resources' plans depend on: those of this plan, and those of the rounds before it.

use std::collections::HashMap;

use addrs::{AbsResourceInstance, ConfigResource, ModuleInstance};
use config::Config;
use cty::Value;
use plan::{Action, Change, Plan};
use rustc_hash::FxHashSet;

/// As much of a change as other resources' plans depend on.
#[derive(Clone)]
pub(super) struct Pending {
    pub address: AbsResourceInstance,
    pub is_deposed: bool,
    pub action: Action,
    pub before: Value,
    pub after: Value,
}

impl Pending {
    pub(super) fn of(change: &Change) -> Self {
        let Change { address, action, before, after, .. } = change;
        Self {
            address: address.clone(),
            is_deposed: change.deposed.is_some(),
            action: *action,
            before: before.clone(),
            after: after.clone(),
        }
    }

    /// Those of one module instance, among the changes of one resource, which are in order.
    pub(super) fn within<'p>(all: &'p [Self], module: &ModuleInstance) -> &'p [Self] {
        &all[all.partition_point(|it| it.address.module < *module)
            ..all.partition_point(|it| it.address.module <= *module)]
    }
}

/// What the `replace_triggered_by` of a deferred instance would have seen, had it been planned.
#[derive(Clone, Default)]
pub struct EarlierRounds {
    /// By round: the changes of each resource that is some block's trigger.
    changes: Vec<HashMap<ConfigResource, Vec<Pending>>>,
    /// For each instance that has triggers, how many rounds there had been when it was last planned.
    seen: HashMap<AbsResourceInstance, usize>,
}

impl EarlierRounds {
    pub(crate) fn add(&mut self, config: &Config, plan: &Plan) {
        let (mut triggered, mut sources) = (FxHashSet::default(), FxHashSet::default());
        for config in config.walk() {
            let address =
                |resource: &addrs::Resource| ConfigResource { module: config.path.clone(), resource: resource.clone() };
            for resource in config.module.resources.values() {
                for trigger in &resource.lifecycle.replace_triggered_by {
                    triggered.insert(address(&resource.address));
                    sources.insert(address(&trigger.resource));
                }
            }
        }
        let mut round = HashMap::<_, Vec<_>>::new();
        for (block, change) in plan.changes.iter().map(|change| (change.address.config(), change)) {
            if triggered.contains(&block) && change.deposed.is_none() {
                self.seen.insert(change.address.clone(), self.changes.len() + 1);
            }
            if change.action.triggers() && sources.contains(&block) {
                round.entry(block).or_default().push(Pending::of(change));
            }
        }
        self.changes.push(round);
    }

    /// The changes to `source` in each round since the instance was last planned.
    pub(super) fn missed_by<'e>(
        &'e self,
        instance: &AbsResourceInstance,
        source: &'e ConfigResource,
    ) -> impl Iterator<Item = &'e [Pending]> + use<'e> {
        let rounds = self.changes.iter().skip(self.seen.get(instance).copied().unwrap_or(0));
        rounds.filter_map(move |round| round.get(source).map(Vec::as_slice))
    }
}
