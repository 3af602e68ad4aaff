//! String templates.

use std::fmt::Write;

use cty::{Marks, Type, Value, View};
use diag::{Diagnostic, Span};

use super::Evaluator;
use crate::expr::program::Node;
use crate::residual::Term;

/// How long a template's result may be, in bytes.
const MAX_LENGTH: usize = 256 << 20;

/// How much of an unknown result's start is remembered, in bytes.
const MAX_PREFIX: usize = 128;

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[Node], whole: &Span) -> Value {
        let start = self.checkpoint();
        let mut text = String::with_capacity(64);
        let mut marks = Marks::NONE;
        let mut known = true;
        let mut values = Vec::new();
        for part in parts {
            let value = self.eval(part);
            marks |= value.marks();
            match value.view() {
                View::Unknown => known = false,
                View::String(_) | View::Number(_) | View::Bool(_) if !known || self.failed_since(start) => {}
                View::String(part) if text.len() + part.len() > MAX_LENGTH => return self.refuse(|| too_long(whole)),
                View::String(part) => text.push_str(part),
                View::Number(number) => _ = write!(text, "{number}"),
                View::Bool(value) => _ = write!(text, "{value}"),
                _ => _ = self.fail(&part.span, || not_text(&value).at(&part.span).context(whole)),
            }
            if self.residuals.is_some() {
                values.push(value);
            }
        }
        let failed = self.failed_since(start);
        let result = if known && !(failed && self.residuals.is_some()) {
            Value::string(text)
        } else if failed {
            Value::unknown_not_null(Type::String)
        } else {
            Value::unknown_not_null(Type::String).refine_prefix(&text[..text.floor_char_boundary(MAX_PREFIX)])
        };
        self.or_residual(result.with_marks(&marks), || Term::Template(values))
    }

    pub(super) fn join(&mut self, each: &Node) -> Value {
        let parts = self.eval(each);
        if parts.is_known() && self.residuals.is_some() && !parts.is_wholly_known() {
            let unknown = Value::unknown(Type::String);
            return self.or_residual(unknown, || Term::Template(parts.values().to_vec())).with_marks(parts.marks());
        }
        let result = if !parts.is_wholly_known() {
            Value::unknown(Type::String)
        } else if parts.values().iter().filter_map(Value::as_str).map(str::len).sum::<usize>() > MAX_LENGTH {
            return self.refuse(|| too_long(&each.span));
        } else {
            Value::string(parts.values().iter().filter_map(Value::as_str).collect::<String>())
        };
        self.or_residual(result.with_marks(&parts.deep_marks()), || Term::call("join", vec![Value::string(""), parts]))
    }
}

fn not_text(value: &Value) -> Diagnostic {
    let detail = if value.is_null() {
        "This value is null, which has no text. Give a fallback, with a conditional or coalesce.".to_owned()
    } else {
        format!("This {} has no text. Turn it into a string, with join or jsonencode.", value.ty().keyword())
    };
    super::failed_on_values("Invalid template interpolation value").detail(detail)
}

fn too_long(template: &Span) -> Diagnostic {
    Diagnostic::error("Template result too long")
        .detail(format!("A template may give {} MiB of text at most.", MAX_LENGTH >> 20))
        .at(template)
}
