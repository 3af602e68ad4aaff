//! The form in which an expression is evaluated: literals are values, names are slots, and functions are found.

use std::sync::OnceLock;

use cty::{Number, ObjectType, Str, Value};
use diag::{Diagnostic, Diagnostics, Span};
use functions::Function;
use syntax::{BinaryOperator, Name, StepKind, UnaryOperator};

use crate::{Reference, TypeConstraint};

#[derive(Debug)]
pub(crate) struct Program {
    pub node: Node,
    /// Each use of a name that the expression does not bind itself.
    pub free: Vec<Free>,
    /// Each use of a loop variable, for the notes under a diagnostic.
    pub bound: Vec<Bound>,
    /// How many [`Kind::Cached`] nodes there are.
    pub caches: usize,
}

#[derive(Debug)]
pub(crate) struct Free {
    pub root: Str,
    pub steps: Vec<Step>,
    pub span: Span,
    /// What the name means unless a `dynamic` block or a template's variables bind it; nothing for a type's keyword.
    pub reference: Option<Result<Reference, Diagnostic>>,
    /// Where `[count.index]` or `[each.key]` follows: the first word of that, and the reference that says so.
    pub indexed: Option<Box<(Str, Result<Reference, Diagnostic>)>>,
}

impl Free {
    /// The reference, given which names are bound around the expression. An iterator may well be called `each`.
    pub(crate) fn reference_unless(&self, is_bound: impl Fn(&Str) -> bool) -> Option<&Result<Reference, Diagnostic>> {
        let indexed = self.indexed.as_deref().filter(|(word, _)| !is_bound(word));
        indexed.map(|(_, reference)| reference).or(self.reference.as_ref())
    }
}

#[derive(Debug)]
pub(crate) struct Bound {
    pub root: Str,
    pub steps: Vec<Step>,
    pub span: Span,
    /// The position on the stack of loop variables.
    pub slot: usize,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub key: Key,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Key {
    Attribute(Str),
    Index(Value),
}

impl From<&syntax::Step> for Step {
    fn from(step: &syntax::Step) -> Self {
        let key = match &step.kind {
            StepKind::Attribute(name) => Key::Attribute(cty::text::normalize(name).into()),
            StepKind::String(key) => Key::Index(Value::string(key.clone())),
            StepKind::Number(text) => Key::Index(Number::parse(text).map_or(Value::NULL, Value::number)),
        };
        Self { key, span: step.span.clone() }
    }
}

#[derive(Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Literal(Value),
    /// A position in [`Program::free`].
    Free(usize),
    /// A position in [`Program::bound`].
    Bound(usize),
    /// The element of a splat, by its position on the stack of loop variables.
    Item(usize),
    Steps(Box<Node>, Vec<Step>),
    Index(Box<Index>),
    Splat(Box<Splat>),
    Call(Box<Call>),
    Tuple(Vec<Node>),
    /// An object whose keys are constant and distinct.
    Record(Box<Record>),
    Object {
        items: Vec<(Node, Node)>,
        json: bool,
    },
    For(Box<For>),
    Conditional(Box<[Node; 3]>),
    Binary(BinaryOperator, Box<[Node; 2]>),
    Unary(UnaryOperator, Box<Node>),
    Template(Vec<Node>),
    /// The strings that a `%{ for }` directive gives, joined.
    Join(Box<Node>),
    Cached(Box<Cached>),
    /// A mistake that is reported on evaluation.
    Invalid(Diagnostics),
}

#[derive(Debug)]
pub(crate) struct Index {
    pub collection: Node,
    pub key: Node,
    pub brackets: Span,
}

#[derive(Debug)]
pub(crate) struct Splat {
    pub source: Node,
    pub each: Node,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub name: Name,
    pub callee: Callee,
    pub arguments: Vec<Node>,
    pub expand_last: bool,
    pub open: Span,
    pub close: Span,
}

#[derive(Debug)]
pub(crate) enum Callee {
    BuiltIn(&'static Function),
    Try,
    Can,
    Type,
    /// With its second argument, which is read as a type.
    Convert(Result<TypeConstraint, Diagnostics>),
    TemplateFile,
    /// Whether the template is given by reference, as it must be.
    TemplateString {
        by_reference: bool,
    },
    Provider {
        provider: Str,
        name: Str,
    },
    Unknown,
}

#[derive(Debug)]
pub(crate) struct Record {
    /// The values in source order, each with its position among the sorted names.
    pub values: Vec<(usize, Node)>,
    pub names: ObjectType,
    /// The type of the first result, which later ones can usually share.
    pub usual_type: OnceLock<ObjectType>,
}

/// Pushes two loop variables, the key and then the value.
#[derive(Debug)]
pub(crate) struct For {
    pub collection: Node,
    pub key: Option<Node>,
    pub value: Node,
    pub condition: Option<Node>,
    pub group: bool,
    pub uses_key: bool,
}

/// A subexpression that is the same on every pass of the loops around it.
#[derive(Debug)]
pub(crate) struct Cached {
    pub node: Node,
    pub slot: usize,
    /// The key in a [`crate::Memo`], if it is also the same for every instance.
    pub memo_key: Option<u64>,
}

impl Node {
    /// The opening bracket, or the name, of something that may go on for many lines.
    pub(crate) fn start_span(&self) -> Span {
        match &self.kind {
            Kind::Call(call) => call.name.span.to(&call.open),
            Kind::Cached(cached) => cached.node.start_span(),
            _ if self.span.text().starts_with(['[', '{']) => {
                self.span.file().span(self.span.start(), self.span.start() + 1)
            }
            _ => self.span.clone(),
        }
    }
}

impl Program {
    /// The call to `type`, if that is the whole expression.
    pub(crate) fn type_call(&self) -> Option<&Call> {
        let node = if let Kind::Cached(cached) = &self.node.kind { &cached.node } else { &self.node };
        match &node.kind {
            Kind::Call(call) if matches!(call.callee, Callee::Type) => Some(call),
            _ => None,
        }
    }
}
