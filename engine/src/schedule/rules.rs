//! The rules of docs/architecture.md, as edges between steps.

use addrs::InstanceKey;
use diag::Diagnostics;
use graph::{Graph, NodeId};
use plan::{Action, Plan};
use rustc_hash::FxHashMap;

use super::gates::{Class, Group, Kind, Side};
use super::leeway::Leeway;
use super::order::{Step, puts};
use crate::blueprint::{Blueprint, Resource};

pub(super) struct Builder<'a> {
    pub blueprint: &'a Blueprint<'a>,
    pub plan: &'a Plan,
    pub changes: &'a [Vec<usize>],
    pub graph: Graph<Step>,
    pub groups: Vec<Group<'a>>,
    pub classes: FxHashMap<Class<'a>, Vec<usize>>,
    pub gates: FxHashMap<(Class<'a>, Side), NodeId>,
    /// Edges that are dropped where they lie on a cycle.
    pub optional: Vec<(NodeId, NodeId)>,
    /// By resource: whether some provider is configured from it.
    pub configures: Vec<bool>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(blueprint: &'a Blueprint<'a>, plan: &'a Plan, changes: &'a [Vec<usize>]) -> Self {
        let mut graph = Graph::default();
        blueprint.graph.ids().for_each(|_| _ = graph.add(Step::Object));
        let (groups, classes, gates, optional) = Default::default();
        let upstream = blueprint.graph.upstream(blueprint.providers.iter().map(|provider| provider.node));
        let configures = blueprint.resources.iter().map(|resource| upstream[resource.node.index()]).collect();
        Self { blueprint, plan, changes, graph, groups, classes, gates, optional, configures }
    }

    pub(super) fn build(mut self, leeway: Leeway) -> Result<Graph<Step>, Diagnostics> {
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
        let invocations = self.add_invocations()?;
        self.run_checks_last(&invocations);
        self.graph.order_where_possible(&self.optional);
        if (has_deletes || !invocations.is_empty())
            && let Err(cycles) = self.graph.sorted()
        {
            return Err(cycles.iter().flat_map(|cycle| self.explain(cycle)).collect());
        }
        Ok(self.graph)
    }

    /// Returns the puts, by instance key.
    fn add_steps(&mut self, resource: &'a Resource<'a>, leeway: Leeway) -> Vec<(&'a InstanceKey, NodeId)> {
        let (blueprint, plan) = (self.blueprint, self.plan);
        let (mut added, mut configured) = (Vec::new(), None);
        for &number in &self.changes[resource.id] {
            let change = &plan.changes[number];
            let stored = plan.prior_state.object(&change.address, change.deposed.as_ref());
            let mut add = |builder: &mut Self, step, kind| {
                let dependencies = match stored {
                    Some(stored) if change.action != Action::Read => &stored.dependencies,
                    _ => &*configured.get_or_insert_with(|| blueprint.dependencies(resource)),
                };
                // An object may be older than its destroy provisioner.
                let mut later = resource.file_sources.iter().filter(|it| !dependencies.contains(it)).peekable();
                let all = later.peek().is_some().then(|| later.chain(dependencies.iter()).cloned().collect());
                builder.add_step(resource, &change.address.module, kind, all.as_ref().unwrap_or(dependencies), step)
            };
            let put = puts(change.action).then(|| add(self, Step::Put(resource.id, number), Kind::Put));
            if let Some(put) = put {
                self.graph.order(resource.node, put);
                added.push((&change.address.key, put));
            }
            if change.action.destroys() {
                let is_late = match change.action {
                    Action::Delete => change.deposed.is_some() || stored.is_some_and(|it| it.create_before_destroy),
                    replace => replace == Action::CreateThenDelete,
                };
                let delete =
                    add(self, Step::Delete(resource.id, number), if is_late { Kind::Late } else { Kind::Early });
                self.graph.order(blueprint.providers[resource.provider].node, delete);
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
    fn run_checks_last(&mut self, invocations: &[NodeId]) {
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
        invocations.iter().for_each(|&step| self.graph.order(step, done));
        readers.into_iter().for_each(|reader| self.graph.order(done, reader.node));
    }
}
