//! Input variables, local values and outputs.

use addrs::Name;
use cty::{Marks, Value};
use diag::Span;
use lang::{Expr, Reference, TypeConstraint};

/// A `validation`, `precondition`, `postcondition` or `assert` block.
#[derive(Clone, Debug)]
pub struct Condition {
    pub condition: Expr,
    pub error_message: Expr,
    pub span: Span,
}

/// The `deprecated` argument.
#[derive(Clone, Debug)]
pub struct Deprecated {
    pub message: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub description: Option<String>,
    /// `any` where none is declared.
    pub constraint: TypeConstraint,
    /// Whether text from `-var` or the environment is the value itself, rather than an expression for it.
    pub takes_literal_text: bool,
    /// Already converted. `None` makes the variable required.
    pub default: Option<Value>,
    pub nullable: bool,
    pub sensitive: bool,
    pub ephemeral: bool,
    /// `const`: the value is needed to find modules.
    pub constant: bool,
    pub deprecated: Option<Deprecated>,
    pub validations: Vec<Condition>,
    pub span: Span,
}

/// Why a variable has no value.
#[derive(Clone, Debug)]
pub enum VariableError {
    /// None was given, and there is no default.
    Missing,
    /// Null was given, which the variable does not allow, and there is no default.
    Null,
    Unsuitable(cty::Error),
}

impl Variable {
    /// What `sensitive` and `ephemeral` add to its value.
    pub fn marks(&self) -> Marks {
        declared_marks(self.sensitive, self.ephemeral)
    }

    /// The variable's value when it is given this one, or none. It keeps the given marks and gains no others.
    pub fn final_value(&self, given: Option<&Value>) -> Result<Value, VariableError> {
        let Some(given) = given else { return self.default.clone().ok_or(VariableError::Missing) };
        let value = self.constraint.convert_for(given, &self.marks()).map_err(VariableError::Unsuitable)?;
        if value.is_null() && !self.nullable {
            return self.default.clone().ok_or(VariableError::Null);
        }
        Ok(value)
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub expr: Expr,
    /// From the name to the end of the value.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: Name,
    pub description: Option<String>,
    pub expr: Expr,
    pub constraint: Option<TypeConstraint>,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub deprecated: Option<Deprecated>,
    pub depends_on: Vec<Reference>,
    pub preconditions: Vec<Condition>,
    pub span: Span,
}

impl Output {
    /// What `sensitive` and `ephemeral` add to its value.
    pub fn marks(&self) -> Marks {
        declared_marks(self.sensitive, self.ephemeral)
    }
}

fn declared_marks(sensitive: bool, ephemeral: bool) -> Marks {
    let when = |is_set, mark| if is_set { mark } else { Marks::NONE };
    when(sensitive, Marks::SENSITIVE) | when(ephemeral, Marks::EPHEMERAL)
}
