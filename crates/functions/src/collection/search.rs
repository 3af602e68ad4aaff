//! Functions that measure a collection, or find something in it.

use cty::{Bound, Type, Value};
use rustc_hash::FxHashSet;

use super::positions::candidates;
use super::{element_type, has_known_length};
use crate::Error;
use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{any, list, number};

pub(super) fn functions() -> Vec<Function> {
    let values = || any("vals").nullable().unknown().untyped();
    vec![
        define("alltrue", [list("list", Type::Bool)], Type::Bool)
            .about("Tells whether every element is true.")
            .body(all_true),
        define("anytrue", [list("list", Type::Bool)], Type::Bool)
            .about("Tells whether some element is true.")
            .body(any_true),
        define("coalesce", [], Type::Dynamic)
            .variadic(values())
            .about("Gives the first argument that is neither null nor an empty string.")
            .body(coalesce),
        define("coalescelist", [], Type::Dynamic)
            .variadic(values())
            .about("Gives the first list that is not empty.")
            .body(coalesce_list),
        define("contains", [any("list"), any("value")], Type::Dynamic)
            .about("Tells whether a list, tuple or set holds a value.")
            .predict(|_| Ok(Type::Bool))
            .body(contains),
        define("element", [any("list").marked(), number("index")], Type::Dynamic)
            .about("Gives the element at an index, wrapping round at either end.")
            .unrefined()
            .predict(element_at_type)
            .body(element_at),
        define("index", [any("list"), any("value")], Type::Dynamic)
            .about("Gives the first index at which a list holds a value.")
            .predict(|_| Ok(Type::Number))
            .body(index_of),
        define("length", [any("value").unknown().untyped().marked()], Type::Number)
            .about("Counts the elements of a collection or the characters of a string.")
            .body(length),
        define(
            "matchkeys",
            ["values", "keys", "searchset"].map(|name| list(name, Type::Dynamic)),
            Type::list(Type::Dynamic),
        )
        .about("Keeps the values whose counterpart among the keys is in the search set.")
        .predict(|call| key_list_type(call).map(|_| call[0].ty().clone()))
        .body(match_keys),
        define("one", [any("list")], Type::Dynamic)
            .about("Gives the only element of a collection, or null if it is empty.")
            .unrefined()
            .predict(one_type)
            .body(one),
    ]
}

fn all_true(call: &Call<'_>) -> Outcome {
    match call[0].elements().iter().find(|item| !item.is_true()) {
        Some(item) if item.is_unknown() => call.unknown(Type::Bool),
        found => Ok(found.is_none().into()),
    }
}

fn any_true(call: &Call<'_>) -> Outcome {
    let found = call[0].elements().iter().any(Value::is_true);
    if found || call[0].is_wholly_known() { Ok(found.into()) } else { call.unknown(Type::Bool) }
}

fn coalesce(call: &Call<'_>) -> Outcome {
    let types: Vec<Type> = call.iter().map(|argument| argument.ty().clone()).collect();
    let ty = cty::unify(&types).ok_or_else(|| Error::new("all arguments must have the same type"))?;
    for argument in call.iter() {
        let candidate = cty::convert(argument, &ty)?;
        if candidate.is_unknown() {
            return call.unknown(ty);
        }
        if !candidate.is_null() && candidate.as_str() != Some("") {
            return Ok(candidate);
        }
    }
    Err(Error::new("every argument is null or an empty string"))
}

fn coalesce_list(call: &Call<'_>) -> Outcome {
    let mut known = call.iter().take_while(|argument| argument.is_known());
    if let Some(index) = known.position(|argument| !argument.ty().is_list() && !argument.ty().is_tuple()) {
        return Err(call.wrong_type(index, "a list or tuple"));
    }
    match call.iter().find(|argument| argument.is_unknown() || !argument.is_empty()) {
        Some(found) if found.is_known() => Ok(found.clone()),
        Some(_) => Ok(Value::DYNAMIC),
        None => Err(Error::new("every argument is null or empty")),
    }
}

fn contains(call: &Call<'_>) -> Outcome {
    let (haystack, needle) = (&call[0], &call[1]);
    if !haystack.ty().is_sequence() {
        return Err(call.wrong_type(0, "a list, set or tuple"));
    }
    if haystack.ty().is_set() && haystack.is_wholly_known() && needle.as_str().is_some() {
        return Ok(haystack.set_contains(needle).into());
    }
    let mut in_doubt = false;
    for item in candidates(haystack, needle).1 {
        match needle.known_equals(item) {
            Some(true) => return Ok(Value::TRUE),
            equal => in_doubt |= equal.is_none(),
        }
    }
    if in_doubt { call.unknown(Type::Bool) } else { Ok(Value::FALSE) }
}

fn wrapped_index(call: &Call<'_>, length: usize) -> Result<usize, Error> {
    let index = call.integer(1)?.checked_rem_euclid(length as i64);
    index.map(|index| index as usize).ok_or_else(|| Error::new("the list is empty, so it has no element to give"))
}

fn element_at_type(call: &Call<'_>) -> Result<Type, Error> {
    match call[0].ty() {
        Type::List(element) => Ok(Type::clone(element)),
        Type::Tuple(_) if call[1].is_unknown() => Ok(Type::Dynamic),
        Type::Tuple(members) => Ok(members[wrapped_index(call, members.len())?].clone()),
        _ => Err(call.wrong_type(0, "a list or tuple")),
    }
}

fn element_at(call: &Call<'_>) -> Outcome {
    element_at_type(call)?;
    Ok(call[0].elements()[wrapped_index(call, call[0].len())?].clone().with_marks(call[0].marks()))
}

fn index_of(call: &Call<'_>) -> Outcome {
    if !call[0].ty().is_list() && !call[0].ty().is_tuple() {
        return Err(call.wrong_type(0, "a list or tuple"));
    }
    let (start, items) = candidates(&call[0], &call[1]);
    for (index, item) in (start..).zip(items) {
        match item.known_equals(&call[1]) {
            Some(true) => return Ok(index.into()),
            Some(false) => {}
            None => return call.unknown(Type::Number),
        }
    }
    Err(Error::new("the list does not hold that value"))
}

fn length(call: &Call<'_>) -> Outcome {
    let value = &call[0];
    match (value.ty(), value.as_str()) {
        (_, Some(text)) => Ok(Value::number(cty::text::length(text)).with_marks(value.marks())),
        (Type::String, None) => {
            let least = Bound::inclusive(cty::text::length(&value.refinements().prefix));
            Ok(call.unknown(Type::Number)?.refine_bounds(Some(least), None))
        }
        (Type::Dynamic, _) => call.unknown(Type::Number),
        (Type::Number | Type::Bool, _) => Err(call.wrong_type(0, "a string, collection, tuple or object")),
        _ => Ok(value.length()),
    }
}

fn key_list_type(call: &Call<'_>) -> Result<Type, Error> {
    cty::unify(&[call[1].ty().clone(), call[2].ty().clone()])
        .ok_or_else(|| Error::new("the keys and the search set must have the same type"))
}

fn match_keys(call: &Call<'_>) -> Outcome {
    let ty = key_list_type(call)?;
    if call[0].len() != call[1].len() {
        return Err(Error::new("there must be as many keys as values"));
    }
    let (keys, search) = (cty::convert(&call[1], &ty)?, cty::convert(&call[2], &ty)?);
    if !search.is_empty() && !call[0].is_wholly_known() {
        return call.unknown(call[0].ty().clone());
    }
    let wanted: FxHashSet<&Value> = search.elements().iter().collect();
    let mut kept = Vec::new();
    for (key, value) in keys.elements().iter().zip(call[0].elements()) {
        let found = if key.is_wholly_known() && search.is_wholly_known() {
            Some(wanted.contains(key))
        } else {
            let mut comparisons = search.elements().iter().map(|candidate| key.known_equals(candidate));
            comparisons.find(|equal| *equal != Some(false)).unwrap_or(Some(false))
        };
        match found {
            Some(found) => kept.extend(found.then(|| value.clone())),
            // Terraform answers with an empty list here, not an unknown one, and counts planned from it rely on that.
            None => return Ok(call[0].with_values(Vec::new())),
        }
    }
    Ok(call[0].with_values(kept))
}

fn not_one() -> Error {
    Error::argument(0, "a list, set or tuple of at most one element is required")
}

fn one_type(call: &Call<'_>) -> Result<Type, Error> {
    match call[0].ty() {
        ty @ (Type::List(_) | Type::Set(_)) => Ok(element_type(ty)),
        Type::Tuple(members) if members.len() <= 1 => Ok(members.first().cloned().unwrap_or(Type::Dynamic)),
        _ => Err(not_one()),
    }
}

fn one(call: &Call<'_>) -> Outcome {
    let ty = one_type(call)?;
    match call[0].elements() {
        [] => Ok(Value::null(ty)),
        [only] => Ok(only.clone()),
        _ if has_known_length(&call[0]) => Err(not_one()),
        _ => call.unknown(ty),
    }
}
