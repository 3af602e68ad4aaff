//! Finding the parts of a value that a schema flags.

use cty::{Path, Value};

use super::{Attribute, Block};

impl Block {
    /// The attribute that the path ends at or goes into.
    pub fn attribute_at(&self, _path: &Path) -> Option<&Attribute> {
        todo!()
    }

    /// The paths of the sensitive attributes that the value has, null ones included.
    pub fn sensitive_paths(&self, _value: &Value) -> Vec<Path> {
        todo!()
    }

    /// The paths of the write-only attributes that the value has, null ones included.
    pub fn write_only_paths(&self, _value: &Value) -> Vec<Path> {
        todo!()
    }

    /// The paths of the deprecated attributes and blocks that the value has, each with its message.
    pub fn deprecated_paths(&self, _value: &Value) -> Vec<(Path, &str)> {
        todo!()
    }

    /// The value with each write-only attribute null.
    pub fn without_write_only(&self, _value: &Value) -> Value {
        todo!()
    }
}
