//! `action` and `action_trigger` blocks.

use addrs::ActionEvent;
use diag::{Diagnostic, Diagnostics};
use lang::{Block, BodySchema, Expr, Subject};

use super::address::{Part, parts};
use super::common::{at_most_one, check_name, error, list, repetition};
use super::declaration::Declaration;
use super::provider::provider_instance;
use super::{Blocks, declare};
use crate::{Action, ActionReference, ActionTrigger, Module};

const ACTION: BodySchema =
    BodySchema { required: &[], optional: &["count", "for_each", "provider"], blocks: &[("config", &[])] };

const TRIGGER: BodySchema = BodySchema { required: &["events", "actions"], optional: &["condition"], blocks: &[] };

const FORM: &str = "Each entry of actions names one action of this module, as action.TYPE.NAME with any key.";

pub(super) fn decode(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    for declaration in blocks.declarations("action", "Missing resource to override", diags) {
        let action = action(&declaration, module, diags);
        let summary = |address: &addrs::Action| format!("Duplicate action {:?} configuration", address.type_name);
        declare(&mut module.actions, (action.address.clone(), action), |it| &it.span, summary, diags);
    }
}

fn action(declaration: &Declaration, module: &Module, diags: &mut Diagnostics) -> Action {
    let block = declaration.block;
    let summaries = ["Invalid action type name", "Invalid action name"];
    block.labels.iter().zip(summaries).for_each(|(label, summary)| check_name(label, summary, diags));
    let content = declaration.content(&ACTION, diags);
    // An override changes `config` argument by argument. The other mistakes of each block have just been reported.
    let config_of = |block: &Block| {
        let content = block.body.partial_content(&ACTION, &mut Diagnostics::new()).0;
        at_most_one(content.blocks_of("config"), "Duplicate config block", diags).map(|config| config.body.clone())
    };
    let bodies = [block].into_iter().chain(declaration.overrides.iter().copied()).filter_map(config_of);
    let body = bodies.reduce(|base, overrides| base.overridden_by(&overrides));

    let type_label = block.labels.first().unwrap_or(&block.kind);
    let address = addrs::Action { type_name: type_label.text.clone(), name: declaration.name() };
    let provider_reference = content.expr("provider").and_then(|expr| provider_instance(expr, diags));
    let local_name = provider_reference.as_ref().map_or(address.implied_provider(), |it| &it.address.local_name);
    Action {
        provider: module.provider(local_name),
        address,
        body,
        repetition: repetition(&content, diags),
        provider_reference,
        type_span: type_label.span.clone(),
        span: block.header.clone(),
    }
}

pub(super) fn trigger(block: &Block, diags: &mut Diagnostics) -> ActionTrigger {
    let content = block.body.content(&TRIGGER, diags);
    let mut events = Vec::new();
    for expr in list(content.expr("events"), diags) {
        events.extend(diags.report(event(&expr, &events)));
    }
    if events.is_empty() {
        diags.push(error(
            "No events specified",
            format!("List one or more of {} in events.", keywords()),
            &block.header,
        ));
    }
    let entries = list(content.expr("actions"), diags);
    if entries.is_empty() {
        diags.push(error("No actions specified", FORM, &block.header));
    }
    let actions = entries.iter().filter_map(|entry| diags.report(reference(entry))).collect();
    ActionTrigger { events, condition: content.expr("condition").cloned(), actions }
}

fn keywords() -> String {
    ActionEvent::ALL.map(ActionEvent::keyword).join(", ")
}

fn event(expr: &Expr, earlier: &[ActionEvent]) -> Result<ActionEvent, Diagnostic> {
    let word = expr.as_keyword().unwrap_or_default();
    match ActionEvent::ALL.into_iter().find(|event| event.keyword() == word) {
        Some(event) if earlier.contains(&event) => {
            Err(error(format!("Duplicate {word:?} event"), "List each event once.", expr.span()))
        }
        Some(event) => Ok(event),
        None => {
            let detail = format!("An event is one of {}, without quotes.", keywords());
            Err(error(format!("Invalid \"event\" value {word}"), detail, expr.span()))
        }
    }
}

fn reference(entry: &Expr) -> Result<ActionReference, Diagnostics> {
    let expr = entry.unquoted_json()?;
    let refuse = |summary| error(summary, FORM, entry.span());
    let none_named = || Diagnostics::from(refuse("No actions specified"));
    let Some(parts) = parts(&expr) else {
        return Err(if expr.is_quoted_string() { none_named() } else { refuse("Invalid action expression").into() });
    };
    let name = |position: usize| parts.get(position).and_then(Part::name);
    let key = parts.get(3).and_then(Part::key);
    match (name(0).map(|root| &**root), name(1), name(2)) {
        (Some("action"), Some(_), Some(_)) if parts.len() > 3 + usize::from(key.is_some()) => {
            Err(refuse("Invalid action expression").into())
        }
        (Some("action"), Some(type_name), Some(name)) => {
            let action = addrs::Action { type_name: type_name.clone(), name: name.clone() };
            Ok(ActionReference { action, key, span: entry.span().clone() })
        }
        _ => {
            let cause = expr.references().next().and_then(|reference| match reference.subject {
                Subject::Module { .. } => Some("Invalid reference to action outside this module"),
                Subject::Resource { .. } => Some("Invalid action argument inside action_triggers"),
                _ => None,
            });
            Err(cause.map(refuse).into_iter().chain(none_named()).collect())
        }
    }
}
