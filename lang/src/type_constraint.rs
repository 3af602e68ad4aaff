//! Type constraints.

use cty::{Type, Value};
use diag::Diagnostics;

use crate::Expr;

/// A type as a variable declares it, with the defaults of its optional attributes.
#[derive(Clone, Debug)]
pub struct TypeConstraint {
    /// May have optional attributes.
    pub ty: Type,
}

impl TypeConstraint {
    /// `any`
    pub fn any() -> Self {
        todo!()
    }

    /// A constraint with no defaults.
    pub fn of(_ty: Type) -> Self {
        todo!()
    }

    /// Reads `list(object({ a = optional(string, "x") }))`. After an error, the faulty part is `any`.
    pub fn parse(_expr: &Expr, _diags: &mut Diagnostics) -> Self {
        todo!()
    }

    /// Fills in the defaults, then converts.
    pub fn convert(&self, _value: &Value) -> Result<Value, cty::PathError> {
        todo!()
    }
}
