//! What `plan`, `apply`, `destroy`, `refresh` and `import` share: running an operation, and showing what it does.

mod generated;
pub(crate) mod plan_file;
pub(crate) mod request;
mod targets;

use std::mem;
use std::sync::Arc;

use backend::Purpose;
use diag::{Diagnostic, Diagnostics};
use engine::{PlanOptions, Slip};
use plan::{Mode, Plan, SavedPlan};
use state::State;
use views::{Counts, Detail, LiveLine, Paint, Progress, ProgressOptions};
use workdir::{Operation, Root, Workdir};

pub(crate) use self::generated::GeneratedConfig;
use crate::command::Failure;
use crate::context::Context;
use crate::flags::Args;
use crate::streams;

/// A tree of thousands of files would push the changes off the screen.
pub(crate) const LISTED_FILES: usize = 10;

/// An operation whose progress is shown.
pub(crate) struct Run<'a> {
    cx: &'a Context,
    pub operation: Operation<'a>,
    progress: Arc<Progress>,
    slips: Vec<Slip>,
    /// In the earlier rounds. No event tells of these.
    forgotten: usize,
}

impl<'a> Run<'a> {
    pub(crate) fn begin(cx: &'a Context, workdir: &Workdir<'a>, root: Root, purpose: Purpose) -> Result<Self, Failure> {
        let progress = cx.progress();
        Ok(Self::new(cx, workdir.begin(root, purpose, progress.clone())?, progress))
    }

    pub(crate) fn load_plan(cx: &'a Context, workdir: &Workdir<'a>, saved: SavedPlan) -> Result<(Self, Plan), Failure> {
        let progress = cx.progress();
        let (operation, plan) = workdir.load_plan(saved, progress.clone())?;
        Ok((Self::new(cx, operation, progress), plan))
    }

    fn new(cx: &'a Context, operation: Operation<'a>, progress: Arc<Progress>) -> Self {
        // The process ends with the operation, and freeing a large configuration piece by piece would only delay that.
        mem::forget(operation.config().clone());
        Self { cx, operation, progress, slips: Vec::new(), forgotten: 0 }
    }

    /// A plan that failed is still returned where there is one, beside the errors.
    pub(crate) fn plan(&mut self, options: PlanOptions<'_>, diags: &mut Diagnostics) -> Option<Plan> {
        let replace = options.replace.clone();
        let plan = self.operation.plan(options, diags);
        self.progress.finish();
        self.slips =
            plan.iter().flat_map(|plan| engine::slips_in_plan(self.operation.config(), plan, &replace)).collect();
        plan
    }

    pub(crate) fn show_plan(&self, plan: &Plan) -> Result<(), Diagnostic> {
        let cx = self.cx;
        cx.emit(|events| events.plan(plan));
        if !cx.json {
            self.print_plan(plan)?;
        }
        show_slips(cx, &self.slips);
        show_timings(cx, &self.progress);
        Ok(())
    }

    pub(crate) fn print_plan(&self, plan: &Plan) -> Result<(), Diagnostic> {
        let cx = self.cx;
        let schemas = self.operation.plugins().schemas(plan.providers())?;
        cx.print(|out| views::print_plan(out, plan, &schemas, cx.detail, cx.style()))?;
        if plan.applyable() {
            cx.print(|out| views::print_plan_files(out, &plan.files, LISTED_FILES, cx.style()));
        }
        Ok(())
    }

    /// Applies the plan and reports. `is_destroy` chooses the closing line.
    pub(crate) fn apply(self, plan: Plan, args: &Args, is_destroy: bool) -> Result<(), Failure> {
        let Self { cx, operation, progress, forgotten, .. } = self;
        let (mode, defers) = (plan.mode, !plan.deferred.is_empty());
        let (left_behind, forgotten) =
            (left_behind(&plan, args), Counts::of_plan(&plan).forgotten.map(|last| last + forgotten));
        let state = show_outcome(cx, &progress, operation.apply(plan))?;
        show_counts(cx, Counts { forgotten, ..progress.finish() }, is_destroy);
        if defers {
            let again = if mode == Mode::Normal { "Plan and apply again" } else { "Apply the configuration" };
            announce(cx, &format!("Some work was deferred, and remains to be done. {again} with -allow-deferral."));
        }
        show_timings(cx, &progress);
        if !is_destroy {
            show_outputs(cx, &state);
        }
        mem::forget(state);
        match left_behind {
            Some(error) if error.is_error() => return Err(error.into()),
            Some(note) => announce(cx, &note.detail),
            None => {}
        }
        Ok(())
    }

    /// Applies a plan that another is to follow.
    pub(crate) fn apply_round(&mut self, plan: Plan, number: usize) -> Result<(), Failure> {
        self.forgotten += Counts::of_plan(&plan).forgotten.unwrap_or(0);
        show_outcome(self.cx, &self.progress, self.operation.apply_round(plan))?;
        show_timings(self.cx, &self.progress);
        announce(
            self.cx,
            &format!("Round {number} is applied and saved. Planning round {}, for what was deferred.", number + 1),
        );
        Ok(())
    }

    /// Ends with work whose progress is sent before anything else is shown.
    pub(crate) fn end_with<T>(self, work: impl FnOnce(Operation<'a>) -> T) -> T {
        let result = work(self.operation);
        self.progress.finish();
        show_timings(self.cx, &self.progress);
        result
    }
}

/// What a destroy has to say if it only forgets some of its objects.
fn left_behind(plan: &Plan, args: &Args) -> Option<Diagnostic> {
    let count = plan.changes.iter().filter(|change| plan.mode == Mode::Destroy && change.action.forgets()).count();
    let objects = if count == 1 { "object was" } else { "objects were" };
    let detail = format!("{count} {objects} forgotten and not destroyed, because of destroy = false.");
    let summary = "Destroy was successful but left behind forgotten instances";
    (count > 0).then(|| match plan.dialect.fails_a_destroy_that_forgets() && !args.switch("suppress-forget-errors") {
        true => Diagnostic::error(summary)
            .detail(format!("{detail} To exit with 0 all the same, use -suppress-forget-errors.")),
        false => Diagnostic::warning(summary).detail(detail),
    })
}

/// Shows what an apply has to say and, if it has failed, what became of each step.
fn show_outcome(cx: &Context, progress: &Progress, state: workdir::Result<State>) -> Result<State, Failure> {
    progress.finish();
    cx.show(state.as_ref().err().map_or(&[], |errors| errors));
    state.map_err(|_| {
        if !cx.json {
            cx.out.text(&views::account_text(&progress.take_unfinished(), cx.style()));
        }
        show_timings(cx, progress);
        Failure::Reported
    })
}

fn show_counts(cx: &Context, counts: Counts, is_destroy: bool) {
    cx.emit(|events| events.applied(counts, is_destroy));
    if !cx.json {
        cx.out.line(format_args!("\n{}", cx.paint(Paint::BoldGreen, counts.closing_line(is_destroy))));
    }
}

pub(crate) fn show_slips(cx: &Context, slips: &[Slip]) {
    slips.iter().for_each(|slip| announce(cx, &views::slip_text(slip)));
}

fn announce(cx: &Context, text: &str) {
    cx.emit(|events| events.log(text));
    if !cx.json {
        cx.out.line(format_args!("\n{}", cx.paint(Paint::BoldYellow, cx.style().wrap(text))));
    }
}

fn show_timings(cx: &Context, progress: &Progress) {
    for timings in progress.take_timings() {
        if cx.timings {
            cx.emit(|events| events.timings(&timings));
        }
        if !cx.json {
            cx.out.text(&views::timings_text(&timings, cx.timings, cx.style()));
        }
    }
}

pub(crate) fn show_outputs(cx: &Context, state: &State) {
    cx.emit(|events| events.outputs(&state.outputs));
    if !cx.json && !state.outputs.is_empty() {
        let heading = cx.paint(Paint::BoldGreen, "Outputs:");
        cx.out.bytes(format!("\n{heading}\n\n{}", views::outputs_text(&state.outputs, cx.style())));
    }
}

impl Context {
    fn progress(&self) -> Arc<Progress> {
        let is_told = !self.json && !self.concise;
        let is_watched = is_told && !self.in_automation() && self.out.is_terminal();
        let can_redraw = || sys::env::text("TERM").is_none_or(|name| name != "dumb");
        Arc::new(Progress::new(ProgressOptions {
            text: is_told.then(|| (self.out.printer(), self.style())),
            events: self.events().cloned(),
            live_line: (is_watched && can_redraw()).then(|| Box::new(streams::show_live_line) as LiveLine),
            plans_quietly: self.detail == Detail::Lines,
            timings: self.timings,
        }))
    }
}
