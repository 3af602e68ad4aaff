//! The place of each invocation: those of one instance run one at a time, around its change.
//!
//! ```text
//! before → before → (delete) → put → after → after
//! ```
//!
//! Each also waits for what its action and its condition use. Nothing waits for an after action, so it may use its own
//! resource, and even what depends on that.

use diag::Diagnostic;
use graph::NodeId;
use plan::Invocation;
use rustc_hash::FxHashMap;

use super::Step;
use super::gates::{Kind, Side};
use super::rules::Builder;
use crate::blueprint::ModuleId;

impl Builder<'_> {
    /// Returns their steps.
    pub(super) fn add_invocations(&mut self) -> Result<Vec<NodeId>, Diagnostic> {
        let plan = self.plan;
        if plan.invocations.is_empty() {
            return Ok(Vec::new());
        }
        let changing = self.graph.ids().filter_map(|node| match self.graph[node] {
            Step::Put(_, number) | Step::Delete(_, number) if plan.changes[number].deposed.is_none() => {
                Some((number, node))
            }
            _ => None,
        });
        let changing: Vec<_> = changing.collect();
        let (mut steps, mut conditions) = (Vec::new(), FxHashMap::default());
        for (number, invocation) in plan.invocations.iter().enumerate() {
            let action = self.blueprint.action_at(&invocation.action).ok_or_else(|| undeclared(invocation))?;
            let step = self.graph.add(Step::Invoke(action.id, number));
            self.graph.order(action.node, step);
            if let Some(trigger) = &invocation.trigger {
                let gate = conditions.entry((trigger.resource.config(), trigger.block));
                let gate = *gate.or_insert_with(|| self.after_condition(action.module, trigger));
                self.graph.order(gate, step);
            }
            steps.push(step);
        }
        for (number, node) in changing {
            let numbers = plan.triggered_by(&plan.changes[number].address);
            let before = plan.invocations[numbers.clone()].partition_point(Invocation::is_before);
            let (before, after) = steps[numbers].split_at(before);
            let chain: Vec<_> = match self.graph[node] {
                Step::Put(..) => before.iter().chain([&node]).chain(after).collect(),
                _ => before.last().into_iter().chain([&node]).collect(),
            };
            chain.windows(2).for_each(|pair| self.graph.order(*pair[0], *pair[1]));
        }
        Ok(steps)
    }

    /// A gate that follows all that a trigger's condition uses.
    fn after_condition(&mut self, module: ModuleId, trigger: &plan::Trigger) -> NodeId {
        let (blueprint, gate) = (self.blueprint, self.graph.add(Step::Gate));
        let condition = blueprint.trigger_at(trigger).and_then(|(block, _)| block.condition.as_ref());
        let references = condition.into_iter().flat_map(lang::Expr::references);
        for node in references.filter_map(|reference| blueprint.referent(module, &reference.subject)) {
            let puts = blueprint.resource_of(node).and_then(|it| self.gate((Kind::Put, it.id, None), Side::After));
            self.graph.order(puts.unwrap_or(node), gate);
        }
        gate
    }
}

fn undeclared(invocation: &Invocation) -> Diagnostic {
    Diagnostic::error("Missing configuration for a planned change").detail(format!(
        "The plan invokes {}, but its configuration has no block for that. Plan again.",
        invocation.action
    ))
}
