//! JSON with spans, as `.tf.json` files hold it. Unlike most JSON trees, it keeps repeated names and their order.

mod parser;

use diag::{Diagnostic, Span};

pub(crate) use self::parser::parse;
use crate::Name;
use crate::encoding::refusal;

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

/// Refuses a state, or what `show -json` prints, where a file that a person wrote is expected.
pub(crate) fn refuse_stored(root: Value) -> Result<Value, Diagnostic> {
    let Kind::Object(members) = &root.kind else { return Ok(root) };
    let has = |name: &&str| members.iter().any(|member| *member.name.text == **name);
    let shapes = [["lineage", "serial"], ["format_version", "values"], ["format_version", "planned_values"]];
    if !has(&"terraform_version") || !shapes.iter().any(|names| names.iter().all(has)) {
        return Ok(root);
    }
    let name = root.span.file().name();
    let detail = format!("{name} is a state or a plan, which does not belong here. Move it, or give it another name.");
    Err(refusal(name, "Extraneous JSON object property", detail))
}
