//! Functions on maps and objects.

use std::collections::BTreeMap;

use cty::text::quote;
use cty::{Marks, Str, Type, Value};

use super::{element_type, sequence_like, sequence_type_like};
use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{any, list, string};
use crate::{Error, Parameter};

pub(super) fn functions() -> Vec<Function> {
    let lists_by_key = || Type::map(Type::list(Type::String));
    vec![
        define("keys", [any("inputMap").unknown().marked()], Type::Dynamic)
            .about("Lists the keys of a map or object, in sorted order.")
            .body(keys),
        define("lookup", [any("inputMap").unknown().marked(), string("key").unknown().marked()], Type::Dynamic)
            .variadic(any("default").nullable().unknown().untyped().marked())
            .about("Gives the element with a key, or the default if there is none.")
            .unrefined()
            .body(lookup),
        define("merge", [], Type::Dynamic)
            .variadic(any("maps").nullable().untyped().marked())
            .about("Combines maps or objects; a later key replaces an earlier one.")
            .predict(merge_type)
            .body(merge),
        define("transpose", [Parameter::new("values", lists_by_key())], lists_by_key())
            .about("Swaps the keys and the values of a map of lists of strings.")
            .body(transpose),
        define("values", [any("mapping").marked()], Type::Dynamic)
            .about("Lists the values of a map or object, in the order of their keys.")
            .predict(|call| mapping_type(call).map(|ty| sequence_type_like(ty, ty.members().iter().cloned())))
            .body(|call| Ok(sequence_like(mapping_type(call)?, call[0].values().to_vec()).with_marks(&call.marks()))),
        define("zipmap", [list("keys", Type::String).marked(), any("values").marked()], Type::Dynamic)
            .about("Makes a map from a list of keys and a list of values.")
            .predict(zipmap_type)
            .body(zipmap),
    ]
}

fn mapping_type<'a>(call: &'a Call<'_>) -> Result<&'a Type, Error> {
    if call[0].ty().is_mapping() { Ok(call[0].ty()) } else { Err(call.wrong_type(0, "a map or object")) }
}

fn keys(call: &Call<'_>) -> Outcome {
    let ty = mapping_type(call).map_err(|error| error.blame(0))?;
    let keys = match ty {
        Type::Object(object) => Value::tuple(object.names().iter().cloned().map(Value::string)),
        _ if call[0].is_unknown() => Value::unknown(Type::list(Type::String)),
        _ => Value::string_list(call[0].keys().iter().cloned()),
    };
    Ok(keys.with_marks(&call.marks()))
}

fn lookup(call: &Call<'_>) -> Outcome {
    if call.len() > 3 {
        return Err(Error::new("two or three arguments are required"));
    }
    let (mapping, key) = (&call[0], call.text(1));
    let ty = mapping_type(call).map_err(|error| error.blame(0))?;
    let default = call.get(2).map(|default| cty::convert(default, &element_type(ty))).transpose();
    let default = default.map_err(|_| Error::argument(2, "the default must have the type of the map's elements"))?;
    let absent = || Error::new(format!("there is no element with the key {}, and no default", quote(key)));
    let result_type = match ty {
        Type::Object(object) if call[1].is_known() => {
            object.get(key).or(default.as_ref().map(Value::ty)).cloned().ok_or_else(|| absent().blame(0))?
        }
        _ => element_type(ty),
    };
    let result = if mapping.is_known() && call[1].is_known() {
        mapping.get_key(key).cloned().or(default).ok_or_else(absent)?
    } else {
        Value::unknown(result_type)
    };
    Ok(result.with_marks(&(mapping.marks() | call[1].marks())))
}

/// Checks the arguments, and gives their type if all have the same. Checking stops at one that has no type.
fn shared_type<'a>(call: &'a Call<'_>) -> Result<Option<&'a Type>, Error> {
    let mut typed = call.iter().take_while(|argument| !argument.ty().is_dynamic());
    if let Some(index) = typed.position(|argument| !argument.ty().is_mapping()) {
        return Err(call.wrong_type(index, "a map or object"));
    }
    Ok(call.first().map(Value::ty).filter(|first| call.iter().all(|argument| argument.ty() == *first)))
}

fn merge_type(call: &Call<'_>) -> Result<Type, Error> {
    if let Some(ty) = shared_type(call)? {
        return Ok(ty.clone());
    }
    let mut attributes = Vec::new();
    for argument in call.iter() {
        match argument.ty() {
            Type::Object(_) | Type::Map(_) if argument.is_null() => {}
            Type::Object(object) => attributes.extend(object.iter()),
            Type::Map(element) if argument.is_known() => {
                attributes.extend(argument.keys().iter().map(|key| (key, &**element)))
            }
            _ => return Ok(Type::Dynamic),
        }
    }
    Ok(Type::object(attributes.into_iter().map(|(name, ty)| (name.clone(), ty.clone()))))
}

fn merge(call: &Call<'_>) -> Outcome {
    let shared = shared_type(call)?;
    let mut marks = Marks::NONE;
    let mut entries = Vec::with_capacity(call.iter().map(Value::len).sum());
    for (index, argument) in call.iter().enumerate().filter(|(_, argument)| !argument.is_null()) {
        if !argument.is_container() || !argument.elements().is_empty() {
            return Err(call.wrong_type(index, "a map or object"));
        }
        marks |= argument.marks();
        entries.extend(argument.entries().map(|(key, value)| (key.clone(), value.clone())));
    }
    let merged = match shared {
        Some(Type::Map(element)) => Value::map(Type::clone(element), entries),
        _ => Value::object(entries),
    };
    Ok(merged.with_marks(&marks))
}

fn transpose(call: &Call<'_>) -> Outcome {
    if !call[0].is_wholly_known() {
        return call.unknown(call[0].ty().clone());
    }
    let mut transposed: BTreeMap<Str, Vec<Str>> = BTreeMap::new();
    for (key, list) in call[0].entries() {
        if list.is_null() || list.elements().iter().any(Value::is_null) {
            return Err(Error::new(format!("the list at {} is null or holds a null", quote(key))));
        }
        for item in list.elements().iter().filter_map(Value::as_shared_str) {
            transposed.entry(item.clone()).or_default().push(key.clone());
        }
    }
    Ok(Value::map(
        Type::list(Type::String),
        transposed.into_iter().map(|(key, items)| (key, Value::string_list(items))),
    ))
}

/// The keys of `zipmap`, which are all known, checked against the number of values.
fn zipmap_keys(call: &Call<'_>) -> Result<Vec<Str>, Error> {
    let (keys, count) = (call[0].elements(), call[1].length_range().0);
    if keys.len() != count {
        return Err(Error::new(format!("there are {} keys but {count} values", keys.len())));
    }
    keys.iter().map(|key| key.as_shared_str().cloned().ok_or_else(|| Error::new("a key must not be null"))).collect()
}

fn zipmap_type(call: &Call<'_>) -> Result<Type, Error> {
    match call[1].ty() {
        Type::List(element) => Ok(Type::Map(element.clone())),
        Type::Tuple(_) if !call[0].is_wholly_known() => Ok(Type::Dynamic),
        Type::Tuple(members) => Ok(Type::object(zipmap_keys(call)?.into_iter().zip(members.iter().cloned()))),
        _ => Err(call.wrong_type(1, "a list or tuple of values")),
    }
}

fn zipmap(call: &Call<'_>) -> Outcome {
    if !call[0].is_wholly_known() || !(call[1].ty().is_list() || call[1].ty().is_tuple()) {
        return call.unknown(zipmap_type(call)?);
    }
    let entries = zipmap_keys(call)?.into_iter().zip(call[1].elements().iter().cloned());
    let zipped =
        if call[1].ty().is_list() { Value::map(element_type(call[1].ty()), entries) } else { Value::object(entries) };
    Ok(zipped.with_marks(&(&call[0].deep_marks() | call[1].marks())))
}
