//! What an apply that did not finish has done, and what not.

use engine::{AppliedStep, Fate};
use plan::Action;

use super::groups::{grouped, instances_name};
use crate::style::counted;
use crate::{Paint, Style};

/// For each fate. Beyond that, the instances of a block share a line, and the last line is a count.
const MOST_LINES: usize = 4;

/// Empty if the plan had no steps.
pub fn account_text(steps: &[AppliedStep], style: Style) -> String {
    if steps.is_empty() {
        return String::new();
    }
    let having = |fate| steps.iter().filter(move |step| step.fate == fate);
    let heading =
        format!("The apply stopped with {} of {} done.", having(Fate::Done).count(), counted(steps.len(), "step"));
    let mut text = format!("\n{}\n", style.paint(Paint::Bold, &heading));
    text += &section("Done", having(Fate::Done));
    text += &section("Failed", having(Fate::Failed));
    text += &section("Never started", having(Fate::NeverStarted));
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
    )
}

fn section<'s>(title: &str, steps: impl Iterator<Item = &'s AppliedStep>) -> String {
    let blocks = grouped(steps, |step| (step.action, step.address.config(), step.deposed.is_some()));
    let total: usize = blocks.iter().map(Vec::len).sum();
    let lines: Vec<_> =
        blocks.iter().flat_map(|block| block.chunks(if total > MOST_LINES { block.len() } else { 1 })).collect();
    if total == 0 {
        return String::new();
    }
    let mut text = format!("  {title} ({total}):\n");
    let (shown, rest) = lines.split_at(if lines.len() > MOST_LINES + 1 { MOST_LINES } else { lines.len() });
    for steps in shown {
        let verb = match steps[0].action {
            Action::Delete => "destroy",
            Action::Update => "update",
            Action::Read => "read",
            _ => "create",
        };
        let name = instances_name(&steps.iter().map(|step| &step.address).collect::<Vec<_>>());
        let deposed = if steps[0].deposed.is_some() { " (deposed)" } else { "" };
        text += &format!("    {verb:7} {}{deposed}\n", diag::printable_line(&name));
    }
    if !rest.is_empty() {
        text += &format!("    and {} more\n", rest.iter().map(|line| line.len()).sum::<usize>());
    }
    text
}
