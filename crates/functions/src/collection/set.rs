//! Functions on sets.

use cty::{Type, Value};
use rustc_hash::FxHashSet;

use super::{element_type, has_known_length};
use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::any;
use crate::{Error, Parameter, limits};

pub(super) fn functions() -> Vec<Function> {
    let set = |name| Parameter::new(name, Type::set(Type::Dynamic)).untyped();
    let operation = |name, sets: Vec<Parameter>| define(name, sets, Type::set(Type::Dynamic)).predict(common_type);
    vec![
        operation("setintersection", vec![set("first_set")])
            .variadic(set("other_sets"))
            .about("Gives the elements that all the sets hold.")
            .body(|call| filter_first(call, true)),
        operation("setsubtract", vec![set("a"), set("b")])
            .about("Gives the elements of the first set that the second lacks.")
            .body(|call| filter_first(call, false)),
        operation("setunion", vec![set("first_set")])
            .variadic(set("other_sets"))
            .about("Gives the elements that any of the sets holds.")
            .body(union),
        define("setproduct", [], Type::Dynamic)
            .variadic(any("sets").unknown().marked())
            .about("Gives every combination of one element from each argument.")
            .body(product),
    ]
}

fn common_type(call: &Call<'_>) -> Result<Type, Error> {
    // An empty set without an element type fits any other.
    let telling = call.iter().filter(|set| set.is_unknown() || !set.is_empty() || !element_type(set.ty()).is_dynamic());
    let elements: Vec<Type> = telling.map(|set| element_type(set.ty())).collect();
    let element = if elements.is_empty() { Some(Type::Dynamic) } else { cty::unify(&elements) };
    element.map(Type::set).ok_or_else(|| Error::new("the sets must have compatible element types"))
}

fn convert_all(call: &Call<'_>, ty: &Type) -> Result<Vec<Value>, Error> {
    let convert = |(index, set)| cty::convert(set, ty).map_err(|error| Error::from(error).blame(index));
    call.iter().enumerate().map(convert).collect()
}

fn union(call: &Call<'_>) -> Outcome {
    let ty = common_type(call)?;
    let items: Vec<Value> = convert_all(call, &ty)?.iter().flat_map(Value::elements).cloned().collect();
    if !Value::have_one_type(&items) {
        return Err(Error::new("the sets must have compatible element types"));
    }
    Ok(Value::set(element_type(&ty), items))
}

/// Keeps the elements of the first set whose presence in each of the others is as `present` says.
fn filter_first(call: &Call<'_>, present: bool) -> Outcome {
    let ty = common_type(call)?;
    let sets = convert_all(call, &ty)?;
    if !sets.iter().all(Value::is_wholly_known) {
        return call.unknown(ty);
    }
    let mut kept = sets[0].elements().to_vec();
    for other in &sets[1..] {
        let members: FxHashSet<&Value> = other.elements().iter().collect();
        kept.retain(|item| members.contains(item) == present);
    }
    Ok(Value::set(element_type(&ty), kept))
}

fn factor_type(call: &Call<'_>, index: usize) -> Result<Type, Error> {
    match call[index].ty() {
        Type::Tuple(members) if !members.is_empty() => {
            cty::unify(members).ok_or_else(|| Error::argument(index, "all elements must have the same type"))
        }
        ty if ty.is_sequence() => Ok(element_type(ty)),
        _ => Err(call.wrong_type(index, "a set or list").blame(index)),
    }
}

fn product(call: &Call<'_>) -> Outcome {
    if call.len() < 2 {
        return Err(Error::new("at least two arguments are required"));
    }
    let types = (0..call.len()).map(|index| factor_type(call, index)).collect::<Result<Vec<_>, _>>()?;
    let (row_type, is_set) = (Type::tuple(types.iter().cloned()), call.iter().any(|factor| factor.ty().is_set()));
    if !call.iter().all(has_known_length) {
        let unknown = call.unknown(if is_set { Type::set(row_type) } else { Type::list(row_type) })?;
        let least = call.iter().all(|factor| factor.length_range().0 > 0);
        let most = call.iter().try_fold(1usize, |product, factor| product.checked_mul(factor.length_range().1?));
        let most = most.filter(|_| call.iter().all(|factor| factor.ty().is_collection()));
        return Ok(most.map_or(unknown.clone(), |most| unknown.refine_length(least.into(), Some(most))));
    }
    let count = call.iter().fold(1usize, |product, factor| product.saturating_mul(factor.len()));
    limits::check_elements(count.saturating_mul(call.len()))?;
    let mut factors: Vec<Vec<Value>> = Vec::new();
    for (factor, ty) in call.iter().zip(&types).filter(|_| count > 0) {
        factors.push(factor.elements().iter().map(|item| cty::convert(item, ty)).collect::<Result<_, _>>()?);
    }
    let rows = rows(&factors, count);
    if !Value::have_one_type(&rows) {
        return Err(Error::new("the elements of each argument must have the same type"));
    }
    let list = Value::list(row_type.clone(), rows);
    if !is_set {
        return Ok(list.with_marks(&call.marks()));
    }
    // Sorting writes out each row, though the rows share their text.
    limits::check_bytes(list.size().text())?;
    Ok(Value::set(row_type, list.values().iter().cloned()).with_marks(&call.marks()))
}

/// The combinations, with the last factor changing fastest.
fn rows(factors: &[Vec<Value>], count: usize) -> Vec<Value> {
    let mut rows: Vec<Value> = Vec::with_capacity(count);
    for number in 0..count {
        let mut stride = count;
        let pick = |factor: &Vec<Value>| {
            stride /= factor.len();
            factor[number / stride % factor.len()].clone()
        };
        let items: Vec<Value> = factors.iter().map(pick).collect();
        // Rows after the first share its type.
        rows.push(match rows.first() {
            Some(first) => first.with_values(items),
            None => Value::tuple(items),
        });
    }
    rows
}
