//! Refuses to tell what is under `path.temp` when what writes there has not run.
//!
//! Each apply starts with empty directories. A listing would then say that there are no files, and be published as true.
//! Nothing tells what a command does with a path, so any resource that is given it counts as a writer.

use std::sync::{Arc, OnceLock};

use addrs::{AbsResourceInstance, ModuleInstance, ModuleStep};
use functions::Error;
use graph::{NodeId, reach};
use lang::{Reading, Source};
use parking_lot::Mutex;
use plan::{Action, Plan};
use rustc_hash::FxHashMap;

use super::Walk;
use crate::blueprint::{Blueprint, ModuleId, Node, Resource, ResourceId, TempFlow, Writing};

/// All of it is worked out on first use, so that an apply which lists nothing pays nothing.
#[derive(Default)]
pub(super) struct Writers {
    flow: OnceLock<TempFlow>,
    idle: OnceLock<Idle>,
    /// By the node that reads and the module whose directory it reads.
    found: Mutex<FxHashMap<(NodeId, ModuleId), Arc<Found>>>,
}

/// An instance that does not run, for each resource and each module instance around one.
type Idle = FxHashMap<(ResourceId, Writing, Vec<ModuleStep>), AbsResourceInstance>;

struct Found {
    /// The writers that the node waits for.
    awaited: Vec<(ResourceId, Writing)>,
    /// If there are none, a writer that only a user of the node's value waits for.
    overtaken: Option<ResourceId>,
}

impl Walk<'_> {
    /// A read that fails counts as a listing, since `try` and `can` make a test of it.
    pub(super) fn check_writers(
        &self,
        node: NodeId,
        reader: &ModuleInstance,
        reading: &Reading<'_>,
    ) -> Result<(), Error> {
        let is_test = reading.source == Source::Listing || (reading.source == Source::File && reading.outcome.is_err());
        let path = reading.arguments.first().and_then(|path| path.as_str()).filter(|_| is_test);
        let owner = path.and_then(|path| self.temp.owner_of(&self.functions.resolve(path).ok()?));
        let message =
            self.settings.planned.zip(owner).and_then(|(plan, owner)| self.missing_writer(plan, node, reader, &owner));
        let argument = reading.outcome.as_ref().err().and_then(|error| error.argument);
        message.map_or(Ok(()), |message| Err(Error { message, argument }))
    }

    fn missing_writer(
        &self,
        plan: &Plan,
        node: NodeId,
        reader: &ModuleInstance,
        owner: &ModuleInstance,
    ) -> Option<String> {
        let (blueprint, writers) = (self.blueprint, &self.writers);
        let module = blueprint.module_at(&owner.path())?;
        let flow = writers.flow.get_or_init(|| TempFlow::new(blueprint));
        let found = writers
            .found
            .lock()
            .entry((node, module))
            .or_insert_with(|| find(blueprint, flow, node, module).into())
            .clone();
        if let Some(writer) = found.overtaken {
            return Some(format!(
                "{} does not wait for {}, which may write under path.temp. Move this call into the block that depends on that",
                blueprint.label(node),
                blueprint.resources[writer].address,
            ));
        }
        let idle = writers.idle.get_or_init(|| idle_instances(blueprint, plan));
        let writer = found.awaited.iter().find_map(|&(id, writing)| {
            // Two instances of one module have nothing to do with each other.
            let [first, second] = [reader, owner].map(|other| shared_steps(&blueprint.resources[id], other));
            idle.get(&(id, writing, if first.len() > second.len() { first } else { second }.to_vec()))
        })?;
        Some(format!(
            "path.temp is empty at the start of each apply, and {writer}, which may write there, did not run in this one. \
             Have the two replaced together, with the same triggers_replace, or write and read in one resource"
        ))
    }
}

/// The steps of a module instance that also lead towards the resource's module.
fn shared_steps<'a>(resource: &Resource<'_>, module: &'a ModuleInstance) -> &'a [ModuleStep] {
    let pairs = module.steps().iter().zip(resource.address.module.names());
    &module.steps()[..pairs.take_while(|(step, name)| step.name == **name).count()]
}

fn idle_instances(blueprint: &Blueprint<'_>, plan: &Plan) -> Idle {
    let mut idle = FxHashMap::default();
    for change in &plan.changes {
        let unused: &[Writing] = match change.action {
            Action::NoOp => &[Writing::Provisioner, Writing::Arguments],
            Action::Update => &[Writing::Provisioner],
            _ => continue,
        };
        let Some(resource) = blueprint.resource_at(&change.address.config()) else { continue };
        let steps = change.address.module.steps();
        for (&writing, length) in
            unused.iter().flat_map(|writing| (0..=steps.len()).map(move |length| (writing, length)))
        {
            idle.entry((resource.id, writing, steps[..length].to_vec())).or_insert_with(|| change.address.clone());
        }
    }
    idle
}

fn find(blueprint: &Blueprint<'_>, flow: &TempFlow, node: NodeId, module: ModuleId) -> Found {
    let graph = &blueprint.graph;
    let writers_before = |nodes: Vec<NodeId>| {
        let resources = reach(nodes, |node| graph.dependencies(node)).into_iter();
        let resources = resources.filter_map(|node| blueprint.resource_of(node));
        let mut writers: Vec<_> =
            resources.filter_map(|it| Some((it.id, flow.writing(blueprint, it, module)?))).collect();
        writers.sort_by_key(|(id, _)| *id);
        writers
    };
    let awaited = writers_before(vec![node]);
    let is_value = |node| matches!(graph[node], Node::Local(..) | Node::Variable(..) | Node::Output(..));
    if !awaited.is_empty() || !is_value(node) {
        return Found { awaited, overtaken: None };
    }
    let users = reach(vec![node], |node| graph.dependents(node).filter(move |_| is_value(node)));
    let users = users.into_iter().filter(|&user| !matches!(graph[user], Node::ModuleEnd(_))).collect();
    let later = reach(vec![node], |node| graph.dependents(node));
    let mut writers = writers_before(users).into_iter().map(|(id, _)| id);
    Found { awaited, overtaken: writers.find(|&id| !later.contains(&blueprint.resources[id].node)) }
}
