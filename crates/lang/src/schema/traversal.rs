//! Checking the steps of a reference against a schema, before there is a value.

use cty::Value;
use diag::{Diagnostic, did_you_mean};
use syntax::{Step, StepKind};

use super::{Block, NestedBlock, Nesting};
use crate::expr::program;

impl Block {
    /// Refuses steps that no value of this block could have.
    pub fn validate_traversal(&self, steps: &[Step]) -> Result<(), Diagnostic> {
        let Some((step, rest)) = steps.split_first() else { return Ok(()) };
        let StepKind::Attribute(name) = &step.kind else {
            return Err(Diagnostic::error("Invalid index operation")
                .detail("This is a single object, which has no index. Name one of its attributes after a dot.")
                .at(&step.span));
        };
        if let Some(attribute) = self.attributes.get(name) {
            let follow = |value: Value, step: &Step| {
                program::Step::from(step).apply(&value).map_err(|fault| fault.diagnostic(false).at(&step.span))
            };
            return rest.iter().try_fold(Value::unknown(attribute.ty.clone()), follow).map(drop);
        }
        if let Some(nested) = self.blocks.get(name) {
            return nested.validate_traversal(name, rest);
        }
        let suggestion = did_you_mean(name, self.attributes.keys().chain(self.blocks.keys()));
        Err(Diagnostic::error("Unsupported attribute")
            .detail(format!("This object has no argument, block or attribute named {name:?}.{suggestion}"))
            .at(&step.span))
    }
}

impl NestedBlock {
    fn validate_traversal(&self, name: &str, steps: &[Step]) -> Result<(), Diagnostic> {
        let Some((step, rest)) = steps.split_first() else { return Ok(()) };
        match (self.nesting, &step.kind) {
            (Nesting::Single | Nesting::Group, _) => self.block.validate_traversal(steps),
            (Nesting::Set, _) => Err(Diagnostic::error("Cannot index a set value")
                .detail(format!(
                    "The {name:?} blocks form a set, which has no keys. Pick from it with a for expression."
                ))
                .at(&step.span)),
            (Nesting::List, StepKind::Attribute(_)) => Err(Diagnostic::error("Invalid operation")
                .detail(format!("The {name:?} blocks form a list. Choose one first, as in {name}[0]."))
                .at(&step.span)),
            (Nesting::List | Nesting::Map, _) => self.block.validate_traversal(rest),
        }
    }
}
