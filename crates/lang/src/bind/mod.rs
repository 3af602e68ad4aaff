//! A body checked once against its schema, ready to be evaluated for each instance.

mod dynamic;
mod evaluate;
mod locate;

use std::sync::Arc;

use cty::{Str, Type};
use diag::{Diagnostic, Diagnostics, Span};

use crate::schema::{self, NestedBlock, Nesting};
use crate::{Attribute, Block, Body, BodySchema, Expr, Reference};
pub use dynamic::Dynamic;

#[derive(Clone, Debug)]
pub struct BoundBody {
    schema: Arc<schema::Block>,
    arguments: Vec<Argument>,
    groups: Vec<Group>,
    /// Those of the `dynamic` blocks around the body.
    iterators: Vec<Str>,
    missing_item: Span,
}

#[derive(Clone, Debug)]
struct Argument {
    attribute: Attribute,
    /// The position in the object.
    position: usize,
    constraint: Type,
}

/// The blocks of one type.
#[derive(Clone, Debug)]
struct Group {
    name: Str,
    position: usize,
    schema: NestedBlock,
    /// Whether the blocks stand for an attribute, which is null where there are none.
    is_attribute: bool,
    blocks: Vec<BoundBlock>,
}

/// A nested block, or a `dynamic` one that generates some.
#[derive(Clone, Debug)]
pub struct BoundBlock {
    /// The type, or for a `dynamic` block the type that it generates.
    pub kind: Arc<str>,
    /// The label of a block that is written out, where blocks nest as a map.
    pub label: Option<Arc<str>>,
    /// For a `dynamic` block, its `content`.
    pub body: BoundBody,
    pub header: Span,
    dynamic: Option<Dynamic>,
    /// The mistakes in a `dynamic` block's content, which count only if it generates something.
    latent: Diagnostics,
}

impl BoundBlock {
    pub fn is_dynamic(&self) -> bool {
        self.dynamic.is_some()
    }
}

impl Body {
    /// Reports what is wrong whatever the values are: unknown names, missing arguments, malformed references.
    pub fn bind(&self, schema: &Arc<schema::Block>, diags: &mut Diagnostics) -> BoundBody {
        let bound = bind(self, schema, &[], !schema.has_nested_types(), diags);
        bound.each_expr(&mut |expr, iterators| {
            diags.extend(expr.references_outside(iterators).filter_map(|reference| reference.as_ref().err().cloned()));
        });
        bound
    }
}

/// With `legacy`, a list or set of objects may be written as blocks, as providers on the old SDK expect.
fn bind(
    body: &Body,
    schema: &Arc<schema::Block>,
    iterators: &[Str],
    legacy: bool,
    diags: &mut Diagnostics,
) -> BoundBody {
    let as_blocks = if legacy { attributes_as_blocks(body, schema) } else { Vec::new() };
    let nested = || schema.blocks.iter().chain(as_blocks.iter().map(|(name, nested)| (name, nested)));
    let names = |required| -> Vec<&str> {
        let attributes = schema.attributes.iter().filter(|(_, attribute)| attribute.required == required);
        attributes
            .map(|(name, _)| &**name)
            .filter(|name| as_blocks.iter().all(|(other, _)| **other != **name))
            .collect()
    };
    let mut kinds: Vec<_> = nested().map(|(name, nested)| (&**name, label_names(nested))).collect();
    kinds.push(("dynamic", &["type"]));
    let content = body.content(&BodySchema { required: &names(true), optional: &names(false), blocks: &kinds }, diags);

    let position = |name: &str| schema.implied_type().as_object()?.position(name);
    let argument = |attribute: Attribute| {
        let constraint = schema.attributes.get(&attribute.name.text)?.constraint();
        Some(Argument { position: position(&attribute.name.text)?, constraint, attribute })
    };
    for kind in content.blocks.iter().map(Block::generated_kind) {
        if nested().all(|(name, _)| *name != kind.text) {
            let suggestion = diag::did_you_mean(&kind.text, schema.blocks.keys());
            let detail = format!("There is no block of type {:?} here.{suggestion}", kind.text);
            diags.push(Diagnostic::error("Unsupported block type").detail(detail).at(&kind.span));
        }
    }
    let mut groups = Vec::new();
    for (name, nested) in nested() {
        let written = content.blocks.iter().filter(|block| block.generated_kind().text == *name);
        let blocks: Vec<_> = written.filter_map(|block| bind_block(block, nested, iterators, legacy, diags)).collect();
        if let Some(position) = position(name).filter(|_| !blocks.is_empty() || nested.min_items > 0) {
            let is_attribute = schema.attributes.contains_key(name);
            groups.push(Group { name: name.clone(), position, schema: nested.clone(), is_attribute, blocks });
        }
    }
    BoundBody {
        schema: schema.clone(),
        arguments: content.attributes.into_iter().filter_map(argument).collect(),
        groups,
        iterators: iterators.to_vec(),
        missing_item: body.missing_item_span(),
    }
}

fn label_names(nested: &NestedBlock) -> &'static [&'static str] {
    if nested.nesting == Nesting::Map { &["key"] } else { &[] }
}

fn bind_block(
    block: &Block,
    nested: &NestedBlock,
    iterators: &[Str],
    legacy: bool,
    diags: &mut Diagnostics,
) -> Option<BoundBlock> {
    let (kind, header) = (block.generated_kind().text.clone(), block.header.clone());
    let mut latent = Diagnostics::new();
    if &*block.kind.text != "dynamic" {
        let label = block.labels.first().map(|label| label.text.clone());
        let body = bind(&block.body, &nested.block, iterators, legacy, diags);
        return Some(BoundBlock { kind, label, body, header, dynamic: None, latent });
    }
    let dynamic = Dynamic::decode(block, Some(label_names(nested).len()), diags)?;
    let iterators = [iterators, std::slice::from_ref(&dynamic.iterator)].concat();
    let body = bind(&dynamic.content, &nested.block, &iterators, legacy, &mut latent);
    Some(BoundBlock { kind, label: None, body, header, dynamic: Some(dynamic), latent })
}

/// The attributes that this body writes as blocks, each with a schema for those.
fn attributes_as_blocks(body: &Body, schema: &schema::Block) -> Vec<(Str, NestedBlock)> {
    let mut found: Vec<(Str, NestedBlock)> = Vec::new();
    for kind in body.written_block_kinds() {
        let Some(attribute) = schema.attributes.get(&kind).filter(|_| found.iter().all(|(name, _)| *name != kind))
        else {
            continue;
        };
        let (nesting, element) = match &attribute.ty {
            Type::List(element) => (Nesting::List, element),
            Type::Set(element) => (Nesting::Set, element),
            _ => continue,
        };
        if let Some(object) = element.as_object() {
            let add = |block: schema::Block, (name, ty): (&Str, &Type)| {
                block.attribute(name.clone(), schema::Attribute::optional(ty.clone()))
            };
            found.push((kind, NestedBlock::new(nesting, object.iter().fold(schema::Block::new(), add))));
        }
    }
    found
}

impl BoundBody {
    /// At any depth, with repeats, and without the iterators of `dynamic` blocks.
    pub fn references(&self) -> Vec<&Reference> {
        let mut references = Vec::new();
        self.each_expr(&mut |expr, iterators| references.extend(expr.references_outside(iterators).flatten()));
        references
    }

    /// Visits each expression at any depth, with the iterators that it can see.
    fn each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr, &'a [Str])) {
        self.attributes().for_each(|attribute| visit(&attribute.expr, &self.iterators));
        for block in self.blocks() {
            if let Some(dynamic) = &block.dynamic {
                visit(&dynamic.for_each, &self.iterators);
                dynamic.labels.iter().for_each(|label| visit(label, &block.body.iterators));
            }
            block.body.each_expr(visit);
        }
    }

    pub fn schema(&self) -> &Arc<schema::Block> {
        &self.schema
    }

    /// The arguments that are set.
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.arguments.iter().map(|argument| &argument.attribute)
    }

    /// By type, and then in source order.
    pub fn blocks(&self) -> impl Iterator<Item = &BoundBlock> {
        self.groups.iter().flat_map(|group| &group.blocks)
    }
}
