//! JSON documents held in strings, as values that can be compared.

use cty::{Marks, Value};
use diag::Diagnostics;
use syntax::json::{self, Kind};

/// A document's numbers keep their spelling, since `1.0` to `1` is a change to the string. They are held as text under
/// this mark, which no value in a plan or state has.
const SPELT_NUMBER: Marks = Marks::TEMP;

pub(super) fn is_spelt_number(value: &Value) -> bool {
    value.marks().has(&SPELT_NUMBER)
}

/// The document in a string that holds a JSON object or array.
pub(super) fn document(value: &Value) -> Option<Value> {
    let text = value.as_str().filter(|text| text.starts_with(['{', '[']))?;
    let mut diags = Diagnostics::new();
    let root = syntax::parse_json("", text.as_bytes(), &mut diags);
    (!diags.has_errors()).then(|| to_value(root))
}

fn to_value(node: json::Value) -> Value {
    match node.kind {
        Kind::Null => Value::NULL,
        Kind::Bool(value) => Value::bool(value),
        Kind::Number(text) => Value::string(text).with_marks(&SPELT_NUMBER),
        Kind::String(text) => Value::string(text),
        Kind::Array(items) => Value::tuple(items.into_iter().map(to_value)),
        Kind::Object(members) => {
            Value::object(members.into_iter().map(|member| (member.name.text, to_value(member.value))))
        }
    }
}
