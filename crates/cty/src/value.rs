//! How a value is stored.

use std::fmt;
use std::sync::Arc;

use crate::{Marks, Number, Refinements, Size, Str, Type, View};

/// An immutable value of the Terraform language: known, null or unknown, and perhaps marked.
///
/// `==` and `Hash` are structural: types, marks and refinements count, and like unknowns are equal. The language's own
/// `==` is [`Value::equals`]. `Debug` hides whatever is sensitive or ephemeral.
#[derive(Clone)]
pub struct Value(pub(crate) Repr);

#[derive(Clone)]
pub(crate) enum Repr {
    Null(Type),
    Unknown(Type),
    Refined(Arc<Refined>),
    Bool(bool),
    Number(Number),
    String(Str),
    Container(Arc<Container>),
    /// The marks are never empty, and the value inside is never itself `Marked`.
    Marked(Arc<(Marks, Value)>),
}

pub(crate) struct Refined {
    pub(crate) ty: Type,
    pub(crate) refinements: Refinements,
    pub(crate) token: Option<u32>,
}

/// A list, set, tuple, map or object.
pub(crate) struct Container {
    pub(crate) ty: Type,
    /// A map's keys. An object's are in its type.
    pub(crate) keys: Option<Arc<[Str]>>,
    pub(crate) items: Box<[Value]>,
    pub(crate) holds_unknowns: bool,
    /// The bits of all marks at any depth below.
    pub(crate) nested_marks: u8,
    pub(crate) size: Size,
}

impl Value {
    /// The null of no particular type, which the keyword `null` gives.
    pub const NULL: Value = Value(Repr::Null(Type::Dynamic));
    /// The unknown whose type is unknown too.
    pub const DYNAMIC: Value = Value(Repr::Unknown(Type::Dynamic));
    pub const TRUE: Value = Value(Repr::Bool(true));
    pub const FALSE: Value = Value(Repr::Bool(false));

    pub(crate) fn container(ty: Type, keys: Option<Arc<[Str]>>, items: Vec<Value>) -> Value {
        let names = keys.as_deref().or(ty.as_object().map(|object| object.names()));
        let (mut holds_unknowns, mut nested_marks, mut size) = (false, 0, Size::of_keys(names.unwrap_or_default()));
        for item in &items {
            size.add(item.size());
            // Most items are plain strings.
            if !matches!(item.0, Repr::String(_)) {
                holds_unknowns |= !item.is_wholly_known();
                nested_marks |= item.deep_mark_bits();
            }
        }
        let items = items.into();
        Value(Repr::Container(Arc::new(Container { ty, keys, items, holds_unknowns, nested_marks, size })))
    }

    /// The value without its own marks. Those of values inside it stay.
    #[inline]
    pub fn unmarked(&self) -> &Value {
        match &self.0 {
            Repr::Marked(marked) => &marked.1,
            _ => self,
        }
    }

    pub(crate) fn repr(&self) -> &Repr {
        &self.unmarked().0
    }

    pub(crate) fn as_container(&self) -> Option<&Container> {
        if let Repr::Container(container) = self.repr() { Some(container) } else { None }
    }

    #[inline]
    pub fn ty(&self) -> &Type {
        match &self.0 {
            Repr::Null(ty) | Repr::Unknown(ty) => ty,
            Repr::Refined(refined) => &refined.ty,
            Repr::Bool(_) => &Type::Bool,
            Repr::Number(_) => &Type::Number,
            Repr::String(_) => &Type::String,
            Repr::Container(container) => &container.ty,
            Repr::Marked(marked) => marked.1.ty(),
        }
    }

    /// Whether the value is known to be null.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.repr(), Repr::Null(_))
    }

    /// Whether the value itself is known. It may still hold unknowns.
    #[inline]
    pub fn is_known(&self) -> bool {
        !self.is_unknown()
    }

    #[inline]
    pub fn is_unknown(&self) -> bool {
        matches!(self.repr(), Repr::Unknown(_) | Repr::Refined(_))
    }

    /// Whether neither the value nor anything in it is unknown. O(1).
    #[inline]
    pub fn is_wholly_known(&self) -> bool {
        match self.repr() {
            Repr::Unknown(_) | Repr::Refined(_) => false,
            Repr::Container(container) => !container.holds_unknowns,
            _ => true,
        }
    }

    /// Whether no unknown of unknown type occurs in the value.
    pub fn has_wholly_known_type(&self) -> bool {
        if self.is_unknown() {
            return !self.ty().has_dynamic();
        }
        self.is_wholly_known() || self.values().iter().all(Value::has_wholly_known_type)
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::NULL
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_sensitive() || self.is_ephemeral() {
            return self.marks().fmt(f);
        }
        match self.view() {
            View::Null => write!(f, "null({})", self.ty()),
            View::Unknown if self.refinements().is_empty() => write!(f, "unknown({})", self.ty()),
            View::Unknown => write!(f, "unknown({}, {:?})", self.ty(), self.refinements()),
            View::Bool(value) => write!(f, "{value}"),
            View::Number(number) => write!(f, "{number}"),
            View::String(text) => write!(f, "{text:?}"),
            View::Tuple(items) => items.fmt(f),
            View::List(items) | View::Set(items) => write!(f, "{}{items:?}", self.ty().keyword()),
            View::Object(entries) => f.debug_map().entries(entries).finish(),
            View::Map(entries) => f.write_str("map").and_then(|()| f.debug_map().entries(entries).finish()),
        }
    }
}
