//! Plans the end of objects that the configuration no longer asks for, deposed ones among them.

use addrs::InstanceKey;
use config::Repetition;
use diag::Diagnostics;
use plan::{Action, Change, Reason};
use provider::{Object, PlanRequest};

use super::planner::Planner;
use crate::blueprint::ResourceKind;
use crate::instance::Instance;

impl Planner<'_> {
    pub(super) fn plan_orphan(&self, instance: &Instance<'_>, diags: &mut Diagnostics) -> Option<()> {
        if instance.resource.kind != ResourceKind::Managed {
            return self.store(instance, None, diags);
        }
        let stored = self.moved.state.object(&instance.address, instance.deposed.as_ref())?;
        let forget = instance.resource.forgets(stored) && self.plan_settings.goal.proposes_changes();
        // What is only to be forgotten need not be reachable any more.
        let object = if forget { instance.upgrade(stored, diags)? } else { self.load(instance, diags)? };
        self.store(instance, Some(&object), diags)?;
        if !self.plan_settings.goal.keeps_changes() || object.object.value.is_null() {
            return Some(());
        }
        let object = object.object;
        let action = if forget { Action::Forget } else { Action::Delete };
        let mut change = self.new_change(instance, action, object.value.clone(), instance.null());
        if action == Action::Delete {
            instance.plan_delete(&object, &mut change, diags)?;
            instance.check_may_destroy(diags);
        }
        if instance.deposed.is_none() {
            change.reason = self.reason_to_delete(instance, &change);
        }
        self.add(instance, change);
        Some(())
    }

    fn reason_to_delete(&self, instance: &Instance<'_>, change: &Change) -> Option<Reason> {
        let Some(config) = instance.resource.config else {
            return Some(match change.previous_address {
                Some(_) => Reason::DeleteBecauseNoMoveTarget,
                None => Reason::DeleteBecauseNoResourceConfig,
            });
        };
        Some(match (&config.repetition, &instance.address.key) {
            _ if self.walk.context_of(&instance.address.module).is_none() => Reason::DeleteBecauseNoModule,
            (Repetition::Count(_), InstanceKey::Int(_)) => Reason::DeleteBecauseCountIndex,
            (Repetition::ForEach(_), InstanceKey::Str(_)) => Reason::DeleteBecauseEachKey,
            (Repetition::Enabled(_), InstanceKey::None) => Reason::DeleteBecauseEnabledFalse,
            _ => Reason::DeleteBecauseWrongRepetition,
        })
    }
}

impl Instance<'_> {
    /// Lets the provider object.
    pub(super) fn plan_delete(&self, prior: &Object, change: &mut Change, diags: &mut Diagnostics) -> Option<()> {
        let (null, provider_meta) = (&self.null(), self.resource.provider_meta.as_ref());
        let planned = self.call(diags, |provider, type_name, reported| {
            provider.plan(PlanRequest { type_name, prior, proposed: null, config: null, provider_meta }, reported)
        })?;
        if !planned.object.value.is_null() {
            diags.push(
                self.provider_fault(
                    "Provider produced invalid plan",
                    "planned to keep an object that is to be destroyed",
                ),
            );
            return None;
        }
        change.private = planned.object.private;
        change.before_identity = prior.identity.clone();
        Some(())
    }
}
