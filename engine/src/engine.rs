//! The operations.

use std::sync::Arc;
use std::time::Instant;

use addrs::{AbsResourceInstance, Target};
use config::Config;
use diag::Diagnostics;
use plan::{Mode, Plan};
use provider::Launcher;
use rustc_hash::FxHashSet;
use state::{Sink, State};
use tracing::debug_span;

use crate::blueprint::{Blueprint, Extent};
use crate::walk::{Ground, Processes};
use crate::{ApplyOptions, Host, Inspector, ObjectGraph, PlanOptions, Variables, moves, planning};

/// One configuration, ready for any number of operations. Call them on a thread with a stack of [`crate::STACK_SIZE`].
pub struct Engine {
    config: Arc<Config>,
    launcher: Arc<dyn Launcher>,
    host: Host,
}

impl Engine {
    pub fn new(config: Arc<Config>, launcher: Arc<dyn Launcher>, host: Host) -> Self {
        Self { config, launcher, host }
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
        if diags.has_errors() {
            return None;
        }
        diags.extend((!options.targets.is_empty()).then(planning::targeting_warning));
        let statements = diags.report(moves::Statements::new(blueprint))?;
        let moved = statements.apply(blueprint, state, &processes, diags)?;
        diags.report(planning::check_moves(&options.targets, &moved))?;

        // Only now is it clear which objects have no block.
        let with_orphans;
        let blueprint = if blueprint.covers(&moved.state) {
            blueprint
        } else {
            let extent = Extent { state: Some(&moved.state), targets: &options.targets, imported: false };
            with_orphans = Blueprint::build(&self.config, extent, &*self.launcher, diags)?;
            &with_orphans
        };
        let before = diags.len();
        let mut plan = planning::plan(self.ground(blueprint, &processes), &statements, &moved, &mut options, diags)?;
        drop(processes);
        if options.mode == Mode::Destroy && !diags.has_errors_since(before) {
            let processes = self.processes(options.apply_follows);
            planning::plan_deletes(self.ground(blueprint, &processes), &options.variables, &mut plan, diags);
        }
        diags.extend(planning::warnings(blueprint, &plan));
        // A cycle must never be first found after approval.
        plan.errored =
            diags.has_errors_since(before) || diags.report(crate::schedule::check_order(blueprint, &plan)).is_none();
        Some(plan)
    }

    /// Returns the state as an ordinary plan would start from it, so outputs follow the configuration where they can.
    pub fn refresh(
        &self,
        state: &State,
        variables: Variables,
        targets: Vec<Target>,
        diags: &mut Diagnostics,
    ) -> Option<State> {
        let plan = self.plan(state, PlanOptions { variables, targets, ..PlanOptions::default() }, diags)?;
        // As in Terraform, only an apply records the results of checks, and the old ones may no longer hold.
        (!plan.errored).then(|| State { checks: Vec::new(), ..plan.prior_state })
    }

    /// Returns the new state, also after errors. `None` means that nothing was done and the sink was never begun.
    pub fn apply(
        &self,
        plan: Plan,
        options: ApplyOptions<'_>,
        sink: &dyn Sink,
        diags: &mut Diagnostics,
    ) -> Option<State> {
        let _span = debug_span!("apply").entered();
        let started = Instant::now();
        let state = self.operate(changing(&plan.prior_state), diags, |blueprint, diags| {
            crate::applying::apply(self.ground(blueprint, &self.processes(false)), &plan, options, sink, diags)
        });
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
            planning::import_one(self.ground(blueprint, &self.processes(false)), state, variables, address, id, diags)
        })
    }

    /// The order in which a plan's changes would be made.
    pub fn apply_graph(&self, plan: &Plan, diags: &mut Diagnostics) -> Option<ObjectGraph> {
        self.operate(changing(&plan.prior_state), diags, |blueprint, diags| {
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

    fn operate<T>(
        &self,
        extent: Extent<'_>,
        diags: &mut Diagnostics,
        operation: impl FnOnce(&Blueprint<'_>, &mut Diagnostics) -> Option<T>,
    ) -> Option<T> {
        let mut found = Diagnostics::new();
        let blueprint = Blueprint::build(&self.config, extent, &*self.launcher, &mut found);
        let result = blueprint.and_then(|blueprint| operation(&blueprint, &mut found));
        // Validation, planning and each instance of a block may all say the same.
        #[expect(clippy::mutable_key_type, reason = "a source file only caches where its lines start")]
        let mut seen = FxHashSet::default();
        diags.extend(found.iter().filter(|&diagnostic| seen.insert(diagnostic)).cloned());
        result
    }

    /// With `keep_spare`, another walk follows, whose providers can start meanwhile.
    fn processes(&self, keep_spare: bool) -> Processes<'_> {
        Processes::new(&*self.launcher, &self.host.stop, keep_spare)
    }

    fn ground<'a>(&'a self, blueprint: &'a Blueprint<'a>, processes: &'a Processes<'a>) -> Ground<'a> {
        Ground { blueprint, host: &self.host, processes }
    }

    /// Starts the configuration's providers side by side, without waiting. A caller with slow work to do before an
    /// operation can call this first.
    pub fn prestart(&self) {
        let resources = self.config.walk().flat_map(|config| config.module.resources.values());
        let providers: FxHashSet<_> = resources.map(|resource| &resource.provider).collect();
        providers.into_iter().for_each(|provider| self.launcher.prestart(provider));
    }
}

/// An apply has no targets: it follows the planned actions, and stores what the whole configuration says.
fn changing(state: &State) -> Extent<'_> {
    Extent { state: Some(state), targets: &[], imported: true }
}
