//! `resource`, `data` and `ephemeral` blocks.

use addrs::ResourceMode;
use diag::Diagnostics;
use lang::BodySchema;

use super::common::{at_most_one, check_name, depends_on, refuse_reserved, repetition};
use super::declaration::Declaration;
use super::provider::provider_instance;
use super::{lifecycle, provisioner};
use crate::{Lifecycle, Module, Resource};

const MANAGED: BodySchema = BodySchema {
    required: &[],
    optional: &["count", "for_each", "provider", "depends_on"],
    blocks: &[("_", &[]), ("locals", &[]), ("lifecycle", &[]), ("connection", &[]), ("provisioner", &["type"])],
};

pub(super) const UNMANAGED: BodySchema =
    BodySchema { blocks: &[("_", &[]), ("locals", &[]), ("lifecycle", &[])], ..MANAGED };

pub(super) fn resource(
    mode: ResourceMode,
    declaration: &Declaration,
    module: &Module,
    diags: &mut Diagnostics,
) -> Resource {
    let block = declaration.block;
    let (schema, summaries) = match mode {
        ResourceMode::Managed => (&MANAGED, ["Invalid resource type name", "Invalid resource name"]),
        ResourceMode::Data => (&UNMANAGED, ["Invalid data source name", "Invalid data resource name"]),
        ResourceMode::Ephemeral => (&UNMANAGED, ["Invalid ephemeral resource type", "Invalid ephemeral resource name"]),
        ResourceMode::List => return super::query::list(block, module, diags),
    };
    block.labels.iter().zip(summaries).for_each(|(label, summary)| check_name(label, summary, diags));
    let (content, body) = declaration.split(schema, diags);
    refuse_reserved(&content, &["locals"], mode.keyword(), diags);

    let type_label = block.labels.first().unwrap_or(&block.kind);
    let address = addrs::Resource::new(mode, type_label.text.clone(), declaration.name());
    let provider_reference = content.expr("provider").and_then(|expr| provider_instance(expr, diags));
    let local_name = provider_reference.as_ref().map_or(address.implied_provider(), |it| &it.address.local_name);
    let (provisioners, connection) = provisioner::provisioners(&content, diags);
    let mut resource = Resource {
        provider: module.provider(local_name),
        address,
        body,
        repetition: repetition(&content, diags),
        provider_reference,
        depends_on: depends_on(&content, diags),
        preconditions: Vec::new(),
        postconditions: Vec::new(),
        lifecycle: Lifecycle::default(),
        provisioners,
        connection,
        check: None,
        listing: None,
        type_span: type_label.span.clone(),
        span: block.header.clone(),
    };
    if let Some(block) = at_most_one(content.blocks_of("lifecycle"), "Duplicate lifecycle block", diags) {
        lifecycle::decode(block, &mut resource, diags);
    }
    resource
}
