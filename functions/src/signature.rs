//! Parameters, and what every call does with null, unknown and marked arguments before a function sees them.

use std::borrow::Cow;

use cty::{Marks, Type, Value};

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The argument at fault ("Invalid function argument"), or none ("Error in function call").
    pub argument: Option<usize>,
    /// A phrase in lower case without a full stop. It never quotes a sensitive or ephemeral argument.
    pub message: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error { argument: None, message: message.into() }
    }

    pub fn argument(index: usize, message: impl Into<String>) -> Error {
        Error { argument: Some(index), message: message.into() }
    }
}

/// One parameter, and which unusual arguments the function deals with itself.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Cow<'static, str>,
    pub ty: Type,
    /// Otherwise null is an error.
    pub allow_null: bool,
    /// Otherwise an unknown makes the result unknown. A known value that holds unknowns is always passed.
    pub allow_unknown: bool,
    /// Otherwise a value of unknown type makes the result an unknown of unknown type.
    pub allow_dynamic: bool,
    /// Otherwise marks at any depth move from the argument to the result.
    pub allow_marked: bool,
}

impl Parameter {
    /// A parameter that allows nothing unusual.
    pub fn new(name: impl Into<Cow<'static, str>>, ty: Type) -> Parameter {
        let name = name.into();
        Parameter { name, ty, allow_null: false, allow_unknown: false, allow_dynamic: false, allow_marked: false }
    }
}

/// What a function takes and returns.
#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    /// `any` where it depends on the arguments.
    pub return_type: Type,
}

impl Signature {
    /// The parameter that takes the argument at `index`.
    pub fn parameter(&self, index: usize) -> Option<&Parameter> {
        self.parameters.get(index).or(self.variadic.as_ref())
    }

    /// Converts and checks `arguments`, calls `body` if they allow it, and carries their marks to the result.
    ///
    /// The caller should check the count of arguments first, since Terraform has its own diagnostics for that.
    pub fn call(
        &self,
        arguments: Vec<Value>,
        body: impl FnOnce(&[Value]) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let _ = (arguments, body, Marks::NONE);
        todo!()
    }
}
