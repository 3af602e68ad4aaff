//! Expressions in the JSON of a configuration: the value of each if it is constant, and what it refers to.

use std::sync::Arc;

use addrs::InstanceKey;
use diag::Diagnostics;
use lang::schema::{Block, Nesting};
use lang::{Body, BoundBlock, BoundBody, Expr, Reference, Subject};

use super::Json;

pub(super) fn write_expression(json: &mut Json, expr: &Expr) {
    json.object(|json| {
        if let Some(value) = expr.constant().ok().filter(|value| value.is_wholly_known()) {
            json.key("constant_value").value(&value);
        }
        json.array_if_any("references", expr.references().flat_map(with_prefixes), |json, text| json.string(&text));
    });
}

/// The reference as written, and then each shorter one that it starts with.
fn with_prefixes(reference: &Reference) -> Vec<String> {
    let whole = match &reference.subject {
        Subject::Resource { resource, key } if !key.is_none() => Some(resource.to_string()),
        Subject::Module { call, key, output: Some(_) } => Some(format!("module.{call}{key}")),
        Subject::Module { call, key, output: None } if *key != InstanceKey::None => Some(format!("module.{call}")),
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
                _ => write_body(json, &first.body),
            }
        }
    });
}
