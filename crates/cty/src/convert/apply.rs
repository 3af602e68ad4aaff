//! Converting a value whose type is already known to allow it.

use super::{Keys, Mode, can_convert, mismatch_message, unify};
use crate::{Error, Number, ObjectType, Refinements, Type, Value, View};

pub(super) fn apply(value: &Value, to: &Type) -> Result<Value, Error> {
    let takes_any_element = to.element_type().is_some_and(Type::is_dynamic) && to.keyword() == value.ty().keyword();
    if to.is_dynamic() || takes_any_element || value.ty() == to {
        return Ok(value.clone());
    }
    let converted = match (value.view(), to) {
        (View::Null, _) => Value::null(resolve(value.ty(), to)),
        (View::Unknown, _) => convert_unknown(value, to),
        (View::Number(number), Type::String) => Value::string(number.to_string()),
        (View::Bool(value), Type::String) => Value::string(if value { "true" } else { "false" }),
        (View::String(text), Type::Number) => {
            Value::number(Number::parse(text).ok_or_else(|| Error::new("a number is required"))?)
        }
        (View::String(text), Type::Bool) => parse_bool(text)?,
        (View::Object(_) | View::Map(_), Type::Object(object)) => to_object(value, object)?,
        (View::Tuple(_), Type::Tuple(types)) => Value::tuple(convert_each(value, types.iter())?),
        // The elements of this set may yet merge, so the length of the list is open.
        (View::Set(elements), Type::List(_)) if elements.len() > 1 && !value.is_wholly_known() => {
            Value::unknown(resolve(value.ty(), to))
        }
        (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => to_collection(value, to, element)?,
        _ => return Err(Error::new(mismatch_message(value.ty(), to, Keys::Hidden))),
    };
    Ok(converted.with_marks(value.marks()))
}

fn parse_bool(text: &str) -> Result<Value, Error> {
    match text {
        "true" | "1" => Ok(Value::TRUE),
        "false" | "0" => Ok(Value::FALSE),
        _ if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") => {
            Err(Error::new("a bool is required; only \"true\" and \"false\" in lower case convert to one"))
        }
        _ => Err(Error::new("a bool is required")),
    }
}

fn convert_unknown(value: &Value, to: &Type) -> Value {
    let ty = resolve(value.ty(), to);
    if ty == *value.ty() {
        return value.unmarked().clone();
    }
    let (least, max_length) = value.length_range();
    let min_length = if to.is_set() { least.min(1) } else { least };
    let not_null = value.refinements().not_null;
    Value::unknown(ty).refine(Refinements { not_null, min_length, max_length, ..Refinements::NONE })
}

/// `to`, with each `any` replaced by what `from` has in that place.
fn resolve(from: &Type, to: &Type) -> Type {
    match (from, to) {
        _ if from.is_dynamic() || !to.has_dynamic() => to.without_optional(),
        (_, Type::Dynamic) => from.clone(),
        (_, Type::Object(object)) => to.with_members(object.iter().map(|(name, attribute)| {
            resolve(from.attribute(name).or(from.element_type()).unwrap_or(&Type::Dynamic), attribute)
        })),
        (Type::Tuple(from), Type::Tuple(types)) if from.len() == types.len() => {
            Type::tuple(from.iter().zip(types.iter()).map(|(from, to)| resolve(from, to)))
        }
        (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => {
            to.with_members([resolve(&unify(from.members()).unwrap_or(Type::Dynamic), element)])
        }
        _ => to.without_optional(),
    }
}

fn convert_each<'a>(container: &Value, types: impl Iterator<Item = &'a Type>) -> Result<Vec<Value>, Error> {
    let mut converted = Vec::with_capacity(container.len());
    for (index, (item, ty)) in container.values().iter().zip(types).enumerate() {
        converted.push(apply(item, ty).map_err(|error| error.inside(container.step_at(index)))?);
    }
    Ok(converted)
}

fn to_object(value: &Value, to: &ObjectType) -> Result<Value, Error> {
    let mut attributes = Vec::with_capacity(to.len());
    for (index, (name, ty)) in to.iter().enumerate() {
        attributes.push(match crate::types::position(value.keys(), name) {
            Some(position) => {
                let item = &value.values()[position];
                // The check of types lets an optional attribute through, since a map may not have it.
                if value.ty().is_map() && !can_convert(item.ty(), ty) {
                    let reason = mismatch_message(item.ty(), ty, Keys::Hidden);
                    return Err(Error::new(format!(
                        "map element type is incompatible with attribute {name:?}: {reason}"
                    )));
                }
                apply(item, ty).map_err(|error| error.inside(value.step_at(position)))?
            }
            None if to.is_optional_at(index) => Value::null(ty.clone()),
            None => return Err(Error::new(format!("map has no element for required attribute {name:?}"))),
        });
    }
    Ok(Value::object_of(to, attributes))
}

fn to_collection(value: &Value, to: &Type, element: &Type) -> Result<Value, Error> {
    let element = match value.ty().element_type() {
        Some(own) if element.is_dynamic() => own.clone(),
        Some(_) => element.clone(),
        None => Mode::Fallible
            .element_for(value.ty(), element)
            .ok_or_else(|| Error::new(mismatch_message(value.ty(), to, Keys::Hidden)))?,
    };
    let mut items = convert_each(value, std::iter::repeat(&element))?;
    // An `any` inside the element type lets each element come out differently.
    let unifies = if to.is_map() {
        element.is_collection() || element.is_object()
    } else {
        to.is_list() && value.ty().is_tuple()
    };
    if unifies && element.has_dynamic() && items.windows(2).any(|pair| pair[0].ty() != pair[1].ty()) {
        let mode = if value.ty().is_map() { Mode::Safe } else { Mode::Fallible };
        let whole = Value::tuple(items);
        let common = mode.unify(whole.ty().members());
        let common = common.ok_or_else(|| Error::new("cannot find a common base type for all elements"))?;
        items = convert_each(&whole, std::iter::repeat(&common))?;
    }
    if !Value::have_one_type(&items) {
        return Err(Error::new(format!("element types must all match for conversion to {}", to.keyword())));
    }
    Ok(match to {
        Type::List(_) => Value::list(element, items),
        Type::Set(_) => Value::set(element, items),
        _ => Value::map_from_sorted(element, value.keys().into(), items),
    })
}
