//! Plans a declared instance of a managed resource.

use std::sync::Arc;

use addrs::{ConfigResource, ModuleInstance};
use cty::Marks;
use diag::{Diagnostic, Diagnostics};
use evalctx::Expansion;
use plan::{Action, Change, Importing, Reason};

use super::planner::Planner;
use super::volatile;
use crate::blueprint::Resource;
use crate::instance::Instance;
use crate::walk::Record;

impl Planner<'_> {
    pub(super) fn plan_managed(
        &self,
        instance: &Instance<'_>,
        import: Option<&Importing>,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let import = import.filter(|_| self.moved.state.object(&instance.address, None).is_none());
        let record = match import {
            Some(import) => instance.import(import, diags)?,
            None if !self.plan_settings.goal.visits_stored_objects() => {
                let stored = self.moved.state.object(&instance.address, None);
                match stored.and_then(|stored| crate::walk::decode(instance.resource, stored)) {
                    Some(value) => instance.publish(&value),
                    // What is still to be imported must not fail the expressions that index it.
                    None => instance.publish(&cty::Value::DYNAMIC),
                }
                return Some(());
            }
            None => self.load(instance, diags)?,
        };
        self.plan_from(instance, record, import, diags)
    }

    pub(super) fn plan_from(
        &self,
        instance: &Instance<'_>,
        mut record: Record,
        import: Option<&Importing>,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let change = self
            .plan_settings
            .goal
            .proposes_changes()
            .then(|| self.plan_change(instance, &mut record, diags))
            .flatten();
        // Until a change is made, the object may still depend on what it used to.
        let dependencies = || self.dependencies(instance.resource);
        record.dependencies = match &change {
            _ if record.object.value.is_null() => Arc::default(),
            Some(change) if change.action == Action::NoOp => dependencies().clone(),
            Some(_) if import.is_some() => Arc::default(),
            _ => union(&record.dependencies, dependencies()),
        };
        record.follow_lifecycle(instance.resource);
        self.store(instance, Some(&record), diags)?;
        if !self.plan_settings.goal.proposes_changes() {
            let value = &record.object.value;
            let value = if value.is_null() {
                instance.publish_absence();
                &cty::Value::unknown(value.ty().clone())
            } else {
                instance.publish(value);
                value
            };
            instance.check_preconditions(diags)?;
            return instance.check_postconditions(value, diags);
        }
        let change = Change { importing: import.cloned().map(Box::new), ..change? };
        let (after, action) = (change.after.clone(), change.action);
        self.add(instance, change);
        if action.destroys() && self.plan_settings.goal.keeps_changes() {
            instance.check_may_destroy(diags)?;
        }
        instance.check_postconditions(&after, diags)
    }

    fn plan_change(&self, instance: &Instance<'_>, record: &mut Record, diags: &mut Diagnostics) -> Option<Change> {
        let forced = match self.is_triggered(instance, diags)? {
            true => Some(Reason::ReplaceByTriggers),
            false => self.plan_settings.replace.contains(&instance.address).then_some(Reason::ReplaceByRequest),
        };
        instance.check_preconditions(diags)?;
        let config = instance.evaluate(diags)?;
        let proposal = self.propose(instance, record, forced, &config, diags)?;
        let heeded = volatile::heeded(instance, &proposal.config);
        if self.plan_settings.goal.keeps_changes() {
            volatile::explain_arguments(instance, &heeded, diags);
        }
        if proposal.config.contains_mark(&Marks::LEFT_OUT) {
            self.foreseen.lock().extend(instance.unknown_arguments(&proposal.config, Some(&Marks::LEFT_OUT)));
        }
        if proposal.action != Action::NoOp && !self.plan_settings.targets.is_everything() {
            let unknown = instance.unknown_preconditions(Some(&Marks::LEFT_OUT));
            self.foreseen.lock().extend(unknown);
        }
        // An unchanged object is held once, not twice.
        let after = if proposal.action == Action::NoOp { record.object.value.clone() } else { proposal.planned.value };
        instance.publish(&volatile::trace(&heeded, &after, proposal.action != Action::Create));
        Some(Change {
            // Terraform gives this reason also where the instance is new or tainted.
            reason: forced.filter(|&reason| reason == Reason::ReplaceByTriggers).or(proposal.reason),
            before_identity: record.object.identity.clone(),
            after_identity: proposal.planned.identity,
            replace_paths: proposal.replace_paths,
            private: proposal.planned.private,
            ..self.new_change(instance, proposal.action, record.object.value.clone(), after)
        })
    }

    pub(super) fn warn_of_keyless_replace(
        &self,
        resource: &Resource<'_>,
        module: &ModuleInstance,
        expansion: &Expansion,
        diags: &mut Diagnostics,
    ) {
        if self.plan_settings.replace.is_empty() || !resource.repetition().has_keys() {
            return;
        }
        let (module, resource) = (module.clone(), resource.address.resource.clone());
        let address = addrs::AbsResourceInstance { module, resource, key: addrs::InstanceKey::None };
        if self.plan_settings.replace.contains(&address) {
            let remedy = match expansion.positions().next() {
                Some(first) => {
                    let instance = diag::shell_word(format!("{address}{}", expansion.key(first)));
                    format!("Name each instance, as in:\n  -replace={instance}")
                }
                None => "It has no instances at present.".to_owned(),
            };
            let detail =
                format!("-replace={address} replaces nothing, because that resource's instances have keys. {remedy}");
            diags.push(Diagnostic::warning("Incompletely-matched force-replace resource instance").detail(detail));
        }
    }
}

fn union(stored: &Arc<[ConfigResource]>, configured: &Arc<[ConfigResource]>) -> Arc<[ConfigResource]> {
    let mut extra = stored.iter().filter(|address| configured.binary_search(address).is_err()).peekable();
    match extra.peek() {
        None => configured.clone(),
        Some(_) => extra.chain(configured.iter()).cloned().collect(),
    }
}
