//! The documents of `providers schema -json` and `metadata functions -json`.

use cty::Type;
use lang::schema::{Attribute, Block, Description, NestedBlock, Nesting};
use provider::{FunctionSchema, IdentitySchema, Kind, ProviderSchema, Schema};

use super::Json;
use crate::{Printer, Schemas};

pub fn print_schemas_json(printer: &Printer, schemas: &Schemas) {
    Json::print(printer, |json| {
        json.object(|json| {
            json.key("format_version").string("1.0");
            write_provider_schemas(json, schemas);
        });
    });
}

pub(crate) fn write_provider_schemas(json: &mut Json, schemas: &Schemas) {
    let providers = schemas.iter().map(|(provider, schema)| (provider.to_string(), &**schema));
    json.map_if_any("provider_schemas", providers, write_provider);
}

/// Prints the signature of every built-in function.
pub fn print_functions_json(printer: &Printer, dialect: addrs::Dialect) {
    // `type` belongs to the console alone.
    let all = functions::all().iter().filter(|function| function.name != "type");
    let all = all.filter(|function| !function.is_opentofus || dialect.lists_opentofu_functions());
    let mut named: Vec<_> = all
        .flat_map(|function| ["", "core::"].map(|prefix| (format!("{prefix}{}", function.name), function)))
        .collect();
    named.sort_by(|a, b| a.0.cmp(&b.0));
    let write = |json: &mut Json, parameter: &functions::Parameter| {
        write_parameter(json, &parameter.name, "", parameter.allow_null, &parameter.ty);
    };
    Json::print(printer, |json| {
        json.object(|json| {
            json.key("format_version").string("1.0");
            json.key("function_signatures").map(named, |json, function| {
                let signature = function.signature();
                json.object(|json| {
                    json.text("description", function.description);
                    write_signature(json, &signature.return_type, &signature.parameters, &signature.variadic, write);
                });
            });
        });
    });
}

fn write_provider(json: &mut Json, provider: &ProviderSchema) {
    let of_kind = |kind| provider.names(kind).filter_map(move |name| Some((name, &**provider.get(kind, name)?)));
    json.object(|json| {
        write_schema(json.key("provider"), &provider.provider);
        json.map_if_any("resource_schemas", of_kind(Kind::Resource), write_schema);
        json.map_if_any("data_source_schemas", of_kind(Kind::DataSource), write_schema);
        json.map_if_any("ephemeral_resource_schemas", of_kind(Kind::Ephemeral), write_schema);
        json.map_if_any("list_resource_schemas", of_kind(Kind::List), write_schema);
        json.map_if_any("functions", provider.functions(), write_function);
        let identities = of_kind(Kind::Resource).filter_map(|(name, schema)| Some((name, schema.identity.as_ref()?)));
        json.map_if_any("resource_identity_schemas", identities, write_identity);
        json.map_if_any("action_schemas", of_kind(Kind::Action), |json, schema| {
            json.object(|json| write_block(json.key("block"), &schema.block));
        });
    });
}

fn write_schema(json: &mut Json, schema: &Schema) {
    json.object(|json| {
        json.key("version").literal(schema.version);
        write_block(json.key("block"), &schema.block);
    });
}

fn write_block(json: &mut Json, block: &Block) {
    json.object(|json| {
        json.map_if_any("attributes", &block.attributes, write_attribute);
        json.map_if_any("block_types", &block.blocks, write_nested_block);
        write_notes(json, &block.description, block.deprecated.as_deref());
    });
}

fn write_notes(json: &mut Json, description: &Description, deprecated: Option<&str>) {
    json.text("description", &description.text);
    json.key("description_kind").string(if description.markdown { "markdown" } else { "plain" });
    json.flag("deprecated", deprecated.is_some());
    json.text("deprecation_message", deprecated.unwrap_or_default());
}

fn write_attribute(json: &mut Json, attribute: &Attribute) {
    json.object(|json| {
        match &attribute.nested {
            Some(nested) => json.key("nested_type").object(|json| {
                json.map_if_any("attributes", &nested.object.attributes, write_attribute);
                json.key("nesting_mode").string(nesting_name(nested.nesting));
            }),
            None => json.key("type").type_of(&attribute.ty),
        }
        write_notes(json, &attribute.description, attribute.deprecated.as_deref());
        json.flag("required", attribute.required);
        json.flag("optional", attribute.optional);
        json.flag("computed", attribute.computed);
        json.flag("sensitive", attribute.sensitive);
        json.flag("write_only", attribute.write_only);
    });
}

fn write_nested_block(json: &mut Json, nested: &NestedBlock) {
    json.object(|json| {
        json.key("nesting_mode").string(nesting_name(nested.nesting));
        write_block(json.key("block"), &nested.block);
        for (name, limit) in [("min_items", nested.min_items), ("max_items", nested.max_items)] {
            if limit > 0 {
                json.key(name).literal(limit);
            }
        }
    });
}

fn nesting_name(nesting: Nesting) -> &'static str {
    match nesting {
        Nesting::Single => "single",
        Nesting::Group => "group",
        Nesting::List => "list",
        Nesting::Set => "set",
        Nesting::Map => "map",
    }
}

fn write_identity(json: &mut Json, identity: &IdentitySchema) {
    json.object(|json| {
        json.key("version").literal(identity.version);
        json.map_if_any("attributes", &identity.block.attributes, |json, attribute| {
            json.object(|json| {
                json.key("type").type_of(&attribute.ty);
                json.text("description", &attribute.description.text);
                json.flag("required_for_import", attribute.required);
                json.flag("optional_for_import", attribute.optional);
            });
        });
    });
}

fn write_function(json: &mut Json, function: &FunctionSchema) {
    json.object(|json| {
        json.text("description", &function.description);
        json.text("summary", &function.summary);
        json.text("deprecation_message", &function.deprecation_message);
        write_signature(json, &function.return_type, &function.parameters, &function.variadic, |json, parameter| {
            write_parameter(json, &parameter.name, &parameter.description, parameter.allow_null, &parameter.ty);
        });
    });
}

fn write_signature<P>(
    json: &mut Json,
    returns: &Type,
    fixed: &[P],
    variadic: &Option<P>,
    write: impl Fn(&mut Json, &P),
) {
    json.key("return_type").type_of(returns);
    json.array_if_any("parameters", fixed, &write);
    if let Some(variadic) = variadic {
        write(json.key("variadic_parameter"), variadic);
    }
}

fn write_parameter(json: &mut Json, name: &str, description: &str, nullable: bool, ty: &Type) {
    json.object(|json| {
        json.text("name", name);
        json.text("description", description);
        json.flag("is_nullable", nullable);
        json.key("type").type_of(ty);
    });
}
