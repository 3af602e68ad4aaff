//! Finds the instances of each resource, declared or left over, and gathers what is planned for them.

use std::sync::{Arc, OnceLock};

use addrs::{AbsActionInstance, AbsResourceInstance, ConfigResource, ModuleInstance, ResourceMode, Targeting};
use cty::Value;
use diag::Diagnostics;
use evalctx::Presence;
use graph::{NodeId, Outcome};
use parking_lot::Mutex;
use plan::{Action, Change, Invocation, Mode, Plan};
use rustc_hash::FxHashSet;
use state::State;

use super::ahead::EarlyReads;
use super::causes::{Triggered, causes};
use super::data::awaited_by;
use super::deferral::Deferrals;
use super::goal::Goal;
use super::import_blocks::Imports;
use super::minimal::Unread;
use super::pending::Pending;
use crate::blueprint::{Node, Resource, ResourceKind, Selection};
use crate::instance::Instance;
use crate::moves::Moved;
use crate::walk::{Job, Phase, Record, StoredResources, Walk, stored_whole};
use crate::{EarlierRounds, PlanOptions, Refresh};

/// What kind of plan is wanted.
pub(super) struct PlanSettings<'a> {
    pub goal: Goal<'a>,
    pub targets: &'a Targeting,
    pub replace: FxHashSet<&'a AbsResourceInstance>,
    pub invoke: Option<&'a AbsActionInstance>,
    pub refresh: Refresh,
    pub generate_config: bool,
    pub unsaved: bool,
    pub earlier: Option<&'a EarlierRounds>,
}

impl<'a> PlanSettings<'a> {
    pub(super) fn new(options: &'a PlanOptions<'_>) -> Self {
        let PlanOptions { mode, targets, replace, refresh, generate_config, unsaved, earlier, .. } = options;
        Self {
            goal: Goal::of(*mode),
            targets,
            replace: replace.iter().collect(),
            invoke: options.invoke.as_ref(),
            refresh: *refresh,
            generate_config: *generate_config,
            unsaved: *unsaved,
            earlier: earlier.as_deref(),
        }
    }
}

pub(super) struct Planner<'w> {
    pub walk: &'w Walk<'w>,
    pub plan_settings: &'w PlanSettings<'w>,
    /// The state of the previous run, after moves.
    pub moved: &'w Moved,
    /// That state, as it is being refreshed.
    pub prior: Mutex<State>,
    pub drift: Mutex<Vec<Change>>,
    /// The errors that the apply will meet, because of instances that the targets leave out.
    pub foreseen: Mutex<Diagnostics>,
    pub triggered: Mutex<Triggered>,
    pub invocations: Mutex<Vec<Invocation>>,
    pub early_reads: EarlyReads,
    pub unread: Unread,
    pub deferrals: Deferrals,
    pub stored: StoredResources<'w>,
    pub selection: Selection,
    /// By resource.
    outcomes: Vec<Outcomes>,
}

#[derive(Default)]
struct Outcomes {
    changes: Mutex<Vec<Change>>,
    dependencies: OnceLock<Arc<[ConfigResource]>>,
    /// Once the resource is done: those of its changes that do something, in order.
    pending: OnceLock<Vec<Pending>>,
}

impl<'w> Planner<'w> {
    pub(super) fn new(walk: &'w Walk<'w>, plan_settings: &'w PlanSettings<'w>, moved: &'w Moved) -> Self {
        let blueprint = walk.blueprint;
        let selection = Selection::new(blueprint, plan_settings.targets);
        let invoked = plan_settings.invoke.and_then(|address| blueprint.action_at(address));
        let selection = invoked.map_or(selection, |action| Selection::around(blueprint, [action.node]));
        let mut prior = moved.state.clone();
        // Data sources that have left the configuration.
        prior.resources.retain(|address, _| {
            address.resource.mode == ResourceMode::Managed
                || blueprint.resource_at(&address.config()).is_some()
                || !selection.names(&address.instance(addrs::InstanceKey::None))
        });
        Self {
            walk,
            plan_settings,
            moved,
            prior: Mutex::new(prior),
            drift: Mutex::default(),
            foreseen: Mutex::default(),
            triggered: Mutex::default(),
            invocations: Mutex::default(),
            early_reads: EarlyReads::default(),
            unread: Unread::default(),
            deferrals: Deferrals::default(),
            stored: StoredResources::new(blueprint, &moved.state),
            selection,
            outcomes: blueprint.resources.iter().map(|_| Outcomes::default()).collect(),
        }
    }

    fn open_resource<'j>(&'j self, resource: &'j Resource<'j>, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let walk = self.walk;
        let places = walk.expand_resource(resource, diags);
        let mut imports = Imports::evaluate(self, resource, diags);
        if diags.has_errors() {
            return;
        }
        if imports.is_deferred {
            return self.defer_block(resource, plan::DeferralReason::ResourceConfigUnknown);
        }
        let selected = self.selection.of(resource);
        let awaited = awaited_by(walk.blueprint, resource);
        for (context, values) in places {
            let must_wait = self.must_wait(resource, &awaited, &context.address);
            self.warn_of_keyless_replace(resource, &context.address, values.expansion(), diags);
            for position in values.expansion().positions() {
                let instance = Instance::declared(walk, resource, (context, values), position);
                let import = imports.take(&instance.address);
                walk.checks.expect(resource, &instance.address);
                if !selected(&instance.address, None) {
                    values.set(position, self.stored.value(resource, context, &instance.address.key));
                    continue;
                }
                jobs.push(Box::new(move |diags| {
                    let instance = Instance::declared(walk, resource, (context, values), position);
                    instance.attribute(diags, |diags| match resource.kind {
                        ResourceKind::Managed => self.plan_managed(&instance, import.as_deref(), diags),
                        _ => self.plan_data(&instance, must_wait, diags),
                    })
                }));
            }
        }
        let generated = imports.open_undeclared(self, resource, jobs, diags);
        for (address, stored) in self.stored.of(resource) {
            let expansion = walk.values_of(resource, &address.module).map(|values| values.expansion());
            // A resource without a block does not wait for its module's instances.
            let in_module =
                resource.config.and_then(|_| walk.look_up(&address.module).err()).unwrap_or(Presence::Undeclared);
            for (key, objects) in &stored.instances {
                let presence = expansion.map_or(in_module, |expansion| expansion.presence(key));
                let is_left_over =
                    |is_deposed| presence == Presence::Undeclared || (is_deposed && presence == Presence::Declared);
                for (deposed, object) in objects.objects().filter(|(deposed, _)| is_left_over(deposed.is_some())) {
                    let instance = Instance::stored(walk, resource, address.instance(key.clone()), deposed.cloned());
                    let instance = instance.in_block().holding(object);
                    if selected(&instance.address, deposed)
                        && self.plan_settings.goal.visits_stored_objects()
                        && !generated.contains(&instance.address)
                    {
                        jobs.push(Box::new(move |diags| self.plan_orphan(&instance, diags)));
                    }
                }
            }
        }
    }

    /// How many objects the walk is going to read, as far as the state tells.
    pub(super) fn expected_reads(&self) -> Option<usize> {
        let included = self.walk.blueprint.resources.iter().filter(|it| self.selection.includes(it.node));
        let count = |resource: &Resource<'_>| -> usize {
            let (selected, is_everything) = (self.selection.of(resource), self.selection.is_everything());
            let stored = self
                .stored
                .of(resource)
                .iter()
                .flat_map(|(address, it)| it.instances.keys().map(move |key| (address, key)));
            stored.filter(|(address, key)| is_everything || selected(&address.instance((*key).clone()), None)).count()
        };
        (self.plan_settings.refresh == Refresh::All).then(|| included.map(count).sum())
    }

    pub(super) fn dependencies(&self, resource: &Resource<'_>) -> &Arc<[ConfigResource]> {
        self.outcomes[resource.id].dependencies.get_or_init(|| self.walk.blueprint.dependencies(resource))
    }

    /// Puts an object in the prior state, or takes it out.
    pub(super) fn store(
        &self,
        instance: &Instance<'_>,
        record: Option<&Record>,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let (address, deposed) = (&instance.address, instance.deposed.as_ref());
        let object = record.map_or(Some(None), |record| diags.report(instance.encode(record)))?;
        let old = self.moved.state.object(address, deposed);
        if object.is_some() || old.is_some() {
            // Most objects have not changed, and need not be held twice.
            let object = if object.as_ref() == old { old.cloned() } else { object };
            self.prior.lock().set_object(address, deposed, instance.provider_address(), object);
        }
        Some(())
    }

    pub(super) fn new_change(&self, instance: &Instance<'_>, action: Action, before: Value, after: Value) -> Change {
        Change {
            previous_address: self.moved.origin(&instance.address),
            deposed: instance.deposed.clone(),
            ..Change::new(instance.address.clone(), instance.provider_address().clone(), action, before, after)
        }
    }

    pub(super) fn add(&self, instance: &Instance<'_>, change: Change) {
        self.outcomes[instance.resource.id].changes.lock().push(change);
    }

    /// Gives the instance's change, or failing that the stand-in, the block that was generated for it.
    pub(super) fn attach_generated(&self, instance: &Instance<'_>, text: String, stand_in: Change) {
        let mut changes = self.outcomes[instance.resource.id].changes.lock();
        match changes.iter_mut().find(|change| change.address == instance.address && change.deposed.is_none()) {
            Some(change) => change.generated_config = Some(text),
            None => changes.push(Change { generated_config: Some(text), ..stand_in }),
        }
    }

    /// What is to happen to a resource that the current node has waited for, in one module instance or in all.
    pub(super) fn pending(&self, resource: &Resource<'_>, module: Option<&ModuleInstance>) -> &[Pending] {
        let outcomes = &self.outcomes[resource.id];
        let all = outcomes.pending.get_or_init(|| {
            let changes = outcomes.changes.lock();
            let mut pending: Vec<_> = changes.iter().filter(|change| change.action != Action::NoOp).collect();
            pending.sort_by_key(|change| (&change.address, &change.deposed));
            pending.into_iter().map(Pending::of).collect()
        });
        module.map_or(all, |module| Pending::within(all, module))
    }

    pub(super) fn finish(self, plan: &mut Plan, diags: &mut Diagnostics) {
        let walk = self.walk;
        plan.prior_state = self.prior.into_inner();
        plan.invocations = self.invocations.into_inner();
        plan.invocations.sort_by(|a, b| (&a.trigger, &a.action).cmp(&(&b.trigger, &b.action)));
        plan.drift = self.drift.into_inner();
        plan.unread = plan.unread.and(Some(self.unread.count()));
        plan.function_results = walk.witness.results();
        plan.opened = walk.opened.lock().clone();
        let mut changes: Vec<_> = self.outcomes.into_iter().map(|outcomes| outcomes.changes.into_inner()).collect();
        let largest = changes.iter_mut().max_by_key(|changes| changes.len());
        plan.changes = largest.map(std::mem::take).unwrap_or_default();
        plan.changes.extend(changes.into_iter().flatten());
        [&mut plan.changes, &mut plan.drift].into_iter().for_each(|changes| sort(changes));
        if self.plan_settings.goal != Goal::BeforeDestroy {
            self.deferrals.settle(walk, self.moved, plan);
        }
        // The old object would go before the apply finds that it cannot make the new one.
        if plan.mode == Mode::Normal && plan.changes.iter().any(|change| change.action == Action::DeleteThenCreate) {
            diags.extend(self.foreseen.into_inner());
        }
        if self.plan_settings.goal.keeps_changes() {
            plan.causes = causes(walk, plan, &self.moved.state, &self.triggered.into_inner());
        }
        plan.checks = walk.checks.results(walk.blueprint);
        if self.plan_settings.goal.proposes_changes() {
            plan.prior_state.checks.clone_from(&plan.checks);
        }
        super::outputs::plan_outputs(walk, &self.selection, plan, diags);
        plan.module_outputs = super::outputs::known_module_outputs(walk);
        if !(self.plan_settings.unsaved && plan.drift.is_empty()) {
            plan.relevant_attributes = super::relevant::relevant_attributes(walk, plan);
        }
    }
}

pub(super) fn sort(changes: &mut [Change]) {
    changes.sort_unstable_by(|a, b| (&a.address, &a.deposed).cmp(&(&b.address, &b.deposed)));
}

impl Phase for Planner<'_> {
    fn open<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let walk = self.walk;
        if !self.selection.includes(node) || !walk.may_open(node, diags) || self.defer_follower(node, diags) {
            return;
        }
        match walk.blueprint.resource_of(node) {
            Some(resource) if resource.is_ephemeral() => {
                let awaited = awaited_by(walk.blueprint, resource);
                walk.open_ephemeral(
                    resource,
                    walk.members(resource.module),
                    &|context| self.must_wait(resource, &awaited, &context.address),
                    jobs,
                    diags,
                );
            }
            Some(resource) => self.open_resource(resource, jobs, diags),
            None => match walk.blueprint.graph[node] {
                Node::Action(id) => self.open_action(&walk.blueprint.actions[id], jobs, diags),
                Node::Triggers(id) => self.open_triggers(&walk.blueprint.resources[id], jobs, diags),
                _ => walk.open(node, jobs, diags),
            },
        }
        self.let_providers_defer(node, jobs);
    }

    fn close(&self, node: NodeId, _: Outcome) {
        self.note_deferrals(node);
        // A refresh removes nothing, so references go on seeing the instances that are no longer declared.
        let is_refresh = !self.plan_settings.goal.proposes_changes();
        let resource = self.walk.blueprint.resource_of(node);
        let Some(resource) = resource.filter(|it| is_refresh && it.kind == ResourceKind::Managed) else { return };
        let prior = self.prior.lock();
        for (address, _) in self.stored.of(resource) {
            if let Some(values) = self.walk.values_of(resource, &address.module)
                && !values.expansion().is_unknown()
                && let Some(refreshed) = prior.resources.get(address)
                && refreshed.instances.keys().any(|key| values.expansion().position(key).is_none())
                && let Some(whole) = stored_whole(resource, refreshed)
            {
                values.set_whole(whole);
            }
        }
    }
}
