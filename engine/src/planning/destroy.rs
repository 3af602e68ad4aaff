//! The second half of a destroy plan: a delete for each object that the refresh has left.

use std::collections::BTreeSet;

use addrs::{AbsResourceInstance, ModuleInstance, ResourceMode};
use cty::Value;
use diag::Diagnostics;
use graph::NodeId;
use lang::{Expr, Reference};
use parking_lot::Mutex;
use plan::{Action, Change, OutputChange, Plan};
use rustc_hash::{FxHashMap, FxHashSet};

use super::planner::sort;
use crate::Variables;
use crate::blueprint::{Blueprint, Resource, ResourceId, Selection, needed};
use crate::instance::Instance;
use crate::walk::{Checks, Ground, Job, Phase, Settings, StoredResources, Walk, WalkKind};

type Doomed = FxHashMap<ResourceId, BTreeSet<AbsResourceInstance>>;

pub(crate) fn plan_deletes(ground: Ground<'_>, variables: &Variables, plan: &mut Plan, diags: &mut Diagnostics) {
    let blueprint = ground.blueprint;
    let selection = Selection::new(blueprint, &plan.targets);
    let doomed = if plan.targets.excludes() {
        not_spared(blueprint, plan, &selection)
    } else {
        doomed(blueprint, plan, &selection)
    };
    let protection = doomed.keys().flat_map(|&id| protection_sources(blueprint, &blueprint.resources[id]));
    let providers = doomed.keys().map(|&id| blueprint.providers[blueprint.resources[id].provider].node);
    let settings = Settings { timestamp: Some(plan.timestamp), ..Settings::new(WalkKind::PlanDeletes, variables) };
    let walk = Walk::new(ground, settings);
    let phase = Destroy {
        walk: &walk,
        plan,
        stored: StoredResources::new(blueprint, &plan.prior_state),
        needed: needed(blueprint, providers.chain(protection), |resource| resource.is_ephemeral()),
        doomed: &doomed,
        changes: Mutex::default(),
    };
    walk.run(&blueprint.graph, &phase, None, diags);
    plan.changes = phase.changes.into_inner();
    sort(&mut plan.changes);
    let checks = Checks::default();
    // Terraform reaches the root module's outputs, to remove them, and leaves their conditions open.
    for (output, slot) in blueprint.root_outputs().filter(|_| plan.targets.is_everything()) {
        checks.expect_object(slot.node, format!("output.{}", output.name));
    }
    plan.checks = checks.results(blueprint);

    // As in Terraform, a targeted destroy leaves every output until the next apply.
    let outputs = plan.prior_state.outputs.iter().filter(|_| plan.targets.is_everything());
    plan.outputs = outputs
        .map(|(name, output)| OutputChange {
            name: name.as_str().into(),
            action: Action::Delete,
            before: output.value.clone(),
            after: Value::NULL,
            sensitive: output.sensitive,
        })
        .collect();
    plan.relevant_attributes = super::relevant::relevant_attributes(&walk, plan);
}

/// The managed instances to destroy: those that are targeted, and all that were stored as depending on a target. A
/// reference that has never been applied does not count.
fn doomed(blueprint: &Blueprint<'_>, plan: &Plan, selection: &Selection) -> Doomed {
    let mut spared: Vec<_> = plan
        .prior_state
        .instances()
        .filter_map(|(address, _, objects)| Some((blueprint.resource_at(&address.config())?, address, objects)))
        .collect();
    let mut doomed = FxHashMap::<_, BTreeSet<_>>::default();
    let mut modules = FxHashMap::<_, FxHashSet<ModuleInstance>>::default();
    loop {
        let before = spared.len();
        spared.retain(|(resource, address, objects)| {
            // Instances of one module do not depend on each other.
            let is_doomed = |dependency: &addrs::ConfigResource| {
                modules
                    .get(dependency)
                    .is_some_and(|it| dependency.module != resource.address.module || it.contains(&address.module))
            };
            let goes = selection.names(address)
                || objects.objects().any(|(_, object)| object.dependencies.iter().any(is_doomed));
            if goes {
                modules.entry(&resource.address).or_default().insert(address.module.clone());
                if address.resource.mode == ResourceMode::Managed {
                    doomed.entry(resource.id).or_default().insert(address.clone());
                }
            }
            !goes
        });
        if spared.len() == before {
            return doomed;
        }
    }
}

/// The same under `-exclude`: all but what it names, and what that depends on in the state or in the configuration.
fn not_spared(blueprint: &Blueprint<'_>, plan: &Plan, selection: &Selection) -> Doomed {
    let named = blueprint.resources.iter().filter(|resource| selection.mentions(resource));
    let ancestors = named.flat_map(|resource| blueprint.ancestors(resource.node));
    let mut needed: FxHashSet<_> = ancestors.map(|&id| &blueprint.resources[id].address).collect();
    let mut going: Vec<_> = plan.prior_state.instances().collect();
    loop {
        let before = going.len();
        going.retain(|(address, _, objects)| {
            let stays = !selection.names(address) || needed.contains(&address.config());
            needed.extend(objects.objects().filter(|_| stays).flat_map(|(_, object)| object.dependencies.iter()));
            !stays
        });
        if going.len() == before {
            break;
        }
    }
    let mut doomed = Doomed::default();
    for (address, ..) in going.into_iter().filter(|(address, ..)| address.resource.mode == ResourceMode::Managed) {
        if let Some(resource) = blueprint.resource_at(&address.config()) {
            doomed.entry(resource.id).or_default().insert(address);
        }
    }
    doomed
}

pub(super) fn has_protection_from_objects(blueprint: &Blueprint<'_>) -> bool {
    let mut sources = blueprint.resources.iter().flat_map(|resource| protection_sources(blueprint, resource));
    sources.any(|node| blueprint.resource_of(node).is_some() || !blueprint.ancestors(node).is_empty())
}

/// The nodes that its `prevent_destroy` needs.
fn protection_sources(blueprint: &Blueprint<'_>, resource: &Resource<'_>) -> impl Iterator<Item = NodeId> {
    let expr = resource.config.and_then(|config| config.lifecycle.prevent_destroy.as_ref());
    let source = |it: &Reference| {
        blueprint.referent(resource.module, &it.subject).unwrap_or(blueprint.modules[resource.module].start)
    };
    expr.into_iter().flat_map(Expr::references).map(source)
}

struct Destroy<'w> {
    walk: &'w Walk<'w>,
    plan: &'w Plan,
    stored: StoredResources<'w>,
    /// By node: whether a provider's configuration or a `prevent_destroy` needs its value.
    needed: Vec<bool>,
    doomed: &'w Doomed,
    changes: Mutex<Vec<Change>>,
}

impl Phase for Destroy<'_> {
    fn open<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let (walk, is_needed) = (self.walk, self.needed[node.index()]);
        match walk.blueprint.resource_of(node).filter(|resource| !resource.is_ephemeral()) {
            Some(resource) => {
                if is_needed {
                    walk.load_resource(resource, &self.stored, diags);
                }
                self.open_deletes(resource, jobs);
            }
            None if is_needed => walk.open(node, jobs, diags),
            None => {}
        }
    }
}

impl Destroy<'_> {
    fn open_deletes<'j>(&'j self, resource: &'j Resource<'j>, jobs: &mut Vec<Job<'j>>) {
        for address in self.doomed.get(&resource.id).into_iter().flatten() {
            for (deposed, object) in self.plan.prior_state.instance(address).into_iter().flat_map(|it| it.objects()) {
                jobs.push(Box::new(move |diags| {
                    let instance = Instance::stored(self.walk, resource, address.clone(), deposed.cloned()).in_block();
                    let change = self.plan_delete(&instance.holding(object), object, diags)?;
                    self.changes.lock().push(change);
                    Some(())
                }));
            }
        }
    }

    fn plan_delete(&self, instance: &Instance<'_>, stored: &state::Object, diags: &mut Diagnostics) -> Option<Change> {
        let object = instance.upgrade(stored, diags)?.object;
        let (address, provider) = (instance.address.clone(), instance.provider_address().clone());
        let mut change = Change::new(address, provider, Action::Delete, object.value.clone(), instance.null());
        change.deposed.clone_from(&instance.deposed);
        if instance.resource.outlives_destroy(stored) {
            return Some(Change { action: Action::Forget, ..change });
        }
        instance.plan_delete(&object, &mut change, diags)?;
        // A test must be able to take down all that it has made.
        if self.walk.stand_ins().is_none() {
            instance.check_may_destroy(diags);
        }
        Some(change)
    }
}
