//! Expressions, in either syntax.

mod forms;

use std::sync::Arc;

use cty::Value;
use diag::{Diagnostics, Span};

use crate::{Reference, Scope};
pub use forms::StaticCall;

/// Cheap to clone. It is lowered for evaluation once, on first need.
#[derive(Clone, Debug)]
pub struct Expr(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    source: Source,
}

#[derive(Debug)]
enum Source {
    Native(syntax::Expr),
    Json(syntax::json::Value),
    Literal(Value, Span),
}

impl Expr {
    pub fn native(expr: syntax::Expr) -> Self {
        Self::of(Source::Native(expr))
    }

    pub fn json(value: syntax::json::Value) -> Self {
        Self::of(Source::Json(value))
    }

    /// An expression that has this value.
    pub fn literal(value: Value, span: Span) -> Self {
        Self::of(Source::Literal(value, span))
    }

    fn of(source: Source) -> Self {
        Self(Arc::new(Inner { source }))
    }

    pub fn span(&self) -> &Span {
        match &self.0.source {
            Source::Native(expr) => &expr.span,
            Source::Json(value) => &value.span,
            Source::Literal(_, span) => span,
        }
    }

    pub fn is_json(&self) -> bool {
        matches!(self.0.source, Source::Json(_))
    }

    /// The well-formed references, in source order and with repeats. Evaluating reports the malformed ones.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        [].iter()
    }

    /// Reports the malformed references, for a caller that may never evaluate the expression.
    pub fn check_references(&self, _diags: &mut Diagnostics) {
        todo!()
    }

    /// Whether anything is referred to, well-formed or not.
    pub fn has_references(&self) -> bool {
        todo!()
    }

    /// Each function that is called, with its namespaces, in source order and with repeats.
    pub fn called_functions(&self) -> impl Iterator<Item = &syntax::Name> {
        [].iter()
    }

    /// After an error the result is unknown, in whole or in part.
    pub fn evaluate(&self, _scope: &dyn Scope, _diags: &mut Diagnostics) -> Value {
        todo!()
    }

    /// The value where neither references nor functions are allowed. A JSON string is then plain text, not a template.
    pub fn constant(&self) -> Result<Value, Diagnostics> {
        todo!()
    }
}
