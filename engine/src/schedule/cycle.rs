//! The error for a cycle that no leeway has resolved.

use diag::Diagnostics;
use graph::NodeId;

use super::Step;
use super::rules::Builder;
use crate::blueprint::{Node, cycle_errors};

impl Builder<'_> {
    pub(super) fn explain(&self, cycle: &Vec<NodeId>) -> Diagnostics {
        let mut errors = cycle_errors(std::slice::from_ref(cycle), |node| self.label(node));
        let is_provider = |&&node: &&NodeId| {
            matches!(self.graph[node], Step::Object) && matches!(self.blueprint.graph[node], Node::Provider(_))
        };
        if cycle.iter().any(|&node| matches!(self.graph[node], Step::Invoke(..))) {
            errors[0].detail =
                "A before action runs ahead of its resource's change, and of the destroy in a replacement. So \
                                neither it nor its condition can use what has to wait for those. Use an after event."
                    .into();
        } else if let Some(&provider) = cycle.iter().find(is_provider) {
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
            Step::Invoke(_, number) => self.plan.invocations[number].to_string(),
            Step::Gate | Step::Split | Step::Part(..) => String::new(),
        }
    }
}
