//! What the JSON and msgpack codecs share.

use std::borrow::Cow;

use crate::types::sort_entries;
use crate::{Error, MAX_DEPTH, ObjectType, Str, Type, Value, convert, set, size};

pub(crate) fn check_size(value: &Value) -> Result<(), Error> {
    size::check_written(value.size().text())
}

/// The value, converted if it does not already conform to `ty`.
pub(crate) fn conforming<'a>(value: &'a Value, ty: &Type) -> Result<Cow<'a, Value>, Error> {
    check_size(value)?;
    // Where `ty` says `any`, the value's type is written too, in one more level and then two for each of its own.
    if 2 * value.ty().depth() >= MAX_DEPTH {
        return Err(too_deep(MAX_DEPTH / 2));
    }
    if value.ty().conforms_to(ty) { Ok(Cow::Borrowed(value)) } else { convert(value, ty).map(Cow::Owned) }
}

/// Calls `write` with the index, value and declared type of everything in a container that conforms to `ty`.
pub(crate) fn write_members(
    container: &Value,
    ty: &Type,
    mut write: impl FnMut(usize, &Value, &Type) -> Result<(), Error>,
) -> Result<(), Error> {
    for (index, (item, ty)) in container.values().iter().zip(ty.members().iter().cycle()).enumerate() {
        write(index, item, ty).map_err(|error| error.inside(container.step_at(index)))?;
    }
    Ok(())
}

/// The depth inside one more container.
pub(crate) fn deeper(depth: usize) -> Result<usize, Error> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(too_deep(MAX_DEPTH)) }
}

fn too_deep(limit: usize) -> Error {
    Error::new(format!("the value nests deeper than the limit of {limit} levels"))
}

pub(crate) fn required(ty: &Type) -> Error {
    Error::new(format!("{} is required", ty.friendly_name()))
}

/// The declared type of the element at `index` of a list, set or tuple.
pub(crate) fn element_at(ty: &Type, index: usize) -> Result<&Type, Error> {
    ty.element_type().or(ty.members().get(index)).ok_or_else(|| wrong_tuple_length(ty))
}

fn wrong_tuple_length(ty: &Type) -> Error {
    Error::new(format!("a tuple of length {} is required", ty.members().len()))
}

/// Where an attribute stands, trying `expected` first since encoders write them in order.
pub(crate) fn attribute_position(object: &ObjectType, name: &str, expected: usize) -> Option<usize> {
    if object.names().get(expected).is_some_and(|next| **next == *name) {
        Some(expected)
    } else {
        object.position(name)
    }
}

/// The list, set or tuple of decoded items, sharing `ty` where it can.
pub(crate) fn sequence(ty: &Type, items: Vec<Value>) -> Result<Value, Error> {
    match ty {
        Type::Tuple(types) if types.len() != items.len() => Err(wrong_tuple_length(ty)),
        Type::Tuple(_) if ty.has_dynamic() || ty.has_optional() => Ok(Value::tuple(items)),
        Type::Set(_) => Ok(set::build(actual_type(ty, &items)?, items)),
        _ => Ok(Value::container(actual_type(ty, &items)?, None, items)),
    }
}

pub(crate) fn map(ty: &Type, entries: Vec<(Str, Value)>) -> Result<Value, Error> {
    let (keys, items) = sort_entries(entries);
    Ok(Value::container(actual_type(ty, &items)?, Some(keys), items))
}

fn actual_type(declared: &Type, items: &[Value]) -> Result<Type, Error> {
    let first = items.iter().map(Value::ty).find(|ty| !ty.is_dynamic());
    match first {
        Some(_) if declared.has_dynamic() && !Value::have_one_type(items) => {
            Err(Error::new(format!("all {} elements must have the same type", declared.keyword())))
        }
        Some(element) if declared.has_dynamic() => Ok(declared.with_members([element.clone()])),
        _ => Ok(declared.without_optional()),
    }
}

/// The bytes as text, with U+FFFD for any that are not UTF-8.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
