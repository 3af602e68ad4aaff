//! The instances that the configuration no longer declares, and that a destroy provisioner's file may still need.

use std::collections::{BTreeMap, BTreeSet};

use addrs::{InstanceKey, ModuleInstance, ModuleStep, Name};
use config::Repetition;
use cty::Value;
use diag::Diagnostics;
use evalctx::{Expansion, MAX_INSTANCES};
use rustc_hash::{FxHashMap, FxHashSet};
use state::State;

use super::User;
use crate::blueprint::{Blueprint, Resource};
use crate::walk::Scope;

static NONE: BTreeSet<InstanceKey> = BTreeSet::new();

pub(super) struct Keys<'a> {
    /// By the calling instance and the call's name: those under which the state has something.
    calls: FxHashMap<&'a [ModuleStep], FxHashMap<&'a Name, BTreeSet<InstanceKey>>>,
    users: FxHashMap<&'a [ModuleStep], Vec<&'a User<'a>>>,
    /// The instances that hold a user, and those around them.
    around_users: FxHashSet<&'a [ModuleStep]>,
}

impl<'a> Keys<'a> {
    pub(super) fn new(state: &'a State, users: &'a [User<'a>]) -> Self {
        let mut keys = Self { calls: Default::default(), users: Default::default(), around_users: Default::default() };
        for steps in state.resources.keys().map(|address| address.module.steps()) {
            for (depth, step) in steps.iter().enumerate() {
                keys.calls.entry(&steps[..depth]).or_default().entry(&step.name).or_default().insert(step.key.clone());
            }
        }
        for user in users {
            let steps = user.address.module.steps();
            keys.users.entry(steps).or_default().push(user);
            keys.around_users.extend((0..=steps.len()).map(|depth| &steps[..depth]));
        }
        keys
    }

    pub(super) fn leads_to_user(&self, module: &ModuleInstance) -> bool {
        self.around_users.contains(module.steps())
    }

    pub(super) fn of_call(&self, caller: &ModuleInstance, name: &Name) -> &BTreeSet<InstanceKey> {
        self.calls.get(caller.steps()).and_then(|calls| calls.get(name)).unwrap_or(&NONE)
    }

    /// No state has the keys of a file, or of what it is built from. They are taken to be those of its users, if the file
    /// is theirs or the two blocks are repeated by the same expression.
    pub(super) fn of_users(
        &self,
        blueprint: &Blueprint<'_>,
        block: &Resource<'_>,
        module: &ModuleInstance,
    ) -> BTreeSet<InstanceKey> {
        let text = |resource: &Resource<'_>| resource.repetition().expr().map(|expr| expr.span().text().to_owned());
        let goes_along = |user: &&&User<'_>| {
            text(user.resource) == text(block)
                || blueprint.destroy_time_files(user.resource).any(|(_, it)| it.id == block.id)
        };
        let users = self.users.get(module.steps()).into_iter().flatten();
        users.filter(goes_along).map(|user| user.address.key.clone()).collect()
    }
}

/// The declared instances, with these too. The `each.value` of one that has left is unknown, unless it was in a set.
pub(super) fn widened(
    repetition: &Repetition,
    scope: &Scope<'_>,
    keys: &BTreeSet<InstanceKey>,
    diags: &mut Diagnostics,
) -> Option<Expansion> {
    let Some(expr) = repetition.expr() else { return Some(Expansion::Single) };
    let value = scope.evaluate(expr, diags).unwrap_or(Value::DYNAMIC);
    if let Repetition::Enabled(_) = repetition {
        let declared = diags.report(Expansion::of_enabled(&value, expr.span())).flatten();
        return if keys.contains(&InstanceKey::None) { Some(Expansion::Single) } else { declared };
    }
    if let Repetition::Count(_) = repetition {
        let declared = diags.report(Expansion::of_count(&value, expr.span())).flatten().map(|it| it.positions().len());
        let index =
            |key: &InstanceKey| if let InstanceKey::Int(index) = key { usize::try_from(*index).ok() } else { None };
        let stored = keys.iter().filter_map(index).filter(|&index| index < MAX_INSTANCES).max().map(|last| last + 1);
        return declared.max(stored).map(Expansion::Count);
    }
    let declared = diags.report(Expansion::of_for_each(&value, expr.span())).flatten();
    let mut entries = BTreeMap::new();
    for key in keys {
        if let InstanceKey::Str(key) = key {
            entries.insert(key.clone(), if value.ty().is_set() { Value::string(key.clone()) } else { Value::DYNAMIC });
        }
    }
    if let Some(Expansion::ForEach(map)) = &declared {
        entries.extend(map.entries().map(|(key, value)| (key.clone(), value.clone())));
    }
    (declared.is_some() || !entries.is_empty()).then(|| Expansion::ForEach(Value::object(entries)))
}
