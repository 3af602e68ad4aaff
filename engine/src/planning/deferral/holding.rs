//! Takes back the changes that would have to come after deferred work.
//!
//! A deferred object may yet be destroyed or updated, and that would come before the delete of what it depends on. So such
//! a delete waits too. So does a change that would trigger its replacement. The exception is what the deferred work itself
//! waits for. A change also waits for all that its actions use.

use addrs::{ConfigResource, ResourceMode, Targets};
use evalctx::Presence;
use graph::NodeId;
use lang::Expr;
use plan::{Action, Change, Deferral, DeferralReason, DeferredWork, Plan};
use rustc_hash::FxHashSet;
use state::State;

use crate::blueprint::{Blueprint, Resource, ResourceId, Waiting};
use crate::moves::Moved;
use crate::planning::data::awaited_by;
use crate::planning::invocations::events_of;
use crate::planning::triggers::trigger_sources;
use crate::walk::Walk;

enum Verdict {
    Keep,
    /// It is listed as deferred already.
    Drop,
    Defer(DeferredWork),
    /// The new object is made, and the old one waits.
    Depose,
}

pub(super) fn hold_back(walk: &Walk<'_>, moved: &Moved, plan: &mut Plan) {
    let blueprint = walk.blueprint;
    let causes = plan.deferred.iter().filter(|deferral| deferral.is_cause);
    let awaited = blueprint.graph.upstream(causes.flat_map(|cause| sources(blueprint, cause)));
    // What is held back holds back more in turn.
    loop {
        let judge = Judge::new(walk, &moved.state, &plan.deferred, &awaited);
        let before = plan.deferred.len();
        plan.changes.retain_mut(|change| {
            let (work, is_kept) = match judge.verdict(change) {
                Verdict::Keep => return true,
                Verdict::Drop => return false,
                Verdict::Defer(work) => (work, false),
                Verdict::Depose => {
                    change.action = Action::CreateThenDepose;
                    (DeferredWork::Delete, true)
                }
            };
            let reason = DeferralReason::DeferredPrereq;
            plan.deferred.push(super::of_instance(&change.address, &change.provider.provider, work, reason));
            is_kept
        });
        if plan.deferred.len() == before {
            break;
        }
    }
    let kept: FxHashSet<_> = plan.changes.iter().filter(|it| it.deposed.is_none()).map(|it| &it.address).collect();
    plan.invocations.retain(|it| it.trigger.as_ref().is_none_or(|trigger| kept.contains(&trigger.resource)));
}

/// The nodes that have to be applied before this can be planned.
fn sources(blueprint: &Blueprint<'_>, cause: &Deferral) -> Vec<NodeId> {
    let Some(node) = blueprint.node_of(cause) else { return Vec::new() };
    match blueprint.resource_of(node) {
        Some(resource) if cause.reason == DeferralReason::InstanceCountUnknown => {
            let references = resource.repetition().expr().into_iter().flat_map(Expr::references);
            let start = blueprint.modules[resource.module].start;
            references.filter_map(|it| blueprint.referent(resource.module, &it.subject)).chain([start]).collect()
        }
        _ => vec![node],
    }
}

struct Judge<'a> {
    walk: &'a Walk<'a>,
    state: &'a State,
    waiting: Waiting,
    /// By node: whether the deferred work waits for it.
    awaited: &'a [bool],
    /// By node: whether the block of something deferred depends on it.
    wanted: Vec<bool>,
    /// What the objects that are left for later were stored as depending on.
    in_use: FxHashSet<&'a ConfigResource>,
    /// The resources whose every change, a delete too, keeps an awaited data source from being read.
    in_the_way: FxHashSet<ResourceId>,
    /// Those that the `replace_triggered_by` of a deferred object names.
    triggers: FxHashSet<ResourceId>,
}

impl<'a> Judge<'a> {
    fn new(walk: &'a Walk<'a>, state: &'a State, deferred: &[Deferral], awaited: &'a [bool]) -> Self {
        let blueprint = walk.blueprint;
        let (waiting, left) = (Waiting::new(blueprint, deferred), Targets::new(deferred.iter().map(|it| &it.target)));
        let left = state
            .instances()
            .filter(|(address, ..)| address.resource.mode == ResourceMode::Managed && left.contains(address));
        let in_use =
            left.flat_map(|(.., objects)| objects.objects()).flat_map(|(_, it)| it.dependencies.iter()).collect();
        let wanted =
            blueprint.graph.upstream(blueprint.resources.iter().map(|it| it.node).filter(|&it| waiting.has(it)));
        let readers = blueprint.resources.iter().filter(|resource| awaited[resource.node.index()]);
        let in_the_way = readers.flat_map(|reader| awaited_by(blueprint, reader)).collect();
        let triggers = trigger_sources(blueprint, state, &waiting).map(|(source, _)| source).collect();
        Self { walk, state, waiting, awaited, wanted, in_use, in_the_way, triggers }
    }

    fn verdict(&self, change: &Change) -> Verdict {
        let (blueprint, block) = (self.walk.blueprint, change.address.config());
        let Some(resource @ &Resource { id, node, .. }) = blueprint.resource_at(&block) else { return Verdict::Keep };
        if self.waiting.holds(&change.address) {
            return Verdict::Drop;
        }
        let stored = self.state.object(&change.address, change.deposed.as_ref());
        // The configuration may still turn out to declare the place that it has moved from.
        let is_unsettled =
            change.previous_address.as_ref().is_some_and(|it| self.walk.presence(it) == Presence::Unknown);
        let mut events = resource.action_triggers().iter().flat_map(|trigger| &trigger.events);
        let fires = events.any(|event| events_of(change.action).contains(event));
        let mut needed =
            blueprint.graph.dependencies(node).chain(blueprint.used_by_triggers(resource).filter(|_| fires));
        let must_wait = is_unsettled || needed.any(|other| self.waiting.has(other));
        let is_used = self.in_use.contains(&block);
        // With `create_before_destroy`, a delete also follows the puts that it is related to.
        let follows_put = || {
            let waits = |address| blueprint.resource_at(address).is_some_and(|it| self.waiting.has(it.node));
            self.wanted[node.index()] || stored.is_some_and(|object| object.dependencies.iter().any(waits))
        };
        let is_late = change.deposed.is_some() || stored.is_some_and(|object| object.create_before_destroy);
        match change.action {
            Action::Delete | Action::Forget if must_wait => Verdict::Defer(DeferredWork::Delete),
            Action::Read if must_wait => Verdict::Defer(DeferredWork::Read),
            Action::Create if must_wait => Verdict::Defer(DeferredWork::Create),
            _ if must_wait => Verdict::Defer(DeferredWork::Update),
            Action::Delete if change.deposed.is_none() && self.in_the_way.contains(&id) => Verdict::Keep,
            action if action.triggers() && self.triggers.contains(&id) && !self.awaited[node.index()] => {
                Verdict::Defer(DeferredWork::Update)
            }
            Action::Delete if is_used || (is_late && follows_put()) => Verdict::Defer(DeferredWork::Delete),
            Action::DeleteThenCreate if is_used && !self.awaited[node.index()] => Verdict::Defer(DeferredWork::Update),
            Action::CreateThenDelete if is_used || follows_put() => Verdict::Depose,
            _ => Verdict::Keep,
        }
    }
}
