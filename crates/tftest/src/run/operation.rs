//! Has the engine plan and apply.

use std::sync::Arc;

use diag::{Diagnostic, Diagnostics};
use engine::{ApplyOptions, Engine, Host, Inspector, PlanOptions, Rounds, Stop};
use parking_lot::Mutex;
use plan::{Action, Mode, Plan};
use provider::{Launcher, Provider, ProviderSchema};
use state::NullSink;

use super::assertions::judge;
use super::holdings::Holdings;
use super::prepare::Prepared;
use super::scope::FileScope;
use super::{Runner, expectations};
use crate::file::Command;
use crate::mock::RunStandIns;
use crate::record::OwnChanges;
use crate::{Record, Run, RunResult, Status};

pub(super) enum Product {
    Plan(Box<Plan>),
    Applied(Box<Holdings>),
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

    fn provisioner(&self, name: &str) -> Option<Result<Arc<provider::ProvisionerPlugin>, Diagnostic>> {
        self.0.provisioner(name)
    }

    fn prestart(&self, provider: &addrs::Provider) {
        self.0.prestart(provider);
    }
}

impl Runner<'_> {
    pub(super) fn engine(
        &self,
        prepared: &Prepared,
        stand_ins: Arc<RunStandIns>,
        launcher: Arc<dyn Launcher>,
        stop: Stop,
    ) -> Engine {
        // No workspace has a space in its name.
        let plan_scope = Some(format!("test {}", prepared.state_key));
        let host = Host { stand_ins: Some(stand_ins), plan_scope, stop, ..self.host.clone() };
        Engine::new(prepared.config.clone(), launcher, host)
    }

    pub(super) fn operate(
        &self,
        run: &Run,
        prepared: &Prepared,
        (holdings, record): (&Holdings, &Record),
        scope: &Mutex<FileScope>,
        result: &mut RunResult,
    ) -> (Status, Option<Product>) {
        let diags = &mut result.diags;
        let launcher = self.launcher.clone();
        let launcher = if run.parallel { Arc::new(SharedLauncher(launcher)) } else { launcher };
        let engine = self.engine(prepared, prepared.stand_ins.clone(), launcher, self.host.stop.clone());
        let state = &holdings.state;
        let options = PlanOptions { allow_deferral: self.allow_deferral, ..plan_options(run, prepared) };
        let mut rounds = Rounds::new(options);
        let applied = |holdings| Product::Applied(Box::new(holdings));
        let mut verdict = None;
        let mut inspector = |module: &dyn lang::Scope| verdict = Some(judge(run, prepared, module, &mut scope.lock()));
        let mut reported = Diagnostics::new();
        let product = match run.command {
            Command::Plan => {
                let options = PlanOptions { inspector: Some(&mut inspector), ..rounds.options() };
                engine.plan(state, options, &mut reported).map(|plan| Product::Plan(Box::new(plan)))
            }
            // Applying such a plan only stores what it has read, and evaluates nothing.
            Command::Apply if run.options.mode == Mode::RefreshOnly => {
                let options = PlanOptions { inspector: Some(&mut inspector), ..rounds.options() };
                let plan = engine.plan(state, options, &mut reported).filter(|plan| !plan.errored);
                plan.and_then(|plan| self.apply(&engine, plan, prepared, (holdings, record), None, &mut reported))
                    .map(applied)
            }
            Command::Apply => {
                // What the earlier rounds have made must be torn down, whatever becomes of the later ones.
                let mut so_far = None;
                loop {
                    let holdings = so_far.as_ref().unwrap_or(holdings);
                    let plan = plan_to_apply(&engine, run, rounds.options(), &holdings.state, diags);
                    let more_follow = plan.as_ref().and_then(|plan| diags.report(rounds.admit(&prepared.config, plan)));
                    let Some((plan, more_follow)) = plan.zip(more_follow) else {
                        return (Status::Error, so_far.map(applied));
                    };
                    let inspector: Option<Inspector> = if more_follow { None } else { Some(&mut inspector) };
                    so_far =
                        self.apply(&engine, plan, prepared, (holdings, record), inspector, &mut reported).or(so_far);
                    if !more_follow || reported.has_errors() {
                        break so_far.map(applied);
                    }
                }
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
        if let Some(verdict) = verdict.filter(|_| status != Status::Error) {
            status = status.max(verdict.status);
            diags.extend(verdict.diags);
            result.failed_assertions = verdict.failed_assertions;
            scope.lock().outputs.insert(run.name.clone(), verdict.outputs);
        }
        (status, product)
    }

    /// Returns the holdings afterwards, also after errors. `None` means that nothing was done.
    pub(super) fn apply(
        &self,
        engine: &Engine,
        mut plan: Plan,
        prepared: &Prepared,
        (holdings, record): (&Holdings, &Record),
        inspector: Option<Inspector>,
        diags: &mut Diagnostics,
    ) -> Option<Holdings> {
        let mut holdings = diags.report(holdings.admit(&mut plan, prepared))?;
        let options = ApplyOptions { variables: prepared.variables.clone(), inspector };
        let makes_something = plan.changes.iter().any(|it| it.action != Action::NoOp && holdings.owns(&it.address));
        if record.path().is_none() && !(makes_something && self.records.can_be_kept(diags)) {
            holdings.settle(engine.apply(plan, options, &NullSink, diags)?);
            return Some(holdings);
        }
        let mut store = self.records.open(record, diags)?;
        let sink = OwnChanges { sink: store.sink(), made: &holdings.made, owns: &|address| holdings.owns(address) };
        let state = engine.apply(plan, options, &sink, diags)?;
        holdings.settle(state);
        diags.report(store.write(&holdings.made).map_err(|unsaved| unsaved.diagnostic));
        Some(holdings)
    }
}

fn plan_options<'a>(run: &Run, prepared: &Prepared) -> PlanOptions<'a> {
    PlanOptions {
        mode: run.options.mode,
        variables: prepared.variables.clone(),
        targets: addrs::Targeting::only(run.options.targets.clone()),
        replace: run.options.replace.clone(),
        refresh: if run.options.skip_refresh { engine::Refresh::None } else { engine::Refresh::All },
        apply_follows: run.command == Command::Apply,
        ..PlanOptions::default()
    }
}

fn plan_to_apply(
    engine: &Engine,
    run: &Run,
    options: PlanOptions<'_>,
    state: &state::State,
    diags: &mut Diagnostics,
) -> Option<Plan> {
    let plan = engine.plan(state, options, diags);
    // Check blocks are judged again after the apply, and only that counts.
    diags.retain(|diagnostic| diagnostic.is_error() || diagnostic.failed_check.is_none());
    if diags.iter().any(expectations::expected_by(run)) {
        diags.push(Diagnostic::warning("Expected failure while planning").detail(
            "A failure that this run expects came already in the plan, so there was nothing to apply, and the run has \
             failed. Give it command = plan.",
        ));
    }
    plan.filter(|_| !diags.has_errors())
}
