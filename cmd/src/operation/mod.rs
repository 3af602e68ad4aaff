//! What `plan`, `apply`, `destroy`, `refresh` and `import` share: running an operation, and showing what it does.

mod generated;
pub(crate) mod plan_file;
pub(crate) mod request;

use std::mem;
use std::sync::Arc;

use backend::Purpose;
use diag::{Diagnostic, Diagnostics};
use engine::{PlanOptions, Slip};
use plan::{Plan, SavedPlan};
use state::State;
use views::{Counts, Detail, LiveLine, Paint, Progress, ProgressOptions};
use workdir::{Operation, Root, Workdir};

pub(crate) use self::generated::GeneratedConfig;
use crate::command::Failure;
use crate::context::Context;
use crate::streams;

/// A tree of thousands of files would push the changes off the screen.
pub(crate) const LISTED_FILES: usize = 10;

/// An operation whose progress is shown.
pub(crate) struct Run<'a> {
    cx: &'a Context,
    pub operation: Operation<'a>,
    progress: Arc<Progress>,
    slips: Vec<Slip>,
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
        Self { cx, operation, progress, slips: Vec::new() }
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
        let providers = plan.changes.iter().chain(&plan.drift).map(|change| &change.provider.provider);
        let schemas = self.operation.plugins().schemas(providers)?;
        cx.print(|out| views::print_plan(out, plan, &schemas, cx.detail, cx.style()))?;
        if plan.applyable() {
            cx.print(|out| views::print_plan_files(out, &plan.files, LISTED_FILES, cx.style()));
        }
        Ok(())
    }

    /// Applies the plan and reports. `is_destroy` chooses the closing line.
    pub(crate) fn apply(self, plan: Plan, is_destroy: bool) -> Result<(), Failure> {
        let Self { cx, operation, progress, .. } = self;
        let forgotten = Counts::of_plan(&plan).forgotten;
        let state = operation.apply(plan);
        let counts = Counts { forgotten, ..progress.finish() };
        let state = state.map_err(|errors| {
            cx.show(&errors);
            if !cx.json {
                cx.out.text(&views::account_text(&progress.take_unfinished(), cx.style()));
            }
            show_timings(cx, &progress);
            Failure::Reported
        })?;
        cx.show(&[]);
        show_counts(cx, counts, is_destroy);
        show_timings(cx, &progress);
        if !is_destroy {
            show_outputs(cx, &state);
        }
        mem::forget(state);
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

fn show_counts(cx: &Context, counts: Counts, is_destroy: bool) {
    cx.emit(|events| events.applied(counts, is_destroy));
    if !cx.json {
        cx.out.line(format_args!("\n{}", cx.paint(Paint::BoldGreen, counts.closing_line(is_destroy))));
    }
}

pub(crate) fn show_slips(cx: &Context, slips: &[Slip]) {
    for text in slips.iter().map(views::slip_text) {
        cx.emit(|events| events.log(&text));
        if !cx.json {
            cx.out.line(format_args!("\n{}", cx.paint(Paint::BoldYellow, cx.style().wrap(&text))));
        }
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
