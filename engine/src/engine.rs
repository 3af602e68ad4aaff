//! The operations.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;

use addrs::AbsResourceInstance;
use config::Config;
use diag::Diagnostics;
use evalctx::PlanRoot;
use plan::{Mode, Plan};
use provider::Launcher;
use rustc_hash::FxHashSet;
use state::{Sink, State};
use tracing::debug_span;

use crate::blueprint::{Blueprint, Extent};
use crate::walk::{Ground, Processes, Settings, Walk, WalkKind};
use crate::{
    ApplyOptions, Host, Inspector, ObjectGraph, PlanOptions, QuerySink, Variables, destroy_files, moves, planning,
};

/// One configuration, ready for any number of operations. Call them on a thread with a stack of [`crate::STACK_SIZE`].
pub struct Engine {
    config: Arc<Config>,
    launcher: Arc<dyn Launcher>,
    host: Host,
    /// It lasts from a plan to its apply.
    plan_root: PlanRoot,
}

impl Engine {
    pub fn new(config: Arc<Config>, launcher: Arc<dyn Launcher>, host: Host) -> Self {
        let plan_root =
            PlanRoot::new(host.working_directory.clone(), host.plan_scope.as_ref().unwrap_or(&host.workspace));
        Self { config, launcher, host, plan_root }
    }

    /// Replaces the configuration, before any operation.
    pub fn reconfigure(&mut self, config: Arc<Config>) {
        self.config = config;
    }

    pub fn validate(&self, diags: &mut Diagnostics) {
        let _span = debug_span!("validate").entered();
        self.prestart();
        self.operate(Extent::default(), diags, |blueprint, diags| {
            crate::validate::validate(self.ground(blueprint, &self.processes(false)), diags);
            Some(())
        });
    }

    /// Validates first. A plan that comes with errors is `errored`: it can be shown but not applied.
    pub fn plan(&self, state: &State, options: PlanOptions<'_>, diags: &mut Diagnostics) -> Option<Plan> {
        let _span = debug_span!("plan").entered();
        diags.report(planning::check_options(&options))?;
        self.prestart();
        let targets = options.targets.clone();
        self.operate(Extent { targets: &targets, ..Extent::default() }, diags, |blueprint, diags| {
            self.validate_and_plan(blueprint, state, options, diags)
        })
    }

    fn validate_and_plan(
        &self,
        blueprint: &Blueprint<'_>,
        state: &State,
        mut options: PlanOptions<'_>,
        diags: &mut Diagnostics,
    ) -> Option<Plan> {
        let processes = self.processes(options.apply_follows || options.mode == Mode::Destroy);
        crate::validate::validate(self.ground(blueprint, &processes), diags);
        diags.extend(blueprint.not_removed.clone());
        diags.extend(options.invoke.iter().filter_map(|address| planning::check_invoked(blueprint, address).err()));
        if diags.has_errors() {
            return None;
        }
        diags.extend(planning::targeting_warning(&options.targets));
        let statements = diags.report(moves::Statements::new(blueprint))?;
        let moved = statements.apply(blueprint, state, &processes, diags)?;
        diags.report(planning::check_moves(blueprint, &options.targets, &moved))?;

        // Only now is it clear which objects have no block.
        let with_orphans;
        let blueprint = if blueprint.covers(&moved.state) {
            blueprint
        } else {
            let extent = Extent { state: Some(&moved.state), targets: &options.targets, imported: false };
            with_orphans = self.blueprint(extent, diags)?;
            &with_orphans
        };
        let before = diags.len();
        self.claim_plan_root(blueprint, diags)?;
        let mut plan = planning::plan(self.ground(blueprint, &processes), &statements, &moved, &mut options, diags)?;
        drop(processes);
        if options.mode == Mode::Destroy && !diags.has_errors_since(before) {
            let processes = self.processes(options.apply_follows);
            planning::plan_deletes(self.ground(blueprint, &processes), &options.variables, &mut plan, diags);
        }
        diags.extend(planning::deferred_trigger(blueprint, &plan, &options));
        if !diags.has_errors_since(before) {
            self.rehearse_destroy_files(blueprint, &plan, &options.variables, diags);
            plan.files = diags.report(self.plan_root.files()).unwrap_or_default();
        }
        diags.extend(planning::warnings(blueprint, &plan));
        // A cycle must never be first found after approval.
        plan.errored =
            diags.has_errors_since(before) || diags.report(crate::schedule::check_order(blueprint, &plan)).is_none();
        Some(plan)
    }

    /// A file that cannot be built must not be first missed after approval.
    fn rehearse_destroy_files(
        &self,
        blueprint: &Blueprint<'_>,
        plan: &Plan,
        variables: &Variables,
        diags: &mut Diagnostics,
    ) {
        let users = destroy_files::users(blueprint, plan);
        if !users.is_empty() {
            let processes = self.processes(false);
            let settings =
                Settings { timestamp: Some(plan.timestamp), ..Settings::new(WalkKind::PlanDestroyFiles, variables) };
            let walk = Walk::new(self.ground(blueprint, &processes), settings);
            destroy_files::build(&walk, plan, &users, diags);
            walk.close_all(diags);
            walk.clean_up(diags);
        }
    }

    /// Starts from an empty root, if the configuration uses one.
    fn claim_plan_root(&self, blueprint: &Blueprint<'_>, diags: &mut Diagnostics) -> Option<()> {
        diags.extend(self.plan_root.remove());
        let claim = || self.plan_root.claim(self.host.lock_timeout, || self.host.stop.is_requested());
        if blueprint.uses_path_plan { diags.report(claim()) } else { Some(()) }
    }

    /// Removes what a plan has left under `path.plan`, after which it can be neither saved nor applied. An apply does
    /// this itself, and so does dropping the engine.
    pub fn remove_plan_files(&self) -> Diagnostics {
        if !self.plan_root.is_held() {
            return Diagnostics::new();
        }
        // A provider may still hold files there.
        self.launcher.shut_down();
        self.plan_root.remove()
    }

    /// Returns the state as an ordinary plan would start from it, so outputs follow the configuration where they can.
    pub fn refresh(&self, state: &State, options: PlanOptions<'_>, diags: &mut Diagnostics) -> Option<State> {
        let PlanOptions { variables, targets, allow_deferral, .. } = options;
        let plan =
            self.plan(state, PlanOptions { variables, targets, allow_deferral, ..PlanOptions::default() }, diags)?;
        // As in Terraform, only an apply records the results of checks, and the old ones may no longer hold.
        (!plan.errored).then(|| State { checks: Vec::new(), ..plan.prior_state })
    }

    /// Returns the new state, also after errors. `None` means that nothing was done and the sink was never begun.
    pub fn apply(
        &self,
        mut plan: Plan,
        options: ApplyOptions<'_>,
        sink: &dyn Sink,
        diags: &mut Diagnostics,
    ) -> Option<State> {
        let _span = debug_span!("apply").entered();
        let started = Instant::now();
        let mut files = std::mem::take(&mut plan.files);
        let state = self.operate(changing(&changed_part(&plan)), diags, |blueprint, diags| {
            if files.is_packed() || !self.plan_root.is_held() {
                self.claim_plan_root(blueprint, diags)?;
                diags.report(self.plan_root.restore(&mut files))?;
            }
            crate::applying::apply(self.ground(blueprint, &self.processes(false)), &plan, options, sink, diags)
        });
        diags.extend(self.remove_plan_files());
        crate::disposal::dispose(started, plan);
        state
    }

    /// Evaluates the configuration with resources as the state has them. Variables without a value are unknown.
    pub fn inspect(&self, state: &State, variables: Variables, inspector: Inspector<'_>, diags: &mut Diagnostics) {
        let _span = debug_span!("inspect").entered();
        self.operate(Extent::default(), diags, |blueprint, diags| {
            crate::inspect::inspect(
                self.ground(blueprint, &self.processes(false)),
                state,
                &variables,
                inspector,
                diags,
            );
            Some(())
        });
    }

    /// Returns the state with one more object in it.
    pub fn import(
        &self,
        state: &State,
        variables: &Variables,
        address: &AbsResourceInstance,
        id: &str,
        diags: &mut Diagnostics,
    ) -> Option<State> {
        let _span = debug_span!("import").entered();
        self.operate(Extent::default(), diags, |blueprint, diags| {
            self.claim_plan_root(blueprint, diags)?;
            planning::import_one(self.ground(blueprint, &self.processes(false)), state, variables, address, id, diags)
        })
    }

    /// Validates, and then tells the sink what the configuration's `list` blocks find.
    pub fn query(&self, state: &State, variables: &Variables, sink: &dyn QuerySink, diags: &mut Diagnostics) {
        let _span = debug_span!("query").entered();
        self.operate(Extent::default(), diags, |blueprint, diags| {
            let processes = self.processes(false);
            crate::validate::validate(self.ground(blueprint, &processes), diags).then_some(())?;
            let moved = diags.report(moves::Statements::new(blueprint))?.apply(blueprint, state, &processes, diags)?;
            self.claim_plan_root(blueprint, diags)?;
            planning::query(self.ground(blueprint, &processes), &moved, variables, sink, diags);
            Some(())
        });
    }

    /// The order in which a plan's changes would be made.
    pub fn apply_graph(&self, plan: &Plan, diags: &mut Diagnostics) -> Option<ObjectGraph> {
        self.operate(changing(&changed_part(plan)), diags, |blueprint, diags| {
            diags.report(crate::schedule::export_apply(blueprint, plan))
        })
    }

    /// The order in which the state's objects would be destroyed.
    pub fn destroy_graph(&self, state: &State, diags: &mut Diagnostics) -> Option<ObjectGraph> {
        self.operate(changing(state), diags, |blueprint, diags| {
            diags.report(crate::schedule::export_destroy(blueprint, state))
        })
    }

    /// The order in which the configuration's objects are evaluated.
    pub fn graph(&self, diags: &mut Diagnostics) -> Option<ObjectGraph> {
        self.operate(Extent::default(), diags, |blueprint, _| Some(blueprint.export()))
    }

    /// The same graph, if it has a cycle and so no order.
    pub fn cyclic_graph(&self) -> Option<ObjectGraph> {
        Blueprint::export_cyclic(&self.config, &*self.launcher)
    }

    fn operate<T>(
        &self,
        extent: Extent<'_>,
        diags: &mut Diagnostics,
        operation: impl FnOnce(&Blueprint<'_>, &mut Diagnostics) -> Option<T>,
    ) -> Option<T> {
        let mut found = Diagnostics::new();
        let blueprint = self.blueprint(extent, &mut found);
        let result = blueprint.and_then(|blueprint| operation(&blueprint, &mut found));
        // Validation, planning and each instance of a block may all say the same.
        diags.extend(found.without_repeats());
        result
    }

    fn blueprint(&self, extent: Extent<'_>, diags: &mut Diagnostics) -> Option<Blueprint<'_>> {
        let mut blueprint = Blueprint::build(&self.config, extent, &*self.launcher, diags)?;
        // A test must be able to take down all that it has made, so a resource's `destroy = false` does not count.
        if self.host.stand_ins.is_some() {
            blueprint.resources.iter_mut().filter(|it| it.config.is_some()).for_each(|it| it.destroy = None);
        }
        Some(blueprint)
    }

    /// With `keep_spare`, another walk follows, whose providers can start meanwhile.
    fn processes(&self, keep_spare: bool) -> Processes<'_> {
        Processes::new(&*self.launcher, &self.host.stop, keep_spare)
    }

    fn ground<'a>(&'a self, blueprint: &'a Blueprint<'a>, processes: &'a Processes<'a>) -> Ground<'a> {
        Ground { blueprint, host: &self.host, processes, plan_root: &self.plan_root }
    }

    /// Starts the configuration's providers side by side, without waiting. A caller with slow work to do before an
    /// operation can call this first.
    pub fn prestart(&self) {
        let modules = || self.config.walk().map(|config| &config.module);
        let resources = modules().flat_map(|module| module.resources.values()).map(|resource| &resource.provider);
        let actions = modules().flat_map(|module| module.actions.values()).map(|action| &action.provider);
        let providers: FxHashSet<_> = resources.chain(actions).collect();
        providers.into_iter().for_each(|provider| self.launcher.prestart(provider));
    }
}

/// As much of the prior state as the apply needs nodes for. An object whose move is deferred has neither a block nor,
/// perhaps, a provider at its old address.
fn changed_part(plan: &Plan) -> Cow<'_, State> {
    let mut state = Cow::Borrowed(&plan.prior_state);
    if !plan.deferred.is_empty() {
        let changed: FxHashSet<_> = plan.changes.iter().map(|change| change.address.containing()).collect();
        state.to_mut().resources.retain(|address, _| changed.contains(address));
    }
    state
}

/// An apply has no targets: it follows the planned actions, and stores what the whole configuration says.
fn changing(state: &State) -> Extent<'_> {
    Extent { state: Some(state), imported: true, ..Extent::default() }
}
