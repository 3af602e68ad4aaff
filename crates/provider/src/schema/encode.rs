//! Schemas to their wire form, for providers that are written here.

use bytes::Bytes;
use cty::Type;
use lang::schema::{Attribute, Attributes, Block, Nesting};
use prost::Message;

use super::{Capabilities, FunctionSchema, Kind, NESTINGS, Parameter, ProviderSchema};
use crate::wire::{self, Entry, Protocol};

/// Puts a provider's schema together.
#[derive(Clone)]
pub struct SchemaBuilder {
    protocol: Protocol,
    response: wire::SchemaResponse,
    identities: Vec<Entry>,
}

impl SchemaBuilder {
    pub fn new(protocol: Protocol, provider: &Block, capabilities: Capabilities) -> Self {
        let capabilities = Some(wire::ServerCapabilities {
            plan_destroy: capabilities.plan_destroy,
            get_provider_schema_optional: capabilities.get_provider_schema_optional,
            move_resource_state: capabilities.move_resource_state,
            generate_resource_config: capabilities.generate_resource_config,
        });
        let response = wire::SchemaResponse { provider: schema(protocol, 0, provider), capabilities, ..<_>::default() };
        Self { protocol, response, identities: Vec::new() }
    }

    #[must_use]
    pub fn provider_meta(mut self, block: &Block) -> Self {
        self.response.provider_meta = schema(self.protocol, 0, block);
        self
    }

    /// Adds a type of any kind.
    #[must_use]
    pub fn with(mut self, kind: Kind, name: &str, version: i64, block: &Block) -> Self {
        let schema = schema(self.protocol, version, block);
        let message = if kind == Kind::Action { wire::ActionSchema { schema }.encode_to_vec().into() } else { schema };
        kind.entries_mut(&mut self.response).push(Entry { name: name.into(), message });
        self
    }

    #[must_use]
    pub fn identity(mut self, name: &str, version: i64, block: &Block) -> Self {
        let attributes = block.attributes.iter().map(|(name, attribute)| wire::IdentityAttribute {
            name: name.to_string(),
            type_json: type_json(&attribute.ty),
            required_for_import: attribute.required,
            optional_for_import: attribute.optional,
            description: attribute.description.text.clone(),
        });
        let message = wire::IdentitySchema { version, attributes: attributes.collect() }.encode_to_vec().into();
        self.identities.push(Entry { name: name.into(), message });
        self
    }

    #[must_use]
    pub fn function(mut self, name: &str, function: &FunctionSchema) -> Self {
        let parameter = |parameter: &Parameter| wire::Parameter {
            name: parameter.name.clone(),
            type_json: type_json(&parameter.ty),
            allow_null: parameter.allow_null,
            allow_unknown: parameter.allow_unknown,
            description: parameter.description.clone(),
        };
        let function = wire::Function {
            parameters: function.parameters.iter().map(parameter).collect(),
            variadic: function.variadic.as_ref().map(parameter),
            result: Some(wire::FunctionResult { type_json: type_json(&function.return_type) }),
            summary: function.summary.clone(),
            description: function.description.clone(),
            deprecation_message: function.deprecation_message.clone(),
        };
        self.response.functions.push(Entry { name: name.into(), message: function.encode_to_vec().into() });
        self
    }

    /// What a plugin with this schema answers.
    pub fn responses(self) -> (wire::SchemaResponse, wire::IdentitySchemaResponse) {
        (self.response, wire::IdentitySchemaResponse { identities: self.identities, diagnostics: Vec::new() })
    }

    pub fn build(self) -> ProviderSchema {
        ProviderSchema::from_wire(self.protocol, self.response, self.identities).expect("what was encoded here decodes")
    }
}

fn type_json(ty: &Type) -> Bytes {
    cty::json::encode_type(ty).into()
}

fn nesting(nesting: Nesting) -> i32 {
    (1..).zip(NESTINGS).find(|(_, candidate)| *candidate == nesting).map_or(0, |(number, _)| number)
}

fn schema(protocol: Protocol, version: i64, root: &Block) -> Bytes {
    wire::Schema { version, block: Some(block(protocol, root)) }.encode_to_vec().into()
}

fn block(protocol: Protocol, source: &Block) -> wire::Block {
    let blocks = source.blocks.iter().map(|(name, nested)| wire::NestedBlock {
        name: name.to_string(),
        block: Some(block(protocol, &nested.block)),
        nesting: nesting(nested.nesting),
        min_items: nested.min_items.cast_signed(),
        max_items: nested.max_items.cast_signed(),
    });
    wire::Block {
        attributes: attributes(protocol, &source.attributes),
        blocks: blocks.collect(),
        description: source.description.text.clone(),
        markdown: source.description.markdown,
        deprecated: source.deprecated.is_some(),
        deprecation_message: source.deprecated.clone().unwrap_or_default(),
    }
}

fn attributes(protocol: Protocol, source: &Attributes) -> Vec<Bytes> {
    source.iter().map(|(name, source)| attribute(protocol, name, source)).collect()
}

/// Protocol 5 has no nested attributes, so there only their type is given.
fn attribute(protocol: Protocol, name: &str, source: &Attribute) -> Bytes {
    let nested = source.nested.as_ref().filter(|_| protocol == Protocol::V6).map(|nested| wire::NestedObject {
        attributes: attributes(protocol, &nested.object.attributes),
        nesting: nesting(nested.nesting),
    });
    let common = wire::Attribute {
        name: name.into(),
        type_json: if nested.is_some() { Bytes::new() } else { type_json(&source.ty.without_optional()) },
        description: source.description.text.clone(),
        required: source.required,
        optional: source.optional,
        computed: source.computed,
        sensitive: source.sensitive,
        markdown: source.description.markdown,
        deprecated: source.deprecated.is_some(),
    };
    let (write_only, deprecation_message) = (source.write_only, source.deprecated.clone().unwrap_or_default());
    let rest = match protocol {
        Protocol::V5 => wire::AttributeV5 { write_only, deprecation_message }.encode_to_vec(),
        Protocol::V6 => wire::AttributeV6 { nested, write_only, deprecation_message }.encode_to_vec(),
    };
    [common.encode_to_vec(), rest].concat().into()
}
