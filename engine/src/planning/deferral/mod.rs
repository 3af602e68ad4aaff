//! `-allow-deferral`: puts off what cannot be planned yet, and all that depends on it.
//!
//! It goes by blocks, as the blueprint does. So what a first cause waits for is never deferred itself, and the next round
//! finds it applied. Values and keys downstream are still evaluated, to name what waits and to find mistakes early.

mod holding;
mod restore;

use addrs::{AbsResource, AbsResourceInstance, InstanceKey, ModuleInstance, ResourceMode, Target};
use cty::Value;
use diag::Diagnostics;
use evalctx::Presence;
use graph::NodeId;
use parking_lot::Mutex;
use plan::{Deferral, DeferralReason, DeferredWork, Plan};
use rustc_hash::FxHashSet;

use super::planner::Planner;
use crate::blueprint::{Blueprint, ModuleId, Node, Resource};
use crate::moves::Moved;
use crate::walk::{Job, Place, Sought, Tracer, Walk};

#[derive(Default)]
pub(super) struct Deferrals {
    /// The nodes that follow one that is deferred.
    followers: Mutex<FxHashSet<NodeId>>,
    /// The others that are deferred, at least in part.
    causes: Mutex<FxHashSet<NodeId>>,
    found: Mutex<Vec<Deferral>>,
}

impl Deferrals {
    /// Takes out of the plan all that has to wait, lists it, and leaves its objects as they were stored.
    pub(super) fn settle(self, walk: &Walk<'_>, moved: &Moved, plan: &mut Plan) {
        plan.deferred = self.found.into_inner();
        if !plan.deferred.is_empty() {
            holding::hold_back(walk, moved, plan);
            restore::restore(moved, plan);
            plan.deferred.sort_by(|a, b| (!a.is_cause, &a.target, a.work).cmp(&(!b.is_cause, &b.target, b.work)));
            plan.deferred.dedup_by(|a, b| a.address == b.address && a.work == b.work);
        }
    }

    fn is_follower(&self, node: NodeId) -> bool {
        self.followers.lock().contains(&node)
    }

    fn add(&self, node: NodeId, deferrals: impl IntoIterator<Item = Deferral>) {
        let is_cause = !self.is_follower(node);
        for deferral in deferrals {
            self.causes.lock().extend(is_cause.then_some(node));
            self.found.lock().push(Deferral { is_cause, ..deferral });
        }
    }
}

impl Planner<'_> {
    /// Deals with a node that follows a deferred one. Returns whether nothing more is to be done for it.
    pub(super) fn defer_follower(&self, node: NodeId, diags: &mut Diagnostics) -> bool {
        let (walk, deferrals) = (self.walk, &self.deferrals);
        let waits = |other| deferrals.is_follower(other) || deferrals.causes.lock().contains(&other);
        let follows = || match walk.blueprint.graph[node] {
            Node::Triggers(id) => walk.blueprint.used_by_triggers(&walk.blueprint.resources[id]).any(waits),
            _ => walk.blueprint.graph.dependencies(node).any(waits),
        };
        if walk.put_off.is_none() || !follows() {
            return false;
        }
        deferrals.followers.lock().insert(node);
        match (walk.blueprint.graph[node], walk.blueprint.resource_of(node)) {
            (_, Some(resource)) => {
                walk.expand_resource(resource, diags);
                self.defer_block(resource, DeferralReason::DeferredPrereq);
                true
            }
            // `-invoke` has no later round, so its action must say what it lacks.
            (Node::Action(_), _) => self.plan_settings.invoke.is_none(),
            (Node::Provider(_) | Node::Check(..) | Node::Triggers(_), _) => true,
            _ => false,
        }
    }

    /// Defers each instance of an expanded resource that is known, declared or not.
    pub(super) fn defer_block(&self, resource: &Resource<'_>, reason: DeferralReason) {
        let walk = self.walk;
        let mut addresses = Vec::new();
        for (module, values) in expanded(walk, resource) {
            let whole = AbsResource { module: module.clone(), resource: resource.address.resource.clone() };
            addresses.extend(values.expansion().positions().map(|at| whole.instance(values.expansion().key(at))));
        }
        for (whole, stored) in
            self.stored.of(resource).iter().filter(|_| resource.address.resource.mode == ResourceMode::Managed)
        {
            let stored = stored.instances.keys().map(|key| whole.instance(key.clone()));
            addresses.extend(stored.filter(|it| walk.presence(it) == Presence::Undeclared));
        }
        let selected = self.selection.of(resource);
        let mut deferrals: Vec<_> =
            addresses.iter().filter(|it| selected(it, None)).map(|it| self.deferral(resource, it, reason)).collect();
        // An import whose block is still to be generated has no instance yet.
        if resource.config.is_none() && !resource.imports.is_empty() {
            let whole = AbsResource { module: ModuleInstance::root(), resource: resource.address.resource.clone() };
            deferrals.push(Deferral { reason, ..unknown_instances(walk.blueprint, resource, whole, String::new()) });
        }
        self.deferrals.add(resource.node, deferrals);
    }

    /// A job that gives up without an error has been told by its provider to wait.
    pub(super) fn let_providers_defer<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>) {
        let Some((put_off, resource)) = self.walk.put_off.as_ref().zip(self.walk.blueprint.resource_of(node)) else {
            return;
        };
        let excuse =
            |job: Job<'j>| -> Job<'j> { Box::new(move |diags| job(diags).or(put_off.has(resource.id).then_some(()))) };
        *jobs = std::mem::take(jobs).into_iter().map(excuse).collect();
    }

    /// Once a node is done, notes the instances that it does not know, and those that their provider has put off.
    pub(super) fn note_deferrals(&self, node: NodeId) {
        let Some(put_off) = &self.walk.put_off else { return };
        match (self.walk.blueprint.graph[node], self.walk.blueprint.resource_of(node)) {
            (Node::ModuleStart(module), _) => self.note_unknown_calls(module),
            (_, Some(resource)) => {
                self.note_unknown_instances(resource);
                let answers = put_off.take(resource.id).into_iter().filter(|_| !self.deferrals.is_follower(node));
                self.deferrals.add(node, answers.map(|(address, reason)| self.deferral(resource, &address, reason)));
                // An empty slot would keep the whole value from being shared.
                for (_, values) in expanded(self.walk, resource) {
                    values.expansion().positions().for_each(|at| values.set(at, Some(Value::DYNAMIC)));
                }
            }
            _ => {}
        }
    }

    fn note_unknown_instances(&self, resource: &Resource<'_>) {
        let mut awaited = None;
        for (module, _) in expanded(self.walk, resource).filter(|(_, values)| values.expansion().is_unknown()) {
            let awaited =
                awaited.get_or_insert_with(|| self.awaited(resource.module, module, resource.repetition())).clone();
            let whole = AbsResource { module: module.clone(), resource: resource.address.resource.clone() };
            let deferral = unknown_instances(self.walk.blueprint, resource, whole, module.to_string());
            self.deferrals.add(resource.node, [Deferral { awaited, ..deferral }]);
        }
    }

    fn note_unknown_calls(&self, id: ModuleId) {
        let (walk, module) = (self.walk, &self.walk.blueprint.modules[id]);
        let Some(call) = &module.call else { return };
        let mut awaited = None;
        for caller in walk.members(call.parent).iter().map(|member| &member.context) {
            if caller.calls[call.slot].get().is_some_and(|values| values.expansion.is_unknown()) {
                let called = caller.address.child(call.config.name.clone(), InstanceKey::None);
                let address = format!("{called}{}", any_key(module.repetition()));
                self.note_contents(id, &called, &address);
                let deferral = Deferral {
                    target: Target::Module(called),
                    module: address.clone(),
                    address,
                    provider: String::new(),
                    work: DeferredWork::Expand,
                    reason: DeferralReason::InstanceCountUnknown,
                    is_cause: false,
                    awaited: awaited
                        .get_or_insert_with(|| self.awaited(call.parent, &caller.address, module.repetition()))
                        .clone(),
                };
                self.deferrals.add(module.start, [deferral]);
            }
        }
    }

    /// Lists the resources in a call whose instances are not known, at any depth.
    fn note_contents(&self, id: ModuleId, called: &ModuleInstance, text: &str) {
        let (blueprint, module) = (self.walk.blueprint, &self.walk.blueprint.modules[id]);
        let resources = module.resources.values().map(|&id| &blueprint.resources[id]);
        for resource in resources.filter(|resource| self.selection.includes(resource.node)) {
            let whole = AbsResource { module: called.clone(), resource: resource.address.resource.clone() };
            self.deferrals.found.lock().push(unknown_instances(blueprint, resource, whole, text.to_owned()));
        }
        for (name, &child) in &module.children {
            let text = format!("{text}.module.{name}{}", any_key(blueprint.modules[child].repetition()));
            self.note_contents(child, &called.child(name.clone(), InstanceKey::None), &text);
        }
    }

    /// What the instances of a block wait for. One instance of its module speaks for all.
    fn awaited(&self, module: ModuleId, instance: &ModuleInstance, repetition: &config::Repetition) -> Vec<String> {
        let Some((expr, context)) = repetition.expr().zip(self.walk.context_of(instance)) else { return Vec::new() };
        Tracer::new(self.walk, Sought::Unknown).awaited_names(Place { module, context }, expr)
    }

    fn deferral(&self, resource: &Resource<'_>, address: &AbsResourceInstance, reason: DeferralReason) -> Deferral {
        let work = match self.moved.state.instance(address).map(|stored| stored.current.is_some()) {
            _ if address.resource.mode != ResourceMode::Managed => first_work(resource),
            Some(_) if self.walk.presence(address) == Presence::Undeclared => DeferredWork::Delete,
            Some(true) => DeferredWork::Update,
            _ => DeferredWork::Create,
        };
        of_instance(address, &self.walk.blueprint.providers[resource.provider].address.provider, work, reason)
    }
}

/// The resource's values in each instance of its module.
fn expanded<'w>(
    walk: &'w Walk<'_>,
    resource: &'w Resource<'_>,
) -> impl Iterator<Item = (&'w ModuleInstance, &'w evalctx::ResourceValues)> {
    let contexts = walk.members(resource.module).iter().filter(|_| resource.config.is_some()).map(|it| &it.context);
    contexts.filter_map(|context| Some((&context.address, context.resources[resource.slot].get()?)))
}

fn of_instance(
    address: &AbsResourceInstance,
    provider: &addrs::Provider,
    work: DeferredWork,
    reason: DeferralReason,
) -> Deferral {
    Deferral {
        target: Target::Instance(address.clone()),
        address: address.to_string(),
        module: address.module.to_string(),
        provider: provider.to_string(),
        work,
        reason,
        is_cause: false,
        awaited: Vec::new(),
    }
}

fn unknown_instances(
    blueprint: &Blueprint<'_>,
    resource: &Resource<'_>,
    whole: AbsResource,
    module: String,
) -> Deferral {
    let dot = if module.is_empty() { "" } else { "." };
    Deferral {
        address: format!("{module}{dot}{}{}", whole.resource, any_key(resource.repetition())),
        target: Target::Resource(whole),
        module,
        provider: blueprint.providers[resource.provider].address.provider.to_string(),
        work: first_work(resource),
        reason: DeferralReason::InstanceCountUnknown,
        is_cause: false,
        awaited: Vec::new(),
    }
}

fn any_key(repetition: &config::Repetition) -> &'static str {
    if repetition.has_keys() { "[*]" } else { "" }
}

/// What is done for an instance that has no object.
fn first_work(resource: &Resource<'_>) -> DeferredWork {
    match resource.address.resource.mode {
        ResourceMode::Managed => DeferredWork::Create,
        ResourceMode::Data | ResourceMode::List => DeferredWork::Read,
        ResourceMode::Ephemeral => DeferredWork::Open,
    }
}
