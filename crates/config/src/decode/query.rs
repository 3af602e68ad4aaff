//! Query files, and their `list` blocks.

use addrs::ResourceMode;
use diag::Diagnostics;
use lang::{Block, Body, BodySchema};

use super::common::{at_most_one, check_name, duplicate, error, repetition};
use super::provider::provider_instance;
use super::resource::resource;
use super::{Blocks, NAME, TYPE_AND_NAME, declare_resource};
use crate::{Lifecycle, Listing, Module, Resource};

pub(super) const FILE: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[("list", TYPE_AND_NAME), ("provider", NAME), ("variable", NAME), ("locals", &[])],
};

const LIST: BodySchema = BodySchema {
    required: &[],
    optional: &["count", "for_each", "provider", "include_resource", "limit"],
    blocks: &[("config", &[])],
};

pub(super) fn decode(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    for block in blocks.primary("list") {
        let list = resource(ResourceMode::List, &block.into(), module, diags);
        let twin = module.resources.get(&list.address).filter(|it| it.span.file().name() == list.span.file().name());
        diags.extend(twin.map(|twin| duplicate("Duplicate \"list\" block names", &list.span, &twin.span)));
        declare_resource(module, list, diags);
    }
}

pub(super) fn list(block: &Block, module: &Module, diags: &mut Diagnostics) -> Resource {
    let (type_label, name) = (block.labels.first().unwrap_or(&block.kind), block.labels.last().unwrap_or(&block.kind));
    check_name(name, "Invalid list block name", diags);
    let address = addrs::Resource::new(ResourceMode::List, type_label.text.clone(), name.text.clone());
    let content = block.body.content(&LIST, diags);
    if content.expr("provider").is_none() {
        let detail = format!("A list block names its provider. Add provider = {}.", address.implied_provider());
        diags.push(error("Missing \"provider\" attribute", detail, &block.header));
    }
    let provider_reference = content.expr("provider").and_then(|expr| provider_instance(expr, diags));
    let local_name = provider_reference.as_ref().map_or(address.implied_provider(), |it| &it.address.local_name);
    let config = at_most_one(content.blocks_of("config"), "Duplicate config block", diags);
    let (include_resource, limit) = (content.expr("include_resource").cloned(), content.expr("limit").cloned());
    Resource {
        provider: module.provider(local_name),
        address,
        body: config.map_or_else(|| Body::empty(block.header.clone()), |config| config.body.clone()),
        repetition: repetition(&content, diags),
        provider_reference,
        depends_on: Vec::new(),
        preconditions: Vec::new(),
        postconditions: Vec::new(),
        lifecycle: Lifecycle::default(),
        provisioners: Vec::new(),
        connection: None,
        check: None,
        listing: Some(Box::new(Listing { has_config: config.is_some(), include_resource, limit })),
        type_span: type_label.span.clone(),
        span: block.header.clone(),
    }
}
