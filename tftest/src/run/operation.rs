//! Has the engine plan, apply and destroy.

use std::sync::Arc;

use diag::{Diagnostic, Diagnostics};
use engine::{ApplyOptions, Engine, Host, Inspector, PlanOptions, Stop};
use parking_lot::Mutex;
use plan::{Mode, Plan};
use provider::{Launcher, Provider, ProviderSchema};
use state::{NullSink, State};

use super::assertions::{Verdict, judge};
use super::prepare::Prepared;
use super::scope::FileScope;
use super::{Runner, expectations};
use crate::file::Command;
use crate::{Run, Status};

pub(super) enum Product {
    Plan(Box<Plan>),
    State(State),
}

/// Keeps a run from ending the providers of the runs beside it. Its own end when it lets go of them.
struct SharedLauncher(Arc<dyn Launcher>);

impl Launcher for SharedLauncher {
    fn schema(&self, provider: &addrs::Provider) -> Result<Arc<ProviderSchema>, Diagnostic> {
        self.0.schema(provider)
    }

    fn start(&self, provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        self.0.start(provider)
    }

    fn prestart(&self, provider: &addrs::Provider) {
        self.0.prestart(provider);
    }
}

impl Runner<'_> {
    fn engine(&self, prepared: &Prepared, launcher: Arc<dyn Launcher>, stop: Stop) -> Engine {
        let host = Host { stand_ins: Some(prepared.stand_ins.clone()), stop, ..self.host.clone() };
        Engine::new(prepared.config.clone(), launcher, host)
    }

    pub(super) fn operate(
        &self,
        run: &Run,
        prepared: &Prepared,
        state: &State,
        scope: &Mutex<FileScope>,
        diags: &mut Diagnostics,
    ) -> (Status, Option<Product>) {
        let launcher = self.launcher.clone();
        let launcher = if run.parallel { Arc::new(SharedLauncher(launcher)) } else { launcher };
        let engine = self.engine(prepared, launcher, self.host.stop.clone());
        let mut verdict = None;
        let mut inspector = |module: &dyn lang::Scope| verdict = Some(judge(run, prepared, module, &mut scope.lock()));
        let mut reported = Diagnostics::new();
        let product = match run.command {
            Command::Plan => {
                let options = PlanOptions { inspector: Some(&mut inspector), ..plan_options(run, prepared) };
                engine.plan(state, options, &mut reported).map(|plan| Product::Plan(Box::new(plan)))
            }
            // Applying such a plan only stores what it has read, and evaluates nothing.
            Command::Apply if run.options.mode == Mode::RefreshOnly => {
                let options = PlanOptions { inspector: Some(&mut inspector), ..plan_options(run, prepared) };
                let plan = engine.plan(state, options, &mut reported).filter(|plan| !plan.errored);
                plan.and_then(|plan| apply(&engine, plan, prepared, None, &mut reported)).map(Product::State)
            }
            Command::Apply => {
                let Some(plan) = plan_to_apply(&engine, run, prepared, state, diags) else {
                    return (Status::Error, None);
                };
                apply(&engine, plan, prepared, Some(&mut inspector), &mut reported).map(Product::State)
            }
        };
        let missing = expectations::settle(run, &mut reported);
        diags.extend(reported);
        if diags.has_errors() {
            diags.extend(missing.into_iter().filter(|_| product.is_some()));
            return (Status::Error, product);
        }
        let mut status = match run.command {
            _ if missing.is_empty() => Status::Pass,
            Command::Plan => Status::Error,
            Command::Apply => Status::Fail,
        };
        diags.extend(missing);
        if let Some(Verdict { status: judged, diags: failures, outputs }) = verdict.filter(|_| status != Status::Error)
        {
            status = status.max(judged);
            diags.extend(failures);
            scope.lock().outputs.insert(run.name.clone(), outputs);
        }
        (status, product)
    }

    /// An interrupt does not stop this, or it would leave behind all that the test has made.
    pub(super) fn destroy(&self, prepared: &Prepared, state: &State, diags: &mut Diagnostics) -> Option<State> {
        let engine = self.engine(prepared, self.launcher.clone(), Stop::default());
        let options = PlanOptions {
            mode: Mode::Destroy,
            skip_refresh: true,
            variables: prepared.variables.clone(),
            apply_follows: true,
            ..PlanOptions::default()
        };
        let plan = engine.plan(state, options, diags).filter(|_| !diags.has_errors());
        let left = plan.and_then(|plan| apply(&engine, plan, prepared, None, diags));
        // The run has shown the configuration's warnings already.
        diags.retain(|diagnostic| {
            diagnostic.is_error() || (diagnostic.subject.is_none() && diagnostic.failed_check.is_none())
        });
        left
    }
}

fn plan_options<'a>(run: &Run, prepared: &Prepared) -> PlanOptions<'a> {
    PlanOptions {
        mode: run.options.mode,
        variables: prepared.variables.clone(),
        targets: run.options.targets.clone(),
        replace: run.options.replace.clone(),
        skip_refresh: run.options.skip_refresh,
        apply_follows: run.command == Command::Apply,
        ..PlanOptions::default()
    }
}

fn plan_to_apply(
    engine: &Engine,
    run: &Run,
    prepared: &Prepared,
    state: &State,
    diags: &mut Diagnostics,
) -> Option<Plan> {
    let plan = engine.plan(state, plan_options(run, prepared), diags);
    // Check blocks are judged again after the apply, and only that counts.
    diags.retain(|diagnostic| diagnostic.is_error() || diagnostic.failed_check.is_none());
    if diags.iter().any(|diagnostic| expectations::is_expected(run, diagnostic)) {
        diags.push(Diagnostic::warning("Expected failure while planning").detail(
            "A failure that this run expects came already in the plan, so there was nothing to apply, and the run has \
             failed. Give it command = plan.",
        ));
    }
    plan.filter(|_| !diags.has_errors())
}

fn apply(
    engine: &Engine,
    plan: Plan,
    prepared: &Prepared,
    inspector: Option<Inspector>,
    diags: &mut Diagnostics,
) -> Option<State> {
    engine.apply(plan, ApplyOptions { variables: prepared.variables.clone(), inspector }, &NullSink, diags)
}
