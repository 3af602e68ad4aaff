//! Walks the schedule: expands resources, and starts each step once what it depends on is durable.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use addrs::{AbsResourceInstance, DeposedKey, InstanceKey, ModuleInstance};
use diag::{Diagnostic, Diagnostics};
use graph::NodeId;
use plan::{Action, Change, Mode, Plan};
use rustc_hash::FxHashMap;
use state::Sequence;

use super::account::Account;
use super::invoke::Owed;
use super::ledger::Ledger;
use super::members::Members;
use crate::blueprint::{Node, Resource, ResourceKind, Selection, Waiting, needed};
use crate::instance::Instance;
use crate::schedule::{Lane, Schedule, Step, puts};
use crate::walk::{ExpandedModule, Job, Phase, StoredResources, Walk, rules_of};

pub(super) struct Applier<'w> {
    pub walk: &'w Walk<'w>,
    /// Where destroy provisioners find their temporary files.
    pub destroy_files: &'w Walk<'w>,
    pub plan: &'w Plan,
    pub ledger: &'w Ledger<'w>,
    /// By change: where a `create_before_destroy` replacement has put the old object.
    pub deposed: FxHashMap<usize, OnceLock<DeposedKey>>,
    /// By resource.
    pub dependencies: Vec<OnceLock<std::sync::Arc<[addrs::ConfigResource]>>>,
    /// By change: whether its provider has been asked to create or update the object.
    pub attempted: Vec<AtomicBool>,
    pub account: Account<'w>,
    pub owed: Owed,
    schedule: &'w Schedule,
    /// Only where the order is by instance.
    members: Option<Members<'w>>,
    stored: StoredResources<'w>,
    waiting: Waiting,
    needed: Vec<bool>,
    /// By node: the latest result that it has recorded or depends on.
    results: Vec<AtomicU64>,
}

/// One put or delete that is under way.
pub(super) struct Work<'w> {
    pub instance: Instance<'w>,
    pub change: &'w Change,
    pub number: usize,
    results: &'w AtomicU64,
}

impl<'w> Applier<'w> {
    pub(super) fn new(
        walk: &'w Walk<'w>,
        destroy_files: &'w Walk<'w>,
        plan: &'w Plan,
        schedule: &'w Schedule,
        ledger: &'w Ledger<'w>,
        inspected: bool,
    ) -> Self {
        let blueprint = walk.blueprint;
        let has_work = |resource: &Resource<'_>| {
            resource.is_ephemeral()
                || schedule.changes[resource.id].iter().any(|&number| puts(plan.changes[number].action))
        };
        let deposes = |change: &Change| matches!(change.action, Action::CreateThenDelete | Action::CreateThenDepose);
        let deposing = plan.changes.iter().enumerate().filter(|(_, change)| deposes(change));
        let waiting = Waiting::new(blueprint, &plan.deferred);
        Self {
            walk,
            destroy_files,
            plan,
            ledger,
            deposed: deposing.map(|(number, _)| (number, OnceLock::new())).collect(),
            dependencies: blueprint.resources.iter().map(|_| OnceLock::new()).collect(),
            attempted: plan.changes.iter().map(|_| AtomicBool::new(false)).collect(),
            account: Account::new(plan, schedule),
            owed: Owed::new(plan),
            schedule,
            members: schedule.lanes.as_ref().map(|lanes| Members::new(walk, lanes)),
            stored: StoredResources::new(blueprint, &plan.prior_state),
            needed: needed(blueprint, roots(walk, plan, schedule, &waiting, inspected), has_work),
            waiting,
            results: schedule.graph.ids().map(|_| AtomicU64::new(0)).collect(),
        }
    }

    /// The providers that the walk will configure.
    pub(super) fn providers(&self) -> impl Iterator<Item = &addrs::Provider> {
        self.walk.blueprint.providers.iter().filter(|it| self.needed[it.node.index()]).map(|it| &it.address.provider)
    }

    fn open_part<'j>(&'j self, node: NodeId, lane: Lane, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let (walk, Some(members)) = (self.walk, &self.members) else { return };
        match (walk.blueprint.graph[node], walk.blueprint.resource_of(node)) {
            (Node::ModuleStart(module), _) => members.expand(module, lane, diags),
            (_, Some(resource)) if !resource.is_ephemeral() => self.expand(resource, members.of(lane), jobs, diags),
            _ => walk.open_in(node, members.of(lane), jobs, diags),
        }
    }

    /// Expands a resource, and gives values to the instances that no put will.
    fn expand<'j>(
        &'j self,
        resource: &'j Resource<'j>,
        members: &'j [ExpandedModule],
        jobs: &mut Vec<Job<'j>>,
        diags: &mut Diagnostics,
    ) {
        if self.plan.mode != Mode::Normal {
            return self.walk.load_resource(resource, &self.stored, diags);
        }
        let (numbers, first) = (&self.schedule.changes[resource.id], members.first().map(|it| &it.context.address));
        let earlier = numbers.partition_point(|&number| Some(&self.plan.changes[number].address.module) < first);
        let changes = numbers[earlier..].iter().map(|&number| &self.plan.changes[number]);
        let mut changes = changes.filter(|change| change.deposed.is_none()).peekable();
        let is_deferred = |module: &ModuleInstance, key| {
            let address =
                || AbsResourceInstance { module: module.clone(), resource: resource.address.resource.clone(), key };
            self.waiting.has(resource.node) && self.waiting.holds(&address())
        };
        let planned = members.split(|member| is_deferred(&member.context.address, InstanceKey::None));
        let places: Vec<_> = planned
            .filter(|run| !run.is_empty() || members.is_empty())
            .flat_map(|run| self.walk.expand_resource_in(resource, run, diags))
            .collect();
        // Both are in the order of addresses.
        for place @ (context, values) in places {
            for position in values.expansion().positions() {
                let key = values.expansion().key(position);
                while changes.next_if(|it| (&it.address.module, &it.address.key) < (&context.address, &key)).is_some() {
                }
                let change = changes.next_if(|it| (&it.address.module, &it.address.key) == (&context.address, &key));
                if let Some(change) = change {
                    self.walk.checks.expect(resource, &change.address);
                }
                let value = match change {
                    Some(change) if puts(change.action) => continue,
                    Some(change) if change.action == Action::NoOp => Some(resource.with_deprecations(&change.after)),
                    _ => self.stored.value(resource, context, &key),
                };
                values.set(position, value.clone());
                let is_checked = resource.has_conditions() && (change.is_some() || resource.kind == ResourceKind::Data);
                if let Some(value) = value.filter(|_| is_checked && !is_deferred(&context.address, key)) {
                    jobs.push(Box::new(move |diags| {
                        let instance = Instance::declared(self.walk, resource, place, position);
                        instance.attribute(diags, |diags| {
                            instance.check_preconditions(diags)?;
                            instance.check_postconditions(&value, diags)
                        })
                    }));
                }
            }
        }
    }

    fn start_put(&self, work: (NodeId, &'w Resource<'w>, usize), diags: &mut Diagnostics) -> Option<()> {
        let (node, resource, number) = work;
        let change = &self.plan.changes[number];
        let context = self.walk.context_of(&change.address.module);
        let place = context.and_then(|context| Some((context, context.resources[resource.slot].get()?)));
        let position = place.and_then(|(_, values)| values.expansion().position(&change.address.key));
        let Some((place, position)) = place.zip(position) else {
            diags.push(Diagnostic::error("Instances changed since the plan").at(resource.config.map(|it| &it.span)).detail(format!(
                "The plan has a change for {}, which count or for_each no longer gives. A file or a clock that they \
                 read may have changed. Plan again.",
                change.address,
            )));
            return None;
        };
        let instance = Instance::declared(self.walk, resource, place, position);
        let work = Work { instance, change, number, results: &self.results[node.index()] };
        work.instance.attribute(diags, |diags| self.put(&work, diags))
    }

    /// The job of a put, a delete or an invocation, which goes into the account.
    fn step<'j>(&'j self, node: NodeId, work: impl FnOnce(&mut Diagnostics) -> Option<()> + Send + 'j) -> Job<'j> {
        Box::new(move |diags| {
            let outcome = self.walk.counted(|| work(diags));
            self.account.record(node, outcome.is_some() && !diags.has_errors());
            outcome
        })
    }
}

/// The nodes that have to be evaluated for their own sake.
fn roots(walk: &Walk<'_>, plan: &Plan, schedule: &Schedule, waiting: &Waiting, inspected: bool) -> Vec<NodeId> {
    let blueprint = walk.blueprint;
    let invoked = plan.invocations.iter().filter_map(|invocation| blueprint.action_at(&invocation.action));
    let mut roots: Vec<_> = invoked.map(|action| action.node).collect();
    for resource in &blueprint.resources {
        let actions = || schedule.changes[resource.id].iter().map(|&number| plan.changes[number].action);
        if actions().any(puts) {
            roots.push(resource.node);
        }
        if actions().any(Action::destroys) {
            roots.push(blueprint.providers[resource.provider].node);
        }
    }
    if plan.mode != Mode::Normal {
        return roots;
    }
    let changed = roots.iter().copied().filter(|&node| blueprint.resource_of(node).is_some());
    let extensions = blueprint.resources.iter().filter(|resource| resource.is_extension());
    let after_change = blueprint.graph.downstream(changed);
    let after_extension = blueprint.graph.downstream(extensions.map(|resource| resource.node));
    let follows_a_change = |node: NodeId| after_change[node.index()] && !after_extension[node.index()];
    let is_wanted = |&node: &NodeId| match (blueprint.graph[node], blueprint.resource_of(node)) {
        _ if rules_of(blueprint, node).is_some_and(|(_, rules)| rules > 0) => true,
        // Opening one can run a command, so leaving it out would show.
        (_, Some(resource)) if resource.is_ephemeral() => !resource.is_extension(),
        (Node::Output(crate::blueprint::ROOT, _), _) => true,
        (Node::Provider(_) | Node::Action(_) | Node::Triggers(_), _) => false,
        // Only now can a mistake in it show, even if nothing uses it.
        (Node::Variable(..) | Node::Local(..) | Node::Output(..), _) if follows_a_change(node) => true,
        _ => inspected,
    };
    let selection = Selection::new(blueprint, &plan.targets);
    roots
        .extend(blueprint.graph.ids().filter(is_wanted).filter(|&node| selection.includes(node) && !waiting.has(node)));
    roots
}

impl Work<'_> {
    /// Waits until the results that this step builds on would survive a crash.
    pub(super) fn wait_until_durable(&self, ledger: &Ledger<'_>, diags: &mut Diagnostics) -> Option<()> {
        diags.report(ledger.wait_until_durable(self.results.load(Ordering::Relaxed)))
    }

    pub(super) fn record(
        &self,
        ledger: &Ledger<'_>,
        diags: &mut Diagnostics,
        change: impl FnOnce(&mut state::Instance),
    ) {
        let recorded = ledger.update(&self.change.address, self.instance.provider_address(), change);
        self.results.fetch_max(diags.report(recorded).unwrap_or(Sequence::MIN), Ordering::Relaxed);
    }
}

impl Phase for Applier<'_> {
    fn open<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let (walk, graph, results) = (self.walk, &self.schedule.graph, &self.results[node.index()]);
        let inherited = graph.dependencies(node).map(|other| self.results[other.index()].load(Ordering::Relaxed));
        results.store(inherited.max().unwrap_or_default(), Ordering::Relaxed);
        match graph[node] {
            Step::Object if self.needed[node.index()] && walk.may_open(node, diags) => {
                match walk.blueprint.resource_of(node) {
                    Some(resource) if !resource.is_ephemeral() => {
                        self.expand(resource, walk.members(resource.module), jobs, diags)
                    }
                    _ => match walk.blueprint.graph[node] {
                        Node::Action(id) => _ = walk.expand_action(&walk.blueprint.actions[id], diags),
                        _ => walk.open(node, jobs, diags),
                    },
                }
            }
            Step::Part(object, lane) if self.needed[object.index()] && walk.may_open(object, diags) => {
                self.open_part(object, lane, jobs, diags);
            }
            Step::Split => {
                if let (Node::ModuleStart(module), Some(members)) = (walk.blueprint.graph[node], &self.members) {
                    members.gather(module);
                }
            }
            Step::Put(id, number) => {
                jobs.push(
                    self.step(node, move |diags| self.start_put((node, &walk.blueprint.resources[id], number), diags)),
                );
            }
            Step::Delete(id, number) => jobs.push(self.step(node, move |diags| {
                let change = &self.plan.changes[number];
                let deposed = change.deposed.as_ref().or_else(|| self.deposed.get(&number)?.get()).cloned();
                let instance = Instance::stored(walk, &walk.blueprint.resources[id], change.address.clone(), deposed);
                let instance =
                    instance.holding(self.plan.prior_state.object(&change.address, change.deposed.as_ref())?);
                let work = Work { instance, change, number, results };
                work.instance.attribute(diags, |diags| self.delete(&work, diags))
            })),
            Step::Invoke(id, number) => jobs.push(self.step(node, move |diags| {
                self.invoke(&walk.blueprint.actions[id], number, results.load(Ordering::Relaxed), diags)
            })),
            Step::Object | Step::Part(..) | Step::Gate => {}
        }
    }

    fn name(&self, node: NodeId) -> Option<String> {
        let (_, change, action) = self.account.step(node)?;
        Some(format!("{}{}", change.address, if action == Action::Delete { " (destroy)" } else { "" }))
    }

    fn only_expands(&self, node: NodeId) -> bool {
        let resource = self.owner(node).and_then(|owner| self.walk.blueprint.resource_of(owner));
        let is_change = matches!(self.schedule.graph[node], Step::Put(..) | Step::Delete(..));
        !is_change && resource.is_some_and(|resource| !resource.is_ephemeral())
    }

    fn owner(&self, node: NodeId) -> Option<NodeId> {
        match self.schedule.graph[node] {
            Step::Object => Some(node),
            Step::Part(object, _) => Some(object),
            Step::Put(id, _) | Step::Delete(id, _) => Some(self.walk.blueprint.resources[id].node),
            Step::Invoke(id, _) => Some(self.walk.blueprint.actions[id].node),
            Step::Split | Step::Gate => None,
        }
    }
}
