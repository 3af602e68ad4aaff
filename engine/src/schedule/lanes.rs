//! The module instances that `-order=instances` keeps apart.
//!
//! A schedule is made before any `count` is evaluated, so it knows only the instances that the plan names. Each of those
//! is a lane. The other instances of a call, which hold no object, share one more.

use addrs::{InstanceKey, ModuleInstance};
use config::Repetition;
use rustc_hash::FxHashMap;

use crate::blueprint::{Blueprint, ModuleId, ROOT};

/// A lane's module, and its position among the lanes of that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Lane {
    pub module: ModuleId,
    pub position: usize,
}

pub(crate) struct Lanes {
    /// By module and position: the lane that calls it, and the key of its instance if it has one alone.
    origins: Vec<Vec<(Lane, InstanceKey)>>,
    /// By the calling lane and the module that it calls.
    calls: FxHashMap<(Lane, ModuleId), Call>,
}

struct Call {
    keyed: FxHashMap<InstanceKey, Lane>,
    others: Lane,
}

/// Whether the key is of the kind that the block's instances have. Another kind can only name one by conversion.
pub(super) fn fits(key: &InstanceKey, repetition: &Repetition) -> bool {
    matches!(
        (key, repetition),
        (InstanceKey::Int(_), Repetition::Count(_)) | (InstanceKey::Str(_), Repetition::ForEach(_))
    )
}

impl Lanes {
    pub(crate) const ROOT: Lane = Lane { module: ROOT, position: 0 };

    pub(super) fn new(blueprint: &Blueprint<'_>) -> Self {
        let mut lanes = Self { origins: vec![Vec::new(); blueprint.modules.len()], calls: FxHashMap::default() };
        lanes.add(blueprint, ROOT, Self::ROOT, InstanceKey::None);
        lanes
    }

    fn add(&mut self, blueprint: &Blueprint<'_>, module: ModuleId, caller: Lane, key: InstanceKey) -> Lane {
        let lane = Lane { module, position: self.origins[module].len() };
        self.origins[module].push((caller, key));
        for &child in blueprint.modules[module].children.values() {
            let others = self.add(blueprint, child, lane, InstanceKey::None);
            self.calls.insert((lane, child), Call { keyed: FxHashMap::default(), others });
        }
        lane
    }

    /// Gives a module instance a lane, unless no call could declare it.
    pub(super) fn enter(&mut self, blueprint: &Blueprint<'_>, address: &ModuleInstance) -> Option<Lane> {
        address.steps().iter().try_fold(Self::ROOT, |caller, step| {
            let module = *blueprint.modules[caller.module].children.get(&step.name)?;
            let (call, repetition) = (&self.calls[&(caller, module)], blueprint.modules[module].repetition());
            match call.keyed.get(&step.key) {
                Some(&lane) => Some(lane),
                None if fits(&step.key, repetition) => {
                    let lane = self.add(blueprint, module, caller, step.key.clone());
                    self.calls.get_mut(&(caller, module))?.keyed.insert(step.key.clone(), lane);
                    Some(lane)
                }
                None => (step.key.is_none() && !repetition.has_keys()).then_some(call.others),
            }
        })
    }

    pub(crate) fn of(&self, module: ModuleId) -> impl Iterator<Item = Lane> + use<> {
        (0..self.origins[module].len()).map(move |position| Lane { module, position })
    }

    pub(super) fn key(&self, lane: Lane) -> &InstanceKey {
        &self.origins[lane.module][lane.position].1
    }

    /// The lane of `module` that this one lies in, or is.
    pub(super) fn around(&self, mut lane: Lane, module: ModuleId) -> Lane {
        while lane.module != module && lane != Self::ROOT {
            lane = self.origins[lane.module][lane.position].0;
        }
        lane
    }

    /// The lane for the instance of a call that has this key.
    pub(crate) fn called(&self, caller: Lane, module: ModuleId, key: &InstanceKey) -> Lane {
        let call = &self.calls[&(caller, module)];
        call.keyed.get(key).copied().unwrap_or(call.others)
    }

    pub(super) fn all_called(&self, caller: Lane, module: ModuleId) -> impl Iterator<Item = Lane> {
        let call = &self.calls[&(caller, module)];
        call.keyed.values().copied().chain([call.others])
    }
}
