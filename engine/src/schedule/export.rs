//! The order of an apply, for `graph`.

use diag::Diagnostics;
use plan::{Action, Change, Mode, Plan};
use state::State;

use super::order::{Schedule, Step};
use crate::blueprint::{Blueprint, GraphNode, Node, ObjectGraph};

pub(crate) fn export_apply(blueprint: &Blueprint<'_>, plan: &Plan) -> Result<ObjectGraph, Diagnostics> {
    let graph = Schedule::new(blueprint, plan)?.graph;
    let change = |number: usize, is_delete: bool| {
        let Change { address, deposed, .. } = &plan.changes[number];
        let name = match deposed {
            Some(key) => format!("{address} (destroy deposed {key})"),
            None if is_delete => format!("{address} (destroy)"),
            None => address.to_string(),
        };
        GraphNode::Change { name, address: address.to_string() }
    };
    Ok(blueprint.export_graph(&graph, |node| match graph[node] {
        Step::Put(id, number) => (change(number, false), Some(&blueprint.resources[id])),
        Step::Delete(id, number) => (change(number, true), Some(&blueprint.resources[id])),
        Step::Invoke(_, number) => (GraphNode::Other(plan.invocations[number].to_string()), None),
        Step::Object | Step::Split
            if plan.mode != Mode::Destroy || matches!(blueprint.graph[node], Node::Provider(_)) =>
        {
            (blueprint.graph_node(node), blueprint.resource_of(node))
        }
        Step::Object | Step::Split | Step::Part(..) | Step::Gate => (GraphNode::Hidden, None),
    }))
}

/// The order in which a destroy would delete the state's objects. No provider is asked.
pub(crate) fn export_destroy(blueprint: &Blueprint<'_>, state: &State) -> Result<ObjectGraph, Diagnostics> {
    let mut plan = crate::PlanOptions::default().empty_plan(blueprint);
    (plan.mode, plan.prior_state) = (Mode::Destroy, state.clone());
    for (address, stored, objects) in state.instances().filter(|it| it.0.resource.mode == addrs::ResourceMode::Managed)
    {
        let resource = blueprint.resource_at(&address.config());
        let change = Change::new(address, stored.provider.clone(), Action::Delete, cty::Value::NULL, cty::Value::NULL);
        let deleted = objects.objects().filter(|(_, object)| !resource.is_some_and(|it| it.outlives_destroy(object)));
        plan.changes.extend(deleted.map(|(key, _)| Change { deposed: key.cloned(), ..change.clone() }));
    }
    export_apply(blueprint, &plan)
}
