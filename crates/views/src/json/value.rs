//! Values in JSON, and the shadows of them that say which parts are unknown or sensitive.

use addrs::InstanceKey;
use cty::{Path, Value, View};

use super::Json;

impl Json<'_> {
    /// The known part of the value: an unknown is left out of an object, and is null elsewhere.
    pub fn value(&mut self, value: &Value) {
        match value.view() {
            View::Null | View::Unknown => self.null(),
            View::Bool(value) => self.literal(value),
            // JSON has no infinity.
            View::Number(number) if number.is_infinite() => self.string(&number.to_string()),
            View::Number(number) => self.literal(number),
            View::String(text) => self.string(text),
            View::List(items) | View::Set(items) | View::Tuple(items) => self.array(items, Self::value),
            View::Map(entries) | View::Object(entries) => {
                self.map(entries.filter(|(_, item)| item.is_known()), Self::value)
            }
        }
    }

    /// True where the value is unknown. Objects leave out what is false.
    pub(crate) fn unknown_parts(&mut self, value: &Value) {
        match value.view() {
            View::List(items) | View::Set(items) | View::Tuple(items) => self.array(items, Self::unknown_parts),
            View::Map(entries) | View::Object(entries) => {
                self.map(entries.filter(|(_, item)| item.is_unknown() || item.is_container()), Self::unknown_parts);
            }
            _ => self.literal(value.is_unknown()),
        }
    }

    /// True where the value is sensitive. Objects leave out what is false.
    pub(crate) fn sensitive_parts(&mut self, value: &Value) {
        let has_parts = |value: &Value| !value.is_null() && (value.ty().is_sequence() || value.ty().is_mapping());
        if value.is_sensitive() || !has_parts(value) {
            self.literal(value.is_sensitive());
        } else if value.ty().is_sequence() {
            self.array(value.elements(), Self::sensitive_parts);
        } else {
            self.map(value.entries().filter(|(_, item)| item.is_sensitive() || has_parts(item)), Self::sensitive_parts);
        }
    }

    pub(crate) fn path(&mut self, path: &Path) {
        self.array(path.iter(), |json, step| json.value(&step.to_value()));
    }

    pub(crate) fn instance_key(&mut self, key: &InstanceKey) {
        match key {
            InstanceKey::None => self.null(),
            InstanceKey::Int(index) => self.literal(index),
            InstanceKey::Str(key) => self.string(key),
        }
    }
}
