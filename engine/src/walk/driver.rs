//! Has the graph's walk do a phase's work: gathers its diagnostics, heeds a stop, and tells what kind of work a node is.

use std::sync::atomic::Ordering;

use diag::{Diagnostic, Diagnostics};
use graph::{NodeId, Outcome};
use tracing::debug_span;

use super::stopwatch::Stopwatch;
use super::{Job, Phase, Walk};
use crate::Parallelism;
use crate::blueprint::{Node, ResourceKind};

/// How much longer a job is taken to last if it waits on the outside world. Nothing tells how long it really will.
const WAITING: u64 = 1000;

pub(super) struct Driver<'w> {
    pub walk: &'w Walk<'w>,
    pub phase: &'w dyn Phase,
    pub stopwatch: Stopwatch,
}

impl Driver<'_> {
    /// Runs one piece of work unless the operation is stopping, and returns whether it succeeded.
    fn attempt(&self, node: NodeId, work: impl FnOnce(&mut Diagnostics) -> Option<()>) -> bool {
        if self.walk.host.stop.is_requested() {
            self.walk.interrupted.store(true, Ordering::Relaxed);
            return false;
        }
        let mut diags = Diagnostics::new();
        // Work that gave up in silence would count as done, and what waits for it would start.
        if work(&mut diags).is_none() && !diags.has_errors() {
            let detail =
                format!("The work on {} was given up without a cause. This is a bug in Tuff.", self.label(node));
            diags.push(Diagnostic::error("Operation left unfinished").detail(detail));
        }
        let succeeded = !diags.has_errors();
        if !diags.is_empty() {
            self.walk.diags.lock().append(&mut diags);
        }
        succeeded
    }

    fn label(&self, node: NodeId) -> String {
        self.phase.owner(node).map(|owner| self.walk.blueprint.label(owner)).unwrap_or_default()
    }

    fn owner(&self, node: NodeId) -> Option<Node<'_>> {
        self.phase.owner(node).map(|owner| self.walk.blueprint.graph[owner])
    }
}

impl<'w> graph::Visitor for Driver<'w> {
    type Job = Job<'w>;

    fn open(&self, node: NodeId) -> Option<Vec<Job<'w>>> {
        let _span = debug_span!("node", label = %self.label(node)).entered();
        let mut jobs = Vec::new();
        let open = |diags: &mut Diagnostics| {
            self.phase.open(node, &mut jobs, diags);
            Some(())
        };
        self.attempt(node, open).then_some(jobs)
    }

    fn run(&self, node: NodeId, job: Job<'w>) -> bool {
        let _span = debug_span!("job", label = %self.label(node)).entered();
        self.attempt(node, |diags| self.stopwatch.time(node, || job(diags)))
    }

    fn waits(&self, node: NodeId) -> bool {
        let blueprint = self.walk.blueprint;
        let is_plugin = |id: usize| !blueprint.providers[id].address.provider.is_built_in();
        match self.owner(node) {
            Some(Node::Provider(id)) => is_plugin(id),
            Some(Node::Resource(id)) => {
                let resource = &blueprint.resources[id];
                let provisions = self.walk.settings.kind.applies() && !resource.provisioners.is_empty();
                provisions || resource.kind != ResourceKind::Managed || is_plugin(resource.provider)
            }
            Some(Node::Action(_) | Node::Triggers(_)) => true,
            _ => false,
        }
    }

    fn duration(&self, node: NodeId) -> u64 {
        match self.owner(node) {
            Some(Node::Provider(_) | Node::Resource(_) | Node::Action(_)) if !self.phase.only_expands(node) => {
                if self.waits(node) { WAITING } else { 1 }
            }
            _ => 0,
        }
    }

    fn pool(&self, node: NodeId) -> usize {
        let blueprint = self.walk.blueprint;
        let Some(id) = self.phase.owner(node).and_then(|owner| blueprint.provider_of(owner)) else {
            return Parallelism::GENERAL_POOL;
        };
        self.walk.host.parallelism.pool_of(&blueprint.providers[id].address.provider)
    }

    fn close(&self, node: NodeId, outcome: Outcome) {
        // Whatever has failed, what was opened is closed.
        if let Some(Node::Close(id)) = self.owner(node) {
            let _span = debug_span!("job", label = %self.label(node)).entered();
            let mut diags = self.walk.close_ephemeral(&self.walk.blueprint.resources[id]);
            self.walk.diags.lock().append(&mut diags);
        }
        self.phase.close(node, outcome);
    }
}
