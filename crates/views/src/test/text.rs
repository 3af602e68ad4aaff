//! Tests, for people.

use diag::Diagnostic;
use tftest::{Abandoned, Event, Shown, Status};

use super::{Tally, leftovers, status_word};
use crate::{Paint, Printer, Schemas, Style, print_plan, print_state};

/// Prints all of an event but its diagnostics and leftovers. Given schemas, it also prints the plan or the state of a run.
pub fn print_test_event(
    printer: &Printer,
    event: Event,
    schemas: Option<&Schemas>,
    style: Style,
) -> Result<(), Diagnostic> {
    let line =
        |subject: &str, paint, word: &str| printer.print(&format!("{subject}... {}\n", style.paint(paint, word)));
    match event {
        Event::Found(_) | Event::RunStarted { .. } | Event::DestroyStarted { .. } | Event::DestroyFinished { .. } => {}
        Event::FileStarted { file } => line(file, Paint::Grey, "in progress"),
        Event::TeardownStarted { file } => line(file, Paint::Grey, "tearing down"),
        Event::FileFinished(file) => line(&file.path, paint(file.status), status_word(file.status)),
        Event::RunFinished { result, shown, .. } => {
            line(&format!("  run {:?}", result.name), paint(result.status), status_word(result.status));
            if let Some(((shown, _), schemas)) = shown.zip(schemas) {
                printer.print("\n");
                match shown {
                    Shown::Plan(plan) => print_plan(printer, plan, schemas, crate::Detail::Diffs, style)?,
                    Shown::State(state) => print_state(printer, state, schemas, style)?,
                }
                printer.print("\n");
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

/// What an event says has been left behind, which is for standard error. It is empty if nothing has.
pub fn test_leftovers_text(event: Event) -> String {
    let Event::DestroyFinished { file, run, left, record, .. } = event else { return String::new() };
    let line = |(address, deposed): (_, Option<_>)| {
        format!("  - {address}{}\n", deposed.map(|key| format!(" ({key})")).unwrap_or_default())
    };
    let record = record.map(|path| format!("They are on record in {}.\n", path.display())).unwrap_or_default();
    match leftovers(left).into_iter().map(line).collect::<String>() {
        list if list.is_empty() => list,
        list => {
            format!("\nThese could not be destroyed after {file}/{run}, and must be removed by hand:\n{list}{record}")
        }
    }
}

/// What an earlier test has left behind, which is for standard error.
pub fn test_abandoned_text(Abandoned { path, objects }: &Abandoned) -> String {
    let line = |(address, id): &(_, Option<String>)| {
        format!("  - {address}{}\n", id.as_ref().map(|id| format!(" (id {id:?})")).unwrap_or_default())
    };
    format!(
        "An earlier test made these, and did not destroy them:\n{}Their state is {}. Destroy them with that file as \
         -state, or remove them by hand and delete it.\n\n",
        objects.iter().map(line).collect::<String>(),
        path.display(),
    )
}

fn paint(status: Status) -> Paint {
    match status {
        Status::Skip => Paint::Grey,
        Status::Pass => Paint::Green,
        Status::Fail | Status::Error => Paint::Red,
    }
}
