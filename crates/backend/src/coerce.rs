//! Fits values that come from outside a backend block to a backend's schema.

use cty::Value;
use lang::schema::{Attribute, Block};

/// Fits an object or a map to the schema, with null for whatever is left out.
pub fn coerce(schema: &Block, given: &Value) -> Result<Value, String> {
    if !given.is_null() && !given.ty().is_mapping() {
        return Err("an object is required".into());
    }
    given.entries().try_fold(schema.empty_value(), |config, (name, value)| {
        let fitted = match (schema.attributes.get(&**name), schema.blocks.get(&**name)) {
            (Some(attribute), _) => convert_setting(attribute, value),
            (None, Some(_)) if value.is_null() => return Ok(config),
            (None, Some(nested)) => coerce(&nested.block, value),
            (None, None) => return Err(format!("there is no setting named {name:?}")),
        };
        Ok(config.with_attr(name, fitted.map_err(|problem| format!("{name}: {problem}"))?))
    })
}

/// Fits one value to its setting.
pub fn convert_setting(attribute: &Attribute, value: &Value) -> Result<Value, String> {
    match &attribute.nested {
        Some(nested) if !value.is_null() => coerce(&nested.object, value),
        _ => cty::convert(value, &attribute.ty).map_err(|error| error.with_path()),
    }
}
