//! How the rules bend where they would form a cycle.

use graph::NodeId;
use plan::Action;
use rustc_hash::FxHashSet;

use super::Step;
use super::gates::{Class, Group, Kind, Side, join};
use super::rules::Builder;
use crate::blueprint::Resource;

/// How far the rules may bend to avoid a cycle.
#[derive(Clone, Copy)]
pub(super) struct Leeway {
    /// What was stored gives way where it contradicts the configuration.
    pub reconcile: bool,
    pub loosen: Loosen,
}

/// A provider can delete nothing until the sources of its configuration have been put. This is what may give way to that.
#[derive(Clone, Copy)]
pub(super) enum Loosen {
    Nothing,
    /// A source is put without waiting for the deletes of other objects.
    Puts,
    /// Also, the provider's own objects outlast an old source. No other object goes after one that it refers to.
    Deletes,
}

/// In the order of trying. Each gives up more, and dropping an edge is the last resort.
pub(super) const ATTEMPTS: [Leeway; 6] = [
    Leeway { reconcile: false, loosen: Loosen::Nothing },
    Leeway { reconcile: true, loosen: Loosen::Nothing },
    Leeway { reconcile: false, loosen: Loosen::Puts },
    Leeway { reconcile: true, loosen: Loosen::Puts },
    Leeway { reconcile: false, loosen: Loosen::Deletes },
    Leeway { reconcile: true, loosen: Loosen::Deletes },
];

impl<'a> Builder<'a> {
    /// The flag that an object was stored with can contradict today's configuration, which would make a cycle. An
    /// object that is only deleted then takes the timing of the replacements that it is chained to.
    pub(super) fn reconcile_timing(&mut self) {
        let (graph, plan) = (&self.graph, self.plan);
        let is_free = |group: &Group<'_>| {
            group.steps.iter().all(
                |&step| matches!(graph[step], Step::Delete(_, number) if plan.changes[number].action == Action::Delete),
            )
        };
        let (free, fixed): (Vec<_>, Vec<_>) =
            self.groups.iter_mut().filter(|it| it.kind != Kind::Put).partition(|it| is_free(it));
        let early = fixed.iter().filter(|group| group.kind == Kind::Early);
        let early: FxHashSet<_> = early.map(|group| &group.resource.address).collect();
        let (forced, free): (Vec<_>, Vec<_>) =
            free.into_iter().partition(|group| group.dependencies.iter().any(|address| early.contains(address)));
        forced.into_iter().for_each(|group| group.kind = Kind::Early);
        let late = fixed.iter().chain(&free).filter(|group| group.kind == Kind::Late);
        let outlasting: FxHashSet<_> = late.flat_map(|group| group.dependencies.iter().cloned()).collect();
        free.into_iter().filter(|it| outlasting.contains(&it.resource.address)).for_each(|it| it.kind = Kind::Late);
    }

    /// Whether the order between the steps of a resource and those of one that it depends on may be dropped.
    pub(super) fn may_give_way(
        &self,
        loosen: Loosen,
        dependent: (&Resource<'_>, Kind),
        other: (&Resource<'_>, Kind),
    ) -> bool {
        let holds_up_source = match (dependent, other) {
            ((source, Kind::Put), (_, Kind::Early)) | ((_, Kind::Early), (source, Kind::Put)) => {
                self.configures[source.id]
            }
            _ => false,
        };
        let sources = || self.blueprint.ancestors(self.blueprint.providers[dependent.0.provider].node);
        match loosen {
            Loosen::Nothing => false,
            Loosen::Puts => holds_up_source,
            Loosen::Deletes => holds_up_source || sources().binary_search(&other.0.id).is_ok(),
        }
    }

    /// The node before those deletes of `other` that wait for the deletes of `resource`, where the two may claim each other.
    pub(super) fn reconciled_gate(
        &mut self,
        resource: &Resource<'_>,
        other: &Resource<'_>,
        class: Class<'a>,
    ) -> Option<NodeId> {
        let claims = |group: &usize| self.groups[*group].dependencies.contains(&resource.address);
        let (claiming, rest): (Vec<_>, Vec<_>) = self.classes.get(&class)?.iter().copied().partition(claims);
        let blueprint = self.blueprint;
        let refers =
            |from: &Resource<'_>, to: &Resource<'_>| blueprint.ancestors(from.node).binary_search(&to.id).is_ok();
        // Stored dependencies take in the configured ones. Objects that have swapped theirs keep the old order.
        if claiming.is_empty() || refers(other, resource) {
            return self.gate(class, Side::Before);
        }
        if refers(resource, other) {
            return None;
        }
        // A move may have put an object that `resource` depends on beside others that depend on `resource`.
        let groups = if rest.is_empty() { claiming } else { rest };
        let members: Vec<_> = groups.into_iter().map(|group| self.group_gate(group, Side::Before)).collect();
        Some(join(&mut self.graph, &members, Side::Before))
    }
}
