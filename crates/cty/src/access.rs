//! Looking into values. Nothing here panics, and results do not carry the marks of their container.

use crate::value::Repr;
use crate::{Number, Str, Type, Value, types};

/// The keys and values of a map or object, sorted by key.
pub type Entries<'a> = std::iter::Zip<std::slice::Iter<'a, Str>, std::slice::Iter<'a, Value>>;

/// A value to `match` on, without its marks.
#[derive(Clone, Debug)]
pub enum View<'a> {
    Null,
    Unknown,
    Bool(bool),
    Number(&'a Number),
    String(&'a str),
    List(&'a [Value]),
    Set(&'a [Value]),
    Tuple(&'a [Value]),
    Map(Entries<'a>),
    Object(Entries<'a>),
}

impl Value {
    #[inline]
    pub fn view(&self) -> View<'_> {
        match &self.0 {
            Repr::Null(_) => View::Null,
            Repr::Unknown(_) | Repr::Refined(_) => View::Unknown,
            Repr::Bool(value) => View::Bool(*value),
            Repr::Number(number) => View::Number(number),
            Repr::String(text) => View::String(text),
            Repr::Marked(marked) => marked.1.view(),
            Repr::Container(container) => match container.ty {
                Type::List(_) => View::List(&container.items),
                Type::Set(_) => View::Set(&container.items),
                Type::Map(_) => View::Map(self.entries()),
                Type::Object(_) => View::Object(self.entries()),
                _ => View::Tuple(&container.items),
            },
        }
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Repr::Bool(value) = self.repr() { Some(*value) } else { None }
    }

    /// Whether the value is known and `true`.
    #[inline]
    pub fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }

    /// Whether the value is known and `false`.
    #[inline]
    pub fn is_false(&self) -> bool {
        self.as_bool() == Some(false)
    }

    #[inline]
    pub fn as_number(&self) -> Option<&Number> {
        if let Repr::Number(number) = self.repr() { Some(number) } else { None }
    }

    /// The number, if it is whole and fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.to_i64()
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        self.as_shared_str().map(|text| &**text)
    }

    /// The string, to be kept without copying.
    #[inline]
    pub fn as_shared_str(&self) -> Option<&Str> {
        if let Repr::String(text) = self.repr() { Some(text) } else { None }
    }

    /// Whether the value is a known, non-null list, set, tuple, map or object.
    #[inline]
    pub fn is_container(&self) -> bool {
        self.as_container().is_some()
    }

    /// How many values a container holds; 0 for anything else. See also [`Value::length`].
    #[inline]
    pub fn len(&self) -> usize {
        self.values().len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values().is_empty()
    }

    /// What any container holds, in order; empty for anything else.
    #[inline]
    pub fn values(&self) -> &[Value] {
        self.as_container().map_or(&[], |container| &container.items)
    }

    /// The elements of a list, set or tuple; empty for anything else.
    #[inline]
    pub fn elements(&self) -> &[Value] {
        self.as_sequence().unwrap_or_default()
    }

    /// The elements, if this is a known, non-null list, set or tuple.
    #[inline]
    pub fn as_sequence(&self) -> Option<&[Value]> {
        self.as_container().filter(|container| container.ty.is_sequence()).map(|container| &*container.items)
    }

    /// The sorted keys of a map or object; empty for anything else.
    #[inline]
    pub fn keys(&self) -> &[Str] {
        match self.as_container() {
            Some(container) => match &container.ty {
                Type::Object(object) => object.names(),
                _ => container.keys.as_deref().unwrap_or_default(),
            },
            None => &[],
        }
    }

    /// The `(key, value)` pairs of a map or object; empty for anything else.
    #[inline]
    pub fn entries(&self) -> Entries<'_> {
        self.keys().iter().zip(self.values())
    }

    /// An attribute of an object.
    #[inline]
    pub fn get_attr(&self, name: &str) -> Option<&Value> {
        if self.ty().is_object() { self.get_key(name) } else { None }
    }

    /// An element of a map, or an attribute of an object.
    #[inline]
    pub fn get_key(&self, key: &str) -> Option<&Value> {
        self.values().get(types::position(self.keys(), key)?)
    }

    /// As [`Value::get_key`], with null for what is absent.
    #[inline]
    pub fn member(&self, key: &str) -> &Value {
        static NULL: Value = Value::NULL;
        self.get_key(key).unwrap_or(&NULL)
    }

    /// An element of a list or tuple.
    #[inline]
    pub fn get_index(&self, index: usize) -> Option<&Value> {
        if self.ty().is_set() { None } else { self.elements().get(index) }
    }
}
