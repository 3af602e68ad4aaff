//! `-order=instances`: frees each put from the instances that it does not refer to.
//!
//! This starts from the usual schedule, and takes away one kind of edge: from a resource's node to its puts. The work of
//! the blueprint's nodes goes to **parts**, one for each lane, and the puts wait for those. With `b[count.index]` referring
//! to `a[count.index]`, in two instances of a module:
//!
//! ```text
//! part a in m[0] → put m[0].a[0] → put m[0].b[0]      part a in m[1] → put m[1].a[0] → put m[1].b[0]
//!                ↘ put m[0].a[1] → put m[0].b[1]                     ↘ put m[1].a[1] → put m[1].b[1]
//! ```
//!
//! Every new edge lies along a path of the usual schedule, so no cycle can arise, and deletes keep all their edges. The
//! blueprint's nodes keep theirs too, for providers and checks, which wait as they always do.

use std::collections::BTreeMap;

use addrs::InstanceKey;
use graph::{Graph, NodeId};
use plan::Plan;
use rustc_hash::FxHashMap;

use super::Step;
use super::gates::{Side, join};
use super::lanes::{Lane, Lanes, fits};
use crate::blueprint::{Blueprint, ModuleId, Need, Node, Resource, Wait};

/// The instances of one resource in one lane.
#[derive(Default)]
struct Instances<'a> {
    /// Each one's put, or else a gate that passes on the order of what it refers to.
    steps: BTreeMap<&'a InstanceKey, NodeId>,
    has_unchanged: bool,
}

struct Splitter<'a> {
    blueprint: &'a Blueprint<'a>,
    graph: Graph<Step>,
    lanes: Lanes,
    /// By the blueprint's node and the lane's position.
    parts: Vec<Vec<NodeId>>,
    instances: FxHashMap<(NodeId, Lane), Instances<'a>>,
    /// What follows all that a reference from a lane can mean by a node.
    wholes: FxHashMap<(NodeId, Lane), NodeId>,
}

pub(super) fn split(blueprint: &Blueprint<'_>, plan: &Plan, usual: &Graph<Step>) -> (Graph<Step>, Lanes) {
    let is_split = |node: NodeId| matches!(usual[node], Step::Object) && home(blueprint, node).is_some();
    let graph = usual.map(
        |node, &step| if is_split(node) { Step::Split } else { step },
        |before, after| !(is_split(before) && matches!(usual[after], Step::Put(..))),
    );
    let (lanes, parts, instances, wholes) = (Lanes::new(blueprint), Vec::new(), Default::default(), Default::default());
    let mut splitter = Splitter { blueprint, graph, lanes, parts, instances, wholes };
    splitter.find_instances(plan);
    splitter.add_parts();
    for (node, waits) in blueprint.graph.ids().zip(&blueprint.waits) {
        for lane in home(blueprint, node).map(|module| splitter.lanes.of(module)).into_iter().flatten() {
            waits.iter().for_each(|wait| splitter.follow(node, lane, wait));
        }
    }
    let Splitter { mut graph, lanes, parts, .. } = splitter;
    let closers = blueprint.closers().into_iter();
    graph.order_after_dependents(
        closers.flat_map(|(node, close)| parts[node.index()].iter().map(move |&it| (it, close))),
    );
    (graph, lanes)
}

/// The module in each of whose lanes a node has a part; `None` if it stays whole.
fn home(blueprint: &Blueprint<'_>, node: NodeId) -> Option<ModuleId> {
    match blueprint.graph[node] {
        Node::ModuleStart(module) => blueprint.modules[module].call.as_ref().map(|call| call.parent),
        Node::ModuleEnd(module) | Node::Variable(module, _) | Node::Local(module, _) | Node::Output(module, _) => {
            Some(module)
        }
        Node::Resource(id) => {
            let resource = &blueprint.resources[id];
            (resource.config.is_some() && !resource.is_in_check()).then_some(resource.module)
        }
        Node::Check(..) | Node::Action(_) | Node::Triggers(_) | Node::Provider(_) | Node::Close(_) => None,
    }
}

impl<'a> Splitter<'a> {
    fn find_instances(&mut self, plan: &'a Plan) {
        let blueprint = self.blueprint;
        let is_split = |resource: &&Resource<'_>| home(blueprint, resource.node).is_some();
        for step in self.graph.ids() {
            if let Step::Put(id, number) = self.graph[step]
                && let Some(resource) = Some(&blueprint.resources[id]).filter(is_split)
            {
                let address = &plan.changes[number].address;
                // A put that no call could declare is refused when it starts.
                let lane = self.lanes.enter(blueprint, &address.module);
                let lane = lane.unwrap_or(Lane { module: resource.module, position: 0 });
                self.instances.entry((resource.node, lane)).or_default().steps.insert(&address.key, step);
            }
        }
        for (address, stored) in &plan.prior_state.resources {
            let Some(resource) = blueprint.resource_at(&address.config()).filter(is_split) else { continue };
            let Some(lane) = self.lanes.enter(blueprint, &address.module) else { continue };
            let Instances { steps, has_unchanged } = self.instances.entry((resource.node, lane)).or_default();
            for key in stored.instances.keys() {
                steps.entry(key).or_insert_with(|| {
                    *has_unchanged = true;
                    self.graph.add(Step::Gate)
                });
            }
        }
    }

    fn add_parts(&mut self) {
        for node in self.blueprint.graph.ids() {
            let mut parts = Vec::new();
            for lane in home(self.blueprint, node).map(|module| self.lanes.of(module)).into_iter().flatten() {
                let part = self.graph.add(Step::Part(node, lane));
                self.graph.order(part, node);
                let steps = self.instances.get(&(node, lane)).into_iter().flat_map(|it| it.steps.values());
                steps.for_each(|&step| self.graph.order(part, step));
                parts.push(part);
            }
            self.parts.push(parts);
        }
    }

    /// Adds the edges for one of the reasons that a node has to wait, in one lane.
    fn follow(&mut self, node: NodeId, lane: Lane, wait: &Wait) {
        let part = self.parts[node.index()][lane.position];
        // The part itself checks the conditions of instances that have no put.
        let instances = self.instances.get(&(node, lane)).filter(|it| !(it.has_unchanged && wait.need == Need::Always));
        let waiters: Vec<(InstanceKey, NodeId)> = match (self.blueprint.graph[node], instances) {
            _ if !wait.by_own_key => vec![(wait.key.clone(), part)],
            (Node::Variable(..), _) => vec![(self.lanes.key(lane).clone(), part)],
            (_, Some(instances)) => instances.steps.iter().map(|(&key, &step)| (key.clone(), step)).collect(),
            (_, None) => vec![(InstanceKey::None, part)],
        };
        for (key, waiter) in waiters {
            let awaited = self.referent(node, lane, wait.node, &key);
            self.graph.order(awaited, waiter);
        }
    }

    /// The step after which `target` is there for `node` in a lane: its instance with this key, or else all of it.
    fn referent(&mut self, node: NodeId, lane: Lane, target: NodeId, key: &InstanceKey) -> NodeId {
        let blueprint = self.blueprint;
        let Some(module) = home(blueprint, target) else { return target };
        let part = |lane: Lane| self.parts[target.index()][lane.position];
        let is_result = matches!(blueprint.graph[target], Node::Output(..) | Node::ModuleEnd(_));
        let call =
            blueprint.modules[module].call.as_ref().filter(|_| is_result && node != blueprint.modules[module].end);
        let lane = self.lanes.around(lane, call.map_or(module, |call| call.parent));
        let steps = self.instances.get(&(target, lane)).map(|instances| &instances.steps);
        match (call, blueprint.resource_of(target)) {
            (Some(call), _) if fits(key, &call.config.repetition) => return part(self.lanes.called(lane, module, key)),
            (_, Some(resource)) if fits(key, resource.repetition()) => {
                return steps.and_then(|steps| steps.get(key)).copied().unwrap_or(part(lane));
            }
            (None, None) => return part(lane),
            _ => {}
        }
        *self.wholes.entry((target, lane)).or_insert_with(|| {
            let members: Vec<_> = match (call, steps) {
                (Some(_), _) => self.lanes.all_called(lane, module).map(part).collect(),
                (None, Some(steps)) if !steps.is_empty() => steps.values().copied().collect(),
                (None, _) => vec![part(lane)],
            };
            join(&mut self.graph, &members, Side::After)
        })
    }
}
