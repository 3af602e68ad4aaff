//! Writing values as HCL, for [`syntax::format`] to lay out.

use std::fmt::Write;

use cty::{Value, View};

/// Appends a `key = value` line.
pub fn write_assignment(out: &mut String, key: &str, value: &Value) {
    out.extend([key, " = "]);
    write_literal(out, value);
    out.push('\n');
}

/// Appends an expression that has this value, with null for what is unknown. Marks are ignored.
pub fn write_literal(out: &mut String, value: &Value) {
    match value.view() {
        View::Null | View::Unknown => out.push_str("null"),
        View::Bool(value) => drop(write!(out, "{value}")),
        View::Number(number) => drop(write!(out, "{number}")),
        View::String(text) => out.push_str(&syntax::quote(text)),
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_literal(out, item);
            }
            out.push(']');
        }
        View::Map(entries) | View::Object(entries) => {
            out.push_str(if value.is_empty() { "{" } else { "{\n" });
            for (index, (key, item)) in entries.enumerate() {
                // Only in first place would a bare `for` be read as the start of an expression.
                let key = if index > 0 && &**key == "for" { key.to_string() } else { syntax::object_key(key) };
                write_assignment(out, &key, item);
            }
            out.push('}');
        }
    }
}
