//! `-summary`: a line for each change, or for many like ones, with what is lost last.

use cty::Value;
use plan::{Action, Change, OutputChange, Plan};

use super::causes::{LISTED_INSTANCES, forced_by, why_replaced};
use super::groups::{grouped, instances_name, some_of};
use super::header::{action_symbol, old_object};
use crate::{Paint, Style};

/// More like changes than this share a line, unless they lose an object.
const LISTED_ALIKE: usize = 3;
const LISTED_BLOCKS: usize = 10;
const LISTED_ATTRIBUTES: usize = 4;

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Verb {
    Read,
    Move,
    Import,
    Create,
    Update,
    Forget,
    Replace,
    Destroy,
}

struct Entry<'p> {
    change: &'p Change,
    verb: Verb,
    /// What like changes have in common.
    detail: String,
}

pub(super) fn change_lines(plan: &Plan, changes: &[&Change], style: Style) -> String {
    let mut entries: Vec<_> = changes.iter().map(|change| Entry::of(change)).collect();
    entries.sort_by_key(|entry| entry.verb);
    let is_crowded = entries.iter().filter(|entry| entry.verb >= Verb::Forget).count() > LISTED_INSTANCES;
    let invoked = super::invocations::names(plan.invocations.iter().map(|invocation| &invocation.action));
    let mut text: String = invoked.iter().map(|(name, _)| line("   ", "invoke ", name, [], style)).collect();
    for alike in grouped(&entries, |entry| (entry.verb, entry.change.action, &entry.detail)) {
        for (name, entries) in named(alike, is_crowded) {
            let (first, changes) = (entries[0], entries.iter().map(|entry| entry.change).collect::<Vec<_>>());
            let detail = if first.verb == Verb::Replace { why_replaced(plan, &changes) } else { first.detail.clone() };
            let notes =
                [detail].into_iter().chain(old_object(first.change.action).map(str::to_owned)).chain(origins(&changes));
            let word = format!("{:7}", first.verb.word());
            let word = if first.verb >= Verb::Replace { style.paint(Paint::BoldRed, &word) } else { word };
            // Its symbol is one column narrower.
            let margin = if first.verb == Verb::Forget { " " } else { "" };
            text +=
                &line(&format!("{margin}{}", action_symbol(first.change.action, style)), &word, &name, notes, style);
        }
    }
    text
}

/// Each change with the attributes that it is about.
pub(super) fn drift_lines(drift: &[&Change], style: Style) -> String {
    let entries: Vec<_> = drift.iter().map(|change| Entry::of(change)).collect();
    let groups = grouped(&entries, |entry| (entry.verb, &entry.detail))
        .into_iter()
        .flat_map(|alike| named(alike, drift.len() > LISTED_INSTANCES));
    let draw = |(name, entries): (String, Vec<&Entry<'_>>)| {
        let Entry { change, verb, detail } = entries[0];
        let word = match verb {
            Verb::Destroy => "deleted",
            Verb::Move => "moved  ",
            _ => "changed",
        };
        line(&action_symbol(change.action, style), word, &name, [detail.clone()], style)
    };
    groups.map(draw).collect()
}

pub(super) fn output_lines(outputs: &[OutputChange], style: Style) -> String {
    let changed = grouped(outputs.iter().filter(|output| output.action != Action::NoOp), |output| output.action);
    let draw = |alike: &Vec<&OutputChange>| {
        let names: Vec<_> = alike.iter().map(|output| output.name.to_string()).collect();
        format!("{} {}\n", action_symbol(alike[0].action, style), some_of(&names, LISTED_ATTRIBUTES))
    };
    changed.iter().map(draw).collect()
}

fn line(symbol: &str, word: &str, name: &str, notes: impl IntoIterator<Item = String>, style: Style) -> String {
    let notes: Vec<_> = notes.into_iter().filter(|note| !note.is_empty()).collect();
    let colon = if notes.is_empty() { "" } else { ": " };
    style.entry(&format!("{symbol} {word} {}{colon}{}", style.paint(Paint::Bold, name), notes.join("; ")), 14)
}

/// Divides like changes into lines: by instance, by block, by type or not at all, whichever is first to be few enough.
/// A block that loses or leaves an object is always named.
fn named<'e, 'p>(alike: Vec<&'e Entry<'p>>, is_crowded: bool) -> Vec<(String, Vec<&'e Entry<'p>>)> {
    let is_loss = alike[0].verb >= Verb::Forget;
    let most = match is_loss {
        true if is_crowded => 1,
        true => LISTED_INSTANCES,
        false => LISTED_ALIKE,
    };
    let blocks =
        grouped(alike.iter().copied(), |entry| (entry.change.address.config(), entry.change.deposed.is_some()));
    let together = |entries: &[&'e Entry<'p>]| {
        let addresses: Vec<_> = entries.iter().map(|entry| &entry.change.address).collect();
        (instances_name(&addresses), entries.to_vec())
    };
    let by_block = |size: &dyn Fn(usize) -> usize| -> Vec<_> {
        blocks.iter().flat_map(|block| block.chunks(size(block.len()))).map(together).collect()
    };
    let lines = by_block(&|count| if count > most { count } else { 1 });
    if is_loss || lines.len() <= LISTED_BLOCKS {
        return lines;
    }
    if blocks.len() <= LISTED_BLOCKS {
        return by_block(&|count| count);
    }
    let types = grouped(alike.iter().copied(), |entry| &entry.change.address.resource.type_name);
    // The types of what is new are all that its lines say.
    if types.len() > LISTED_BLOCKS && alike[0].verb == Verb::Update {
        return vec![(format!("{} objects of {} types", alike.len(), types.len()), alike)];
    }
    types.iter().map(|entries| together(entries)).collect()
}

/// Where the objects come from, beside what is done to them.
fn origins(changes: &[&Change]) -> impl Iterator<Item = String> {
    let count = |has: fn(&Change) -> bool| changes.iter().filter(|change| has(change)).count();
    let counted = |word: &str, count: usize| match count {
        0 => None,
        _ if count == changes.len() => Some(word.to_owned()),
        _ => Some(format!("{count} {word}")),
    };
    let acts = changes[0].action != Action::NoOp;
    let (moved, deposed) = match changes {
        [only] => (
            only.previous_address
                .as_ref()
                .map(|previous| format!("{}from {previous}", if acts { "moved " } else { "" })),
            only.deposed.as_ref().map(|key| format!("deposed object {key}")),
        ),
        _ => (
            counted("moved", count(|it| it.previous_address.is_some())).filter(|_| acts),
            counted("deposed", count(|it| it.deposed.is_some())),
        ),
    };
    [counted("imported", count(|it| it.importing.is_some())).filter(|_| acts), moved, deposed].into_iter().flatten()
}

impl<'p> Entry<'p> {
    fn of(change: &'p Change) -> Self {
        let (verb, detail) = match change.action {
            Action::NoOp if change.importing.is_some() => (Verb::Import, String::new()),
            Action::NoOp => (Verb::Move, String::new()),
            Action::Read => (Verb::Read, String::new()),
            Action::Create => (Verb::Create, String::new()),
            Action::Update => (Verb::Update, changed_attributes(&change.before, &change.after)),
            Action::Forget => (Verb::Forget, String::new()),
            Action::DeleteThenCreate
            | Action::CreateThenDelete
            | Action::CreateThenDepose
            | Action::CreateThenForget => (Verb::Replace, forced_by(change)),
            Action::Delete => (Verb::Destroy, String::new()),
        };
        Self { change, verb, detail }
    }
}

/// What the provider will only work out again comes last.
fn changed_attributes(before: &Value, after: &Value) -> String {
    let mut changed: Vec<_> =
        after.entries().filter(|(name, value)| !before.member(name).eq_ignoring_marks(value)).collect();
    changed.sort_by_key(|(_, value)| value.is_unknown());
    let names: Vec<_> = changed.iter().map(|(name, _)| name.to_string()).collect();
    if names.is_empty() { "no visible change of value".to_owned() } else { some_of(&names, LISTED_ATTRIBUTES) }
}

impl Verb {
    fn word(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Move => "move",
            Self::Import => "import",
            Self::Create => "create",
            Self::Update => "update",
            Self::Forget => "forget",
            Self::Replace => "replace",
            Self::Destroy => "destroy",
        }
    }
}
