//! Writing the blocks for an object that is imported without any, or that a query has found.

use addrs::Resource;
use cty::{Marks, Value};
use diag::Diagnostics;
use lang::schema::{Attribute, Block, NestedType, Nesting};
use lang::write_literal;

use crate::instance::Instance;

impl Instance<'_> {
    /// The arguments that would describe an object of its type.
    pub(crate) fn describe(&self, schema: &Block, object: &Value, diags: &mut Diagnostics) -> Option<Value> {
        match self.walk.blueprint.providers[self.resource.provider].schema.capabilities.generate_resource_config {
            true => {
                self.call(diags, |provider, type_name, reported| provider.generate_config(type_name, object, reported))
            }
            false => Some(config_from_state(schema, object)),
        }
    }
}

/// The arguments that would describe an object, for a provider that cannot say so itself.
///
/// Null stands for whatever is the provider's to set, or is deprecated.
fn config_from_state(schema: &Block, state: &Value) -> Value {
    // The legacy SDK declares `id` optional, though it cannot be set.
    match schema.attributes.get("id").filter(|id| id.optional && id.computed) {
        Some(id) => arguments_of(schema, state, true).with_attr("id", Value::null(id.ty.clone())),
        None => arguments_of(schema, state, false),
    }
}

fn arguments_of(schema: &Block, object: &Value, is_legacy: bool) -> Value {
    let argument = |(name, value): (&cty::Str, &Value)| {
        let null = || Value::null(value.ty().clone());
        match (schema.attributes.get(name), schema.blocks.get(name)) {
            (Some(attribute), _) if !is_settable(attribute) => null(),
            // The legacy SDK reads an argument that was never set as an empty string.
            (Some(attribute), _) if is_legacy && attribute.optional && value.as_str() == Some("") => null(),
            (Some(Attribute { nested: Some(nested), .. }), _) => {
                nested_arguments(&nested.object, nested.nesting, value, is_legacy)
            }
            (_, Some(nested)) if nested.block.deprecated.is_some() => null(),
            (_, Some(nested)) => nested_arguments(&nested.block, nested.nesting, value, is_legacy),
            _ => value.clone(),
        }
    };
    object.with_values(object.entries().map(argument).collect())
}

fn nested_arguments(schema: &Block, nesting: Nesting, value: &Value, is_legacy: bool) -> Value {
    match nesting {
        Nesting::Single | Nesting::Group => arguments_of(schema, value, is_legacy),
        _ => value.with_values(value.values().iter().map(|object| arguments_of(schema, object, is_legacy)).collect()),
    }
}

fn is_settable(attribute: &Attribute) -> bool {
    (attribute.required || attribute.optional) && attribute.deprecated.is_none()
}

/// The block, with no line break after it. No sensitive value is written.
pub(crate) fn resource_block(address: &Resource, provider: Option<&str>, schema: &Block, config: &Value) -> String {
    let mut text = format!("resource {} {} {{\n", syntax::quote(&address.type_name), syntax::quote(&address.name));
    if let Some(provider) = provider {
        text.extend(["provider = ", provider, "\n"]);
    }
    write_body(&mut text, schema, config);
    text.push('}');
    laid_out(text)
}

/// The block for an import by identity, with no line break after it.
pub(crate) fn import_block(address: &Resource, provider: &str, identity: &Value) -> String {
    let given = identity.entries().filter(|(_, value)| !value.is_null());
    let mut text = format!("import {{\nto = {address}\nprovider = {provider}\nidentity = ");
    write_literal(&mut text, &Value::object(given.map(|(name, value)| (name.clone(), value.clone()))));
    laid_out(text + "\n}")
}

/// Has a resource block ignore the secrets that were left out of it, which its first plan would otherwise erase.
pub(crate) fn keeping_secrets(block: String, schema: &Block, object: &Value) -> String {
    let names = erased_secrets(schema, object);
    match block.strip_suffix('}').filter(|_| !names.is_empty()) {
        Some(open) => format!("{open}  lifecycle {{\n    ignore_changes = [{}]\n  }}\n}}", names.join(", ")),
        None => block,
    }
}

/// The paths of the optional secrets that are set. A set's elements have no path, so it stands for them.
fn erased_secrets(schema: &Block, object: &Value) -> Vec<String> {
    let within = |name: &str, block: &Block, nesting: Nesting| -> Vec<String> {
        let value = object.member(name);
        let under = |step: String, object| {
            erased_secrets(block, object).into_iter().map(move |it| format!("{name}{step}.{it}"))
        };
        let elements = value.values().iter();
        match nesting {
            Nesting::Single | Nesting::Group => under(String::new(), value).collect(),
            Nesting::Map => {
                value.entries().flat_map(|(key, it)| under(format!("[{}]", syntax::quote(key)), it)).collect()
            }
            Nesting::List => elements.enumerate().flat_map(|(index, it)| under(format!("[{index}]"), it)).collect(),
            Nesting::Set => elements.flat_map(|it| erased_secrets(block, it)).take(1).map(|_| name.into()).collect(),
        }
    };
    let attributes = schema.attributes.iter().flat_map(|(name, attribute)| {
        let is_set = !object.member(name).is_null() && object.member(name).as_str() != Some("");
        match &attribute.nested {
            _ if attribute.sensitive && attribute.optional && !attribute.computed && is_set => vec![name.to_string()],
            Some(nested) if !attribute.sensitive && is_settable(attribute) => {
                within(name, &nested.object, nested.nesting)
            }
            _ => Vec::new(),
        }
    });
    attributes.chain(schema.blocks.iter().flat_map(|(kind, it)| within(kind, &it.block, it.nesting))).collect()
}

fn laid_out(text: String) -> String {
    // Text that cannot be laid out cannot be parsed either, which planning goes on to report.
    syntax::format("", text.as_bytes()).map_or(text, |bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned())
}

fn write_body(out: &mut String, schema: &Block, object: &Value) {
    for (name, attribute) in &schema.attributes {
        let value = object.get_key(name).cloned().unwrap_or_default();
        if is_settable(attribute) && !(attribute.computed && value.is_null()) {
            out.extend([name, " = "]);
            write_argument(out, attribute, &value);
            out.push('\n');
        }
    }
    for (kind, nested) in &schema.blocks {
        let Some(value) = object.get_key(kind).filter(|value| !value.is_null()) else { continue };
        let blocks = match nested.nesting {
            Nesting::Single | Nesting::Group => std::slice::from_ref(value),
            _ => value.values(),
        };
        for (index, block) in blocks.iter().enumerate() {
            out.push_str(kind);
            if let Some(label) = value.keys().get(index).filter(|_| nested.nesting == Nesting::Map) {
                out.extend([" ", &syntax::quote(label)]);
            }
            out.push_str(" {\n");
            write_body(out, &nested.block, block);
            out.push_str("}\n");
        }
    }
}

fn write_argument(out: &mut String, attribute: &Attribute, value: &Value) {
    let is_secret = attribute.sensitive || (attribute.nested.is_none() && value.contains_mark(&Marks::SECRET));
    match &attribute.nested {
        _ if is_secret => out.push_str("null # sensitive"),
        Some(nested) if !value.is_null() => write_nested(out, nested, value),
        _ => match json_document(value) {
            Some(document) => {
                out.push_str("jsonencode(");
                write_literal(out, &document);
                out.push(')');
            }
            None => write_literal(out, value),
        },
    }
}

/// The object or array that a string holds as JSON, if `jsonencode` gives that very string back.
fn json_document(value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    let document = cty::json::decode_plain(text.as_bytes()).ok().filter(Value::is_container)?;
    (cty::json::encode_plain(&document).ok()? == text).then_some(document)
}

fn write_nested(out: &mut String, nested: &NestedType, value: &Value) {
    let write_object = |out: &mut String, object: &Value| {
        out.push_str("{\n");
        write_body(out, &nested.object, object);
        out.push('}');
    };
    match nested.nesting {
        Nesting::Single | Nesting::Group => write_object(out, value),
        Nesting::List | Nesting::Set => {
            out.push_str("[\n");
            for object in value.values() {
                write_object(out, object);
                out.push_str(",\n");
            }
            out.push(']');
        }
        Nesting::Map => {
            out.push_str("{\n");
            for (key, object) in value.entries() {
                out.extend([&syntax::object_key(key), " = "]);
                write_object(out, object);
                out.push('\n');
            }
            out.push('}');
        }
    }
}
