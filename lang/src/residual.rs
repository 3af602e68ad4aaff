//! What is left of an expression once everything that can be known has been filled in.
//!
//! A residual is an unknown value whose token points at a [`Term`]. The operands of a term are values again, known or
//! residual, so a known container can hold residuals and give them back unchanged.

use std::cell::RefCell;
use std::rc::Rc;

use cty::{Str, Type, Value};
use syntax::{BinaryOperator, UnaryOperator};

use crate::TypeConstraint;

#[derive(Debug)]
pub enum Term {
    /// A reference that a scope left open, by the scope's own number for it.
    Symbol(usize),
    /// A variable of a [`Term::For`], or the element of a [`Term::Splat`].
    Variable,
    Attribute(Value, Str),
    Index(Value, Value),
    Splat {
        source: Value,
        item: Value,
        each: Value,
    },
    Call {
        name: Str,
        arguments: Vec<Value>,
        expand_last: bool,
    },
    Unary(UnaryOperator, Value),
    Binary(BinaryOperator, Value, Value),
    Conditional {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// The parts, joined as text.
    Template(Vec<Value>),
    /// An object with a key that is not known.
    Object(Vec<(Value, Value)>),
    For(ForTerm),
    Convert(Value, TypeConstraint),
}

#[derive(Debug)]
pub struct ForTerm {
    pub key_variable: Value,
    pub value_variable: Value,
    pub collection: Value,
    /// Present when the result is an object.
    pub key: Option<Value>,
    pub value: Value,
    pub condition: Option<Value>,
    pub group: bool,
}

impl Term {
    pub fn call(name: &str, arguments: Vec<Value>) -> Self {
        Self::Call { name: name.into(), arguments, expand_last: false }
    }

    pub fn operands(&self) -> Vec<&Value> {
        match self {
            Self::Symbol(_) | Self::Variable => Vec::new(),
            Self::Attribute(value, _) | Self::Unary(_, value) | Self::Convert(value, _) => vec![value],
            Self::Index(a, b) | Self::Binary(_, a, b) | Self::Splat { source: a, each: b, .. } => vec![a, b],
            Self::Call { arguments: values, .. } | Self::Template(values) => values.iter().collect(),
            Self::Conditional { condition, if_true, if_false } => vec![condition, if_true, if_false],
            Self::Object(items) => items.iter().flat_map(|(key, value)| [key, value]).collect(),
            Self::For(each) => {
                [&each.collection, &each.value].into_iter().chain(&each.key).chain(&each.condition).collect()
            }
        }
    }
}

/// The terms that tokens point at.
#[derive(Debug, Default)]
pub struct Residuals(RefCell<Vec<Rc<Term>>>);

impl Residuals {
    /// A residual for the term. It has no refinements, since they describe only one way of spelling it.
    pub fn add(&self, ty: Type, term: Term) -> Value {
        let mut terms = self.0.borrow_mut();
        let token = u32::try_from(terms.len()).ok();
        terms.push(Rc::new(term));
        Value::unknown(ty).with_token(token)
    }

    pub fn term(&self, value: &Value) -> Option<Rc<Term>> {
        self.0.borrow().get(value.token()? as usize).cloned()
    }

    /// Converts as [`TypeConstraint::convert`] does, leaving a conversion around each residual in the value.
    pub fn convert(&self, value: &Value, constraint: &TypeConstraint) -> Result<Value, cty::Error> {
        Ok(self.restore(value, constraint.convert(value)?, Some(constraint)))
    }

    /// Gives each unknown in `converted` the meaning of the residual at the same place in `original`.
    pub(crate) fn restore(&self, original: &Value, converted: Value, constraint: Option<&TypeConstraint>) -> Value {
        if converted.is_wholly_known() && original.is_wholly_known() {
            return converted;
        }
        let has_defaults = constraint.is_some_and(TypeConstraint::has_defaults);
        if !has_defaults && original.ty() == converted.ty() && !original.ty().has_dynamic() {
            return original.clone();
        }
        // The elements of a set have no place: unknown ones may turn out to be equal.
        if !original.is_container() || !converted.is_container() || converted.ty().is_set() {
            let target = match constraint {
                Some(constraint) if !constraint.ty.is_dynamic() => constraint.clone(),
                _ if converted.ty().is_dynamic() || original.ty() == converted.ty() => return original.clone(),
                _ => TypeConstraint::of(converted.ty().clone()),
            };
            return self.add(converted.ty().clone(), Term::Convert(original.clone(), target));
        }
        let restore = |(index, item): (usize, &Value)| {
            let key = converted.keys().get(index).map(|key| &**key);
            let Some(source) = key.map_or(original.values().get(index), |key| original.get_key(key)) else {
                return item.clone();
            };
            let member = constraint.and_then(|constraint| constraint.member(index, key));
            let restored = self.restore(source, item.clone(), member.as_ref().map(|(constraint, _)| constraint));
            match member {
                Some((constraint, Some(default))) if source.is_unknown() && !default.is_null() => {
                    self.or_default(restored, constraint.convert(default).unwrap_or_else(|_| default.clone()))
                }
                _ => restored,
            }
        };
        converted.with_values(converted.values().iter().enumerate().map(restore).collect())
    }

    /// The residual, or the default if that turns out to be null.
    pub fn or_default(&self, value: Value, default: Value) -> Value {
        let condition = self.add(Type::Bool, Term::Binary(BinaryOperator::Equal, value.clone(), Value::NULL));
        self.add(value.ty().clone(), Term::Conditional { condition, if_true: default, if_false: value })
    }
}

/// Whether every unknown in the value is a residual.
pub(crate) fn is_expressible(value: &Value) -> bool {
    value.is_wholly_known()
        || value.token().is_some()
        || (value.is_known() && !value.ty().is_set() && value.values().iter().all(is_expressible))
}
