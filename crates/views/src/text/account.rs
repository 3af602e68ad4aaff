//! What an apply that did not finish has done, and what not.

use addrs::AbsActionInstance;
use engine::{AppliedStep, Fate, Unfinished};
use plan::Action;

use super::groups::{grouped, instances_name};
use super::invocations;
use crate::style::counted;
use crate::{Paint, Style};

/// For each fate. Beyond that, the instances of a block share a line, and the last line is a count.
const MOST_LINES: usize = 4;

/// Empty if the plan had no steps.
pub fn account_text(Unfinished { steps, invocations }: &Unfinished, style: Style) -> String {
    let total = steps.len() + invocations.len();
    if total == 0 {
        return String::new();
    }
    let having = |fate| steps.iter().filter(move |step| step.fate == fate);
    let actions = |fate| invocations.iter().filter(move |it| it.1 == fate).map(|it| &it.0);
    let done = having(Fate::Done).count() + actions(Fate::Done).count();
    let heading = format!("The apply stopped with {done} of {} done.", counted(total, "step"));
    let mut text = format!("\n{}\n", style.paint(Paint::Bold, &heading));
    for (title, fate) in [("Done", Fate::Done), ("Failed", Fate::Failed), ("Never started", Fate::NeverStarted)] {
        text += &section(title, having(fate), actions(fate));
    }
    // The two steps of a replacement stand side by side.
    let is_gap = |pair: &&[AppliedStep]| {
        let has =
            |action, is_done| pair.iter().any(|step| step.action == action && (step.fate == Fate::Done) == is_done);
        has(Action::Delete, true) && has(Action::Create, false)
    };
    let gaps = steps.chunk_by(|a, b| (&a.address, &a.deposed) == (&b.address, &b.deposed)).filter(is_gap);
    text + &section(
        "Destroyed, and still to be made again",
        gaps.flatten().filter(|step| step.action == Action::Create),
        std::iter::empty(),
    )
}

fn section<'s>(
    title: &str,
    steps: impl Iterator<Item = &'s AppliedStep>,
    actions: impl Iterator<Item = &'s AbsActionInstance>,
) -> String {
    let blocks = grouped(steps, |step| (step.action, step.address.config(), step.deposed.is_some()));
    let actions = invocations::names(actions);
    let total: usize = blocks.iter().map(Vec::len).chain(actions.iter().map(|(_, count)| *count)).sum();
    if total == 0 {
        return String::new();
    }
    let together = blocks.iter().flat_map(|block| block.chunks(if total > MOST_LINES { block.len() } else { 1 }));
    let invoked = actions.into_iter().map(|(name, count)| ("invoke", name, count));
    let lines: Vec<_> = together.map(describe).chain(invoked).collect();
    let mut text = format!("  {title} ({total}):\n");
    let (shown, rest) = lines.split_at(if lines.len() > MOST_LINES + 1 { MOST_LINES } else { lines.len() });
    for (verb, name, _) in shown {
        text += &format!("    {verb:7} {}\n", diag::printable_line(name));
    }
    if !rest.is_empty() {
        text += &format!("    and {} more\n", rest.iter().map(|(.., count)| count).sum::<usize>());
    }
    text
}

/// The verb, the name and the number of like steps.
fn describe(steps: &[&AppliedStep]) -> (&'static str, String, usize) {
    let verb = match steps[0].action {
        Action::Delete => "destroy",
        Action::Update => "update",
        Action::Read => "read",
        _ => "create",
    };
    let name = instances_name(&steps.iter().map(|step| &step.address).collect::<Vec<_>>());
    (verb, name + if steps[0].deposed.is_some() { " (deposed)" } else { "" }, steps.len())
}
