//! Tests, for people.

use diag::Diagnostic;
use tftest::{Event, Shown, Status};

use super::{Tally, leftovers, status_word};
use crate::{Paint, Printer, Schemas, Style, print_plan, print_state};

/// Prints all of an event but its diagnostics. Given schemas, it also prints the plan or the state of a run.
pub fn print_test_event(
    printer: &Printer,
    event: Event,
    schemas: Option<&Schemas>,
    style: Style,
) -> Result<(), Diagnostic> {
    let line =
        |subject: &str, paint, word: &str| printer.print(&format!("{subject}... {}\n", style.paint(paint, word)));
    match event {
        Event::Found(_) | Event::RunStarted { .. } | Event::DestroyStarted { .. } => {}
        Event::FileStarted { file } => line(file, Paint::Grey, "in progress"),
        Event::TeardownStarted { file } => line(file, Paint::Grey, "tearing down"),
        Event::FileFinished(file) => line(&file.path, paint(file.status), status_word(file.status)),
        Event::RunFinished { result, shown, .. } => {
            line(&format!("  run {:?}", result.name), paint(result.status), status_word(result.status));
            if let Some(((shown, _), schemas)) = shown.zip(schemas) {
                printer.print("\n");
                match shown {
                    Shown::Plan(plan) => print_plan(printer, plan, schemas, style)?,
                    Shown::State(state) => print_state(printer, state, schemas, style)?,
                }
                printer.print("\n");
            }
        }
        Event::DestroyFinished { file, run, left, .. } => {
            let left = leftovers(left);
            if !left.is_empty() {
                printer.print(&format!(
                    "\nThese could not be destroyed after {file}/{run}, and must be removed by hand:\n"
                ));
            }
            for (address, deposed) in left {
                printer
                    .print(&format!("  - {address}{}\n", deposed.map(|key| format!(" ({key})")).unwrap_or_default()));
            }
        }
        Event::Finished(files) => {
            let tally = Tally::of(files);
            let paint = if tally.status > Status::Pass { Paint::Red } else { Paint::Green };
            printer.print(&format!("\n{} {}\n", style.paint(paint, tally.headline()), tally.figures()));
        }
    }
    Ok(())
}

fn paint(status: Status) -> Paint {
    match status {
        Status::Skip => Paint::Grey,
        Status::Pass => Paint::Green,
        Status::Fail | Status::Error => Paint::Red,
    }
}
