//! Steps that are ordered alike meet at gates, so that relating N steps to M others takes N + M edges and not N × M.

use std::sync::Arc;

use addrs::{ConfigResource, ModuleInstance};
use graph::{Graph, NodeId};

use super::Step;
use super::rules::Builder;
use crate::blueprint::{Resource, ResourceId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Put,
    /// A delete that comes before the puts that it is related to.
    Early,
    /// A delete that comes after them, because of `create_before_destroy`.
    Late,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Before,
    After,
}

/// Steps of one resource in one module instance that are ordered alike.
pub(super) struct Group<'a> {
    pub resource: &'a Resource<'a>,
    pub module: &'a ModuleInstance,
    pub kind: Kind,
    pub dependencies: Arc<[ConfigResource]>,
    pub steps: Vec<NodeId>,
    pub gates: [Option<NodeId>; 2],
}

/// A kind of step of one resource, in one module instance or in all.
pub(super) type Class<'a> = (Kind, ResourceId, Option<&'a ModuleInstance>);

impl<'a> Builder<'a> {
    pub(super) fn add_step(
        &mut self,
        resource: &'a Resource<'a>,
        module: &'a ModuleInstance,
        kind: Kind,
        dependencies: &Arc<[ConfigResource]>,
        step: Step,
    ) -> NodeId {
        let node = self.graph.add(step);
        // Changes come by module instance, so only the latest groups can match. A missed match costs only a further group,
        // whereas a search of them all would be quadratic where each instance has dependencies of its own.
        let mut recent =
            self.groups.iter_mut().rev().take_while(|it| it.resource.id == resource.id && it.module == module).take(8);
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

    /// A node that comes before, or after, all steps of a class; `None` if there are none.
    pub(super) fn gate(&mut self, class: Class<'a>, side: Side) -> Option<NodeId> {
        if let Some(&gate) = self.gates.get(&(class, side)) {
            return Some(gate);
        }
        let groups = self.classes.get(&class)?.clone();
        let members: Vec<_> = groups.into_iter().map(|group| self.group_gate(group, side)).collect();
        let gate = join(&mut self.graph, &members, side);
        self.gates.insert((class, side), gate);
        Some(gate)
    }

    pub(super) fn group_gate(&mut self, index: usize, side: Side) -> NodeId {
        let group = &mut self.groups[index];
        *group.gates[side as usize].get_or_insert_with(|| join(&mut self.graph, &group.steps, side))
    }
}

pub(super) fn join(graph: &mut Graph<Step>, members: &[NodeId], side: Side) -> NodeId {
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
