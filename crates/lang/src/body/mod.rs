//! The arguments and blocks of a file or block, in either syntax.
//!
//! JSON cannot tell an argument from a block, so a body gives up its content only when told which names to expect.

mod json;
mod native;

use std::sync::Arc;

use diag::{Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashSet;
use syntax::Name;

use crate::Expr;
use json::JsonBody;
use native::NativeBody;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Body(Arc<Kind>);

#[derive(Debug)]
enum Kind {
    Native(NativeBody),
    Json(JsonBody),
    Overridden { base: Body, overrides: Body },
    Joined(Body, Body),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub expr: Expr,
    /// From the name to the end of the value.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Name,
    pub labels: Vec<Name>,
    pub body: Body,
    /// Where diagnostics about the block point.
    pub header: Span,
}

/// The names to take from a body.
#[derive(Clone, Copy, Debug, Default)]
pub struct BodySchema<'a> {
    pub required: &'a [&'a str],
    pub optional: &'a [&'a str],
    /// Each block type, with the names of its labels.
    pub blocks: &'a [(&'a str, &'a [&'a str])],
}

impl<'a> BodySchema<'a> {
    fn attributes(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.required.iter().chain(self.optional).copied()
    }

    fn has_attribute(&self, name: &str) -> bool {
        self.attributes().any(|known| known == name)
    }

    fn labels(&self, kind: &str) -> Option<&'a [&'a str]> {
        self.blocks.iter().find(|(known, _)| *known == kind).map(|(_, labels)| *labels)
    }
}

/// What a [`BodySchema`] found, in source order.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

impl Content {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| &*attribute.name.text == name)
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.expr)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| &*block.kind.text == kind)
    }
}

impl From<syntax::File> for Body {
    fn from(file: syntax::File) -> Self {
        match file {
            syntax::File::Native(body) => Self::native(body),
            syntax::File::Json(value) => Self::json(value),
        }
    }
}

impl Body {
    pub fn native(body: syntax::Body) -> Self {
        Self::of(Kind::Native(body.into()))
    }

    pub fn json(value: syntax::json::Value) -> Self {
        Self::of(Kind::Json(JsonBody::new(value)))
    }

    /// A body with nothing in it. What is missing from it is reported at `span`.
    pub fn empty(span: Span) -> Self {
        Self::from_attributes(Vec::new(), span)
    }

    pub fn from_attributes(attributes: Vec<Attribute>, span: Span) -> Self {
        Self::of(Kind::Native(NativeBody { attributes, blocks: Vec::new(), span }))
    }

    /// This body under one from an override file, whose arguments and types of block replace those of the same name.
    #[must_use]
    pub fn overridden_by(&self, overrides: &Body) -> Self {
        Self::of(Kind::Overridden { base: self.clone(), overrides: overrides.clone() })
    }

    /// The content of both bodies, as with the escaping block `_`. An argument set in both is an error.
    #[must_use]
    pub fn joined_with(&self, other: &Body) -> Self {
        Self::of(Kind::Joined(self.clone(), other.clone()))
    }

    fn of(kind: Kind) -> Self {
        Self(Arc::new(kind))
    }

    pub fn span(&self) -> &Span {
        match &*self.0 {
            Kind::Native(body) => &body.span,
            Kind::Json(body) => body.span(),
            Kind::Overridden { base, .. } | Kind::Joined(base, _) => base.span(),
        }
    }

    /// Where a missing argument is reported.
    pub fn missing_item_span(&self) -> Span {
        match &*self.0 {
            Kind::Native(body) => body.missing_item_span(),
            Kind::Json(body) => body.missing_item_span(),
            Kind::Overridden { base, .. } | Kind::Joined(base, _) => base.missing_item_span(),
        }
    }

    pub fn is_json(&self) -> bool {
        match &*self.0 {
            Kind::Native(_) => false,
            Kind::Json(_) => true,
            Kind::Overridden { base, .. } | Kind::Joined(base, _) => base.is_json(),
        }
    }

    pub fn is_empty(&self) -> bool {
        match &*self.0 {
            Kind::Native(body) => body.attributes.is_empty() && body.blocks.is_empty(),
            Kind::Json(body) => body.members(&mut Diagnostics::new()).is_empty(),
            Kind::Overridden { base: one, overrides: other } | Kind::Joined(one, other) => {
                one.is_empty() && other.is_empty()
            }
        }
    }

    /// Takes what the schema names; anything else is an error.
    pub fn content(&self, schema: &BodySchema, diags: &mut Diagnostics) -> Content {
        let (content, remainder) = self.partial_content(schema, diags);
        remainder.refuse_all(schema, diags);
        content
    }

    /// Takes what the schema names, and returns the rest as a body.
    pub fn partial_content(&self, schema: &BodySchema, diags: &mut Diagnostics) -> (Content, Body) {
        let (content, remainder) = self.split(schema, diags);
        let is_set = among(content.attributes.iter().map(|attribute| &*attribute.name.text), schema.required.len());
        for name in schema.required.iter().filter(move |name| !is_set(name)) {
            diags.push(
                Diagnostic::error("Missing required argument")
                    .detail(format!("The argument {name:?} is required, but is not set. Add it to this block."))
                    .at(&self.missing_item_span()),
            );
        }
        (content, remainder)
    }

    /// Every argument, whatever its name; a block is an error.
    pub fn just_attributes(&self, diags: &mut Diagnostics) -> Vec<Attribute> {
        let Content { attributes, blocks } = self.untyped_content(diags);
        if let Some(Block { kind, .. }) = blocks.first() {
            diags.push(
                Diagnostic::error(format!("Unexpected {:?} block", kind.text))
                    .detail(format!("Only arguments are allowed here. To set one, write {} = {{ ... }}.", kind.text))
                    .at(&kind.span),
            );
        }
        attributes
    }

    /// Everything, as it is written, for a caller that has no schema. In JSON, every property counts as an argument.
    pub fn untyped_content(&self, diags: &mut Diagnostics) -> Content {
        match &*self.0 {
            Kind::Native(body) => Content { attributes: body.attributes.clone(), blocks: body.blocks.clone() },
            Kind::Json(body) => Content { attributes: body.attributes(diags), blocks: Vec::new() },
            Kind::Overridden { base, overrides } => {
                apply_overrides(base.untyped_content(diags), overrides.untyped_content(diags))
            }
            Kind::Joined(first, second) => join(first.untyped_content(diags), second.untyped_content(diags), diags),
        }
    }

    /// The types of block that can be told from arguments without a schema, with repeats.
    pub fn written_block_kinds(&self) -> Vec<Arc<str>> {
        let kinds = |blocks: &[Block]| blocks.iter().map(|block| block.generated_kind().text.clone()).collect();
        match &*self.0 {
            Kind::Native(body) => kinds(&body.blocks),
            Kind::Json(body) => {
                let schema = BodySchema { blocks: &[("dynamic", &["type"])], ..BodySchema::default() };
                kinds(&body.split(&schema, &mut Diagnostics::new()).0.blocks)
            }
            Kind::Overridden { base: one, overrides: other } | Kind::Joined(one, other) => {
                [one.written_block_kinds(), other.written_block_kinds()].concat()
            }
        }
    }

    fn split(&self, schema: &BodySchema, diags: &mut Diagnostics) -> (Content, Body) {
        match &*self.0 {
            Kind::Native(body) => {
                let (content, remainder) = body.split(schema, diags);
                (content, Self::of(Kind::Native(remainder)))
            }
            Kind::Json(body) => {
                let (content, remainder) = body.split(schema, diags);
                (content, Self::of(Kind::Json(remainder)))
            }
            Kind::Overridden { base, overrides } => {
                let (base, overrides) = (base.split(schema, diags), overrides.split(schema, diags));
                (apply_overrides(base.0, overrides.0), base.1.overridden_by(&overrides.1))
            }
            Kind::Joined(first, second) => {
                let (first, second) = (first.split(schema, diags), second.split(schema, diags));
                (join(first.0, second.0, diags), first.1.joined_with(&second.1))
            }
        }
    }

    fn refuse_all(&self, schema: &BodySchema, diags: &mut Diagnostics) {
        match &*self.0 {
            Kind::Native(body) => body.refuse_all(schema, diags),
            Kind::Json(body) => body.refuse_all(schema, diags),
            Kind::Overridden { base: one, overrides: other } | Kind::Joined(one, other) => {
                one.refuse_all(schema, diags);
                other.refuse_all(schema, diags);
            }
        }
    }
}

impl Block {
    /// The block's type or, for a `dynamic` block, the type that it generates.
    pub fn generated_kind(&self) -> &Name {
        match self.labels.first() {
            Some(label) if &*self.kind.text == "dynamic" => label,
            _ => &self.kind,
        }
    }
}

/// A test for being one of the names. A module call can have thousands of arguments, which are then found by hashing.
fn among<'a>(names: impl Iterator<Item = &'a str> + Clone, searches: usize) -> impl Fn(&str) -> bool {
    let index = (searches > 32).then(|| names.clone().collect::<FxHashSet<_>>());
    move |name| index.as_ref().map_or_else(|| names.clone().any(|known| known == name), |index| index.contains(name))
}

fn apply_overrides(mut base: Content, overrides: Content) -> Content {
    let names: FxHashSet<_> = overrides.attributes.iter().map(|attribute| &attribute.name.text).collect();
    let kinds: FxHashSet<_> = overrides.blocks.iter().map(|block| &block.generated_kind().text).collect();
    base.attributes.retain(|attribute| !names.contains(&attribute.name.text));
    base.blocks.retain(|block| !kinds.contains(&block.generated_kind().text));
    base.attributes.extend(overrides.attributes);
    base.blocks.extend(overrides.blocks);
    base
}

fn join(mut first: Content, second: Content, diags: &mut Diagnostics) -> Content {
    for attribute in second.attributes {
        match first.attribute(&attribute.name.text) {
            Some(earlier) => diags.push(duplicate("Duplicate argument", &attribute.name, &earlier.name.span)),
            None => first.attributes.push(attribute),
        }
    }
    first.blocks.extend(second.blocks);
    first
}

fn duplicate(summary: &str, name: &Name, earlier: &Span) -> Diagnostic {
    Diagnostic::error(summary)
        .detail(format!("{:?} is already set at {earlier}. Remove one of the two.", name.text))
        .at(&name.span)
}
