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

    /// Messages put whatever they repeat of an argument in double quotes, so that it can be taken out here.
    fn without_quotations(mut self) -> Error {
        if let (Some(start), Some(end)) = (self.message.find('"'), self.message.rfind('"')) {
            self.message.replace_range(start..=end, "(hidden)");
        }
        self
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

    pub(crate) fn nullable(self) -> Parameter {
        Parameter { allow_null: true, ..self }
    }

    pub(crate) fn unknown(self) -> Parameter {
        Parameter { allow_unknown: true, ..self }
    }

    pub(crate) fn untyped(self) -> Parameter {
        Parameter { allow_dynamic: true, ..self }
    }

    pub(crate) fn marked(self) -> Parameter {
        Parameter { allow_marked: true, ..self }
    }
}

pub(crate) fn string(name: &'static str) -> Parameter {
    Parameter::new(name, Type::String)
}

pub(crate) fn number(name: &'static str) -> Parameter {
    Parameter::new(name, Type::Number)
}

pub(crate) fn any(name: &'static str) -> Parameter {
    Parameter::new(name, Type::Dynamic)
}

pub(crate) fn list(name: &'static str, element: Type) -> Parameter {
    Parameter::new(name, Type::list(element))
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
        self.call_or_predict(arguments, body, |_| Ok(self.return_type.clone()))
    }

    /// Like [`Signature::call`]; `predict` gives the result's type when unknowns keep `body` from running.
    pub(crate) fn call_or_predict(
        &self,
        mut arguments: Vec<Value>,
        body: impl FnOnce(&[Value]) -> Result<Value, Error>,
        predict: impl FnOnce(&[Value]) -> Result<Type, Error>,
    ) -> Result<Value, Error> {
        let has_secret = arguments.iter().any(|argument| argument.contains_mark(&Marks::SECRET));
        let traced = arguments.iter().filter(|argument| argument.contains_mark(&Marks::CAUSES));
        let causes = traced.fold(Marks::NONE, |causes, argument| causes | argument.deep_marks().only(&Marks::CAUSES));
        // An argument that is unknown as a whole is a cause, and an unknown within another one need not be.
        let unknown = arguments.iter().filter(|argument| causes.has(&Marks::ORIGIN) && argument.is_unknown());
        let origins = unknown.map(|argument| argument.marks().only(&Marks::ORIGIN)).reduce(|all, one| all | one);
        let result = self.prepare(&mut arguments).and_then(|(readiness, marks)| {
            let result = match readiness {
                Readiness::Ready => body(&arguments)?,
                Readiness::Unknown => Value::unknown(predict(&arguments)?),
                Readiness::Untyped => Value::DYNAMIC,
            };
            let marks = if readiness != Readiness::Ready { &marks | &causes } else { marks };
            let marks = match origins {
                _ if result.is_known() => marks,
                Some(origins) => marks.without(&Marks::ORIGIN) | origins,
                None => marks | causes.only(&Marks::ORIGIN),
            };
            Ok(result.with_marks(&marks))
        });
        result.map_err(|error| if has_secret { error.without_quotations() } else { error })
    }

    /// Converts and checks the arguments, and takes off the marks that the result is to have.
    fn prepare(&self, arguments: &mut [Value]) -> Result<(Readiness, Marks), Error> {
        if arguments.len() < self.parameters.len() {
            return Err(Error::new("not enough arguments"));
        }
        let (mut readiness, mut marks) = (Readiness::Ready, Marks::NONE);
        for (index, argument) in arguments.iter_mut().enumerate() {
            let parameter = self.parameter(index).ok_or_else(|| Error::new("too many arguments"))?;
            if !parameter.ty.is_dynamic() && *argument.ty() != parameter.ty {
                *argument =
                    cty::convert(argument, &parameter.ty).map_err(|error| Error::argument(index, error.with_path()))?;
            }
            if !parameter.allow_marked && argument.contains_marks() {
                marks |= argument.deep_marks();
                *argument = argument.unmarked_deep();
            }
            if readiness == Readiness::Untyped {
                continue;
            }
            if argument.is_null() && !parameter.allow_null {
                return Err(Error::argument(index, "argument must not be null"));
            } else if argument.ty().is_dynamic() && !parameter.allow_dynamic {
                readiness = Readiness::Untyped;
            } else if argument.is_unknown() && !parameter.allow_unknown {
                readiness = Readiness::Unknown;
            }
        }
        Ok((readiness, marks))
    }
}

/// How much of a call its arguments allow.
#[derive(Clone, Copy, PartialEq)]
enum Readiness {
    Ready,
    Unknown,
    Untyped,
}
