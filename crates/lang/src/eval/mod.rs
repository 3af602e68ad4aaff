//! The evaluator.
//!
//! As in HCL, an operation that fails still gives a value, usually unknown, and evaluation goes on. That value can
//! matter: the type of a conditional's failed arm takes part in choosing the type of its result.

mod access;
mod calls;
mod conditional;
mod constructors;
mod loops;
mod nesting;
mod notes;
mod operators;
mod special;
mod splat;
mod template;
mod template_functions;

use cty::{Marks, Str, Value};
use diag::{Diagnostic, Diagnostics, Span, ValueNote};

use crate::expr::program::{Cached, Free, Kind, Node, Program};
use crate::residual::{Residuals, Term};
use crate::{Reference, Resolved, Scope, Subject};
pub use loops::key_at;

/// How many passes all the loops of one expression may make.
const MAX_PASSES: usize = 10_000_000;

/// How deeply a result may nest: a little less than state can hold, which leaves room for the blocks around it.
const MAX_VALUE_DEPTH: usize = cty::MAX_DEPTH / 2 - 200;

/// How many errors one expression reports. A loop could otherwise repeat one for each element.
const MAX_REPORTED: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    /// Without one, neither references nor functions are allowed.
    pub scope: Option<&'a dyn Scope>,
    /// Names that hide references. A later one hides an earlier, and a template's are sorted.
    pub names: &'a [(Str, Value)],
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Configuration,
    Console,
    TemplateFile,
    TemplateString,
}

impl<'a> Surroundings<'a> {
    pub(crate) const NONE: Self = Self { scope: None, names: &[], place: Place::Configuration };

    pub(crate) fn new(scope: &'a dyn Scope, names: &'a [(Str, Value)]) -> Self {
        Self { scope: Some(scope), names, place: Place::Configuration }
    }
}

pub(crate) fn evaluate(program: &Program, surroundings: Surroundings, diags: &mut Diagnostics) -> Value {
    if let Kind::Literal(value) = &program.node.kind
        && program.free.is_empty()
    {
        return value.clone();
    }
    let Some(mut evaluator) = Evaluator::start(program, surroundings, diags) else { return Value::DYNAMIC };
    let value = evaluator.eval(&program.node);
    let value = evaluator.bounded(value, &program.node.span);
    if let Some(refusal) = evaluator.refusal {
        diags.push(refusal);
        return Value::DYNAMIC;
    }
    diags.append(&mut evaluator.reported);
    if value.ty().depth() > MAX_VALUE_DEPTH {
        let detail = format!("A value can nest at most {MAX_VALUE_DEPTH} levels deep. Flatten it, or keep it as text.");
        diags.push(Diagnostic::error("Nesting too deep").detail(detail).at(&program.node.span));
        return Value::DYNAMIC;
    }
    value
}

/// Refuses a value that a plan, a state or the console would have to write out at too great a length.
pub fn check_shown(value: &Value, span: &Span) -> Result<(), Diagnostic> {
    value.size().check_shown().map_err(|error| too_large(&error, span))
}

pub(crate) fn too_large(error: &cty::Error, span: &Span) -> Diagnostic {
    Diagnostic::error("Value too large").at(span).detail(format!(
        "For one value {error}. A part that occurs many times counts each time, so refer to such a part by a key \
         instead of repeating it."
    ))
}

pub(crate) fn value_notes(program: &Program, surroundings: Surroundings) -> Vec<ValueNote> {
    let evaluator = Evaluator::start(program, surroundings, &mut Diagnostics::new());
    evaluator.map(|evaluator| evaluator.notes(&program.node.span)).unwrap_or_default()
}

struct Evaluator<'a> {
    program: &'a Program,
    surroundings: Surroundings<'a>,
    residuals: Option<&'a Residuals>,
    /// For each free name, its value and how many of its steps that has taken; one more if also the index after them.
    resolved: Vec<Option<(Value, usize)>>,
    /// The loop variables.
    stack: Vec<Value>,
    caches: Vec<Option<Value>>,
    /// Counts the errors, whether reported or not.
    errors: usize,
    reported: Vec<Diagnostic>,
    /// While set, errors are only counted. Most are caught by `try` or lie in an arm that is not chosen.
    quiet: bool,
    /// Set inside a loop over a secret collection, whose elements bear no mark themselves.
    secret: bool,
    /// Set where what a file holds must not get into a residual.
    files_unread: bool,
    /// Whether a function has read a file or asked a provider.
    has_read: bool,
    passes: usize,
    nesting: nesting::Nesting,
    /// An error that nothing can catch, such as a limit that has been passed.
    refusal: Option<Diagnostic>,
}

/// A point that the record of errors can go back to.
#[derive(Clone, Copy)]
struct Checkpoint {
    errors: usize,
    reported: usize,
}

impl<'a> Evaluator<'a> {
    fn start(program: &'a Program, surroundings: Surroundings<'a>, diags: &mut Diagnostics) -> Option<Self> {
        let before = diags.len();
        let resolved = program.free.iter().map(|free| diags.report(resolve(free, &surroundings)).flatten()).collect();
        (diags.len() == before).then(|| Self {
            program,
            surroundings,
            residuals: surroundings.scope.and_then(Scope::residuals),
            resolved,
            stack: Vec::new(),
            caches: Vec::new(),
            errors: 0,
            reported: Vec::new(),
            quiet: false,
            secret: false,
            files_unread: surroundings.scope.is_some_and(Scope::leaves_files_unread),
            has_read: false,
            passes: 0,
            nesting: nesting::Nesting::default(),
            refusal: None,
        })
    }

    fn eval(&mut self, node: &Node) -> Value {
        // What only selects from a value cannot make it larger.
        let built = match &node.kind {
            Kind::Literal(value) => return value.clone(),
            Kind::Free(index) => return self.free(*index),
            Kind::Bound(index) => return self.bound(*index),
            Kind::Item(slot) => return self.stack[*slot].clone(),
            Kind::Steps(source, steps) => return self.steps(source, steps, &node.span),
            Kind::Index(index) => return self.index(index, &node.span),
            Kind::Splat(splat) => self.splat(splat),
            Kind::Call(call) => self.call(call, &node.span),
            Kind::Tuple(elements) => Value::tuple(elements.iter().map(|element| self.eval(element))),
            Kind::Record(record) => self.record(record),
            Kind::Object { items, json } => self.object(items, *json),
            Kind::For(each) => self.for_expr(each),
            Kind::Conditional(nodes) => self.conditional(nodes),
            Kind::Binary(operator, operands) => self.binary(*operator, operands, &node.span),
            Kind::Unary(operator, operand) => self.unary(*operator, operand, &node.span),
            Kind::Template(parts) => self.template(parts, &node.span),
            Kind::Join(each) => self.join(each),
            Kind::Cached(cached) => self.cached(cached),
            Kind::Invalid(diags) => self.report_all(diags),
        };
        self.bounded(built, &node.span)
    }

    /// Refuses a value as soon as it is too large, so that no operation has to go through one.
    #[inline]
    fn bounded(&mut self, value: Value, span: &Span) -> Value {
        match value.check_size() {
            Ok(()) => value,
            Err(error) => self.refuse(|| too_large(&error, span)),
        }
    }

    fn cached(&mut self, cached: &Cached) -> Value {
        if let Some(Some(value)) = self.caches.get(cached.slot) {
            return value.clone();
        }
        // The names in a template mean something else at each call.
        let shared = self.surroundings.scope.filter(|_| self.surroundings.place == Place::Configuration);
        let memo = cached.memo_key.and_then(|key| Some((shared?.memo()?, key)));
        let errors = self.errors;
        let known = memo.and_then(|(memo, key)| memo.get(key));
        let is_new = known.is_none();
        let value = known.unwrap_or_else(|| self.eval(&cached.node));
        if self.errors == errors && self.refusal.is_none() {
            if let Some((memo, key)) = memo.filter(|_| is_new) {
                memo.insert(key, value.clone());
            }
            if !self.stack.is_empty() {
                self.caches.resize(self.program.caches, None);
                self.caches[cached.slot] = Some(value.clone());
            }
        }
        value
    }

    /// Records an error, with notes on the names within `about`, and gives the value of a failure.
    #[cold]
    fn fail(&mut self, about: &Span, error: impl FnOnce() -> Diagnostic) -> Value {
        self.errors += 1;
        if !self.quiet && self.reported.len() < MAX_REPORTED {
            let mut error = error();
            error.values = self.notes(about);
            self.reported.push(error);
        }
        Value::DYNAMIC
    }

    fn report_all(&mut self, errors: &Diagnostics) -> Value {
        self.errors += 1;
        if !self.quiet && self.reported.len() < MAX_REPORTED {
            self.reported.extend_from_slice(errors);
        }
        Value::DYNAMIC
    }

    fn refuse(&mut self, error: impl FnOnce() -> Diagnostic) -> Value {
        self.refusal.get_or_insert_with(error);
        Value::DYNAMIC
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint { errors: self.errors, reported: self.reported.len() }
    }

    fn failed_since(&self, checkpoint: Checkpoint) -> bool {
        self.errors > checkpoint.errors
    }

    fn forget_since(&mut self, checkpoint: Checkpoint) {
        self.errors = checkpoint.errors;
        self.reported.truncate(checkpoint.reported);
    }

    /// Evaluates without recording errors, and says whether there were any.
    fn attempt(&mut self, node: &Node) -> (Value, bool) {
        let (start, quiet) = (self.checkpoint(), std::mem::replace(&mut self.quiet, true));
        let value = self.eval(node);
        let failed = self.failed_since(start);
        self.forget_since(start);
        self.quiet = quiet;
        (value, failed)
    }

    /// Counts one pass of a loop, and says whether it may go ahead.
    fn take_pass(&mut self, collection: &Span) -> bool {
        self.passes += 1;
        if self.passes > MAX_PASSES {
            self.refuse(|| {
                Diagnostic::error("Too many iterations")
                    .detail(format!(
                        "The loops of one expression may make {MAX_PASSES} passes in all. Filter the collections \
                         first, or look elements up in a map instead of nesting loops."
                    ))
                    .at(collection)
            });
        }
        self.refusal.is_none()
    }

    /// The hook for residuals: the result of an operation, or where that is not wholly known, the operation itself.
    #[inline]
    fn or_residual(&self, result: Value, term: impl FnOnce() -> Term) -> Value {
        match self.residuals {
            Some(residuals) if !result.is_wholly_known() => residuals.add(result.ty().clone(), term()),
            _ => result,
        }
    }
}

fn failed_on_values(summary: &str) -> Diagnostic {
    Diagnostic::error(summary).topic(diag::Topic::FailedOnValues)
}

/// The marks that stay where an operation cannot even tell the type of its result. Terraform keeps none of its own.
fn lasting(marks: &Marks) -> Marks {
    marks.without(&Marks::SECRET).without(&Marks::DEPRECATED)
}

fn resolve(free: &Free, surroundings: &Surroundings) -> Result<Option<(Value, usize)>, Diagnostics> {
    let names = surroundings.names;
    let position = match surroundings.place {
        Place::TemplateFile | Place::TemplateString => names.binary_search_by(|(name, _)| name.cmp(&free.root)).ok(),
        _ => names.iter().rposition(|(name, _)| *name == free.root),
    };
    if let Some(position) = position {
        return Ok(Some((names[position].1.clone(), 0)));
    }
    let reference = free.reference_unless(|word| names.iter().any(|(name, _)| name == word));
    let (Some(scope), Some(reference)) = (surroundings.scope, reference) else { return Ok(None) };
    let reference = reference.as_ref().map_err(Diagnostic::clone)?;
    let both = |first| [first].into_iter().chain(scope.second_mistake(reference)).collect::<Diagnostics>();
    let (keys, outputs) = selecting_steps(reference);
    let (value, left) = match scope.resolve(reference).map_err(both)? {
        Resolved::Whole(value) => (value, keys + outputs),
        Resolved::Instance(value) => (value, outputs),
        Resolved::Output(value) => (value, 0),
        Resolved::Indexed(value) => return Ok(Some((value, free.steps.len() + 1))),
    };
    Ok(Some((value, free.steps.len() - reference.remaining.len() - left)))
}

/// How many of the subject's steps are a key, and how many an output.
fn selecting_steps(reference: &Reference) -> (usize, usize) {
    match &reference.subject {
        Subject::Resource { key, .. } => (usize::from(!key.is_none()), 0),
        Subject::Module { key, output, .. } => (usize::from(!key.is_none()), usize::from(output.is_some())),
        _ => (0, 0),
    }
}
