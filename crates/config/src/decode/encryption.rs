//! `encryption` blocks.

use std::collections::BTreeMap;

use diag::{Diagnostics, Span};
use lang::{Block, Body, BodySchema, Content};

use super::common::{at_most_one, check_name, constant_bool, duplicate, error};
use super::{NAME, TYPE_AND_NAME};
use crate::{Encryption, EncryptionPart, EncryptionTarget};

const ENCRYPTION: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[
        ("key_provider", TYPE_AND_NAME),
        ("method", TYPE_AND_NAME),
        ("state", &[]),
        ("plan", &[]),
        ("remote_state_data_sources", &[]),
    ],
};

const REMOTE_STATES: BodySchema =
    BodySchema { required: &[], optional: &[], blocks: &[("default", &[]), ("remote_state_data_source", NAME)] };

const TARGET: BodySchema = BodySchema { required: &[], optional: &["method"], blocks: &[("fallback", &[])] };
const ENFORCEABLE: BodySchema = BodySchema { optional: &["method", "enforced"], ..TARGET };

/// `span` is the block's header.
pub fn encryption(body: &Body, span: &Span, diags: &mut Diagnostics) -> Encryption {
    let content = body.content(&ENCRYPTION, diags);
    let remote = only(&content, "remote_state_data_sources", diags);
    let remote = remote.map(|block| block.body.content(&REMOTE_STATES, diags)).unwrap_or_default();
    let mut remote_states = BTreeMap::new();
    for block in remote.blocks_of("remote_state_data_source") {
        let Some(name) = block.labels.first() else { continue };
        if let Some(first) = remote_states.insert(name.text.clone(), target(block, &TARGET, diags)) {
            diags.push(duplicate("Duplicate remote_state_data_source", &block.header, &first.span));
        }
    }
    Encryption {
        key_providers: parts(&content, "key_provider", span, diags),
        methods: parts(&content, "method", span, diags),
        state: only(&content, "state", diags).map(|block| target(block, &ENFORCEABLE, diags)),
        plan: only(&content, "plan", diags).map(|block| target(block, &ENFORCEABLE, diags)),
        remote_default: only(&remote, "default", diags).map(|block| target(block, &TARGET, diags)),
        remote_states,
        span: span.clone(),
    }
}

fn only<'a>(content: &'a Content, kind: &'a str, diags: &mut Diagnostics) -> Option<&'a Block> {
    at_most_one(content.blocks_of(kind), &format!("Duplicate {kind} block"), diags)
}

fn parts(content: &Content, keyword: &str, outer: &Span, diags: &mut Diagnostics) -> Vec<EncryptionPart> {
    let mut parts: Vec<EncryptionPart> = Vec::new();
    for block in content.blocks_of(keyword) {
        let [kind, name] = &block.labels[..] else { continue };
        check_name(name, &format!("Invalid {keyword} name"), diags);
        let part = EncryptionPart {
            keyword: block.kind.text.clone(),
            kind: kind.text.clone(),
            name: name.text.clone(),
            body: block.body.clone(),
            span: block.header.clone(),
        };
        match parts.iter().find(|first| first.address() == part.address()) {
            Some(first) => {
                let (address, first, second) = (part.address(), &first.span, &part.span);
                let detail =
                    format!("{address} is declared at {first} and again at {second}. Remove or rename either.");
                diags.push(error(format!("Duplicate {keyword}"), detail, outer));
            }
            None => parts.push(part),
        }
    }
    parts
}

fn target(block: &Block, schema: &BodySchema, diags: &mut Diagnostics) -> EncryptionTarget {
    let mut content = block.body.content(schema, diags);
    let method = content.expr("method").cloned();
    let literal = content.expr("enforced").and_then(|enforced| diags.report(enforced.constant()));
    let enforced = literal.and_then(|_| constant_bool(&content, "enforced", diags));
    let mut fallbacks = Vec::new();
    while let Some(fallback) = only(&content, "fallback", diags).cloned() {
        content = fallback.body.content(&TARGET, diags);
        let method = content.expr("method").cloned().ok_or_else(|| EncryptionTarget::no_method(&fallback.header));
        fallbacks.extend(diags.report(method));
    }
    EncryptionTarget { method, fallbacks, enforced: enforced.unwrap_or(false), span: block.header.clone() }
}
