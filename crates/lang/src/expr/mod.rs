//! Expressions, in either syntax.

mod caching;
mod forms;
mod lower;
pub(crate) mod program;

use std::sync::{Arc, OnceLock};

use cty::{Str, Type, Value};
use diag::{Diagnostic, Diagnostics, Span, ValueNote};

use crate::eval::{self, Place, Surroundings};
use crate::{Reference, Resolved, Scope, StepKind, Subject};
pub(crate) use forms::StaticCall;
use program::Program;

/// Cheap to clone. It is lowered for evaluation once, on first need.
#[derive(Clone, Debug)]
pub struct Expr(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    source: Source,
    program: OnceLock<Program>,
}

#[derive(Debug)]
enum Source {
    Native(syntax::Expr),
    Json(syntax::json::Value),
    Literal(Value, Span),
}

/// What a line of the console comes to.
#[derive(Clone, Debug)]
pub enum Inspected {
    Value(Value),
    Type(Type),
}

/// Whether a reference to a resource or a module names one that is not there, or an attribute that `self` lacks.
fn names_no_object(reference: &Reference, scope: &dyn Scope) -> bool {
    match (&reference.subject, scope.resolve(reference), reference.remaining.first().map(|step| &step.kind)) {
        (Subject::SelfObject, Ok(Resolved::Whole(object)), Some(StepKind::Attribute(name))) => {
            object.get_attr(name).is_none()
        }
        (Subject::Resource { .. } | Subject::Module { .. } | Subject::SelfObject, resolved, _) => resolved.is_err(),
        _ => false,
    }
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
        Self(Arc::new(Inner { source, program: OnceLock::new() }))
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

    pub(crate) fn program(&self) -> &Program {
        self.0.program.get_or_init(|| lower::lower(&self.0.source))
    }

    /// The well-formed references, in source order and with repeats. Evaluating reports the malformed ones.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.references_outside(&[]).flatten()
    }

    /// The references, less those whose first name is one of these iterators.
    pub(crate) fn references_outside<'a>(
        &'a self,
        iterators: &'a [Str],
    ) -> impl Iterator<Item = &'a Result<Reference, Diagnostic>> {
        let free = self.program().free.iter().filter(|free| !iterators.contains(&free.root));
        free.filter_map(|free| free.reference_unless(|name| iterators.contains(name)))
    }

    /// The errors that follow, in a condition or a `dynamic` block's `for_each`, from a malformed reference or a wrong
    /// one to a resource or a module: Terraform goes on to evaluate the expression with no names at all.
    pub fn unknown_names(&self, scope: &dyn Scope, iterators: &[(Str, Value)]) -> Vec<Diagnostic> {
        let names: Vec<_> = iterators.iter().map(|(name, _)| name.clone()).collect();
        let is_wrong = |reference: &Result<Reference, Diagnostic>| match reference {
            Ok(reference) => names_no_object(reference, scope),
            Err(malformed) => malformed.topic == Some(diag::Topic::IncompleteReference),
        };
        if !self.references_outside(&names).any(is_wrong) {
            return Vec::new();
        }
        let spans = self.references_outside(&names).filter_map(|reference| match reference {
            Ok(reference) => Some(&reference.span),
            Err(malformed) => malformed.subject.as_ref(),
        });
        let detail = "This expression cannot be evaluated until each of its references is valid.";
        spans.map(|span| Diagnostic::error("Unknown variable").detail(detail).at(span)).collect()
    }

    /// Reports the malformed references, for a caller that may never evaluate the expression.
    pub fn check_references(&self, diags: &mut Diagnostics) {
        diags.extend(self.references_outside(&[]).filter_map(|reference| reference.as_ref().err().cloned()));
    }

    /// Whether anything is referred to, well-formed or not.
    pub fn has_references(&self) -> bool {
        self.references_outside(&[]).next().is_some()
    }

    /// After an error the result is unknown, in whole or in part.
    pub fn evaluate(&self, scope: &dyn Scope, diags: &mut Diagnostics) -> Value {
        self.evaluate_with(scope, &[], diags)
    }

    /// Evaluates with the iterators of the `dynamic` blocks around the expression, outermost first.
    pub fn evaluate_with(&self, scope: &dyn Scope, iterators: &[(Str, Value)], diags: &mut Diagnostics) -> Value {
        eval::evaluate(self.program(), Surroundings::new(scope, iterators), diags)
    }

    /// Evaluates a line of the console, where the whole of it may be a call to `type`.
    pub fn inspect(&self, scope: &dyn Scope, diags: &mut Diagnostics) -> Inspected {
        let surroundings = Surroundings { place: Place::Console, ..Surroundings::new(scope, &[]) };
        let value = eval::evaluate(self.program(), surroundings, diags);
        let (size, result) = match self.program().type_call() {
            Some(_) => (value.ty().size(), Inspected::Type(value.ty().clone())),
            None => (value.size(), Inspected::Value(value)),
        };
        let shown = size.check_shown().map_err(|error| eval::too_large(&error, self.span()));
        diags.report(shown).map_or(Inspected::Value(Value::DYNAMIC), |()| result)
    }

    /// What the references come to, for a diagnostic about the expression's value such as a failed condition.
    pub fn value_notes(&self, scope: &dyn Scope) -> Vec<ValueNote> {
        eval::value_notes(self.program(), Surroundings::new(scope, &[]))
    }

    /// The value where neither references nor functions are allowed. A JSON string is then plain text, not a template.
    pub fn constant(&self) -> Result<Value, Diagnostics> {
        let mut diags = Diagnostics::new();
        let value = match &self.0.source {
            Source::Json(value) => eval::evaluate(&lower::lower_plain_json(value), Surroundings::NONE, &mut diags),
            _ => eval::evaluate(self.program(), Surroundings::NONE, &mut diags),
        };
        if diags.has_errors() { Err(diags) } else { Ok(value) }
    }
}
