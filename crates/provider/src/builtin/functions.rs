//! The functions `provider::terraform::*`, which turn values into HCL and back.

use cty::{Type, Value};
use diag::Diagnostics;
use lang::{Body, write_assignment, write_literal};

use crate::{FunctionError, FunctionSchema, Parameter, SchemaBuilder};

pub(super) fn declare(builder: SchemaBuilder) -> SchemaBuilder {
    let function = |parameter: &str, ty, return_type, summary: &str| FunctionSchema {
        parameters: vec![Parameter {
            name: parameter.into(),
            ty,
            allow_null: false,
            allow_unknown: false,
            description: String::new(),
        }],
        variadic: None,
        return_type,
        summary: summary.into(),
        description: format!("{summary}."),
        deprecation_message: String::new(),
    };
    let encoder = |summary| function("value", Type::Dynamic, Type::String, summary);
    builder
        .function("decode_tfvars", &function("src", Type::String, Type::Dynamic, "Reads the text of a `.tfvars` file"))
        .function("encode_expr", &encoder("Writes a value as an expression"))
        .function("encode_tfvars", &encoder("Writes an object as the text of a `.tfvars` file"))
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
    let function = match name {
        "decode_tfvars" => decode_tfvars,
        "encode_expr" => encode_expr,
        "encode_tfvars" => encode_tfvars,
        _ => return Err(FunctionError::undefined(name)),
    };
    match arguments {
        [argument] if argument.is_wholly_known() => function(argument),
        [_] => Ok(Value::unknown_not_null(Type::String)),
        _ => Err(FunctionError::new("exactly one argument is required")),
    }
}

fn bad_argument(message: String) -> FunctionError {
    FunctionError { message, argument: Some(0) }
}

fn decode_tfvars(source: &Value) -> Result<Value, FunctionError> {
    let mut diags = Diagnostics::new();
    let text = source.as_str().unwrap_or_default();
    let body = Body::native(syntax::parse_native("<decode_tfvars argument>", text.as_bytes(), &mut diags));
    let attributes = if diags.has_errors() { Vec::new() } else { body.just_attributes(&mut diags) };
    let values: Vec<_> = attributes
        .iter()
        .filter_map(|attribute| Some((attribute.name.text.clone(), diags.report(attribute.expr.constant())?)))
        .collect();
    match diags.iter().find(|diagnostic| diagnostic.is_error()) {
        Some(error) => Err(FunctionError::new({
            // The text may be a secret, and a detail may quote it.
            let line = error.subject.as_ref().map_or(1, |subject| subject.start_position().line);
            format!("invalid tfvars on line {line}: {}", error.summary)
        })),
        None => Ok(Value::object(values)),
    }
}

fn encode_expr(value: &Value) -> Result<Value, FunctionError> {
    const LEAD: &str = "value = ";
    let mut text = LEAD.to_owned();
    write_literal(&mut text, value);
    Ok(Value::string(lay_out(&text)?.trim_start_matches(LEAD).trim_end()))
}

fn encode_tfvars(value: &Value) -> Result<Value, FunctionError> {
    if !value.ty().is_mapping() {
        return Err(bad_argument("an object is required, whose attributes name the variables".into()));
    }
    let mut text = String::new();
    for (name, item) in value.entries() {
        if !syntax::is_identifier(name) {
            return Err(bad_argument("every attribute's name must be valid as the name of a variable".into()));
        }
        write_assignment(&mut text, name, item);
    }
    lay_out(&text).map(Value::string)
}

fn lay_out(text: &str) -> Result<String, FunctionError> {
    let bytes = syntax::format("", text.as_bytes())
        .map_err(|_| bad_argument("the value cannot be written as an expression".into()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
