//! What became of each step of an apply.

use std::sync::OnceLock;

use graph::NodeId;
use plan::{Action, Change, Plan};

use crate::schedule::{Schedule, Step};
use crate::{AppliedStep, Fate, Unfinished};

pub(super) struct Account<'a> {
    plan: &'a Plan,
    schedule: &'a Schedule,
    /// By node, once its step has ended.
    fates: Vec<OnceLock<Fate>>,
}

impl<'a> Account<'a> {
    pub(super) fn new(plan: &'a Plan, schedule: &'a Schedule) -> Self {
        Self { plan, schedule, fates: schedule.graph.ids().map(|_| OnceLock::new()).collect() }
    }

    pub(super) fn record(&self, node: NodeId, succeeded: bool) {
        _ = self.fates[node.index()].set(if succeeded { Fate::Done } else { Fate::Failed });
    }

    pub(super) fn step_count(&self) -> usize {
        self.schedule.graph.ids().filter_map(|node| self.step(node)).count() + self.plan.invocations.len()
    }

    /// By invocation.
    pub(super) fn invocations(&self) -> Vec<Fate> {
        let steps = self.schedule.graph.ids().filter(|&node| matches!(self.schedule.graph[node], Step::Invoke(..)));
        steps.map(|node| self.fate(node)).collect()
    }

    fn fate(&self, node: NodeId) -> Fate {
        self.fates[node.index()].get().copied().unwrap_or(Fate::NeverStarted)
    }

    /// The change that the node works on, with its number, and what the node does of it.
    pub(super) fn step(&self, node: NodeId) -> Option<(usize, &'a Change, Action)> {
        let (Step::Put(_, number) | Step::Delete(_, number)) = self.schedule.graph[node] else { return None };
        let change = &self.plan.changes[number];
        let action = match self.schedule.graph[node] {
            Step::Delete(..) => Action::Delete,
            _ if change.action.is_replace() => Action::Create,
            _ => change.action,
        };
        Some((number, change, action))
    }

    pub(super) fn unfinished(&self) -> Unfinished {
        let actions = self.plan.invocations.iter().map(|invocation| invocation.action.clone());
        Unfinished { steps: self.steps(), invocations: actions.zip(self.invocations()).collect() }
    }

    fn steps(&self) -> Vec<AppliedStep> {
        let mut steps: Vec<_> = self.schedule.graph.ids().filter_map(|node| Some((self.step(node)?, node))).collect();
        steps.sort_by_key(|&((number, change, action), _)| {
            (number, (action == Action::Delete) == (change.action == Action::CreateThenDelete))
        });
        let applied = |((_, change, action), node): ((_, &Change, _), NodeId)| AppliedStep {
            address: change.address.clone(),
            deposed: change.deposed.clone(),
            action,
            fate: self.fate(node),
        };
        steps.into_iter().map(applied).collect()
    }
}
