//! `replace_triggered_by`.

use addrs::InstanceKey;
use config::{ReplaceTrigger, TriggerStep};
use cty::Step;
use diag::{Diagnostic, Diagnostics};
use plan::Plan;
use rustc_hash::FxHashSet;
use state::State;

use super::goal::Goal;
use super::pending::Pending;
use super::planner::Planner;
use crate::PlanOptions;
use crate::blueprint::{Blueprint, Resource, ResourceId, ResourceKind, Waiting};
use crate::instance::Instance;
use crate::instance::part_at;
use crate::walk::instance_key;

impl Planner<'_> {
    pub(super) fn is_triggered(&self, instance: &Instance<'_>, diags: &mut Diagnostics) -> Option<bool> {
        let triggers = instance.resource.config.map_or(&[][..], |config| &config.lifecycle.replace_triggered_by);
        let (blueprint, module) = (self.walk.blueprint, &instance.address.module);
        for trigger in triggers {
            let source =
                &blueprint.resources[*blueprint.modules[instance.resource.module].resources.get(&trigger.resource)?];
            // A resource's own changes are still being planned, and must not be taken for complete.
            let now = if source.id == instance.resource.id { &[] } else { self.pending(source, Some(module)) };
            let missed =
                self.plan_settings.earlier.iter().flat_map(|it| it.missed_by(&instance.address, &source.address));
            for pending in std::iter::once(now).chain(missed.map(|changes| Pending::within(changes, module))) {
                if self.fires(instance, trigger, (source, pending), diags)? {
                    return Some(true);
                }
            }
        }
        Some(false)
    }

    fn fires(
        &self,
        instance: &Instance<'_>,
        trigger: &ReplaceTrigger,
        (source, pending): (&Resource<'_>, &[Pending]),
        diags: &mut Diagnostics,
    ) -> Option<bool> {
        let (module, is_other) = (&instance.address.module, source.id != instance.resource.id);
        let counts = |change: &&Pending| !change.is_deposed && change.action.triggers();
        // Of all resources, only a managed one has a change, if an empty one, for each of its instances.
        let declared = self.walk.values_of(source, module).filter(|_| is_other && source.kind == ResourceKind::Managed);
        let has_changes = !pending.is_empty() || declared.is_some_and(|it| !it.expansion().positions().is_empty());
        if has_changes && trigger.key.is_none() && trigger.path.is_empty() {
            return Some(pending.iter().find(counts).is_some_and(|change| self.fire(instance, change, &[])));
        }
        let key = match &trigger.key {
            Some(expr) => instance_key(&instance.scope().evaluate(expr, diags)?),
            None => Some(InstanceKey::None),
        };
        let exists = |key: &InstanceKey| declared.is_some_and(|it| it.expansion().position(key).is_some());
        let from = |key: &InstanceKey| {
            pending[pending.partition_point(|it| it.address.key < *key)..].first().filter(|it| it.address.key == *key)
        };
        let Some(key) = key.clone().filter(|key| exists(key) || from(key).is_some()) else {
            // The refresh before a destroy plans no deletes, so an instance that is to go has no change yet.
            if self.plan_settings.goal == Goal::BeforeDestroy {
                return Some(false);
            }
            let place = if module.is_root() { "the root module".to_owned() } else { module.to_string() };
            let error = Diagnostic::error(format!(
                "no change found for {}{} in {place}",
                trigger.resource,
                key.unwrap_or_default()
            ));
            diags.push(error.detail(format!(
                "replace_triggered_by, at {}, must name another managed resource, with an instance that exists.",
                trigger.expr.span()
            )));
            return None;
        };
        let Some(change) = from(&key).filter(counts) else { return Some(false) };
        for reference in trigger.expr.references() {
            diags.report(source.schema.block.validate_traversal(&reference.remaining))?;
        }
        let path: Vec<_> = trigger.path.iter().map(|it| step(instance, it, diags)).collect::<Option<_>>()?;
        let has_changed = match (part_at(&path, &change.before), part_at(&path, &change.after)) {
            _ if path.is_empty() => true,
            (Some(before), Some(after)) => !before.eq_ignoring_marks(after),
            (before, after) => before.is_some() != after.is_some(),
        };
        Some(has_changed && self.fire(instance, change, &path))
    }

    /// Notes the cause, and gives true.
    fn fire(&self, instance: &Instance<'_>, source: &Pending, path: &[Step]) -> bool {
        let attribute = if let Some(Step::Attr(name)) = path.first() { Some(name.clone()) } else { None };
        self.triggered.lock().insert(instance.address.clone(), (source.address.clone(), attribute));
        true
    }
}

/// The resources that the deferred ones which have objects name as triggers, each with the entry that does.
pub(super) fn trigger_sources<'b>(
    blueprint: &'b Blueprint<'b>,
    state: &State,
    waiting: &Waiting,
) -> impl Iterator<Item = (ResourceId, &'b ReplaceTrigger)> + use<'b> {
    let stored = state.resources.keys().filter_map(|address| blueprint.resource_at(&address.config()));
    let deferred: std::collections::BTreeSet<_> = stored.filter(|it| waiting.has(it.node)).map(|it| it.id).collect();
    deferred.into_iter().map(|id| &blueprint.resources[id]).flat_map(|resource| {
        let triggers = resource.config.into_iter().flat_map(|config| &config.lifecycle.replace_triggered_by);
        triggers.filter_map(|it| Some((*blueprint.modules[resource.module].resources.get(&it.resource)?, it)))
    })
}

/// That a trigger has fired for something deferred is known only to the later rounds of the same run.
pub(crate) fn deferred_trigger(blueprint: &Blueprint<'_>, plan: &Plan, options: &PlanOptions) -> Option<Diagnostic> {
    let is_saved = options.earlier.is_none() && !options.unsaved;
    if plan.deferred.is_empty() || !(is_saved || options.apply_follows) {
        return None;
    }
    let changed: FxHashSet<_> =
        plan.changes.iter().filter(|it| it.action.triggers()).map(|it| it.address.config()).collect();
    let mut sources = trigger_sources(blueprint, &plan.prior_state, &Waiting::new(blueprint, &plan.deferred));
    let (_, trigger) = sources.find(|(id, _)| changed.contains(&blueprint.resources[*id].address))?;
    let (diagnostic, remedy) = match is_saved {
        true => (
            Diagnostic::error("A saved plan cannot defer a triggered replacement"),
            "The next plan would not know of it. Run apply -allow-deferral without a saved plan, whose rounds do",
        ),
        false => (
            Diagnostic::warning("A triggered replacement waits for a later round"),
            "If this run stops before that round is applied, give them to the next with -replace",
        ),
    };
    Some(diagnostic.at(trigger.expr.span()).detail(format!(
        "This plan changes {}, and defers the objects which that would replace. {remedy}.",
        trigger.resource
    )))
}

fn step(instance: &Instance<'_>, written: &TriggerStep, diags: &mut Diagnostics) -> Option<Step> {
    let expr = match written {
        TriggerStep::Attribute(name) => return Some(Step::Attr(name.clone())),
        TriggerStep::Key(expr) => expr,
    };
    let key = instance.scope().evaluate(expr, diags)?;
    let index = key.as_i64().and_then(|index| usize::try_from(index).ok()).map(Step::Index);
    diags.report(index.or_else(|| key.as_shared_str().cloned().map(Step::Key)).ok_or_else(|| {
        let detail = "A key in this address must be a string, or a whole number that is not negative.";
        Diagnostic::error("Invalid replace_triggered_by expression").detail(detail).at(expr.span())
    }))
}
