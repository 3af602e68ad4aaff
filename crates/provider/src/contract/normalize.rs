//! Mending the nested blocks of objects from the legacy SDK, which cannot tell null from empty.

use cty::Value;
use lang::schema::{Block, NestedBlock, Nesting};

/// Gives absent and unknown nested blocks the form that a configuration would have. For read and upgraded objects.
pub fn normalize(block: &Block, value: &Value) -> Value {
    object(block, value).unwrap_or_else(|| value.clone())
}

/// Here and below, `None` means that nothing changes, which is the common case and costs no copy.
fn object(block: &Block, value: &Value) -> Option<Value> {
    if block.blocks.is_empty() {
        return None;
    }
    change_members(value, |index, item| nested(block.blocks.get(value.keys().get(index)?)?, item))
}

fn change_members(container: &Value, change: impl Fn(usize, &Value) -> Option<Value>) -> Option<Value> {
    let mut changed: Option<Vec<Value>> = None;
    for (index, item) in container.values().iter().enumerate() {
        if let Some(new) = change(index, item) {
            changed.get_or_insert_with(|| container.values().to_vec())[index] = new;
        }
    }
    changed.map(|items| container.with_values(items))
}

fn nested(schema: &NestedBlock, value: &Value) -> Option<Value> {
    match schema.nesting {
        Nesting::Map => None,
        _ if schema.block.implied_type().has_dynamic() => None,
        Nesting::Single if value.is_null() => None,
        _ if value.is_null() => Some(schema.empty_value()),
        _ if value.is_unknown() => Some(placeholder(schema)),
        Nesting::Single | Nesting::Group => object(&schema.block, value),
        Nesting::List | Nesting::Set => change_members(value, |_, item| object(&schema.block, item)),
    }
}

/// One block whose attributes are all unknown.
fn placeholder(schema: &NestedBlock) -> Value {
    let block = &schema.block;
    let attributes = block.attributes.iter().map(|(name, schema)| (name.clone(), Value::unknown(schema.ty.clone())));
    let one =
        Value::object(attributes.chain(block.blocks.iter().map(|(name, inner)| (name.clone(), placeholder(inner)))));
    match schema.nesting {
        Nesting::Single | Nesting::Group => one,
        Nesting::List => Value::list(one.ty().clone(), [one]),
        Nesting::Set => Value::set(one.ty().clone(), [one]),
        Nesting::Map => schema.empty_value(),
    }
}
