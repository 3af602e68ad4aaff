//! What waits for a later round, and why.

use addrs::Target;
use plan::{Deferral, Plan};

use super::groups::{grouped, instances_name};
use crate::{Paint, Style};

/// A line for the like instances of each block, after a heading. It is empty if nothing is deferred.
pub(super) fn deferred_text(plan: &Plan, style: Style) -> String {
    let line = |alike: &Vec<&Deferral>| {
        let name = style.paint(Paint::Bold, &name(alike));
        style.entry(&format!("  ? {name}: {}", alike[0].explanation()), 6)
    };
    let lines: String = grouped(&plan.deferred, |it| (it.block(), it.explanation())).iter().map(line).collect();
    if lines.is_empty() {
        return lines;
    }
    format!("\n{}\n{lines}", style.paint(Paint::BoldYellow, "Deferred to a later round:"))
}

fn name(alike: &[&Deferral]) -> String {
    let instances =
        alike.iter().map(|it| if let Target::Instance(address) = &it.target { Some(address) } else { None });
    match (instances.collect::<Option<Vec<_>>>(), alike) {
        (Some(instances), _) => instances_name(&instances),
        (None, [only]) => only.address.clone(),
        (None, _) => format!("{} and {} like it", alike[0].address, alike.len() - 1),
    }
}
