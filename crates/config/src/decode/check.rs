//! `check` blocks.

use addrs::ResourceMode;
use diag::Diagnostics;
use lang::{Block, BodySchema};

use super::common::{at_most_one, check_name, conditions, error};
use super::resource::{UNMANAGED, resource};
use crate::{Check, Module, Resource};

const CHECK: BodySchema =
    BodySchema { required: &[], optional: &[], blocks: &[("data", &["type", "name"]), ("assert", &[])] };

/// The check and its data source, if both are sound.
pub(super) fn check(block: &Block, module: &Module, diags: &mut Diagnostics) -> Option<(Check, Option<Resource>)> {
    let mark = diags.len();
    let name = block.labels.first()?;
    check_name(name, "Invalid check block name", diags);
    let content = block.body.content(&CHECK, diags);
    let data = at_most_one(content.blocks_of("data"), "Multiple data resource blocks", diags).map(|block| {
        refuse_meta_arguments(block, diags);
        Resource { check: Some(name.text.clone()), ..resource(ResourceMode::Data, &block.into(), module, diags) }
    });
    let asserts = conditions(&content, "assert", diags);
    if asserts.iter().all(|assert| !assert.condition.has_references()) {
        diags.push(error("Zero assert blocks", "A check needs at least one valid assert block.", &block.header));
    }
    let address = data.as_ref().map(|data| data.address.clone());
    let check = Check { name: name.text.clone(), data: address, asserts, span: block.header.clone() };
    (!diags.has_errors_since(mark)).then_some((check, data))
}

fn refuse_meta_arguments(data: &Block, diags: &mut Diagnostics) {
    let (content, _) = data.body.partial_content(&UNMANAGED, &mut Diagnostics::new());
    for attribute in ["count", "for_each"].iter().filter_map(|name| content.attribute(name)) {
        let detail = "The data source of a check has exactly one instance. For more, declare it outside the check.";
        diags.push(error(format!("Invalid {:?} attribute", attribute.name.text), detail, &attribute.name.span));
    }
    diags.extend(content.blocks_of("lifecycle").map(|block| {
        let detail = "The data source of a check has no lifecycle. Write its conditions as assert blocks.";
        error("Invalid lifecycle block", detail, &block.header)
    }));
}
