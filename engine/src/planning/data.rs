//! Reads a data source while planning, or puts that off until apply.

use addrs::ModuleInstance;
use diag::Diagnostics;
use lang::Reference;
use plan::{Action, Change, Reason};
use provider::Object;

use super::planner::Planner;
use super::volatile;
use crate::blueprint::{Blueprint, Resource, ResourceId, ResourceKind};
use crate::instance::Instance;
use crate::walk::Record;

/// The managed resources whose pending changes would make it too early to read this one.
pub(super) fn awaited_by(blueprint: &Blueprint<'_>, resource: &Resource<'_>) -> Vec<ResourceId> {
    let Some(config) =
        resource.config.filter(|_| matches!(resource.kind, ResourceKind::Data | ResourceKind::EphemeralData))
    else {
        return Vec::new();
    };
    let nodes = |module, references: &'_ [Reference]| -> Vec<_> {
        references.iter().filter_map(|reference| blueprint.referent(module, &reference.subject)).collect()
    };
    let mut awaited = Vec::new();
    for node in nodes(resource.module, &config.depends_on) {
        match blueprint.resource_of(node) {
            Some(resource) => awaited.push(resource.id),
            None => awaited.extend(blueprint.ancestors(node)),
        }
    }
    let calls = std::iter::successors(blueprint.modules[resource.module].call.as_ref(), |call| {
        blueprint.modules[call.parent].call.as_ref()
    });
    // The depends_on of a module reaches further: to all that a resource in it depends on in turn.
    for node in calls.flat_map(|call| nodes(call.parent, &call.config.depends_on)) {
        awaited.extend(blueprint.resource_of(node).map(|resource| resource.id));
        awaited.extend(blueprint.ancestors(node));
    }
    // A resource that is named directly counts as if it were in depends_on; one behind a local value does not.
    awaited
        .extend(blueprint.graph.dependencies(resource.node).filter_map(|node| Some(blueprint.resource_of(node)?.id)));
    if resource.has_conditions() {
        awaited.extend(blueprint.ancestors(resource.node));
    }
    awaited.retain(|&id| blueprint.resources[id].kind == ResourceKind::Managed);
    awaited
}

impl Planner<'_> {
    pub(super) fn must_wait(&self, resource: &Resource<'_>, awaited: &[ResourceId], module: &ModuleInstance) -> bool {
        awaited.iter().map(|&id| &self.walk.blueprint.resources[id]).any(|other| {
            let within = (other.address.module == resource.address.module).then_some(module);
            // The delete of a deposed object may be waiting for what this read decides, and no read is ordered after it.
            self.pending(other, within).iter().any(|change| !change.is_deposed || self.walk.put_off.is_none())
        })
    }

    pub(super) fn plan_data(&self, instance: &Instance<'_>, must_wait: bool, diags: &mut Diagnostics) -> Option<()> {
        let outcome = self.try_plan_data(instance, must_wait, diags);
        self.walk.checks.excuse(instance.resource, &instance.address.module, outcome, diags)
    }

    fn try_plan_data(&self, instance: &Instance<'_>, must_wait: bool, diags: &mut Diagnostics) -> Option<()> {
        instance.check_preconditions(diags)?;
        let config = instance.evaluate(diags)?;
        let read_later = |reason, after| {
            if self.plan_settings.goal.proposes_changes() {
                let change = self.new_change(instance, Action::Read, instance.null(), after);
                self.add(instance, Change { reason: Some(reason), ..change });
            }
        };
        if must_wait || !config.is_wholly_known() {
            let value = instance.unread(&config);
            if self.plan_settings.goal.keeps_changes() {
                volatile::explain_arguments(instance, &config, diags);
            }
            instance.publish(&volatile::trace(&config, &value, true));
            read_later(
                if config.is_wholly_known() {
                    Reason::ReadBecauseDependencyPending
                } else {
                    Reason::ReadBecauseConfigUnknown
                },
                value.clone(),
            );
            self.store(instance, None, diags)?;
            // A condition on its arguments alone can fail already, before anything is changed.
            return instance.check_postconditions(&value, diags);
        }
        let read = self.walk.counted(|| instance.read(&config, diags));
        // The data source of a check is stored even so, with nothing but its arguments.
        let unread = || instance.resource.is_in_check().then(|| Object::new(instance.unread(&config)));
        let object = read.clone().or_else(unread)?;
        if instance.resource.is_in_check() {
            read_later(Reason::ReadBecauseCheckNested, object.value.clone());
        }
        self.store(instance, Some(&Record::new(Object { value: object.value.unknown_as_null(), ..object })), diags)?;
        let value = read?.value;
        instance.publish(&value);
        instance.check_postconditions(&value, diags)
    }
}
