//! Explaining why one type does not convert to another.

use super::can_convert;
use crate::{ObjectType, Type};

/// Says why no value of `from` converts to `to`.
pub(super) fn mismatch_message(from: &Type, to: &Type) -> String {
    let specific = match (from, to) {
        (Type::Object(from), Type::Object(to)) => between_objects(from, to),
        (Type::Tuple(_), Type::List(element) | Type::Set(element)) | (Type::Object(_), Type::Map(element)) => {
            let mut members = from.members().iter().enumerate();
            Some(match members.find(|(_, member)| !can_convert(member, element)) {
                Some((index, member)) => {
                    let place =
                        from.as_object().map_or(index.to_string(), |object| format!("{:?}", object.names()[index]));
                    format!("element {place}: {}", mismatch_message(member, element))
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
            wrong.map(|(index, (from, to))| format!("element {index}: {}", mismatch_message(from, to)))
        }
        (Type::List(own) | Type::Set(own), Type::List(element) | Type::Set(element))
        | (Type::Map(own), Type::Map(element)) => {
            Some(format!("incorrect {} element type: {}", to.keyword(), mismatch_message(own, element)))
        }
        _ => None,
    };
    specific.unwrap_or_else(|| format!("{} required, but have {}", to.friendly_constraint_name(), from.friendly_name()))
}

fn between_objects(from: &ObjectType, to: &ObjectType) -> Option<String> {
    let absent = to.names().iter().filter(|name| from.get(name).is_none() && !to.is_optional(name));
    let absent: Vec<String> = absent.map(|name| format!("{name:?}")).collect();
    match absent.as_slice() {
        [] => to.iter().find_map(|(name, wanted)| {
            let given = from.get(name).filter(|given| !can_convert(given, wanted))?;
            Some(format!("attribute {name:?}: {}", mismatch_message(given, wanted)))
        }),
        [only] => Some(format!("attribute {only} is required")),
        [first, second] => Some(format!("attributes {first} and {second} are required")),
        [others @ .., last] => Some(format!("attributes {}, and {last} are required", others.join(", "))),
    }
}
