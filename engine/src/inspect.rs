//! The phase behind `console`: the configuration's values, with resources as the state has them.

use cty::{Marks, Value};
use diag::Diagnostics;
use evalctx::ResourceValues;
use graph::NodeId;
use state::State;

use crate::blueprint::{Node, Resource};
use crate::walk::{Ground, Job, Phase, Settings, StoredResources, Walk, WalkKind};
use crate::{Inspector, Variables};

pub(crate) fn inspect(
    ground: Ground<'_>,
    state: &State,
    variables: &Variables,
    inspector: Inspector<'_>,
    diags: &mut Diagnostics,
) {
    let walk = Walk::new(ground, Settings::new(WalkKind::Inspect, variables));
    let phase = Inspect { walk: &walk, stored: StoredResources::new(ground.blueprint, state) };
    walk.run(&ground.blueprint.graph, &phase, Some(inspector), diags);
}

struct Inspect<'w> {
    walk: &'w Walk<'w>,
    stored: StoredResources<'w>,
}

impl Inspect<'_> {
    /// As in Terraform, a resource with `count` or `for_each` is wholly unknown until the state has an instance of it.
    fn hide_unmade_instances(&self, resource: &Resource<'_>) {
        if !resource.repetition().has_keys() {
            return;
        }
        for member in self.walk.members(resource.module) {
            if self.stored.in_module(resource, &member.context).is_none() {
                _ = member.context.resources[resource.slot].set(ResourceValues::opaque(Value::DYNAMIC));
            }
        }
    }
}

impl Phase for Inspect<'_> {
    fn open<'w>(&'w self, node: NodeId, jobs: &mut Vec<Job<'w>>, diags: &mut Diagnostics) {
        let walk = self.walk;
        match (walk.blueprint.graph[node], walk.blueprint.resource_of(node)) {
            (Node::Provider(_) | Node::Check(..), _) => {}
            (_, Some(resource)) if resource.is_ephemeral() => {
                for member in walk.members(resource.module) {
                    let unopened = ResourceValues::opaque(Value::DYNAMIC.with_marks(&Marks::EPHEMERAL));
                    _ = member.context.resources[resource.slot].set(unopened);
                }
            }
            (_, Some(resource)) => {
                self.hide_unmade_instances(resource);
                walk.load_resource(resource, &self.stored, diags);
            }
            _ if walk.may_open(node, diags) => walk.open(node, jobs, diags),
            _ => {}
        }
    }
}
