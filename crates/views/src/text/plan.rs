//! A plan as people review it.

use addrs::AbsResourceInstance;
use cty::Value;
use diag::Diagnostic;
use plan::{Action, Change, Mode, OutputChange, Plan};
use rustc_hash::FxHashMap;

use super::causes::print_causes;
use super::deferred::deferred_text;
use super::echo::hide_echo;
use super::header::{Cause, action_symbol, push_block_header, push_comments, push_forgetting};
use super::{invocations, summary};
use crate::counts::{is_reported, unread_note};
use crate::diff::{Canvas, Diff, Edit, Options, Pair, Paths, compare_block, compare_untyped};
use crate::schemas::resource_schema;
use crate::{Counts, Paint, Printer, Schemas, Style};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Diffs,
    /// `-summary`.
    Lines,
}

/// Prints what changed outside, the changes, their count and the outputs. What to do next is for the caller to say.
pub fn print_plan(
    printer: &Printer,
    plan: &Plan,
    schemas: &Schemas,
    detail: Detail,
    style: Style,
) -> Result<(), Diagnostic> {
    let page = Page { printer, plan, schemas, detail, style };
    let changes: Vec<_> = plan.changes.iter().filter(|change| is_reported(change)).collect();
    let outputs = output_changes(&plan.outputs, style);
    let is_empty = changes.is_empty() && outputs.is_empty() && !plan.only_invokes();
    let refresh_only = plan.mode == Mode::RefreshOnly;
    // Drift matters to an ordinary plan only as an explanation of its changes.
    let drifted = (refresh_only || !is_empty) && page.drift()?;
    if drifted && (!is_empty || plan.errored) {
        printer.print(&style.rule());
    }
    if detail == Detail::Lines && !is_empty {
        page.summary(&changes);
    } else if plan.only_invokes() {
        page.requested()?;
    } else if !changes.is_empty() {
        page.changes(&changes)?;
    } else if is_empty && (plan.errored || !drifted) {
        page.no_changes();
    }
    if detail == Detail::Diffs {
        page.outputs(&outputs);
        print_causes(printer, plan, style);
    }
    if changes.is_empty() && !outputs.is_empty() && !plan.errored {
        page.paragraph(
            "You can apply this plan without changing any real infrastructure. \
             It only records these output values in the state.",
        );
    }
    printer.print(&deferred_text(plan, style));
    unread_note(plan).iter().for_each(|note| page.paragraph(note));
    Ok(())
}

struct Page<'a> {
    printer: &'a Printer,
    plan: &'a Plan,
    schemas: &'a Schemas,
    detail: Detail,
    style: Style,
}

impl Page<'_> {
    fn paragraph(&self, text: &str) {
        self.printer.print(&format!("\n{}\n", self.style.wrap(text)));
    }

    fn headline(&self, paint: Paint, lead: &str, rest: &str) {
        self.printer.print(&format!("\n{}{}\n", self.style.paint(paint, lead), self.style.paint(Paint::Bold, rest)));
    }

    fn no_changes(&self) {
        if self.plan.errored {
            return self.headline(Paint::BoldRed, "Planning failed.", " No plan could be made, for the reasons below.");
        }
        if !self.plan.deferred.is_empty() {
            return self.headline(Paint::BoldYellow, "Nothing can be changed yet.", "");
        }
        let (headline, explanation) = match self.plan.mode {
            Mode::Normal => (" Your infrastructure matches the configuration.", "There is nothing to apply."),
            Mode::Destroy => (" No objects need to be destroyed.", "None was created, or all are gone already."),
            Mode::RefreshOnly => {
                (" Your infrastructure still matches the configuration.", "Every object is as the state records it.")
            }
        };
        self.headline(Paint::BoldGreen, "No changes.", headline);
        self.paragraph(explanation);
    }

    /// Prints the drift that is worth showing, and returns whether there was any.
    fn drift(&self) -> Result<bool, Diagnostic> {
        let refresh_only = self.plan.mode == Mode::RefreshOnly;
        let mut relevant: FxHashMap<&AbsResourceInstance, Paths> = FxHashMap::default();
        for attribute in &self.plan.relevant_attributes {
            relevant.entry(&attribute.resource).or_default().insert(&attribute.path);
        }
        let mut shown = Vec::new();
        for change in &self.plan.drift {
            let [before, after] = sides(change, &change.after);
            let pair = Pair::new(&before, &after);
            let pair = match relevant.get(&change.address) {
                _ if refresh_only => pair,
                Some(paths) => pair.relevant_at(paths),
                None => continue,
            };
            let diff = self.compare(change, pair)?;
            if diff.edit == Edit::Keep && !refresh_only {
                continue;
            }
            if shown.is_empty() {
                self.headline(
                    Paint::BoldCyan,
                    "Note:",
                    &format!(" Objects have changed outside of {}", self.plan.dialect.product()),
                );
                self.paragraph("These objects are no longer as the last apply left them:");
            }
            if self.detail == Detail::Diffs {
                self.resource(change, &diff, Cause::Drift);
            }
            shown.push(change);
        }
        if !shown.is_empty() {
            if self.detail == Detail::Lines {
                self.printer.print(&format!("\n{}", summary::drift_lines(&shown, self.style)));
            }
            self.paragraph(if self.plan.only_invokes() {
                "Applying this plan also records these values in the state."
            } else if refresh_only {
                "This plan is refresh-only: applying it records these values in the state, and changes no object."
            } else {
                "Unless you have made equivalent changes to your configuration, or listed them in ignore_changes, \
                 the plan below may undo these changes or react to them."
            });
        }
        Ok(!shown.is_empty())
    }

    fn changes(&self, changes: &[&Change]) -> Result<(), Diagnostic> {
        self.legend(changes);
        self.introduce();
        for change in changes {
            let after = if change.action == Action::Forget { &change.before } else { &change.after };
            let [before, after] = sides(change, after);
            let replace_paths = Paths::new(&change.replace_paths);
            let pair = Pair::new(&before, &after).replacing(&replace_paths);
            self.resource(change, &self.compare(change, pair)?, Cause::Planned);
            if change.deposed.is_none() {
                let triggered = &self.plan.invocations[self.plan.triggered_by(&change.address)];
                self.printer.print(&invocations::triggered_text(triggered, self.schemas, self.style)?);
            }
        }
        self.counts();
        Ok(())
    }

    fn requested(&self) -> Result<(), Diagnostic> {
        self.counts();
        self.paragraph("Terraform will invoke the following action(s):");
        for invocation in &self.plan.invocations {
            self.printer.print(&invocations::requested_text(invocation, self.schemas, self.style)?);
        }
        Ok(())
    }

    /// The outputs come first here, so that what is lost stands beside the count.
    fn summary(&self, changes: &[&Change]) {
        self.outputs(&summary::output_lines(&self.plan.outputs, self.style));
        if !changes.is_empty() || self.plan.only_invokes() {
            self.introduce();
            self.printer.print(&format!("\n{}", summary::change_lines(self.plan, changes, self.style)));
            self.counts();
        }
    }

    fn introduce(&self) {
        match self.plan.errored {
            true => self.paragraph("Planning stopped at an error. Until then it had found these actions:"),
            false => self.paragraph(&format!("{} will perform the following actions:", self.plan.dialect.product())),
        }
    }

    fn counts(&self) {
        let counts = Counts::of_plan(self.plan).planned();
        self.printer.print(&format!("\n{} {counts}\n", self.style.paint(Paint::Bold, "Plan:")));
    }

    fn outputs(&self, lines: &str) {
        if !lines.is_empty() {
            self.printer.print(&format!("\nChanges to Outputs:\n{lines}"));
        }
    }

    fn legend(&self, changes: &[&Change]) {
        let meanings = [
            (Action::Create, "create"),
            (Action::Update, "update in-place"),
            (Action::Delete, "destroy"),
            (Action::DeleteThenCreate, "destroy and then create replacement"),
            (Action::CreateThenDelete, "create replacement and then destroy"),
            (Action::CreateThenDepose, "create replacement, and destroy in a later round"),
            (Action::CreateThenForget, "create replacement and then forget"),
            (Action::Read, "read (data resources)"),
        ];
        let used = meanings.into_iter().filter(|(action, _)| changes.iter().any(|change| change.action == *action));
        let lines: String =
            used.map(|(action, text)| format!("{} {text}\n", action_symbol(action, self.style))).collect();
        if !lines.is_empty() {
            self.paragraph("The plan marks each action with one of these symbols:");
            self.printer.print(&lines);
        }
    }

    fn compare<'a>(&'a self, change: &Change, pair: Pair<'a>) -> Result<Diff<'a>, Diagnostic> {
        let schema = resource_schema(self.schemas, &change.provider.provider, &change.address.resource)?;
        Ok(compare_block(pair.in_style(self.style), &schema.block))
    }

    fn resource(&self, change: &Change, diff: &Diff, cause: Cause) {
        if change.action == Action::Forget && self.plan.dialect.itemises_forgetting() {
            let mut canvas = Canvas::for_state(self.style);
            push_forgetting(&mut canvas, change, self.plan.dialect, self.style);
            canvas.draw(diff, Options::EVERYTHING);
            return self.printer.print(&format!("\n{}\n", canvas.text));
        }
        let mut canvas = Canvas::for_plan(self.style);
        canvas.push("\n");
        push_comments(&mut canvas, change, cause);
        canvas.push(&action_symbol(change.action, self.style));
        canvas.push(" ");
        push_block_header(&mut canvas, &change.address.resource);
        canvas.draw(diff, if change.importing.is_some() { Options::EVERYTHING } else { Options::CHANGES });
        canvas.push("\n");
        self.printer.print(&canvas.text);
    }
}

fn sides(change: &Change, after: &Value) -> [Value; 2] {
    hide_echo(&change.provider.provider, &change.address.resource, [&change.before, after])
}

fn output_changes(outputs: &[OutputChange], style: Style) -> String {
    let width = outputs.iter().map(|output| output.name.len()).max().unwrap_or(0);
    let mut canvas = Canvas::for_plan(style);
    for output in outputs.iter().filter(|output| output.action != Action::NoOp) {
        let diff =
            compare_untyped(Pair::new(&output.before, &output.after).sensitive(output.sensitive).in_style(style));
        if diff.edit != Edit::Keep {
            canvas.margin(0, diff.edit);
            canvas.assignment(&output.name, width);
            canvas.draw(&diff, Options::CHANGES);
            canvas.push("\n");
        }
    }
    canvas.text
}
