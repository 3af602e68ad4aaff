//! What a plan has to say about `-target` and `-exclude`.

use addrs::{AbsResourceInstance, Targeting};
use diag::Diagnostic;

use crate::blueprint::{Blueprint, Selection};
use crate::moves::Moved;

pub(crate) fn targeting_warning(targets: &Targeting) -> Option<Diagnostic> {
    let option = targets.option();
    (!targets.is_everything()).then(|| {
        Diagnostic::warning("Resource targeting is in effect").detail(format!(
            "With {option}, this plan may leave out changes that the configuration asks for. Keep {option} for \
             recovering from mistakes, and follow it with a plan that has none."
        ))
    })
}

/// Moves are made all together, so a plan that leaves one out would make it unseen.
pub(crate) fn check_moves(blueprint: &Blueprint<'_>, targets: &Targeting, moved: &Moved) -> Result<(), Diagnostic> {
    let selection = Selection::new(blueprint, targets);
    let is_included =
        |end: &AbsResourceInstance| blueprint.resource_at(&end.config()).is_none_or(|it| selection.includes(it.node));
    let ends = moved.origins.iter().flat_map(|(to, from)| [from, to]);
    let mut missing: Vec<_> = ends.filter(|end| !selection.names(end) || !is_included(end)).collect();
    missing.sort();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::error("Moved resource instances excluded by targeting").detail(format!(
        "Instances have moved, and a plan must cover both ends of each move. Leave out {}, or include these too:{}",
        targets.option(),
        super::listed(missing),
    )))
}
