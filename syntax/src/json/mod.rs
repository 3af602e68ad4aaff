//! JSON with spans, as `.tf.json` files hold it. Unlike most JSON trees, it keeps repeated names and their order.

mod parser;

use diag::Span;

pub(crate) use self::parser::parse;
use crate::Name;

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Null,
    Bool(bool),
    /// As written, with its sign.
    Number(Box<str>),
    /// Decoded. [`crate::parse_embedded_template`] and its siblings read what it says.
    String(String),
    Array(Vec<Value>),
    Object(Vec<Member>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: Name,
    pub value: Value,
}

impl Value {
    /// The opening brace or bracket, or all of a scalar.
    pub fn start_span(&self) -> Span {
        match self.kind {
            Kind::Array(_) | Kind::Object(_) => self.span.file().span(self.span.start(), self.span.start() + 1),
            _ => self.span.clone(),
        }
    }

    /// The closing brace or bracket, or all of a scalar.
    pub fn end_span(&self) -> Span {
        match self.kind {
            Kind::Array(_) | Kind::Object(_) => {
                self.span.file().span(self.span.end().saturating_sub(1), self.span.end())
            }
            _ => self.span.clone(),
        }
    }
}
