//! What makes `moved` blocks wrong.

use diag::{Diagnostic, Diagnostics};
use evalctx::EvalContext;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pattern::{Pattern, steps_of};
use super::tree::Tree;
use super::{Statement, Statements};
use crate::walk::Walk;

pub(super) fn check_unambiguous(statements: &[Statement<'_>]) -> Result<(), Diagnostics> {
    let mut diags = Diagnostics::new();
    let (mut by_source, mut by_destination) = (FxHashMap::default(), FxHashMap::default());
    for statement in statements {
        let Statement { from, to, span } = statement;
        let error = |summary, detail: String| Diagnostic::error(summary).detail(detail).at(*span);
        let same_source: &Statement<'_> = by_source.entry(from).or_insert(statement);
        let same_destination: &Statement<'_> = by_destination.entry(to).or_insert(statement);
        if from == to {
            diags.push(error(
                "Redundant move statement",
                format!("This moves {from} to where it is. Remove the block."),
            ));
        } else if same_source.to != *to {
            let detail = format!(
                "The block at {} moves {from} to {}. An object can have only one destination.",
                same_source.span, same_source.to
            );
            diags.push(error("Ambiguous move statements", detail));
        } else if same_destination.from != *from {
            let detail = format!(
                "The block at {} moves {} to {to}. An address can take only one object.",
                same_destination.span, same_destination.from
            );
            diags.push(error("Ambiguous move statements", detail));
        }
    }
    if diags.is_empty() { Ok(()) } else { Err(diags) }
}

impl Statements<'_> {
    /// Only a finished walk knows which instances are declared.
    pub(crate) fn check_sources_are_gone(&self, walk: &Walk<'_>, diags: &mut Diagnostics) {
        let modules: FxHashSet<_> = self.0.iter().filter_map(|it| walk.blueprint.module_at(&it.from.path())).collect();
        let mut declared = Tree::default();
        for member in modules.into_iter().flat_map(|module| walk.members(module)) {
            declared.entry(&steps_of(&member.context.address)).push(&*member.context);
        }
        for Statement { from, to, span } in self.0.iter().filter(|it| is_declared(walk, &declared, &it.from)) {
            let detail = format!(
                "This block moves {from} to {to}, but the configuration still declares {from}. Rename or remove that."
            );
            diags.push(Diagnostic::error("Moved object still exists").detail(detail).at(*span));
        }
    }
}

fn is_declared(walk: &Walk<'_>, declared: &Tree<&EvalContext>, pattern: &Pattern) -> bool {
    let mut contexts = declared.at(&pattern.calls);
    let Some(address) = pattern.config_resource() else { return contexts.next().is_some() };
    let Some(resource) = walk.blueprint.resource_at(&address).filter(|resource| resource.config.is_some()) else {
        return false;
    };
    let mut values = contexts.filter_map(|context| context.resources[resource.slot].get());
    values.any(|values| pattern.key().is_none_or(|key| values.expansion().position(key).is_some()))
}
