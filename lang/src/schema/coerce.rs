//! Making a value conform to a block.

use cty::{PathError, Value};

use super::Block;

impl Block {
    /// Converts an object to the implied type, filling in absent attributes and blocks.
    pub fn coerce(&self, _value: &Value) -> Result<Value, PathError> {
        todo!()
    }
}
