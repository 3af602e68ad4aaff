//! Functions that change a value's type or marks, and the signatures of those that the evaluator runs.

use cty::{Marks, Type, Value};

use crate::call::{Call, Outcome};
use crate::function::{Function, Purity, define};
use crate::signature::{any, string};
use crate::{Error, Parameter};

fn anything(name: &'static str) -> Parameter {
    any(name).nullable().unknown().untyped().marked()
}

pub(crate) fn functions() -> Vec<Function> {
    let converter = |name, ty| define(name, [anything("v")], ty).unrefined();
    let marker = |name| define(name, [anything("value")], Type::Dynamic).unrefined();
    vec![
        converter("tostring", Type::String).about("Converts a value to a string.").body(|call| to(call, Type::String)),
        converter("tonumber", Type::Number).about("Converts a value to a number.").body(|call| to(call, Type::Number)),
        converter("tobool", Type::Bool).about("Converts a value to a bool.").body(|call| to(call, Type::Bool)),
        converter("tolist", Type::list(Type::Dynamic))
            .about("Converts a value to a list.")
            .body(|call| to(call, Type::list(Type::Dynamic))),
        converter("toset", Type::set(Type::Dynamic))
            .about("Converts a value to a set.")
            .body(|call| to(call, Type::set(Type::Dynamic))),
        converter("tomap", Type::map(Type::Dynamic))
            .about("Converts a value to a map.")
            .body(|call| to(call, Type::map(Type::Dynamic))),
        marker("sensitive")
            .about("Marks a value so that output hides it.")
            .body(|call| Ok(call[0].clone().with_marks(&Marks::SENSITIVE))),
        marker("nonsensitive")
            .about("Takes the sensitive mark off a value.")
            .body(|call| Ok(call[0].without_marks(&Marks::SENSITIVE))),
        define("issensitive", [anything("value")], Type::Bool)
            .about("Tells whether a value is marked as sensitive.")
            .unrefined()
            .body(is_sensitive),
        marker("ephemeralasnull")
            .about("Replaces every ephemeral part of a value with null.")
            .body(|call| Ok(ephemeral_as_null(&call[0]))),
        define("try", [], Type::Dynamic)
            .variadic(any("expressions"))
            .about("Gives the first of its arguments that evaluates without an error."),
        define("can", [any("expression")], Type::Bool).about("Tells whether an expression evaluates without an error."),
        define("convert", [any("value").nullable().untyped(), any("type")], Type::Dynamic)
            .about("Converts a value to a type constraint."),
        define("type", [anything("value")], Type::Dynamic).about("Shows the type of a value, in the console only."),
        define("templatefile", [string("path"), any("vars")], Type::Dynamic)
            .about("Renders the template in a file with the given variables.")
            .purity(Purity::ReadsFiles),
        define("templatestring", [string("template"), any("vars")], Type::String)
            .about("Renders the template in a string with the given variables."),
    ]
}

fn to(call: &Call<'_>, ty: Type) -> Outcome {
    // As in Terraform, nothing that was known about an unknown survives, not even its element type.
    if call[0].is_unknown() && cty::can_convert(call[0].ty(), &ty) {
        return call.unknown(ty);
    }
    cty::convert(&call[0], &ty).map_err(|error| {
        let subject = call[0].as_str().map_or_else(|| call[0].ty().friendly_name(), cty::text::quote);
        Error::argument(
            0,
            format!("cannot convert {subject} to {}: {}", ty.friendly_constraint_name(), error.with_path()),
        )
    })
}

fn is_sensitive(call: &Call<'_>) -> Outcome {
    // An unknown may still turn out to be sensitive.
    let settled = call[0].is_sensitive() || call[0].is_known();
    Ok(if settled { call[0].is_sensitive().into() } else { Value::unknown(Type::Bool) })
}

fn ephemeral_as_null(value: &Value) -> Value {
    if value.is_ephemeral() {
        let replacement = if value.is_known() { Value::null } else { Value::unknown };
        replacement(value.ty().clone()).with_marks(&value.marks().without(&Marks::EPHEMERAL))
    } else if value.contains_mark(&Marks::EPHEMERAL) {
        value.with_values(value.values().iter().map(ephemeral_as_null).collect())
    } else {
        value.clone()
    }
}
