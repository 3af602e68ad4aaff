//! Gives once the errors that differ only in their instance, and lists the instances.

use addrs::AbsResourceInstance;
use diag::{Diagnostic, ValueNote, printable_line};

use crate::text::grouped;

const LISTED: usize = 50;

/// Each diagnostic to show, with a paragraph that names its instances.
pub(super) fn merged(diagnostics: Vec<Diagnostic>) -> Vec<(Diagnostic, String)> {
    let numbered = diagnostics.into_iter().enumerate();
    let groups = grouped(numbered, |(number, it)| {
        let is_mergeable = (it.is_error() || it.failed_check.is_some()) && !names(it).is_empty();
        // A provider's message may repeat the address.
        let detail = it.address.as_ref().map_or_else(|| it.detail.clone(), |own| it.detail.replace(own, ""));
        let place = it.subject.as_ref().map(|span| (span.file().name().to_owned(), span.start(), span.end()));
        // An object that is being destroyed has no place in the source.
        let block = it.address.as_ref().and_then(|own| own.parse().ok()).map(|own: AbsResourceInstance| own.config());
        (
            (!is_mergeable).then_some(*number),
            it.severity,
            it.summary.clone(),
            place.ok_or(block),
            detail,
            it.call.clone(),
        )
    });
    groups.into_iter().map(|group| merge(group.into_iter().map(|(_, it)| it).collect())).collect()
}

fn names(diagnostic: &Diagnostic) -> &[String] {
    if diagnostic.address.is_some() { diagnostic.address.as_slice() } else { &diagnostic.instances }
}

/// What the instances have in common stays with the diagnostic, and the other values go beside each.
fn merge(group: Vec<Diagnostic>) -> (Diagnostic, String) {
    let mut shown = group[0].clone();
    shown.values.retain(|note| group.iter().all(|other| other.values.contains(note)));
    let own_notes = |diagnostic: &Diagnostic| {
        let is_own =
            |note: &&ValueNote| !shown.values.contains(note) && !matches!(&*note.traversal, "count.index" | "each.key");
        let notes =
            diagnostic.values.iter().filter(is_own).map(|note| format!("{} {}", note.traversal, note.statement));
        notes.collect::<Vec<_>>().join("; ")
    };
    let mut lines: Vec<_> = group.iter().flat_map(|it| names(it).iter().map(move |name| (name, it))).collect();
    // Shorter first puts numbers in order.
    lines.sort_by_key(|&(name, _)| (name.len(), name));
    lines.dedup_by_key(|&mut (name, _)| name);
    let paragraph = match lines[..] {
        [] => String::new(),
        [_] if shown.address.is_some() => String::new(),
        [(only, _)] => format!("In this instance:\n  {}", printable_line(only)),
        _ => {
            let mut text = format!("In these {} instances:", lines.len());
            for &(name, diagnostic) in lines.iter().take(LISTED) {
                let notes = own_notes(diagnostic);
                let colon = if notes.is_empty() { "" } else { ": " };
                text += &format!("\n  {}", printable_line(&format!("{name}{colon}{notes}")));
            }
            if lines.len() > LISTED {
                text += &format!("\n  and {} more", lines.len() - LISTED);
            }
            text
        }
    };
    (if lines.len() > 1 { shown } else { group[0].clone() }, paragraph)
}
