//! Keeps unknown values from a provider's apply, where each would be taken for an argument that is not set.

use cty::{Marks, Path, Value};
use diag::{Diagnostic, Diagnostics};
use lang::BoundBody;

use super::{Instance, argument};

/// An error for each argument that holds an unknown; with a mark, only for the unknowns that bear it.
pub(super) fn unknown_arguments(
    config: &Value,
    body: Option<&BoundBody>,
    owner: &dyn std::fmt::Display,
    mark: Option<&Marks>,
) -> Diagnostics {
    let is_unknown =
        |value: &Value| !value.is_wholly_known() && mark.is_none_or(|mark| has_marked_unknown(value, mark));
    let error = |path: Path| {
        let detail = format!(
            "{} refers to an object that does not exist and that this apply does not make, as when -target leaves out \
             an instance. Target that instance too, or leave out -target.",
            argument(&path),
        );
        let span = body.map(|body| body.span_for(&path));
        Diagnostic::error("Configuration contains unknown value").detail(detail).at(span.as_ref()).address(owner)
    };
    config
        .entries()
        .filter(|(_, value)| is_unknown(value))
        .map(|(name, _)| error(Path::new().attr(name.clone())))
        .collect()
}

fn has_marked_unknown(value: &Value, mark: &Marks) -> bool {
    !value.is_wholly_known()
        && (value.marks().has(mark) || value.values().iter().any(|part| has_marked_unknown(part, mark)))
}

impl Instance<'_> {
    pub(crate) fn unknown_arguments(&self, config: &Value, mark: Option<&Marks>) -> Diagnostics {
        unknown_arguments(config, self.body, &self.address, mark)
    }

    pub(crate) fn require_known(&self, config: &Value) -> Result<(), Diagnostics> {
        if config.is_wholly_known() { Ok(()) } else { Err(self.unknown_arguments(config, None)) }
    }
}
