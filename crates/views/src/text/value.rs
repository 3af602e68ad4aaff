//! Values as `output` and `console` print them.

use std::collections::BTreeMap;
use std::fmt::Write;

use cty::{Type, Value, View};
use state::Output;

use crate::Style;

/// A `name = value` line for each output, with the sensitive ones hidden.
pub fn outputs_text(outputs: &BTreeMap<String, Output>, style: Style) -> String {
    let is_hidden = |output: &Output| output.sensitive && !style.shows_sensitive;
    let value = |output: &Output| if is_hidden(output) { "<sensitive>".into() } else { format_value(&output.value) };
    outputs.iter().map(|(name, output)| format!("{} = {}\n", diag::printable_line(name), value(output))).collect()
}

/// The value in a form close to the language's, which shows its type and hides its secrets.
pub fn format_value(value: &Value) -> String {
    let mut text = String::new();
    push_value(&mut text, value, 0);
    text
}

fn push_value(out: &mut String, value: &Value, depth: usize) {
    match value.view() {
        View::Unknown => out.push_str("(known after apply)"),
        _ if value.is_sensitive() => out.push_str("(sensitive value)"),
        _ if value.is_ephemeral() => out.push_str("(ephemeral value)"),
        View::Null => out.push_str(&null_text(value.ty())),
        View::Bool(value) => _ = write!(out, "{value}"),
        View::Number(number) => _ = write!(out, "{number}"),
        View::String(text) => push_string(out, text, depth),
        View::Tuple(_) | View::Object(_) => push_container(out, value, depth),
        View::List(_) | View::Set(_) | View::Map(_) => {
            out.extend(["to", value.ty().keyword(), "("]);
            push_container(out, value, depth);
            out.push(')');
        }
    }
}

fn null_text(ty: &Type) -> String {
    match ty.element_type() {
        Some(element) => format!("to{}(null) /* of {} */", ty.keyword(), element.friendly_name()),
        None if ty.is_dynamic() => "null".into(),
        None if ty.is_primitive() => format!("to{}(null)", ty.keyword()),
        None => format!("null /* {} */", ty.friendly_name()),
    }
}

fn new_line(out: &mut String, depth: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n("  ", depth));
}

fn push_container(out: &mut String, container: &Value, depth: usize) {
    let is_mapping = container.ty().is_mapping();
    out.push(if is_mapping { '{' } else { '[' });
    for (index, item) in container.values().iter().enumerate() {
        new_line(out, depth + 1);
        if let Some(key) = container.keys().get(index) {
            push_string(out, key, depth + 1);
            out.push_str(" = ");
        }
        push_value(out, item, depth + 1);
        if !is_mapping {
            out.push(',');
        }
    }
    if !container.is_empty() {
        new_line(out, depth);
    }
    out.push(if is_mapping { '}' } else { ']' });
}

fn push_string(out: &mut String, text: &str, depth: usize) {
    if !text.contains('\n') {
        return cty::text::write_quoted(out, text);
    }
    let text = diag::printable(text);
    let mut delimiter = String::from("EOT");
    while text.split('\n').any(|line| line.trim() == delimiter) {
        delimiter.push('_');
    }
    out.extend([if depth == 0 { "<<" } else { "<<-" }, &delimiter]);
    for line in text.split('\n').chain([delimiter.as_str()]) {
        new_line(out, depth);
        out.push_str(line);
    }
}
