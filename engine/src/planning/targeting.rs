//! What a plan has to say about `-target`.

use addrs::{Target, Targets};
use diag::Diagnostic;

use crate::moves::Moved;

pub(crate) fn targeting_warning() -> Diagnostic {
    Diagnostic::warning("Resource targeting is in effect").detail(
        "With -target, this plan may leave out changes that the configuration asks for. Keep -target for recovering \
         from mistakes, and follow it with a plan that has none.",
    )
}

/// Moves are made all together, so a plan that leaves one out would make it unseen.
pub(crate) fn check_moves(targets: &[Target], moved: &Moved) -> Result<(), Diagnostic> {
    let targets = Targets::new(targets);
    let ends = moved.origins.iter().flat_map(|(to, from)| [from, to]);
    let mut missing: Vec<_> = ends.filter(|end| !targets.is_empty() && !targets.contains(end)).collect();
    missing.sort();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::error("Moved resource instances excluded by targeting").detail(format!(
        "Instances have moved, and a plan must cover both ends of each move. Leave out -target, or target these too:{}",
        super::listed(missing),
    )))
}
