//! Making a value conform to a block.

use cty::{Error, Step, Value};

use super::{Block, NestedBlock, Nesting};

impl Block {
    /// Converts an object to the implied type, filling in absent attributes and blocks.
    pub fn coerce(&self, value: &Value) -> Result<Value, Error> {
        let ty = self.implied_type();
        if value.ty() == ty {
            return Ok(value.clone());
        } else if value.is_null() {
            return Ok(Value::null(ty.clone()).with_marks(value.marks()));
        } else if value.is_unknown() {
            return Ok(Value::unknown(ty.clone()).with_marks(value.marks()));
        } else if !value.ty().is_object() {
            return Err(Error::new("an object is required"));
        }
        if let Some(name) = value.keys().iter().find(|name| ty.attribute(name).is_none()) {
            return Err(Error::new(format!("unexpected attribute {name:?}")));
        }
        let empty = self.empty_value();
        let coerce = |(name, absent): (&cty::Str, &Value)| {
            let coerced = match (value.get_attr(name), self.attributes.get(name), self.blocks.get(name)) {
                (None, Some(attribute), _) if attribute.required => {
                    return Err(Error::new(format!("attribute {name:?} is required")));
                }
                (Some(given), Some(attribute), _) => cty::convert(given, &attribute.constraint()),
                (Some(given), _, Some(nested)) => nested.coerce(given),
                _ => Ok(absent.clone()),
            };
            coerced.map_err(|error| error.inside(Step::Attr(name.clone())))
        };
        let values = empty.entries().map(coerce).collect::<Result<_, _>>()?;
        Ok(empty.with_values(values).with_marks(value.marks()))
    }
}

impl NestedBlock {
    fn coerce(&self, value: &Value) -> Result<Value, Error> {
        let blocks = || {
            let coerce = |(step, block)| self.block.coerce(block).map_err(|error| error.inside(step));
            value.children().map(coerce).collect::<Result<Vec<_>, _>>()
        };
        let coerced = match self.nesting {
            Nesting::Single | Nesting::Group => return self.block.coerce(value),
            _ if value.is_null() => Value::null(self.implied_type()),
            _ if value.is_unknown() => Value::unknown(self.implied_type()),
            Nesting::Map if value.ty().is_mapping() => {
                self.mapping(value.keys().iter().cloned().zip(blocks()?).collect())
            }
            Nesting::Map => return Err(Error::new("a map is required")),
            _ if value.ty().is_sequence() => self.sequence(blocks()?),
            _ => return Err(Error::new("a list or set is required")),
        };
        Ok(coerced.with_marks(value.marks()))
    }
}
