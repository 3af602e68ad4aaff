//! What is already known about an unknown value.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::value::{Refined, Repr};
use crate::{Number, Type, Value, text};

/// A list of known length becomes a list of that many unknowns, but not at any price.
const MAX_EXPANDED_LENGTH: usize = 1 << 20;

/// One end of a range of numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub number: Number,
    pub inclusive: bool,
}

impl Bound {
    pub fn inclusive(number: impl Into<Number>) -> Bound {
        Bound { number: number.into(), inclusive: true }
    }

    /// The bound that admits less; `inward` is how a number inside the range compares with one outside.
    fn tighter(a: Option<Bound>, b: Option<Bound>, inward: Ordering) -> Option<Bound> {
        match (a, b) {
            (Some(a), Some(b)) => Some(if a.admits(&b.number, inward) { b } else { a }),
            (a, b) => a.or(b),
        }
    }

    fn admits(&self, number: &Number, inward: Ordering) -> bool {
        let order = number.compare(&self.number);
        order == inward || (order.is_eq() && self.inclusive)
    }
}

/// Limits on what an unknown can turn out to be. All but `not_null` hold only if it is not null.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Refinements {
    pub not_null: bool,
    /// How a string starts.
    pub prefix: String,
    /// The range of a number.
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    /// The range of a collection's length.
    pub min_length: usize,
    pub max_length: Option<usize>,
}

impl Refinements {
    pub const NONE: Refinements = Refinements {
        not_null: false,
        prefix: String::new(),
        lower: None,
        upper: None,
        min_length: 0,
        max_length: None,
    };

    pub fn is_empty(&self) -> bool {
        *self == Refinements::NONE
    }

    /// Whether a value that is known, at least at its top, falls outside these limits.
    pub fn excludes(&self, value: &Value) -> bool {
        if value.is_null() {
            return self.not_null;
        }
        if let Some(text) = value.as_str() {
            return !text.starts_with(&self.prefix);
        }
        if let Some(number) = value.as_number() {
            return self.lower.as_ref().is_some_and(|lower| !lower.admits(number, Ordering::Greater))
                || self.upper.as_ref().is_some_and(|upper| !upper.admits(number, Ordering::Less));
        }
        let (least, most) = value.length_range();
        most.is_some_and(|most| most < self.min_length) || self.max_length.is_some_and(|max| least > max)
    }

    /// Both sets of limits at once, less those that mean nothing for `ty`.
    fn merge(&self, other: Refinements, ty: &Type) -> Refinements {
        let mut merged = Refinements { not_null: self.not_null || other.not_null, ..Refinements::NONE };
        match ty {
            Type::Dynamic => merged.not_null = false,
            Type::String if other.prefix.len() > self.prefix.len() => merged.prefix = other.prefix,
            Type::String => merged.prefix.clone_from(&self.prefix),
            Type::Number => {
                let finite = |bound: &Bound| !bound.number.is_infinite();
                merged.lower = Bound::tighter(self.lower.clone(), other.lower.filter(finite), Ordering::Greater);
                merged.upper = Bound::tighter(self.upper.clone(), other.upper.filter(finite), Ordering::Less);
            }
            Type::List(_) | Type::Set(_) | Type::Map(_) => {
                merged.min_length = self.min_length.max(other.min_length);
                merged.max_length = self.max_length.into_iter().chain(other.max_length).min();
            }
            _ => {}
        }
        merged
    }

    /// The known value, if these limits leave only one shape.
    fn only_value(&self, ty: &Type) -> Option<Value> {
        if !self.not_null {
            return None;
        }
        if let (Some(lower), Some(upper)) = (&self.lower, &self.upper) {
            return (lower.inclusive && lower == upper).then(|| Value::number(lower.number.clone()));
        }
        let length = self.max_length.filter(|&max| max == self.min_length && max <= MAX_EXPANDED_LENGTH)?;
        let element = ty.element_type()?.clone();
        let unknowns = std::iter::repeat_n(Value::unknown(element.clone()), length);
        match ty {
            Type::List(_) => Some(Value::list(element, unknowns)),
            Type::Set(_) if length <= 1 => Some(Value::set(element, unknowns)),
            Type::Map(_) if length == 0 => Some(Value::empty_map(element)),
            _ => None,
        }
    }
}

impl Value {
    /// An unknown that will not be null.
    pub fn unknown_not_null(ty: Type) -> Value {
        Value::unknown(ty).refine_not_null()
    }

    /// The refinements of an unknown; empty for a known value.
    pub fn refinements(&self) -> &Refinements {
        static NONE: Refinements = Refinements::NONE;
        if let Repr::Refined(refined) = self.repr() { &refined.refinements } else { &NONE }
    }

    /// Whether the value is known and not null, or is an unknown that will not be null.
    pub fn is_definitely_not_null(&self) -> bool {
        if self.is_known() { !self.is_null() } else { self.refinements().not_null }
    }

    /// Narrows an unknown, which may make it known. Known values and unknowns of unknown type stay as they are.
    #[must_use]
    pub fn refine(self, refinements: Refinements) -> Value {
        if self.is_known() {
            return self;
        }
        let merged = self.refinements().merge(refinements, self.ty());
        match merged.only_value(self.ty()) {
            // A token stands for the whole value, and a known value could not carry it.
            Some(known) if self.token().is_none() => known.with_marks(self.marks()),
            _ => self.with_details(merged, self.token()),
        }
    }

    #[must_use]
    pub fn refine_not_null(self) -> Value {
        self.refine(Refinements { not_null: true, ..Refinements::NONE })
    }

    /// Says that an unknown string starts with `prefix`, less any last character that later text could alter.
    #[must_use]
    pub fn refine_prefix(self, prefix: &str) -> Value {
        let prefix = text::stable_prefix(&text::normalize(prefix)).to_owned();
        self.refine(Refinements { prefix, ..Refinements::NONE })
    }

    #[must_use]
    pub fn refine_bounds(self, lower: Option<Bound>, upper: Option<Bound>) -> Value {
        self.refine(Refinements { lower, upper, ..Refinements::NONE })
    }

    #[must_use]
    pub fn refine_length(self, min_length: usize, max_length: Option<usize>) -> Value {
        self.refine(Refinements { min_length, max_length, ..Refinements::NONE })
    }

    /// The token of an unknown. Equality and the codecs ignore it, and a conversion to another type drops it.
    pub fn token(&self) -> Option<u32> {
        if let Repr::Refined(refined) = self.repr() { refined.token } else { None }
    }

    /// The unknown with its token set or removed. A known value stays as it is.
    #[must_use]
    pub fn with_token(self, token: Option<u32>) -> Value {
        if self.is_known() { self } else { self.with_details(self.refinements().clone(), token) }
    }

    fn with_details(&self, refinements: Refinements, token: Option<u32>) -> Value {
        let ty = self.ty().clone();
        let repr = if refinements.is_empty() && token.is_none() {
            Repr::Unknown(ty)
        } else {
            Repr::Refined(Arc::new(Refined { ty, refinements, token }))
        };
        Value(repr).with_marks(self.marks())
    }

    /// The least and the greatest length that a container, known or not, can end up with.
    pub fn length_range(&self) -> (usize, Option<usize>) {
        match self.ty() {
            ty @ (Type::Tuple(_) | Type::Object(_)) => (ty.members().len(), Some(ty.members().len())),
            _ if self.is_unknown() => (self.refinements().min_length, self.refinements().max_length),
            // Unknown elements may turn out to equal others.
            Type::Set(_) if !self.is_wholly_known() => (1, Some(self.len())),
            _ => (self.len(), Some(self.len())),
        }
    }

    /// The length of a container as a number with the container's marks; a bounded unknown if it is not settled.
    pub fn length(&self) -> Value {
        let length = match self.length_range() {
            (least, Some(most)) if least == most => Value::number(least),
            (least, most) => Value::unknown_not_null(Type::Number).refine_bounds(
                Some(Bound::inclusive(least)),
                Some(most.map_or(Bound::inclusive(i64::MAX), Bound::inclusive)),
            ),
        };
        length.with_marks(self.marks())
    }
}
