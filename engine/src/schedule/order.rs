//! Orders a plan's changes. It is a pure function of the plan and the blueprint; docs/architecture.md has its rules.
//!
//! Take a `server` that refers to a `network`, and replace both. Each has a delete and a put, in this order:
//!
//! ```text
//! delete server → delete network → put network → put server
//! ```
//!
//! The first edge comes from the server's stored dependencies, the second from the replacement itself, and the third from
//! the reference. With `create_before_destroy` the deletes are late, and follow the puts that they are related to:
//!
//! ```text
//! put network → put server → delete server → delete network
//! ```
//!
//! Steps meet at gates, so that relating N steps to M others takes N + M edges and not N × M.

use std::sync::Arc;

use addrs::{ConfigResource, InstanceKey, ModuleInstance};
use diag::{Diagnostic, Diagnostics};
use graph::{Graph, NodeId};
use plan::{Action, Change, Plan};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::blueprint::{Blueprint, Node, Resource, ResourceId, cycle_errors};

#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// The blueprint's node of the same id. For a resource, it only expands.
    Object,
    /// Creates, updates or reads; the number is that of the change.
    Put(ResourceId, usize),
    Delete(ResourceId, usize),
    Gate,
}

pub(crate) struct Schedule {
    pub graph: Graph<Step>,
    /// By resource: the numbers of its changes, in order.
    pub changes: Vec<Vec<usize>>,
}

pub(crate) fn check_order(blueprint: &Blueprint<'_>, plan: &Plan) -> Result<(), Diagnostics> {
    // Without a delete, the order is that of the blueprint, which has no cycle.
    // A plan with generated blocks is made again before it is applied.
    let is_generated = |change: &Change| change.generated_config.is_some() && puts(change.action);
    match plan.changes.iter().any(|change| deletes(change.action)) && !plan.changes.iter().any(is_generated) {
        true => Schedule::new(blueprint, plan).map(drop),
        false => Ok(()),
    }
}

pub(crate) fn puts(action: Action) -> bool {
    matches!(action, Action::Create | Action::Update | Action::Read) || action.is_replace()
}

fn deletes(action: Action) -> bool {
    action == Action::Delete || action.is_replace()
}

impl Schedule {
    pub(crate) fn new(blueprint: &Blueprint<'_>, plan: &Plan) -> Result<Self, Diagnostics> {
        let mut changes = vec![Vec::new(); blueprint.resources.len()];
        let mut number = 0;
        for run in plan
            .changes
            .chunk_by(|a, b| a.address.resource == b.address.resource && a.address.module == b.address.module)
        {
            let resource = blueprint.resource_at(&run[0].address.config());
            let resource = resource.filter(|it| it.body.is_some() || !run.iter().any(|change| puts(change.action)));
            changes[resource.ok_or_else(|| undeclared(&run[0]))?.id].extend(number..number + run.len());
            number += run.len();
        }
        // Each further try gives up more, and dropping an edge is the last resort.
        let build = |reconcile, loosen| Builder::new(blueprint, plan, &changes).build(Leeway { reconcile, loosen });
        let attempt = |loosen| build(false, loosen).or_else(|_| build(true, loosen));
        let graph =
            attempt(Loosen::Nothing).or_else(|_| attempt(Loosen::Puts)).or_else(|_| attempt(Loosen::Deletes))?;
        Ok(Self { graph, changes })
    }
}

fn undeclared(change: &Change) -> Diagnostic {
    Diagnostic::error("Missing configuration for a planned change").detail(format!(
        "The plan changes {}, but its configuration has no block for that. If the block was generated, plan again.",
        change.address,
    ))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Put,
    /// A delete that comes before the puts that it is related to.
    Early,
    /// A delete that comes after them, because of `create_before_destroy`.
    Late,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Before,
    After,
}

/// How far the rules may bend to avoid a cycle.
#[derive(Clone, Copy)]
struct Leeway {
    /// What was stored gives way where it contradicts the configuration.
    reconcile: bool,
    loosen: Loosen,
}

/// A provider can delete nothing until the sources of its configuration have been put. This is what may give way to that.
#[derive(Clone, Copy)]
enum Loosen {
    Nothing,
    /// A source is put without waiting for the deletes of other objects.
    Puts,
    /// Also, the provider's own objects outlast an old source. No other object goes after one that it refers to.
    Deletes,
}

/// Steps of one resource in one module instance that are ordered alike.
struct Group<'a> {
    resource: &'a Resource<'a>,
    module: &'a ModuleInstance,
    kind: Kind,
    dependencies: Arc<[ConfigResource]>,
    steps: Vec<NodeId>,
    gates: [Option<NodeId>; 2],
}

/// A kind of step of one resource, in one module instance or in all.
type Class<'a> = (Kind, ResourceId, Option<&'a ModuleInstance>);

struct Builder<'a> {
    blueprint: &'a Blueprint<'a>,
    plan: &'a Plan,
    changes: &'a [Vec<usize>],
    graph: Graph<Step>,
    groups: Vec<Group<'a>>,
    classes: FxHashMap<Class<'a>, Vec<usize>>,
    gates: FxHashMap<(Class<'a>, Side), NodeId>,
    /// Edges that are dropped where they lie on a cycle.
    optional: Vec<(NodeId, NodeId)>,
    /// By resource: whether some provider is configured from it.
    configures: Vec<bool>,
}

impl<'a> Builder<'a> {
    fn new(blueprint: &'a Blueprint<'a>, plan: &'a Plan, changes: &'a [Vec<usize>]) -> Self {
        let mut graph = Graph::default();
        blueprint.graph.ids().for_each(|_| _ = graph.add(Step::Object));
        let (groups, classes, gates, optional) = Default::default();
        let upstream = blueprint.graph.upstream(blueprint.providers.iter().map(|provider| provider.node));
        let configures = blueprint.resources.iter().map(|resource| upstream[resource.node.index()]).collect();
        Self { blueprint, plan, changes, graph, groups, classes, gates, optional, configures }
    }

    fn build(mut self, leeway: Leeway) -> Result<Graph<Step>, Diagnostics> {
        let blueprint = self.blueprint;
        let puts: Vec<_> = blueprint.resources.iter().map(|resource| self.add_steps(resource, leeway)).collect();
        if leeway.reconcile {
            self.reconcile_timing();
        }
        for (index, group) in self.groups.iter().enumerate() {
            for module in [None, Some(group.module)] {
                self.classes.entry((group.kind, group.resource.id, module)).or_default().push(index);
            }
        }
        self.follow_references(&puts);
        let has_deletes = self.groups.iter().any(|group| group.kind != Kind::Put);
        if has_deletes {
            (0..self.groups.len()).for_each(|group| self.relate(group, leeway));
            self.keep_provider_sources();
        }
        self.run_checks_last();
        self.graph.order_where_possible(&self.optional);
        if has_deletes && let Err(cycles) = self.graph.sorted() {
            return Err(cycles.iter().flat_map(|cycle| self.explain(cycle)).collect());
        }
        self.graph.order_after_dependents(blueprint.closers());
        Ok(self.graph)
    }

    /// Returns the puts, by instance key.
    fn add_steps(&mut self, resource: &'a Resource<'a>, leeway: Leeway) -> Vec<(&'a InstanceKey, NodeId)> {
        let (blueprint, plan) = (self.blueprint, self.plan);
        let (mut added, mut configured) = (Vec::new(), None);
        let first_group = self.groups.len();
        for &number in &self.changes[resource.id] {
            let change = &plan.changes[number];
            let stored = plan.prior_state.object(&change.address, change.deposed.as_ref());
            let mut add = |builder: &mut Self, step, kind| {
                let dependencies = match stored {
                    Some(stored) if change.action != Action::Read => &stored.dependencies,
                    _ => &*configured.get_or_insert_with(|| blueprint.dependencies(resource)),
                };
                builder.add_step(first_group, (resource, &change.address.module, kind, dependencies), step)
            };
            let put = puts(change.action).then(|| add(self, Step::Put(resource.id, number), Kind::Put));
            if let Some(put) = put {
                self.graph.order(resource.node, put);
                added.push((&change.address.key, put));
            }
            if deletes(change.action) {
                let is_late = match change.action {
                    Action::Delete => change.deposed.is_some() || stored.is_some_and(|it| it.create_before_destroy),
                    replace => replace == Action::CreateThenDelete,
                };
                let delete =
                    add(self, Step::Delete(resource.id, number), if is_late { Kind::Late } else { Kind::Early });
                self.graph.order(blueprint.providers[resource.provider].node, delete);
                blueprint.destroy_time_files(resource).for_each(|(_, file)| self.graph.order(file, delete));
                // A deposed object's change follows that of its instance's current object.
                let last_put =
                    added.last().filter(|_| plan.changes[number.saturating_sub(1)].address == change.address);
                match put
                    .or(last_put.filter(|it| change.deposed.is_some() && *it.0 == change.address.key).map(|it| it.1))
                {
                    Some(put) if leeway.reconcile && change.deposed.is_some() => self.optional.push((put, delete)),
                    Some(put) if is_late => self.graph.order(put, delete),
                    Some(put) => self.graph.order(delete, put),
                    None => {}
                }
            }
        }
        added.sort();
        added
    }

    fn add_step(
        &mut self,
        first_group: usize,
        like: (&'a Resource<'a>, &'a ModuleInstance, Kind, &Arc<[ConfigResource]>),
        step: Step,
    ) -> NodeId {
        let (resource, module, kind, dependencies) = like;
        let node = self.graph.add(step);
        // Changes come by module instance, so only the latest groups can match. A missed match costs only a further group,
        // whereas a search of them all would be quadratic where each instance has dependencies of its own.
        let mut recent = self.groups[first_group..].iter_mut().rev().take_while(|group| group.module == module).take(8);
        match recent.find(|it| {
            it.kind == kind && (Arc::ptr_eq(&it.dependencies, dependencies) || it.dependencies == *dependencies)
        }) {
            Some(group) => group.steps.push(node),
            None => self.groups.push(Group {
                resource,
                module,
                kind,
                dependencies: dependencies.clone(),
                steps: vec![node],
                gates: [None; 2],
            }),
        }
        node
    }

    /// The flag that an object was stored with can contradict today's configuration, which would make a cycle. An
    /// object that is only deleted then takes the timing of the replacements that it is chained to.
    fn reconcile_timing(&mut self) {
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

    /// Puts follow references, also through resources that have no change.
    fn follow_references(&mut self, puts: &[Vec<(&InstanceKey, NodeId)>]) {
        let blueprint = self.blueprint;
        for (node, waits) in blueprint.graph.ids().zip(&blueprint.waits) {
            for wait in waits {
                self.graph.order(wait.node, node);
                let Some(resource) = blueprint.resource_of(wait.node) else { continue };
                let all = &puts[resource.id];
                let keyed =
                    &all[all.partition_point(|it| *it.0 < wait.key)..all.partition_point(|it| *it.0 <= wait.key)];
                // A constant key waits for its instance alone, if that has a change.
                if !wait.key.is_none() && !keyed.is_empty() {
                    keyed.iter().for_each(|&(_, put)| self.graph.order(put, node));
                } else if let Some(gate) = self.gate((Kind::Put, resource.id, None), Side::After) {
                    self.graph.order(gate, node);
                }
            }
        }
    }

    fn relate(&mut self, index: usize, leeway: Leeway) {
        let Group { resource, module, kind, ref dependencies, .. } = self.groups[index];
        if resource.is_in_check() {
            return;
        }
        for address in dependencies.clone().iter().filter(|address| **address != resource.address) {
            let Some(other) = self.blueprint.resource_at(address) else { continue };
            // Two instances of one module have nothing to do with each other.
            let within = (other.address.module == resource.address.module).then_some(module);
            let relations: &[(Kind, Side)] = match kind {
                Kind::Put => &[(Kind::Early, Side::After), (Kind::Late, Side::Before)],
                Kind::Early => &[(Kind::Early, Side::Before), (Kind::Late, Side::Before), (Kind::Put, Side::Before)],
                Kind::Late => &[(Kind::Early, Side::Before), (Kind::Late, Side::Before), (Kind::Put, Side::After)],
            };
            for &(other_kind, side) in relations {
                let class = (other_kind, other.id, within);
                let theirs = match leeway.reconcile && kind != Kind::Put && other_kind != Kind::Put {
                    true => self.reconciled_gate(resource, other, class),
                    false => self.gate(class, side),
                };
                let Some(theirs) = theirs else { continue };
                let edge = match side {
                    Side::Before => (self.group_gate(index, Side::After), theirs),
                    Side::After => (theirs, self.group_gate(index, Side::Before)),
                };
                let may_give_way = self.may_give_way(leeway.loosen, (resource, kind), (other, other_kind));
                if may_give_way { self.optional.push(edge) } else { self.graph.order(edge.0, edge.1) }
            }
        }
    }

    /// Whether the order between the steps of a resource and those of one that it depends on may be dropped.
    fn may_give_way(&self, loosen: Loosen, dependent: (&Resource<'_>, Kind), other: (&Resource<'_>, Kind)) -> bool {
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
    fn reconciled_gate(&mut self, resource: &Resource<'_>, other: &Resource<'_>, class: Class<'a>) -> Option<NodeId> {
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

    /// What a provider's configuration refers to is deleted only after that provider's work.
    fn keep_provider_sources(&mut self) {
        let blueprint = self.blueprint;
        let mut work = vec![Vec::new(); blueprint.providers.len()];
        self.groups.iter().enumerate().for_each(|(index, group)| work[group.resource.provider].push(index));
        for (provider, groups) in blueprint.providers.iter().zip(work) {
            let sources = blueprint
                .ancestors(provider.node)
                .iter()
                .flat_map(|&id| [(Kind::Early, id, None), (Kind::Late, id, None)]);
            let sources: Vec<_> = sources.filter_map(|class| self.gate(class, Side::Before)).collect();
            if sources.is_empty() {
                continue;
            }
            let done = self.graph.add(Step::Gate);
            for group in groups {
                let gate = self.group_gate(group, Side::After);
                self.graph.order(gate, done);
            }
            self.optional.extend(sources.into_iter().map(|source| (done, source)));
        }
    }

    /// A check is about the result of the whole apply.
    fn run_checks_last(&mut self) {
        let readers: Vec<_> = self.blueprint.resources.iter().filter(|resource| resource.is_in_check()).collect();
        if readers.is_empty() {
            return;
        }
        let done = self.graph.add(Step::Gate);
        for group in 0..self.groups.len() {
            if !self.groups[group].resource.is_in_check() {
                let gate = self.group_gate(group, Side::After);
                self.graph.order(gate, done);
            }
        }
        readers.into_iter().for_each(|reader| self.graph.order(done, reader.node));
    }

    /// A node that comes before, or after, all steps of a class; `None` if there are none.
    fn gate(&mut self, class: Class<'a>, side: Side) -> Option<NodeId> {
        if let Some(&gate) = self.gates.get(&(class, side)) {
            return Some(gate);
        }
        let groups = self.classes.get(&class)?.clone();
        let members: Vec<_> = groups.into_iter().map(|group| self.group_gate(group, side)).collect();
        let gate = join(&mut self.graph, &members, side);
        self.gates.insert((class, side), gate);
        Some(gate)
    }

    fn group_gate(&mut self, index: usize, side: Side) -> NodeId {
        let group = &mut self.groups[index];
        *group.gates[side as usize].get_or_insert_with(|| join(&mut self.graph, &group.steps, side))
    }

    fn explain(&self, cycle: &Vec<NodeId>) -> Diagnostics {
        let mut errors = cycle_errors(std::slice::from_ref(cycle), |node| self.label(node));
        let is_provider = |&&node: &&NodeId| {
            matches!(self.graph[node], Step::Object) && matches!(self.blueprint.graph[node], Node::Provider(_))
        };
        if let Some(&provider) = cycle.iter().find(is_provider) {
            errors[0].detail = format!(
                "{} is configured from an object that this plan replaces, so it can delete nothing until then. By \
                 then, what its objects refer to would be gone. First destroy those objects with -target, or set \
                 create_before_destroy on the one that is replaced.",
                self.label(provider),
            );
        }
        errors
    }

    fn label(&self, node: NodeId) -> String {
        match self.graph[node] {
            Step::Object if self.blueprint.resource_of(node).is_some() => {
                format!("{} (expand)", self.blueprint.label(node))
            }
            Step::Object => self.blueprint.label(node),
            Step::Put(_, number) => self.plan.changes[number].address.to_string(),
            Step::Delete(_, number) => format!("{} (destroy)", self.plan.changes[number].address),
            Step::Gate => String::new(),
        }
    }
}

fn join(graph: &mut Graph<Step>, members: &[NodeId], side: Side) -> NodeId {
    if let [only] = members {
        return *only;
    }
    let gate = graph.add(Step::Gate);
    for &member in members {
        match side {
            Side::Before => graph.order(gate, member),
            Side::After => graph.order(member, gate),
        }
    }
    gate
}
