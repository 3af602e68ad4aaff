//! Reads stored objects before their resources' turn comes.
//!
//! A read needs only the stored object and the provider, so it does not wait for the managed resources upstream. It does
//! wait for the data sources and ephemeral resources there, since one of them may open the way. What it finds is kept,
//! with all that there is to say of it, until the resource is planned. If that never happens, nothing is said,
//! except of a deposed object: in Terraform that waits for no other, so its errors come with theirs.

use std::sync::atomic::{AtomicBool, Ordering};

use addrs::{AbsResourceInstance, DeposedKey};
use diag::Diagnostics;
use graph::{Graph, NodeId, Outcome};
use parking_lot::Mutex;
use provider::Object;
use rustc_hash::FxHashMap;

use super::planner::Planner;
use crate::Inspector;
use crate::blueprint::{Resource, ResourceId, ResourceKind};
use crate::instance::Instance;
use crate::walk::{Job, Phase, Record};

/// The reads whose objects have not been planned yet.
#[derive(Default)]
pub(super) struct EarlyReads(Mutex<FxHashMap<(AbsResourceInstance, Option<DeposedKey>), EarlyRead>>);

/// The results of the upgrade and of the read.
pub(super) struct EarlyRead {
    stored: Option<Record>,
    found: Option<Object>,
    reported: Diagnostics,
}

impl EarlyReads {
    pub(super) fn take(&self, instance: &Instance<'_>) -> Option<EarlyRead> {
        let mut reads = self.0.lock();
        if reads.is_empty() { None } else { reads.remove(&(instance.address.clone(), instance.deposed.clone())) }
    }

    fn errors_of_deposed(&self) -> Diagnostics {
        let mut left = Vec::from_iter(self.0.lock().extract_if(|(_, deposed), _| deposed.is_some()));
        left.sort_by(|(a, _), (b, _)| a.cmp(b));
        left.into_iter().flat_map(|(_, read)| read.reported).filter(|it| it.is_error()).collect()
    }
}

impl EarlyRead {
    fn make(instance: &Instance<'_>, stored: &state::Object) -> Self {
        let mut reported = Diagnostics::new();
        let stored = instance.upgrade(stored, &mut reported);
        let found = stored.as_ref().and_then(|stored| instance.read_again(&stored.object, &mut reported));
        Self { stored, found, reported }
    }

    /// The object as it was stored and as it is, with the events and diagnostics of reading it now.
    pub(super) fn replay(self, instance: &Instance<'_>, diags: &mut Diagnostics) -> Option<(Record, Object)> {
        diags.extend(self.reported);
        let stored = self.stored?;
        instance.announce_refresh(&stored.object, || self.found).map(|found| (stored, found))
    }
}

#[derive(Clone, Copy)]
enum Stage {
    /// The blueprint's node of the same id.
    Object,
    Read(ResourceId),
    Gate,
}

/// The planner's phase, with a node more for the reads of each resource that would have to wait for another's.
struct ReadAhead<'p> {
    planner: &'p Planner<'p>,
    graph: Graph<Stage>,
    /// By the blueprint's node: whether something that it waits for has failed, so that it will be skipped.
    doomed: Vec<AtomicBool>,
}

impl Planner<'_> {
    /// Walks the blueprint, reading ahead where that gains anything. Returns whether all of it succeeded.
    pub(super) fn run(&self, inspector: Option<Inspector<'_>>, diags: &mut Diagnostics) -> bool {
        match ReadAhead::new(self) {
            Some(ahead) => {
                let succeeded = self.walk.run(&ahead.graph, &ahead, inspector, diags);
                if diags.has_errors() {
                    diags.extend(self.early_reads.errors_of_deposed());
                }
                succeeded
            }
            None => self.walk.run(&self.walk.blueprint.graph, self, inspector, diags),
        }
    }

    /// Whether planning the resource is going to have a plugin read its stored objects.
    fn waits_for_reads(&self, resource: &Resource<'_>) -> bool {
        let blueprint = self.walk.blueprint;
        resource.kind == ResourceKind::Managed
            && self.reads_all_of(resource)
            && !blueprint.providers[resource.provider].address.provider.is_built_in()
            && !self.stored.of(resource).is_empty()
            // Which instance of the provider is to read an object shows only when its turn has come.
            && blueprint.providers[resource.provider].for_each().is_none()
            && self.selection.includes(resource.node)
            && !blueprint.problems.get(&resource.node).is_some_and(Diagnostics::has_errors)
    }
}

impl<'p> ReadAhead<'p> {
    fn new(planner: &'p Planner<'p>) -> Option<Self> {
        let blueprint = planner.walk.blueprint;
        let mut readers = blueprint.resources.iter().filter(|resource| planner.waits_for_reads(resource)).peekable();
        readers.peek()?;
        let is_managed = |node| blueprint.resource_of(node).map(|resource| resource.kind == ResourceKind::Managed);
        let follows_managed =
            blueprint.graph.downstream(blueprint.graph.ids().filter(|&it| is_managed(it) == Some(true)));
        let mut graph = blueprint.graph.map(|_, _| Stage::Object, |_, _| true);

        // By node, what a read waits for in its stead. For one that the read may overtake, that is a gate, which stands
        // for the nodes upstream that it may not.
        let may_overtake = |node: NodeId| is_managed(node).unwrap_or(follows_managed[node.index()]);
        let stand_ins: Vec<_> =
            blueprint.graph.ids().map(|node| if may_overtake(node) { graph.add(Stage::Gate) } else { node }).collect();
        for node in blueprint.graph.ids().filter(|&node| may_overtake(node)) {
            let gate = stand_ins[node.index()];
            blueprint.graph.dependencies(node).for_each(|other| graph.order(stand_ins[other.index()], gate));
        }
        for resource in readers.filter(|it| blueprint.graph.dependencies(it.node).any(may_overtake)) {
            let read = graph.add(Stage::Read(resource.id));
            graph.order(stand_ins[resource.node.index()], read);
            graph.order(blueprint.providers[resource.provider].node, read);
            graph.order(read, resource.node);
        }
        Some(Self { planner, graph, doomed: blueprint.graph.ids().map(|_| AtomicBool::new(false)).collect() })
    }

    fn open_reads<'j>(&'j self, resource: &'j Resource<'j>, jobs: &mut Vec<Job<'j>>) {
        let selected = self.planner.selection.of(resource);
        for (address, stored) in self.planner.stored.of(resource) {
            for (key, objects) in &stored.instances {
                for (deposed, object) in objects.objects() {
                    let address = address.instance(key.clone());
                    if selected(&address, deposed) && object.provider_key.is_none() {
                        jobs.push(Box::new(move |_| {
                            self.read(resource, address, deposed.cloned(), object);
                            Some(())
                        }));
                    }
                }
            }
        }
    }

    fn read(
        &self,
        resource: &Resource<'_>,
        address: AbsResourceInstance,
        deposed: Option<DeposedKey>,
        stored: &state::Object,
    ) {
        if deposed.is_none() && self.doomed[resource.node.index()].load(Ordering::Relaxed) {
            return;
        }
        let instance = Instance::stored(self.planner.walk, resource, address, deposed).in_block();
        let read = EarlyRead::make(&instance, stored);
        if read.found.is_none() {
            self.doom_dependents(resource.node);
        }
        self.planner.early_reads.0.lock().insert((instance.address, instance.deposed), read);
    }

    /// Spares the reads that nothing will use. With wrong credentials, say, each of them could take long to fail.
    fn doom_dependents(&self, failed: NodeId) {
        let graph = &self.planner.walk.blueprint.graph;
        let mut pending = vec![failed];
        while let Some(node) = pending.pop() {
            pending.extend(graph.dependents(node).filter(|it| !self.doomed[it.index()].swap(true, Ordering::Relaxed)));
        }
    }
}

impl Phase for ReadAhead<'_> {
    fn open<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        match self.graph[node] {
            Stage::Object => self.planner.open(node, jobs, diags),
            Stage::Read(id) => self.open_reads(&self.planner.walk.blueprint.resources[id], jobs),
            Stage::Gate => {}
        }
    }

    fn owner(&self, node: NodeId) -> Option<NodeId> {
        match self.graph[node] {
            Stage::Object => Some(node),
            Stage::Read(id) => Some(self.planner.walk.blueprint.resources[id].node),
            Stage::Gate => None,
        }
    }

    fn close(&self, node: NodeId, outcome: Outcome) {
        if let Stage::Object = self.graph[node] {
            if outcome == Outcome::Failed {
                self.doom_dependents(node);
            }
            self.planner.close(node, outcome);
        }
    }
}
