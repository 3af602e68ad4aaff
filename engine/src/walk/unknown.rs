//! Keeps unknown values from an apply, where a provider would take each for an argument that is not set, and a
//! precondition would guard nothing.

use cty::{Marks, Path, Value};
use diag::{Diagnostic, Diagnostics};
use lang::BoundBody;

use crate::instance::{Instance, argument};

const LEFT_OUT: &str = "refers to an object that does not exist and that this apply does not make, as when -target \
                        leaves out an instance. Include that instance too, or leave out the option.";

/// An error for each argument that holds an unknown; with a mark, only for the unknowns that bear it.
pub(crate) fn unknown_arguments(
    config: &Value,
    body: Option<&BoundBody>,
    owner: &dyn std::fmt::Display,
    mark: Option<&Marks>,
) -> Diagnostics {
    let error = |path: Path| {
        let detail = format!("{} {LEFT_OUT}", argument(&path));
        let span = body.map(|body| body.span_for(&path));
        Diagnostic::error("Configuration contains unknown value").detail(detail).at(span.as_ref()).address(owner)
    };
    config
        .entries()
        .filter(|(_, value)| has_unknown(value, mark))
        .map(|(name, _)| error(Path::new().attr(name.clone())))
        .collect()
}

fn has_unknown(value: &Value, mark: Option<&Marks>) -> bool {
    !value.is_wholly_known()
        && (mark.is_none_or(|mark| value.marks().has(mark))
            || value.values().iter().any(|part| has_unknown(part, mark)))
}

impl Instance<'_> {
    pub(crate) fn unknown_arguments(&self, config: &Value, mark: Option<&Marks>) -> Diagnostics {
        unknown_arguments(config, self.body, &self.address, mark)
    }

    /// The same for preconditions that have been checked, so that their mistakes are reported already.
    pub(crate) fn unknown_preconditions(&self, mark: Option<&Marks>) -> Diagnostics {
        let conditions = self.resource.config.iter().flat_map(|config| &config.preconditions);
        let unknown = conditions.map(|rule| &rule.condition).filter(|condition| {
            self.scope().evaluate(condition, &mut Diagnostics::new()).is_some_and(|result| has_unknown(&result, mark))
        });
        let error = Diagnostic::error("Precondition depends on unknown values").address(&self.address);
        unknown.map(|condition| error.clone().detail(format!("It {LEFT_OUT}")).at(condition.span())).collect()
    }

    pub(crate) fn require_known(&self, config: &Value) -> Result<(), Diagnostics> {
        if config.is_wholly_known() { Ok(()) } else { Err(self.unknown_arguments(config, None)) }
    }
}
