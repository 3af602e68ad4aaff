//! Bodies in JSON syntax.

use std::sync::Arc;

use diag::{Diagnostic, Diagnostics, Span, did_you_mean};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::Name;
use syntax::json::{Kind, Member, Value};

use super::{Attribute, Block, Body, BodySchema, Content, duplicate};
use crate::Expr;

/// A property with this name is a comment, wherever an argument could stand.
const COMMENT: &str = "//";

#[derive(Debug)]
pub(super) struct JsonBody {
    value: Arc<Value>,
    /// The names that an earlier schema took.
    taken: FxHashSet<Arc<str>>,
}

impl JsonBody {
    pub(super) fn new(value: Value) -> Self {
        Self { value: Arc::new(value), taken: FxHashSet::default() }
    }

    pub(super) fn span(&self) -> &Span {
        &self.value.span
    }

    pub(super) fn missing_item_span(&self) -> Span {
        match self.value.kind {
            Kind::Object(_) => self.value.end_span(),
            _ => self.value.start_span(),
        }
    }

    pub(super) fn members(&self, diags: &mut Diagnostics) -> Vec<&Member> {
        let mut members = members_of(&self.value, "arguments and blocks", diags);
        members.retain(|member| &*member.name.text != COMMENT && !self.taken.contains(&member.name.text));
        members
    }

    pub(super) fn split(&self, schema: &BodySchema, diags: &mut Diagnostics) -> (Content, Self) {
        let mut content = Content::default();
        let mut taken = self.taken.clone();
        let members = self.members(diags);
        let is_attribute = super::among(schema.attributes(), members.len());
        for member in members {
            let name = &member.name;
            if is_attribute(&name.text) {
                match taken.contains(&name.text).then(|| content.attribute(&name.text)).flatten() {
                    Some(earlier) => diags.push(duplicate("Duplicate argument", name, &earlier.span)),
                    None => content.attributes.push(attribute(member)),
                }
            } else if let Some(labels) = schema.labels(&name.text) {
                unpack_blocks(name, &member.value, labels, &mut Vec::new(), &mut content.blocks, diags);
            } else {
                continue;
            }
            taken.insert(name.text.clone());
        }
        (content, Self { value: self.value.clone(), taken })
    }

    pub(super) fn attributes(&self, diags: &mut Diagnostics) -> Vec<Attribute> {
        if !matches!(self.value.kind, Kind::Object(_)) {
            diags.push(wrong_type(&self.value, "arguments"));
            return Vec::new();
        }
        let mut seen = FxHashMap::default();
        let mut attributes = Vec::new();
        for member in self.members(diags) {
            match seen.insert(&member.name.text, &member.name.span) {
                Some(earlier) => diags.push(duplicate("Duplicate attribute definition", &member.name, earlier)),
                None => attributes.push(attribute(member)),
            }
        }
        attributes
    }

    pub(super) fn refuse_all(&self, schema: &BodySchema, diags: &mut Diagnostics) {
        // Splitting has already reported a value of the wrong type.
        for Member { name, .. } in self.members(&mut Diagnostics::new()) {
            let known = schema.attributes().chain(schema.blocks.iter().map(|(kind, _)| *kind));
            let suggestion = did_you_mean(&name.text, known);
            diags.push(
                Diagnostic::error("Extraneous JSON object property")
                    .detail(format!("There is no argument or block named {:?} here.{suggestion}", name.text))
                    .at(&name.span),
            );
        }
    }
}

fn attribute(Member { name, value }: &Member) -> Attribute {
    Attribute { name: name.clone(), expr: Expr::json(value.clone()), span: name.span.to(&value.span) }
}

/// The properties of an object, or of each object in an array.
fn members_of<'a>(value: &'a Value, purpose: &str, diags: &mut Diagnostics) -> Vec<&'a Member> {
    let objects = match &value.kind {
        Kind::Null => &[],
        Kind::Array(elements) => elements.as_slice(),
        _ => std::slice::from_ref(value),
    };
    let mut found = Vec::new();
    for object in objects {
        match &object.kind {
            Kind::Object(members) => found.extend(members),
            _ => diags.push(wrong_type(object, purpose)),
        }
    }
    found
}

/// Each label is one level of objects, and the bodies come beneath the last.
fn unpack_blocks(
    kind: &Name,
    value: &Value,
    missing_labels: &[&str],
    labels: &mut Vec<Name>,
    blocks: &mut Vec<Block>,
    diags: &mut Diagnostics,
) {
    if let Some((label, missing_labels)) = missing_labels.split_first() {
        let members = members_of(value, &format!("the {label} of each {} block", kind.text), diags);
        if members.is_empty() {
            diags.push(
                Diagnostic::error("Missing block label")
                    .detail(format!("Add a property whose name is the {label} of the {} block.", kind.text))
                    .at(&value.start_span()),
            );
        }
        for member in members {
            labels.push(member.name.clone());
            unpack_blocks(kind, &member.value, missing_labels, labels, blocks, diags);
            labels.pop();
        }
        return;
    }
    let block = |body: &Value| Block {
        kind: kind.clone(),
        labels: labels.clone(),
        body: Body::json(body.clone()),
        header: value.start_span(),
    };
    match &value.kind {
        Kind::Null => {}
        Kind::Object(_) => blocks.push(block(value)),
        Kind::Array(bodies) => blocks.extend(bodies.iter().map(block)),
        _ => diags.push(wrong_type(value, &format!("the content of the {} block", kind.text))),
    }
}

fn wrong_type(value: &Value, purpose: &str) -> Diagnostic {
    Diagnostic::error("Incorrect JSON value type")
        .detail(format!("A JSON object is needed here, whose properties give {purpose}."))
        .at(&value.start_span())
}
