//! Schemas from their wire form.

use std::sync::Arc;

use bytes::Bytes;
use cty::Type;
use lang::schema::{Attribute, Attributes, Block, Description, NestedBlock, Nesting};
use prost::Message;

use super::{FunctionSchema, IdentitySchema, NESTINGS, Parameter, Schema};
use crate::wire::{self, Protocol};

/// Prost bounds the nesting of blocks. Attributes are decoded a level at a time, so they need a bound of their own.
const MAX_ATTRIBUTE_DEPTH: usize = 100;

fn message<M: Message + Default>(bytes: &Bytes) -> Result<M, String> {
    M::decode(bytes.clone()).map_err(|error| error.to_string())
}

fn ty(json: &[u8]) -> Result<Type, String> {
    cty::json::decode_type(json).map_err(|error| error.to_string())
}

fn nesting(number: i32) -> Result<Nesting, String> {
    let known = (1..).zip(NESTINGS).find(|(candidate, _)| *candidate == number);
    known.map(|(_, nesting)| nesting).ok_or_else(|| format!("{number} is no nesting mode"))
}

pub(crate) fn schema(protocol: Protocol, bytes: &Bytes, identity_bytes: Option<&Bytes>) -> Result<Schema, String> {
    let schema: wire::Schema = message(bytes)?;
    let block = Arc::new(block(protocol, schema.block.unwrap_or_default())?);
    Ok(Schema {
        version: u64::try_from(schema.version).map_err(|_| "the version is negative")?,
        ty: block.implied_type().clone(),
        block,
        identity: identity_bytes.map(identity).transpose()?,
    })
}

fn block(protocol: Protocol, wire: wire::Block) -> Result<Block, String> {
    let mut result = Block::new();
    result.attributes = attributes(protocol, &wire.attributes, 0)?;
    for nested in wire.blocks {
        let limit = |count: i64| u64::try_from(count).unwrap_or(0);
        let inner = NestedBlock::new(nesting(nested.nesting)?, block(protocol, nested.block.unwrap_or_default())?);
        result.blocks.insert(nested.name.into(), inner.items(limit(nested.min_items), limit(nested.max_items)));
    }
    result.description = Description { text: wire.description, markdown: wire.markdown };
    result.deprecated = wire.deprecated.then_some(wire.deprecation_message);
    Ok(result)
}

fn attributes(protocol: Protocol, encoded: &[Bytes], depth: usize) -> Result<Attributes, String> {
    if depth > MAX_ATTRIBUTE_DEPTH {
        return Err(format!("attributes nest more than {MAX_ATTRIBUTE_DEPTH} deep"));
    }
    encoded.iter().map(|bytes| attribute(protocol, bytes, depth)).collect()
}

fn attribute(protocol: Protocol, bytes: &Bytes, depth: usize) -> Result<(Arc<str>, Attribute), String> {
    let common: wire::Attribute = message(bytes)?;
    let rest = match protocol {
        Protocol::V6 => message(bytes)?,
        Protocol::V5 => {
            let wire::AttributeV5 { write_only, deprecation_message } = message(bytes)?;
            wire::AttributeV6 { nested: None, write_only, deprecation_message }
        }
    };
    let typed = match rest.nested {
        None => Attribute::new(ty(&common.type_json)?),
        Some(nested) => {
            let mut object = Block::new();
            object.attributes = attributes(protocol, &nested.attributes, depth + 1)?;
            Attribute::nested(nesting(nested.nesting)?, object)
        }
    };
    let attribute = Attribute {
        required: common.required,
        optional: common.optional,
        computed: common.computed,
        sensitive: common.sensitive,
        write_only: rest.write_only,
        deprecated: common.deprecated.then_some(rest.deprecation_message),
        description: Description { text: common.description, markdown: common.markdown },
        ..typed
    };
    Ok((common.name.into(), attribute))
}

fn identity(bytes: &Bytes) -> Result<IdentitySchema, String> {
    let schema: wire::IdentitySchema = message(bytes)?;
    let mut block = Block::new();
    for wire in schema.attributes {
        let typed = Attribute::new(ty(&wire.type_json)?).described(wire.description);
        let attribute = Attribute { required: wire.required_for_import, optional: wire.optional_for_import, ..typed };
        block = block.attribute(wire.name, attribute);
    }
    let version = u64::try_from(schema.version).map_err(|_| "the identity's version is negative")?;
    Ok(IdentitySchema { version, ty: block.implied_type().clone(), block: Arc::new(block) })
}

pub(super) fn function(bytes: &Bytes) -> Result<FunctionSchema, String> {
    let function: wire::Function = message(bytes)?;
    let parameter = |wire: wire::Parameter| {
        let wire::Parameter { name, type_json, allow_null, allow_unknown, description } = wire;
        ty(&type_json).map(|ty| Parameter { name, ty, allow_null, allow_unknown, description })
    };
    Ok(FunctionSchema {
        parameters: function.parameters.into_iter().map(parameter).collect::<Result<_, _>>()?,
        variadic: function.variadic.map(parameter).transpose()?,
        return_type: ty(&function.result.unwrap_or_default().type_json)?,
        summary: function.summary,
        description: function.description,
        deprecation_message: function.deprecation_message,
    })
}
