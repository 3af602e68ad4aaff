//! What is left of an expression once everything that can be known has been filled in.
//!
//! A residual is an unknown value whose token points at a [`Term`]. The operands of a term are values again, known or
//! residual, so a known container can hold residuals and give them back unchanged.

use std::cell::RefCell;
use std::rc::Rc;

use cty::{Str, Type, Value, View};
use rustc_hash::FxHashMap;
use syntax::{BinaryOperator, UnaryOperator};

use crate::TypeConstraint;

#[derive(Debug)]
pub enum Term {
    /// A reference that a scope left open, by the scope's own number for it.
    Symbol(usize),
    /// A variable of a [`Term::For`], or the element of a [`Term::Splat`].
    Variable,
    /// A value that steps are taken from where they may fail. They were not part of a resource's reference, and must not
    /// become so: Terraform would check them against the schema beforehand, where nothing catches the error.
    Detached(Value),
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
            Self::Detached(value) | Self::Attribute(value, _) | Self::Unary(_, value) | Self::Convert(value, _) => {
                vec![value]
            }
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
pub struct Residuals {
    terms: RefCell<Vec<Rc<Term>>>,
    /// The containers that stand for a residual member by member, by its token.
    shapes: RefCell<FxHashMap<u32, Value>>,
}

impl Residuals {
    /// A residual for the term. It has no refinements, since they describe only one way of spelling it.
    pub fn add(&self, ty: Type, term: Term) -> Value {
        let mut terms = self.terms.borrow_mut();
        let token = u32::try_from(terms.len()).ok();
        terms.push(Rc::new(term));
        Value::unknown(ty).with_token(token)
    }

    pub fn term(&self, value: &Value) -> Option<Rc<Term>> {
        self.term_at(value.token()?)
    }

    pub fn term_at(&self, token: u32) -> Option<Rc<Term>> {
        self.terms.borrow().get(token as usize).cloned()
    }

    /// Tokens are given out in order.
    pub fn next_token(&self) -> u32 {
        u32::try_from(self.terms.borrow().len()).unwrap_or(u32::MAX)
    }

    /// The value with a residual for each number and bool in it, any of which may yet be converted to a string.
    pub(crate) fn outline(&self, value: &Value) -> Value {
        fn has_scalar(ty: &Type) -> bool {
            matches!(ty, Type::Number | Type::Bool) || ty.members().iter().any(has_scalar)
        }
        let members = value.values().iter().map(|member| self.outline(member));
        let outline = match value.view() {
            _ if value.is_null() || !has_scalar(value.ty()) => return value.clone(),
            View::List(_) | View::Tuple(_) => Value::tuple(members),
            View::Map(_) | View::Object(_) => Value::object(value.keys().iter().cloned().zip(members)),
            _ => self.add(Type::Dynamic, Term::Variable),
        };
        outline.with_marks(value.marks())
    }

    /// Converts as [`TypeConstraint::convert`] does, leaving a conversion around each residual in the value.
    pub fn convert(&self, value: &Value, constraint: &TypeConstraint) -> Result<Value, cty::Error> {
        let whole = || Term::Convert(value.clone(), constraint.clone());
        Ok(self.converted(value, constraint.convert(value)?, Some(constraint), whole))
    }

    /// The residual form of a conversion's result, which keeps the keys and the length that `for_each` and `count` may
    /// need. `whole` is the operation that converts.
    pub(crate) fn converted(
        &self,
        original: &Value,
        converted: Value,
        constraint: Option<&TypeConstraint>,
        whole: impl FnOnce() -> Term,
    ) -> Value {
        if !self.is_guess(original, converted.ty(), constraint.map_or(&Type::Dynamic, |constraint| &constraint.ty)) {
            return self.restore(original, converted, constraint);
        }
        let whole = self.add(Type::Dynamic, whole());
        let select = |index| self.add(Type::Dynamic, Term::Index(whole.clone(), crate::key_at(&converted, index)));
        let (keys, items) = (converted.keys().iter().cloned(), (0..converted.len()).map(select));
        let shaped = match converted.view() {
            View::List(_) => Value::list(Type::Dynamic, items),
            View::Tuple(_) => Value::tuple(items),
            View::Map(_) => Value::map(Type::Dynamic, keys.zip(items)),
            View::Object(_) => Value::object(keys.zip(items)),
            _ => whole.clone(),
        };
        self.shapes.borrow_mut().extend(whole.token().map(|token| (token, shaped.clone())));
        shaped.with_marks(converted.marks())
    }

    /// The residual whose members the container lists, if it is still the whole of that.
    pub fn whole_of(&self, container: &Value) -> Option<Value> {
        let Term::Index(whole, _) = &*self.term(container.values().first()?)? else { return None };
        let is_whole = std::ptr::eq(self.shapes.borrow().get(&whole.token()?)?.values(), container.values());
        is_whole.then(|| whole.clone())
    }

    /// Whether the type that a residual has been given, or has left to its neighbours, depends on what it turns out to
    /// be, where nothing `declared` settles that. It may be a string, which would change theirs.
    fn is_guess(&self, original: &Value, result: &Type, declared: &Type) -> bool {
        if original.is_wholly_known() || !declared.has_dynamic() {
            return false;
        } else if original.is_unknown() {
            return original.ty().is_dynamic()
                && declared.is_dynamic()
                && !matches!(result, Type::Dynamic | Type::String);
        }
        let is_unified = result.is_collection() && result.has_dynamic() && !original.ty().is_collection();
        (is_unified && !original.values().windows(2).all(|pair| self.are_alike(&pair[0], &pair[1])))
            || original.values().iter().enumerate().any(|(index, inner)| {
                let key = original.keys().get(index);
                self.is_guess(inner, member_type(result, index, key), member_type(declared, index, key))
            })
    }

    /// Whether two values can be taken to have one type, as one attribute of several resources has.
    fn are_alike(&self, a: &Value, b: &Value) -> bool {
        match (self.term(a).as_deref(), self.term(b).as_deref()) {
            _ if a.has_wholly_known_type() && b.has_wholly_known_type() => true,
            (Some(Term::Symbol(_)), Some(Term::Symbol(_))) => true,
            // These attributes of `terraform_data` take any type.
            (Some(Term::Attribute(_, name)), _) if matches!(&**name, "input" | "output") => a.token() == b.token(),
            (Some(Term::Attribute(_, a)), Some(Term::Attribute(_, b))) => a == b,
            (None, None) => {
                (a.len(), a.keys()) == (b.len(), b.keys())
                    && a.values().iter().zip(b.values()).all(|(a, b)| self.are_alike(a, b))
            }
            _ => false,
        }
    }

    /// Gives each unknown in `converted` the meaning of the residual at the same place in `original`.
    fn restore(&self, original: &Value, converted: Value, constraint: Option<&TypeConstraint>) -> Value {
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

/// The type of an operation's result, unless it may have been guessed from the operands whose own types are known.
pub(crate) fn certain_type<'a>(result: &Type, operands: impl IntoIterator<Item = &'a Value>) -> Type {
    let is_certain = result == &Type::String || operands.into_iter().all(Value::has_wholly_known_type);
    if is_certain { result.clone() } else { Type::Dynamic }
}

fn member_type<'a>(ty: &'a Type, index: usize, key: Option<&Str>) -> &'a Type {
    let member = ty.element_type().or_else(|| key.map_or(ty.members().get(index), |key| ty.attribute(key)));
    member.unwrap_or(&Type::Dynamic)
}

/// Whether every unknown in the value is a residual.
pub(crate) fn is_expressible(value: &Value) -> bool {
    value.is_wholly_known()
        || value.token().is_some()
        || (value.is_known() && !value.ty().is_set() && value.values().iter().all(is_expressible))
}
