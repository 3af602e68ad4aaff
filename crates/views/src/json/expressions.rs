//! Expressions in the JSON of a configuration: the value of each if it is constant, and what it refers to.

use std::sync::Arc;

use cty::Value;
use diag::Diagnostics;
use lang::schema::{Block, Nesting};
use lang::{Body, BoundBlock, BoundBody, Expr, Reference, Subject};

use super::Json;

pub(super) fn write_expression(json: &mut Json, expr: &Expr) {
    write_summary(json, expr.constant().ok(), expr.references());
}

fn write_summary<'a>(json: &mut Json, constant: Option<Value>, references: impl Iterator<Item = &'a Reference>) {
    json.object(|json| {
        if let Some(value) = constant.filter(Value::is_wholly_known) {
            json.key("constant_value").value(&value);
        }
        json.array_if_any("references", references.flat_map(with_prefixes), |json, text| json.string(&text));
    });
}

/// The value of an attribute that is written as these blocks, if all in them is constant.
fn constant_blocks<'a>(blocks: impl Iterator<Item = &'a BoundBlock>) -> Option<Value> {
    let object = |block: &BoundBlock| {
        let mut object = block.body.schema().empty_value();
        for attribute in block.body.attributes() {
            let name = &attribute.name.text;
            let value = cty::convert(&attribute.expr.constant().ok()?, object.get_attr(name)?.ty()).ok()?;
            object = object.with_attr(name, value);
        }
        for nested in written_blocks(&block.body).collect::<Vec<_>>().chunk_by(|a, b| a.kind == b.kind) {
            object = object.with_attr(&nested[0].kind, constant_blocks(nested.iter().copied())?);
        }
        Some(object)
    };
    blocks.map(object).collect::<Option<Vec<_>>>().map(Value::tuple)
}

/// The reference as written, and then each shorter one that it starts with.
fn with_prefixes(reference: &Reference) -> Vec<String> {
    let whole = match &reference.subject {
        Subject::Resource { resource, key } if !key.is_none() => Some(resource.to_string()),
        Subject::Module { call, key, output: Some(_) } => Some(format!("module.{call}{key}")),
        Subject::Module { call, key, output: None } if !key.is_none() => Some(format!("module.{call}")),
        _ => None,
    };
    let mut text = reference.subject.to_string();
    let mut all: Vec<_> = whole.into_iter().chain([text.clone()]).collect();
    for step in &reference.remaining {
        text += &lang::step_text(step);
        all.push(text.clone());
    }
    all.reverse();
    all
}

/// The `expressions` member, unless the body sets nothing.
pub(super) fn write_expressions(json: &mut Json, body: &Body, schema: &Arc<Block>) {
    // Whatever is wrong with the body was reported by the plan.
    let body = body.bind(schema, &mut Diagnostics::new());
    if body.attributes().next().is_some() || written_blocks(&body).next().is_some() {
        write_body(json.key("expressions"), &body);
    }
}

/// The format has no place for `dynamic` blocks.
fn written_blocks(body: &BoundBody) -> impl Iterator<Item = &BoundBlock> {
    body.blocks().filter(|block| !block.is_dynamic())
}

fn write_body(json: &mut Json, body: &BoundBody) {
    let blocks: Vec<_> = written_blocks(body).collect();
    json.object(|json| {
        body.attributes().for_each(|attribute| write_expression(json.key(&attribute.name.text), &attribute.expr));
        for blocks in blocks.chunk_by(|a, b| a.kind == b.kind) {
            let first = blocks[0];
            let json = json.key(&first.kind);
            match body.schema().blocks.get(&first.kind).map(|nested| nested.nesting) {
                Some(Nesting::List | Nesting::Set) => json.array(blocks, |json, block| write_body(json, &block.body)),
                Some(Nesting::Map) => {
                    json.map(
                        blocks.iter().map(|block| (block.label.as_deref().unwrap_or_default(), &block.body)),
                        write_body,
                    );
                }
                Some(Nesting::Single | Nesting::Group) => write_body(json, &first.body),
                // The blocks stand for an attribute, and so count as one expression.
                None => {
                    let references = blocks.iter().flat_map(|block| block.body.references());
                    write_summary(json, constant_blocks(blocks.iter().copied()), references);
                }
            }
        }
    });
}
