//! The arguments of one call, as a function's body sees them.

use std::ops::Deref;
use std::sync::LazyLock;

use cty::{Marks, Number, Type, Value};

use crate::{Context, Error};

pub(crate) type Outcome = Result<Value, Error>;

/// Dereferences to the arguments, of which there is one for each fixed parameter.
pub(crate) struct Call<'a> {
    pub(crate) arguments: &'a [Value],
    pub(crate) context: &'a Context<'a>,
}

impl Deref for Call<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.arguments
    }
}

impl Call<'_> {
    /// A string argument; empty if its parameter let a null or an unknown through.
    pub(crate) fn text(&self, index: usize) -> &str {
        self[index].as_str().unwrap_or_default()
    }

    /// A number argument; zero if its parameter let a null or an unknown through.
    pub(crate) fn number(&self, index: usize) -> &Number {
        static ZERO: LazyLock<Number> = LazyLock::new(|| Number::from(0));
        self[index].as_number().unwrap_or_else(|| &ZERO)
    }

    /// A number argument that must be whole. The error blames the call; see [`Error::blame`].
    pub(crate) fn integer(&self, index: usize) -> Result<i64, Error> {
        let message = || format!("argument {} must be a whole number that fits in 64 bits", index + 1);
        self.number(index).to_i64().ok_or_else(|| Error::new(message()))
    }

    /// The marks on the arguments themselves, leaving out those of their elements.
    pub(crate) fn marks(&self) -> Marks {
        self.iter().fold(Marks::NONE, |marks, argument| &marks | argument.marks())
    }

    /// An unknown result that depends on all the arguments.
    pub(crate) fn unknown(&self, ty: Type) -> Outcome {
        Ok(Value::unknown(ty).with_marks(&self.marks()))
    }

    /// The error for an argument of the wrong type.
    pub(crate) fn wrong_type(&self, index: usize, wanted: &str) -> Error {
        Error::new(format!("{wanted} is required, not {}", self[index].ty().friendly_name()))
    }
}

impl Error {
    /// The same error, as the fault of one argument.
    pub(crate) fn blame(self, index: usize) -> Error {
        Error::argument(index, self.message)
    }
}

impl From<cty::Error> for Error {
    fn from(error: cty::Error) -> Error {
        Error::new(error.with_path())
    }
}
