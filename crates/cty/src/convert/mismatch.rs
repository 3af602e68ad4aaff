//! Explaining why one type does not convert to another.

use super::can_convert;
use crate::{Error, Marks, ObjectType, Step, Type, Value};

/// Whether a message may name the keys of the value that it is about.
#[derive(Clone, Copy)]
pub(super) enum Keys {
    Named,
    Hidden,
}

impl Keys {
    pub(super) fn of(value: &Value) -> Self {
        fn has_secret_keys(value: &Value) -> bool {
            let is_secret = value.marks().has(&Marks::SECRET) && !value.ty().is_primitive();
            is_secret || (value.contains_mark(&Marks::SECRET) && value.values().iter().any(has_secret_keys))
        }
        if has_secret_keys(value) { Self::Hidden } else { Self::Named }
    }
}

/// Inside a secret, the error's path keeps only the names that the wanted type declares.
pub(super) fn without_secret_keys(mut error: Error, value: &Value, to: &Type) -> Error {
    let (mut value, mut to, mut is_secret) = (Some(value), Some(to), false);
    for step in &mut error.path.0 {
        is_secret |= value.is_some_and(|value| value.marks().has(&Marks::SECRET));
        value = value.and_then(|value| step.apply(value));
        let declared = match &*step {
            Step::Attr(name) | Step::Key(name) => to.and_then(|to| to.attribute(name)),
            Step::Index(index) => to.filter(|to| to.is_tuple()).and_then(|to| to.members().get(*index)),
            Step::Element(_) => None,
        };
        if is_secret && declared.is_none() && !matches!(step, Step::Index(_)) {
            *step = Step::Element(Value::DYNAMIC);
        }
        to = declared.or(to.and_then(Type::element_type));
    }
    error
}

/// Says why no value of `from` converts to `to`.
pub(super) fn mismatch_message(from: &Type, to: &Type, keys: Keys) -> String {
    let specific = match (from, to) {
        (Type::Object(from), Type::Object(to)) => between_objects(from, to, keys),
        (Type::Tuple(_), Type::List(element) | Type::Set(element)) | (Type::Object(_), Type::Map(element)) => {
            let mut members = from.members().iter().enumerate();
            Some(match members.find(|(_, member)| !can_convert(member, element)) {
                Some((index, member)) => {
                    let place = match (from.as_object(), keys) {
                        (None, _) => format!("element {index}"),
                        (Some(object), Keys::Named) => format!("element {:?}", object.names()[index]),
                        (Some(_), Keys::Hidden) => "an element".to_owned(),
                    };
                    format!("{place}: {}", mismatch_message(member, element, keys))
                }
                None => format!("all {} elements must have the same type", to.keyword()),
            })
        }
        (Type::Tuple(from), Type::Tuple(to)) if from.len() != to.len() => {
            Some(format!("tuple of {} elements required, but have {}", to.len(), from.len()))
        }
        (Type::Tuple(from), Type::Tuple(to)) => {
            let mut pairs = from.iter().zip(to.iter()).enumerate();
            let wrong = pairs.find(|(_, (from, to))| !can_convert(from, to));
            wrong.map(|(index, (from, to))| format!("element {index}: {}", mismatch_message(from, to, keys)))
        }
        (Type::List(own) | Type::Set(own), Type::List(element) | Type::Set(element))
        | (Type::Map(own), Type::Map(element)) => {
            Some(format!("incorrect {} element type: {}", to.keyword(), mismatch_message(own, element, keys)))
        }
        _ => None,
    };
    specific.unwrap_or_else(|| format!("{} required, but have {}", to.friendly_constraint_name(), from.friendly_name()))
}

fn between_objects(from: &ObjectType, to: &ObjectType, keys: Keys) -> Option<String> {
    let absent = to.names().iter().filter(|name| from.get(name).is_none() && !to.is_optional(name));
    let absent: Vec<String> = absent.map(|name| format!("{name:?}")).collect();
    match absent.as_slice() {
        [] => to.iter().find_map(|(name, wanted)| {
            let given = from.get(name).filter(|given| !can_convert(given, wanted))?;
            Some(format!("attribute {name:?}: {}", mismatch_message(given, wanted, keys)))
        }),
        [only] => Some(format!("attribute {only} is required")),
        [first, second] => Some(format!("attributes {first} and {second} are required")),
        [others @ .., last] => Some(format!("attributes {}, and {last} are required", others.join(", "))),
    }
}
