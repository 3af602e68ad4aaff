//! A block together with the blocks in override files that change it.

use addrs::Name;
use diag::Diagnostics;
use lang::{Block, Body, BodySchema, Content};

use super::common::{at_most_one, error};

const CONDITION_BLOCKS: [&str; 3] = ["validation", "precondition", "postcondition"];

/// Terraform keeps the original's, and all that they change is which warnings there are.
const NOT_OVERRIDDEN: [&str; 2] = ["deprecated", "ignore_nested_deprecations"];

pub(super) struct Declaration<'a> {
    pub(super) block: &'a Block,
    pub(super) overrides: Vec<&'a Block>,
}

impl<'a> From<&'a Block> for Declaration<'a> {
    fn from(block: &'a Block) -> Self {
        Self { block, overrides: Vec::new() }
    }
}

impl Declaration<'_> {
    /// The last label.
    pub(super) fn name(&self) -> Name {
        self.block.labels.last().unwrap_or(&self.block.kind).text.clone()
    }

    /// The content of a block that holds nothing but what the schema names.
    pub(super) fn content(&self, schema: &BodySchema, diags: &mut Diagnostics) -> Content {
        let mut content = self.block.body.content(schema, diags);
        for block in &self.overrides {
            let optional = [schema.required, schema.optional].concat();
            let changes = block.body.content(&BodySchema { required: &[], optional: &optional, ..*schema }, diags);
            apply(&mut content, changes, diags);
        }
        content
    }

    /// What the schema names, and the rest. Whatever stands in the escaping block `_` counts among the rest.
    pub(super) fn split(&self, schema: &BodySchema, diags: &mut Diagnostics) -> (Content, Body) {
        let (mut content, mut rest) = split(&self.block.body, schema, diags);
        for block in &self.overrides {
            let optional = [schema.required, schema.optional].concat();
            let (changes, more) =
                split(&block.body, &BodySchema { required: &[], optional: &optional, ..*schema }, diags);
            apply(&mut content, changes, diags);
            rest = rest.overridden_by(&more);
        }
        (content, rest)
    }
}

fn split(body: &Body, schema: &BodySchema, diags: &mut Diagnostics) -> (Content, Body) {
    let (content, rest) = body.partial_content(schema, diags);
    let escaped = at_most_one(content.blocks_of("_"), "Duplicate escaping block", diags);
    let rest = escaped.map(|escaped| rest.joined_with(&escaped.body)).unwrap_or(rest);
    (content, rest)
}

/// Arguments and whole types of block are replaced, but `lifecycle` changes argument by argument.
fn apply(content: &mut Content, changes: Content, diags: &mut Diagnostics) {
    for attribute in changes.attributes.into_iter().filter(|it| !NOT_OVERRIDDEN.contains(&&*it.name.text)) {
        if &*attribute.name.text == "depends_on" {
            if let Some(first) = attribute.expr.as_list().unwrap_or_default().first() {
                let detail = "An override file cannot change depends_on. Change it in the original block.";
                diags.push(error("Unsupported override", detail, first.span()));
            }
            continue;
        }
        content.attributes.retain(|base| base.name.text != attribute.name.text);
        content.attributes.push(attribute);
    }
    let (lifecycles, mut blocks): (Vec<_>, Vec<_>) = changes.blocks.into_iter().partition(is_lifecycle);
    refuse_conditions(&mut blocks, diags);
    content.blocks.retain(|base| blocks.iter().all(|block| block.kind.text != base.kind.text));
    content.blocks.extend(blocks);
    for mut lifecycle in lifecycles {
        lifecycle.body = lifecycle_changes(&lifecycle.body, diags);
        match content.blocks.iter_mut().find(|block| is_lifecycle(block)) {
            Some(base) => base.body = base.body.overridden_by(&lifecycle.body),
            None => content.blocks.push(lifecycle),
        }
    }
}

fn is_lifecycle(block: &Block) -> bool {
    &*block.kind.text == "lifecycle"
}

/// An empty `ignore_changes` leaves the original list in force, as it does in Terraform.
fn lifecycle_changes(body: &Body, diags: &mut Diagnostics) -> Body {
    let blocks = CONDITION_BLOCKS.map(|kind| (kind, &[][..]));
    let (mut content, rest) =
        body.partial_content(&BodySchema { required: &[], optional: &["ignore_changes"], blocks: &blocks }, diags);
    refuse_conditions(&mut content.blocks, diags);
    content.attributes.retain(|attribute| !attribute.expr.as_list().is_ok_and(|paths| paths.is_empty()));
    rest.joined_with(&Body::from_attributes(content.attributes, body.span().clone()))
}

fn refuse_conditions(blocks: &mut Vec<Block>, diags: &mut Diagnostics) {
    diags.extend(blocks.extract_if(.., |block| CONDITION_BLOCKS.contains(&&*block.kind.text)).map(|block| {
        let detail = "An override file cannot add or change conditions. Put this one in the original block.";
        error(format!("Can't override {} blocks", block.kind.text), detail, &block.header)
    }));
}
