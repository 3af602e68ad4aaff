//! What every operation does alike: variables, locals, outputs, expansion, conditions and provider configurations.
//!
//! An operation is a [`Phase`], which says what a resource does and hands every other node back to the [`Walk`].

mod checks;
mod conditions;
mod deprecation;
mod driver;
mod ephemeral;
mod expand;
mod imports;
mod kind;
mod provider_keys;
mod providers;
mod put_off;
mod reclaim;
mod scope;
mod stopwatch;
mod stored;
mod temp_file;
mod trace;
mod unknown;
mod values;
mod witness;
mod writers;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use addrs::ModuleInstance;
use diag::{Diagnostic, Diagnostics};
use evalctx::{EvalContext, PlanRoot, Repetition, TempRoot};
use graph::{Graph, NodeId, Outcome};
use parking_lot::Mutex;
use tracing::debug_span;

pub(crate) use checks::{Checks, rules_of};
pub(crate) use conditions::Rule;
pub use conditions::error_message;
pub(crate) use expand::instance_key;
pub(crate) use imports::{ImportBlock, validate_imports};
pub(crate) use kind::WalkKind;
pub(crate) use providers::{Processes, locate};
pub(crate) use put_off::PutOff;
pub(crate) use scope::Scope;
pub(crate) use stored::{Record, StoredResources, decode, encode, mark_sensitive, raw_state, set_output, stored_whole};
pub(crate) use trace::{Origin, Place, Sought, Tracer, differs};
pub(crate) use unknown::unknown_arguments;
pub(crate) use witness::Witness;

use self::stopwatch::Stopwatch;
use crate::blueprint::{Blueprint, Node, ROOT};
use crate::{Host, Inspector, Report, StandIns, Variables};

/// A resource operation, which counts towards the parallelism. It has failed if it leaves an error, as it must if it
/// gives `None`.
pub(crate) type Job<'w> = Box<dyn FnOnce(&mut Diagnostics) -> Option<()> + Send + 'w>;

pub(crate) trait Phase: Sync {
    /// Starts a node, which has failed if this leaves an error.
    fn open<'w>(&'w self, node: NodeId, jobs: &mut Vec<Job<'w>>, diags: &mut Diagnostics);

    /// The node of the blueprint that this one is, or works for.
    fn owner(&self, node: NodeId) -> Option<NodeId> {
        Some(node)
    }

    /// What the node does, where its owner's name does not say it.
    fn name(&self, _node: NodeId) -> Option<String> {
        None
    }

    /// Whether this is a resource's node whose instances are worked on by other nodes, if at all.
    fn only_expands(&self, _node: NodeId) -> bool {
        false
    }

    /// Called when all of a node's jobs have ended, or in their stead.
    fn close(&self, _node: NodeId, _outcome: Outcome) {}
}

/// What a walk is given, whichever phase it serves.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub blueprint: &'a Blueprint<'a>,
    pub host: &'a Host,
    pub processes: &'a Processes<'a>,
    pub plan_root: &'a PlanRoot,
}

/// How one walk differs from another, apart from its phase.
pub(crate) struct Settings<'a> {
    pub kind: WalkKind,
    pub variables: &'a Variables,
    /// The result of `plantimestamp`.
    pub timestamp: Option<SystemTime>,
    /// The plan that is being applied. Outputs keep the values that it knew.
    pub planned: Option<&'a plan::Plan>,
}

impl<'a> Settings<'a> {
    pub(crate) fn new(kind: WalkKind, variables: &'a Variables) -> Self {
        Self { kind, variables, timestamp: None, planned: None }
    }
}

/// One instance of a module.
#[derive(Clone)]
pub(crate) struct ExpandedModule {
    pub context: Arc<EvalContext>,
    /// The instance that calls it, and what `count` and `each` mean in that call.
    caller: Option<(Arc<EvalContext>, Repetition)>,
}

pub(crate) struct Walk<'a> {
    pub blueprint: &'a Blueprint<'a>,
    pub host: &'a Host,
    pub settings: Settings<'a>,
    pub checks: Checks,
    pub witness: witness::Witness,
    /// Only a plan with `-allow-deferral` has this.
    pub put_off: Option<PutOff>,
    processes: &'a Processes<'a>,
    functions: functions::Context<'a>,
    pub temp: Arc<TempRoot>,
    pub plan_root: &'a PlanRoot,
    writers: writers::Writers,
    /// By module.
    members: Vec<OnceLock<Vec<ExpandedModule>>>,
    /// By provider configuration.
    configured: Vec<OnceLock<providers::Configured>>,
    conversions: values::Conversions,
    leases: ephemeral::Leases,
    pub opened: Mutex<plan::Opened>,
    diags: Mutex<Diagnostics>,
    interrupted: AtomicBool,
    started: Instant,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(ground: Ground<'a>, settings: Settings<'a>) -> Self {
        let Ground { blueprint, host, processes, plan_root } = ground;
        let members: Vec<_> = blueprint.modules.iter().map(|_| OnceLock::new()).collect();
        let context = Arc::new(EvalContext::new(ModuleInstance::root(), blueprint.modules[ROOT].shape));
        _ = members[ROOT].set(vec![ExpandedModule { context, caller: None }]);
        Self {
            blueprint,
            host,
            functions: functions::Context {
                base_directory: Path::new(&host.working_directory),
                home: host.home.as_deref(),
                impure_unknown: settings.kind.validates() || settings.kind.plans(),
                plan_timestamp: settings.timestamp,
                dialect: blueprint.modules[ROOT].config.module.dialect,
                template_depth: host.template_depth,
            },
            settings,
            checks: Checks::default(),
            witness: witness::Witness::default(),
            put_off: None,
            processes,
            temp: Arc::new(TempRoot::new(host.temp_directory.clone())),
            plan_root,
            writers: writers::Writers::default(),
            members,
            configured: blueprint.providers.iter().map(|_| OnceLock::new()).collect(),
            conversions: values::Conversions::default(),
            opened: Mutex::default(),
            leases: ephemeral::Leases::default(),
            diags: Mutex::default(),
            interrupted: AtomicBool::new(false),
            started: Instant::now(),
        }
    }

    /// Walks a graph that starts with the blueprint's nodes, then cleans up. Returns whether all of it succeeded.
    pub(crate) fn run<N: Sync>(
        &self,
        graph: &Graph<N>,
        phase: &dyn Phase,
        inspector: Option<Inspector<'_>>,
        diags: &mut Diagnostics,
    ) -> bool {
        let succeeded = self.traverse(graph, phase, diags);
        self.show_to(inspector);
        self.clean_up(diags);
        succeeded
    }

    /// The walk alone, which [`Walk::clean_up`] must follow.
    pub(crate) fn traverse<N: Sync>(&self, graph: &Graph<N>, phase: &dyn Phase, diags: &mut Diagnostics) -> bool {
        let _span = debug_span!("walk", kind = ?self.settings.kind).entered();
        let before = diags.len();
        let driver = driver::Driver { walk: self, phase, stopwatch: Stopwatch::start(graph) };
        graph::walk(graph, &self.host.parallelism.limits(), &driver);
        let (events, stopwatch) = (&self.host.events, driver.stopwatch);
        if let Some(activity) =
            self.settings.kind.activity().filter(|&it| events.wants_timings(it, stopwatch.elapsed()))
        {
            events.report(Report::Timed(stopwatch.timings(activity, graph, phase, self.blueprint)));
        }
        diags.append(&mut self.diags.lock());
        if self.interrupted.load(Ordering::Relaxed) {
            let detail = "The operation was asked to stop. What it had finished is kept, and the rest was not started.";
            diags.push(Diagnostic::error("Operation cancelled").detail(detail));
        }
        !diags.has_errors_since(before)
    }

    pub(crate) fn show_to(&self, inspector: Option<Inspector<'_>>) {
        if let Some(inspector) = inspector {
            inspector(&self.scope(ROOT, self.root()));
        }
    }

    /// Removes the temporary directories, but for those that the user wants kept after a failure.
    pub(crate) fn clean_up(&self, diags: &mut Diagnostics) {
        // A provider may still hold files there.
        if self.temp.is_in_use() {
            self.processes.shut_down();
        }
        if self.settings.kind.plans() || self.settings.kind.applies() {
            diags.extend(self.temp.sweep());
        }
        if self.host.keeps_temp && diags.has_errors() {
            diags.extend(self.temp.keep());
        }
        diags.extend(self.temp.remove());
    }

    /// Ends the walk without waiting for its values to be freed.
    pub(crate) fn dispose(self) {
        let (started, values) = (self.started, Arc::clone(&self.members(ROOT)[0].context));
        drop(self);
        crate::disposal::dispose(started, values);
    }

    /// Opens any node but those of managed resources, data sources and actions.
    pub(crate) fn open<'w>(&'w self, node: NodeId, jobs: &mut Vec<Job<'w>>, diags: &mut Diagnostics) {
        match self.blueprint.graph[node] {
            Node::ModuleStart(module) => self.expand_module(module, diags),
            Node::Variable(module, _) | Node::Local(module, _) | Node::Output(module, _) => {
                self.open_in(node, self.members(module), jobs, diags);
            }
            Node::Resource(id) => self.open_in(node, self.members(self.blueprint.resources[id].module), jobs, diags),
            Node::Check(module, check) => self.run_check(node, module, check, diags),
            Node::Provider(id) => jobs.push(Box::new(move |diags| {
                self.configure_provider(id, diags);
                Some(())
            })),
            Node::ModuleEnd(_) | Node::Action(_) | Node::Triggers(_) | Node::Close(_) => {}
        }
    }

    /// Opens a named value or an ephemeral resource in these instances of its module.
    pub(crate) fn open_in<'w>(
        &'w self,
        node: NodeId,
        members: &'w [ExpandedModule],
        jobs: &mut Vec<Job<'w>>,
        diags: &mut Diagnostics,
    ) {
        match self.blueprint.graph[node] {
            Node::Variable(module, variable) => self.set_variable(node, module, members, variable, diags),
            Node::Local(module, local) => self.set_local(module, members, local, diags),
            Node::Output(module, output) => self.set_output(node, module, members, output, diags),
            Node::Resource(id) => self.open_ephemeral(&self.blueprint.resources[id], members, &|_| false, jobs, diags),
            Node::ModuleStart(_)
            | Node::ModuleEnd(_)
            | Node::Check(..)
            | Node::Action(_)
            | Node::Triggers(_)
            | Node::Provider(_)
            | Node::Close(_) => {}
        }
    }

    /// Does one of the reads or changes that the walk was announced with.
    pub(crate) fn counted<T>(&self, work: impl FnOnce() -> T) -> T {
        self.host.events.report(Report::Started);
        let result = work();
        self.host.events.report(Report::Ended);
        result
    }

    pub(crate) fn stand_ins(&self) -> Option<&dyn StandIns> {
        self.host.stand_ins.as_deref().filter(|_| !self.settings.kind.validates())
    }

    /// The instances of a module; none before it is expanded.
    pub(crate) fn members(&self, module: usize) -> &[ExpandedModule] {
        self.members[module].get().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn set_members(&self, module: usize, members: Vec<ExpandedModule>) {
        _ = self.members[module].set(members);
    }

    pub(crate) fn root(&self) -> &EvalContext {
        &self.members(ROOT)[0].context
    }

    /// Reports the node's static mistakes. Validation goes on regardless, to find the others.
    pub(crate) fn may_open(&self, node: NodeId, diags: &mut Diagnostics) -> bool {
        let Some(problems) = self.blueprint.problems.get(&node) else { return true };
        diags.extend(problems.clone());
        !problems.has_errors() || self.settings.kind.validates()
    }
}
