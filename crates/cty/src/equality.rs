//! The two equalities: the language's, which may be unknown, and the structural one.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::{Type, Value, View};

impl Value {
    /// The language's `==`: a bool that may be unknown, bearing all marks of both sides.
    pub fn equals(&self, other: &Value) -> Value {
        let result = self.known_equals(other).map_or_else(|| Value::unknown_not_null(Type::Bool), Value::bool);
        if self.contains_marks() || other.contains_marks() {
            result.with_marks(&(self.deep_marks() | other.deep_marks()))
        } else {
            result
        }
    }

    /// The language's `==` without marks; `None` where that is unknown.
    pub fn known_equals(&self, other: &Value) -> Option<bool> {
        match (self.view(), other.view()) {
            (View::String(a), View::String(b)) => Some(a == b),
            (View::Number(a), View::Number(b)) => Some(a == b),
            (View::Bool(a), View::Bool(b)) => Some(a == b),
            (View::Null, View::Null) => Some(true),
            (View::Unknown, View::Unknown) => None,
            (View::Unknown, _) => (!could_become(self, other)).then_some(false),
            (_, View::Unknown) => (!could_become(other, self)).then_some(false),
            _ if !self.is_container() || !other.is_container() => Some(false),
            _ if !self.has_wholly_known_type() || !other.has_wholly_known_type() => {
                (!types_may_agree(self.ty(), other.ty())).then_some(false)
            }
            _ if self.ty() != other.ty() => Some(false),
            (View::Set(a), View::Set(b)) => {
                (self.is_wholly_known() && other.is_wholly_known()).then(|| same_elements(a, b))
            }
            _ if self.len() != other.len() => Some(false),
            _ => {
                // The first pair that is not known to be equal decides.
                let mut pairs = self.values().iter().zip(other.values()).enumerate().map(|(index, (a, b))| {
                    let same_key = !self.ty().is_map() || self.keys()[index] == other.keys()[index];
                    if same_key { a.known_equals(b) } else { Some(false) }
                });
                pairs.find(|equal| *equal != Some(true)).unwrap_or(Some(true))
            }
        }
    }

    /// Whether one is a clone of the other, and both are containers. O(1).
    pub fn is_identical(&self, other: &Value) -> bool {
        let containers = self.as_container().zip(other.as_container());
        containers.is_some_and(|(a, b)| std::ptr::eq(a, b)) && self.marks() == other.marks()
    }

    /// Structural equality that ignores marks at every depth.
    pub fn eq_ignoring_marks(&self, other: &Value) -> bool {
        same(self, other, false)
    }
}

fn could_become(unknown: &Value, known: &Value) -> bool {
    if unknown.refinements().excludes(known) {
        return false;
    }
    // The `any` of an empty list, say, is final; that of an unknown inside the value is not.
    let fits = if known.has_wholly_known_type() { Type::conforms_to } else { types_may_agree };
    known.is_null() || fits(known.ty(), unknown.ty())
}

/// Whether the types can turn out equal once every `any` in them is decided.
fn types_may_agree(a: &Type, b: &Type) -> bool {
    let members_agree = || a.members().iter().zip(b.members()).all(|(a, b)| types_may_agree(a, b));
    a == b || a.is_dynamic() || b.is_dynamic() || (a.has_shape_of(b) && members_agree())
}

fn same(a: &Value, b: &Value, with_marks: bool) -> bool {
    if with_marks && a.marks() != b.marks() {
        return false;
    }
    if let (Some(left), Some(right)) = (a.as_container(), b.as_container()) {
        return std::ptr::eq(left, right)
            || (left.items.len() == right.items.len()
                && left.ty == right.ty
                && left.keys == right.keys
                && if left.ty.is_set() {
                    same_elements(&left.items, &right.items)
                } else {
                    left.items.iter().zip(&right.items).all(|(a, b)| same(a, b, with_marks))
                });
    }
    match (a.view(), b.view()) {
        (View::String(a), View::String(b)) => a == b,
        (View::Number(a), View::Number(b)) => a == b,
        (View::Bool(a), View::Bool(b)) => a == b,
        (View::Null, View::Null) => a.ty() == b.ty(),
        (View::Unknown, View::Unknown) => a.ty() == b.ty() && a.refinements() == b.refinements(),
        _ => false,
    }
}

/// Elements of a set whose sort keys tie stay in the order that they came in, so order proves nothing.
fn same_elements(a: &[Value], b: &[Value]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    let Some(start) = a.iter().zip(b).position(|(a, b)| a != b) else { return true };
    let mut surplus: FxHashMap<&Value, isize> = FxHashMap::default();
    for (a, b) in a[start..].iter().zip(&b[start..]) {
        *surplus.entry(a).or_default() += 1;
        *surplus.entry(b).or_default() -= 1;
    }
    surplus.values().all(|count| *count == 0)
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        same(self, other, true)
    }
}

impl Eq for Value {}

/// Marks are left out, so the hash also suits [`Value::eq_ignoring_marks`].
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.view() {
            View::Null => state.write_u8(2),
            View::Unknown => state.write_u8(3),
            View::Bool(value) => value.hash(state),
            View::Number(number) => number.hash(state),
            View::String(text) => text.hash(state),
            View::Set(elements) => {
                let hash_of = |element| std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, element);
                state.write_u64(elements.iter().map(hash_of).fold(0, u64::wrapping_add));
            }
            View::Map(_) => (self.keys(), self.values()).hash(state),
            _ => self.values().hash(state),
        }
    }
}
