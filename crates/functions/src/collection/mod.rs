//! Functions on lists, tuples, maps, objects and sets.

mod mapping;
mod positions;
mod search;
mod sequence;
mod set;

use cty::{Type, Value};

use crate::function::Function;

pub(crate) fn functions() -> Vec<Function> {
    [mapping::functions(), search::functions(), sequence::functions(), set::functions()].into_iter().flatten().collect()
}

fn element_type(collection: &Type) -> Type {
    collection.element_type().cloned().unwrap_or(Type::Dynamic)
}

/// A list, if `model` is a collection with an element type to give it, and otherwise a tuple.
fn sequence_like(model: &Type, items: impl IntoIterator<Item = Value>) -> Value {
    if model.is_collection() { Value::list(element_type(model), items) } else { Value::tuple(items) }
}

/// The type of what [`sequence_like`] makes.
fn sequence_type_like(model: &Type, members: impl IntoIterator<Item = Type>) -> Type {
    if model.is_collection() { Type::list(element_type(model)) } else { Type::tuple(members) }
}

/// Whether the elements can be counted, which those of a set that holds unknowns cannot.
pub(crate) fn has_known_length(container: &Value) -> bool {
    container.is_known() && container.length_range().0 == container.len()
}
