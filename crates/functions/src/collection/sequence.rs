//! Functions that build one sequence from others.

use std::ops::Range;

use cty::{Marks, Number, Type, Value};
use rustc_hash::FxHashSet;

use super::{element_type, has_known_length, sequence_like, sequence_type_like};
use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{any, list, number};
use crate::{Error, limits};

/// Terraform's own limit.
const MAX_RANGE_LENGTH: usize = 1024;

pub(super) fn functions() -> Vec<Function> {
    let strings = || Type::list(Type::String);
    vec![
        define(
            "chunklist",
            [list("list", Type::Dynamic).marked(), number("size").marked()],
            Type::list(Type::list(Type::Dynamic)),
        )
        .about("Splits a list into lists of at most the given size.")
        .predict(|call| Ok(Type::list(call[0].ty().clone())))
        .body(chunklist),
        define("compact", [list("list", Type::String)], strings())
            .about("Removes the empty and null strings from a list.")
            .body(compact),
        define("concat", [], Type::Dynamic)
            .variadic(any("seqs").marked())
            .about("Joins lists or tuples end to end.")
            .predict(concat_type)
            .body(concat),
        define("distinct", [list("list", Type::Dynamic)], Type::list(Type::Dynamic))
            .about("Keeps the first occurrence of each element of a list.")
            .predict(|call| Ok(call[0].ty().clone()))
            .body(distinct),
        define("flatten", [any("list").marked()], Type::Dynamic)
            .about("Replaces nested sequences with their elements, at any depth.")
            .body(flatten),
        define("range", [], Type::list(Type::Number))
            .variadic(number("params"))
            .about("Lists the numbers from a start up to, but without, a limit.")
            .body(range),
        define("reverse", [any("list").marked()], Type::Dynamic)
            .about("Puts a sequence in the opposite order.")
            .predict(reverse_type)
            .body(reverse),
        define("slice", [any("list").marked(), number("start_index"), number("end_index")], Type::Dynamic)
            .about("Takes the elements from one index up to, but without, another.")
            .predict(slice_type)
            .body(slice),
        define("sort", [list("list", Type::String).unknown()], strings())
            .about("Sorts strings by their bytes.")
            .body(sort),
    ]
}

fn chunklist(call: &Call<'_>) -> Outcome {
    let size = usize::try_from(call.integer(1)?).map_err(|_| Error::new("the size must not be negative"))?;
    let chunks = call[0].elements().chunks(if size == 0 { usize::MAX } else { size });
    let lists = chunks.map(|chunk| call[0].unmarked().with_values(chunk.to_vec()));
    Ok(Value::list(call[0].ty().clone(), lists).with_marks(&call.marks()))
}

fn compact(call: &Call<'_>) -> Outcome {
    if !call[0].is_wholly_known() {
        return call.unknown(call[0].ty().clone());
    }
    let kept = call[0].elements().iter().filter(|item| item.as_str().is_some_and(|text| !text.is_empty()));
    Ok(Value::list(Type::String, kept.cloned()))
}

/// The list type that all arguments convert to, if all are lists.
fn common_list_type(call: &Call<'_>) -> Result<Option<Type>, Error> {
    if call.is_empty() {
        return Err(Error::new("at least one argument is required"));
    }
    if let Some(index) = call.iter().position(|argument| !argument.ty().is_list() && !argument.ty().is_tuple()) {
        return Err(call.wrong_type(index, "a list or tuple").blame(index));
    }
    let types = call.iter().map(|argument| argument.ty().is_list().then(|| argument.ty().clone()));
    Ok(types.collect::<Option<Vec<_>>>().and_then(|types| cty::unify(&types)))
}

fn concat_type(call: &Call<'_>) -> Result<Type, Error> {
    let is_open = |argument: &Value| argument.is_unknown() && argument.ty().is_list();
    if let Some(open) = call.iter().position(is_open).filter(|_| !call.iter().all(|argument| argument.ty().is_list())) {
        // Arguments after a list of unknown length are not looked at yet.
        return common_list_type(&Call { arguments: &call[..=open], ..*call }).map(|_| Type::Dynamic);
    }
    Ok(match common_list_type(call)? {
        Some(ty) => ty,
        None if call.iter().any(is_open) => Type::Dynamic,
        None => Type::tuple(
            call.iter()
                .flat_map(|argument| argument.ty().members().iter().cycle().take(argument.length_range().0).cloned()),
        ),
    })
}

fn concat(call: &Call<'_>) -> Outcome {
    let ty = common_list_type(call)?.unwrap_or(Type::Dynamic);
    limits::check_elements(call.iter().map(Value::len).sum())?;
    let mut items = Vec::new();
    for (index, argument) in call.iter().enumerate() {
        let converted = cty::convert(argument, &ty).map_err(|error| Error::from(error).blame(index))?;
        items.extend_from_slice(converted.elements());
    }
    Ok(sequence_like(&ty, items).with_marks(&call.marks()))
}

fn distinct(call: &Call<'_>) -> Outcome {
    if !call[0].is_wholly_known() {
        return call.unknown(call[0].ty().clone());
    }
    let mut seen = FxHashSet::default();
    Ok(call[0].with_values(call[0].elements().iter().filter(|item| seen.insert(*item)).cloned().collect()))
}

fn flatten(call: &Call<'_>) -> Outcome {
    if !call[0].ty().is_sequence() {
        return Err(call.wrong_type(0, "a list, set or tuple"));
    }
    let (mut items, mut marks) = (Vec::new(), Marks::NONE);
    let complete = flatten_into(&mut items, &mut marks, &call[0])?;
    Ok(if complete { Value::tuple(items) } else { Value::DYNAMIC }.with_marks(&marks))
}

/// Returns false if an unknown may hide elements.
fn flatten_into(items: &mut Vec<Value>, marks: &mut Marks, value: &Value) -> Result<bool, Error> {
    if value.is_null() || !(value.ty().is_sequence() || value.ty().is_dynamic()) {
        items.push(value.clone());
        return limits::check_elements(items.len()).map(|()| true);
    }
    *marks |= value.marks();
    let mut complete = has_known_length(value);
    for element in value.elements() {
        complete &= flatten_into(items, marks, element)?;
    }
    Ok(complete)
}

fn range(call: &Call<'_>) -> Outcome {
    let (mut next, end) = match call.len() {
        1 => (Number::from(0), call.number(0)),
        2 | 3 => (call.number(0).clone(), call.number(1)),
        _ => return Err(Error::new("one, two or three arguments are required")),
    };
    let implied_step = || Number::from(if end.compare(&next).is_lt() { -1 } else { 1 });
    let step = if call.len() == 3 { call.number(2).clone() } else { implied_step() };
    let is_before =
        |a: &Number, b: &Number| if step.is_negative() { a.compare(b).is_gt() } else { a.compare(b).is_lt() };
    if is_before(end, &next) {
        return Err(Error::argument(1, "the step leads away from the limit"));
    }
    let mut items = Vec::new();
    while is_before(&next, end) && next != *end {
        if items.len() == MAX_RANGE_LENGTH {
            return Err(Error::new(format!("the result would exceed the limit of {MAX_RANGE_LENGTH} numbers")));
        }
        items.push(Value::number(next.clone()));
        next =
            next.checked_add(&step).ok_or_else(|| Error::new("the next element is out of range, or not a number"))?;
    }
    Ok(Value::list(Type::Number, items))
}

fn reverse_type(call: &Call<'_>) -> Result<Type, Error> {
    match call[0].ty() {
        ty if ty.is_sequence() => Ok(sequence_type_like(ty, ty.members().iter().rev().cloned())),
        _ => Err(call.wrong_type(0, "a list, set or tuple").blame(0)),
    }
}

fn reverse(call: &Call<'_>) -> Outcome {
    let ty = reverse_type(call)?;
    Ok(sequence_like(&ty, call[0].elements().iter().rev().cloned()).with_marks(&call.marks()))
}

/// Checks whatever is known of the arguments, and gives the range if both its ends are.
fn slice_range(call: &Call<'_>) -> Result<Option<Range<usize>>, Error> {
    if !call[0].ty().is_list() && !call[0].ty().is_tuple() {
        return Err(call.wrong_type(0, "a list or tuple").blame(0));
    }
    let length = call[0].length_range().1.filter(|_| call[0].is_known() || call[0].ty().is_tuple());
    let end = |index: usize| {
        let position = usize::try_from(call.integer(index).map_err(|error| error.blame(index))?).ok();
        let position = position.filter(|&position| length.is_none_or(|length| position <= length));
        let position =
            position.ok_or_else(|| Error::argument(index, "the index must lie between zero and the list's length"))?;
        Ok::<_, Error>(call[index].is_known().then_some(position))
    };
    match end(1)?.zip(end(2)?) {
        Some((start, end)) if start > end => Err(Error::argument(1, "the start index must not be above the end index")),
        ends => Ok(ends.map(|(start, end)| start..end)),
    }
}

fn slice_type(call: &Call<'_>) -> Result<Type, Error> {
    Ok(match (call[0].ty(), slice_range(call)?) {
        (Type::Tuple(members), Some(range)) => Type::tuple(members[range].iter().cloned()),
        (Type::Tuple(_), None) => Type::Dynamic,
        (ty, _) => Type::list(element_type(ty)),
    })
}

fn slice(call: &Call<'_>) -> Outcome {
    let range = slice_range(call)?.unwrap_or_default();
    Ok(call[0].with_values(call[0].elements()[range].to_vec()))
}

fn sort(call: &Call<'_>) -> Outcome {
    if !call[0].is_wholly_known() {
        let (least, most) = call[0].length_range();
        return Ok(Value::unknown(call[0].ty().clone()).refine_length(least, most));
    }
    if let Some(index) = call[0].elements().iter().position(Value::is_null) {
        return Err(Error::new(format!("element {index} is null, and only strings can be sorted")));
    }
    let mut items = call[0].elements().to_vec();
    items.sort_unstable_by(|a, b| a.as_str().cmp(&b.as_str()));
    Ok(call[0].with_values(items))
}
