//! Why objects are replaced: the argument that forces it, and the change behind that.

use cty::{Marks, Path, Step};
use plan::{Cause, Change, Plan, Reason, Upstream};

use super::groups::{grouped, instances_name, some_of};
use crate::{Paint, Printer, Style};

/// Where more objects than this are lost alike, the instances of each block share a line.
pub(super) const LISTED_INSTANCES: usize = 10;
const LISTED_CAUSES: usize = 3;

/// A diff marks what forces a replacement, so this lists only those where there is more to say.
pub(super) fn print_causes(printer: &Printer, plan: &Plan, style: Style) {
    let replaced = plan.changes.iter().filter(|change| change.action.is_replace() && !plan.causes.is_empty());
    let (mut lines, is_crowded) = (String::new(), plan.causes.len() > LISTED_INSTANCES);
    for alike in grouped(replaced, |change| (change.address.config(), forced_by(change))) {
        let size = if is_crowded { alike.len() } else { 1 };
        for changes in alike.chunks(size).filter(|changes| causes_of(plan, changes).next().is_some()) {
            let addresses: Vec<_> = changes.iter().map(|change| &change.address).collect();
            let name = style.paint(Paint::Bold, &instances_name(&addresses));
            lines += &style.entry(&format!("  {name}: {}", why_replaced(plan, changes)), 6);
        }
    }
    if !lines.is_empty() {
        printer.print(&format!("\nWhy objects are replaced:\n{lines}"));
    }
}

/// For changes that the same arguments force.
pub(super) fn why_replaced(plan: &Plan, changes: &[&Change]) -> String {
    let forced_by = changes.first().map(|change| forced_by(change)).unwrap_or_default();
    let mut causes: Vec<_> = causes_of(plan, changes).collect();
    causes.sort();
    causes.dedup();
    let upstream = causes.partition_point(|cause| cause.event != Upstream::Variable);
    if causes.is_empty() {
        forced_by
    } else if upstream == 0 {
        let names: Vec<_> = causes.iter().map(|cause| cause.name.clone()).collect();
        format!("{forced_by}, set from {}", some_of(&names, LISTED_CAUSES))
    } else {
        let blocks = grouped(&causes[..upstream], |cause| (cause.event, &cause.block));
        let traced: Vec<_> = changes.iter().filter_map(|change| plan.causes.get(&change.address.to_string())).collect();
        let of_block = |alike: &Vec<&&Cause>| {
            let is_shared = traced.iter().all(|own| own.iter().any(|cause| cause.block == alike[0].block));
            format!("{}{}", phrase(alike[0], alike.len()), if is_shared { "" } else { " for some" })
        };
        let phrases: Vec<_> = blocks.iter().map(of_block).collect();
        format!("{forced_by}, from {}", some_of(&phrases, LISTED_CAUSES))
    }
}

fn causes_of<'p>(plan: &'p Plan, changes: &[&Change]) -> impl Iterator<Item = &'p Cause> {
    changes.iter().filter_map(|change| plan.causes.get(&change.address.to_string())).flatten()
}

fn phrase(cause: &Cause, instances: usize) -> String {
    let event = match cause.event {
        Upstream::Replaced => "replaced",
        Upstream::Created => "created",
        Upstream::Updated => "updated",
        Upstream::Removed => "removed",
        Upstream::Imported => "imported",
        Upstream::Drifted => "changed outside",
        Upstream::Read => "read with a new value",
        Upstream::Unread => "not read until apply",
        Upstream::Variable => "a variable",
    };
    format!("{} ({event})", if instances == 1 { &cause.name } else { &cause.block })
}

/// The arguments, or what stands in for them.
pub(super) fn forced_by(change: &Change) -> String {
    match change.reason {
        Some(Reason::ReplaceBecauseTainted) => "tainted".to_owned(),
        Some(Reason::ReplaceByRequest) => "-replace".to_owned(),
        Some(Reason::ReplaceByTriggers) => "replace_triggered_by".to_owned(),
        _ => {
            let mut names: Vec<_> = change.replace_paths.iter().map(|path| argument(change, path)).collect();
            names.sort();
            names.dedup();
            some_of(&names, LISTED_CAUSES)
        }
    }
}

/// The names on a path, as far as the first secret: what is inside one is secret too.
fn argument(change: &Change, path: &Path) -> String {
    let is_secret = |length: &usize| {
        let above = Path(path[..*length].to_vec());
        [&change.before, &change.after]
            .iter()
            .any(|side| above.apply(side).is_some_and(|it| it.marks().has(&Marks::SECRET)))
    };
    let public = (1..path.len()).find(is_secret).unwrap_or(path.len());
    let names = path[..public].iter().filter_map(|step| if let Step::Attr(name) = step { Some(&**name) } else { None });
    names.collect::<Vec<_>>().join(".")
}
