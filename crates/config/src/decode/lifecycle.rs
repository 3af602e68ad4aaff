//! `lifecycle` blocks.

use addrs::ResourceMode;
use diag::{Diagnostic, Diagnostics};
use lang::{Block, BodySchema, Content, Expr, Subject};

use super::address::{Part, parts};
use super::common::{at_most_one, conditions, constant_bool, error, list};
use super::ignore_changes;
use crate::{Condition, Lifecycle, Repetition, ReplaceTrigger, Resource, TriggerStep};

const LIFECYCLE: BodySchema = BodySchema {
    required: &[],
    optional: &[
        "create_before_destroy",
        "prevent_destroy",
        "destroy",
        "enabled",
        "ignore_changes",
        "replace_triggered_by",
    ],
    blocks: &[("precondition", &[]), ("postcondition", &[]), ("action_trigger", &[])],
};

pub(super) fn decode(block: &Block, resource: &mut Resource, diags: &mut Diagnostics) {
    let content = block.body.content(&LIFECYCLE, diags);
    resource.preconditions = own_conditions(&content, "precondition", &resource.address, diags);
    resource.postconditions = own_conditions(&content, "postcondition", &resource.address, diags);
    resource.repetition = with_enabled(std::mem::take(&mut resource.repetition), content.expr("enabled"), diags);
    if resource.address.mode == ResourceMode::Managed {
        resource.lifecycle = managed(&content, diags);
        return;
    }
    diags.extend(content.blocks_of("action_trigger").map(|block| {
        let summary = format!("Invalid {} resource lifecycle nested block", resource.address.mode.keyword());
        error(summary, "Only a \"resource\" block can trigger actions.", &block.header)
    }));
    diags.extend(content.attributes.iter().filter(|it| &*it.name.text != "enabled").map(|attribute| {
        let summary = format!("Invalid {} resource lifecycle argument", resource.address.mode.keyword());
        error(summary, format!("Only a \"resource\" block can have {}.", attribute.name.text), &attribute.name.span)
    }));
}

/// The `enabled` argument of a module call, which is all that its `lifecycle` block is for.
pub(super) fn of_call(call: &Content, diags: &mut Diagnostics) -> Option<Expr> {
    let schema = BodySchema { optional: &["enabled"], ..BodySchema::default() };
    let mut own = Diagnostics::new();
    let block = at_most_one(call.blocks_of("lifecycle"), "Duplicate lifecycle block", &mut own)?;
    let enabled = block.body.content(&schema, &mut own).expr("enabled")?.clone();
    diags.extend(own);
    Some(enabled)
}

pub(super) fn with_enabled(repetition: Repetition, enabled: Option<&Expr>, diags: &mut Diagnostics) -> Repetition {
    let Some(enabled) = enabled else { return repetition };
    let (summary, other) = match &repetition {
        Repetition::Count(count) => ("Invalid combination of \"count\" and \"enabled\"", count),
        Repetition::ForEach(for_each) => ("Invalid combination of \"enabled\" and \"for_each\"", for_each),
        Repetition::Single | Repetition::Enabled(_) => return Repetition::Enabled(enabled.clone()),
    };
    diags.push(error(
        summary,
        "Each of them decides which instances there are, so a block can have only one.",
        other.span(),
    ));
    repetition
}

fn own_conditions(content: &Content, kind: &str, owner: &addrs::Resource, diags: &mut Diagnostics) -> Vec<Condition> {
    let conditions = conditions(content, kind, diags);
    for expr in conditions.iter().flat_map(|condition| [&condition.condition, &condition.error_message]) {
        if expr.references().any(|it| matches!(&it.subject, Subject::Resource { resource, .. } if resource == owner)) {
            let detail = format!("{owner} cannot refer to itself by its address. In a postcondition, write self.");
            diags.push(error(format!("Invalid reference in {kind}"), detail, expr.span()));
        }
    }
    conditions
}

fn managed(content: &Content, diags: &mut Diagnostics) -> Lifecycle {
    let ignored = content.expr("ignore_changes");
    let ignore_all_changes = ignored.and_then(Expr::as_keyword) == Some("all");
    let ignored = ignored.filter(|_| !ignore_all_changes).map(|expr| ignore_changes::decode(expr, diags));
    let triggers = list(content.expr("replace_triggered_by"), diags);
    Lifecycle {
        create_before_destroy: constant_bool(content, "create_before_destroy", diags).unwrap_or(false),
        prevent_destroy: prevent_destroy(content, diags),
        destroy: constant_bool(content, "destroy", diags),
        ignore_all_changes,
        ignore_changes: ignored.unwrap_or_default(),
        replace_triggered_by: triggers.iter().map_while(|item| diags.report(trigger(item))).collect(),
        action_triggers: content
            .blocks_of("action_trigger")
            .map(|block| super::action::trigger(block, diags))
            .collect(),
    }
}

/// `None` where it is plainly false.
fn prevent_destroy(content: &Content, diags: &mut Diagnostics) -> Option<Expr> {
    let expr = content.expr("prevent_destroy")?;
    if !expr.has_references() && expr.constant().is_ok() {
        let on = Expr::literal(cty::Value::bool(true), expr.span().clone());
        return constant_bool(content, "prevent_destroy", diags)?.then_some(on);
    }
    let is_lost = |subject: &Subject| matches!(subject, Subject::EachValue | Subject::SelfObject);
    for reference in expr.references().filter(|it| is_lost(&it.subject)) {
        let detail = "This must still have a value when the instance has left the configuration, and each.value and self \
                      do not. Use a variable, a local value, each.key or count.index.";
        diags.push(error("Invalid reference in prevent_destroy", detail, &reference.span));
    }
    Some(expr.clone())
}

fn trigger(item: &Expr) -> Result<ReplaceTrigger, Diagnostics> {
    let expr = item.unquoted_json()?;
    let mut diags = Diagnostics::new();
    expr.check_references(&mut diags);
    let mut resources = Vec::new();
    for reference in expr.references() {
        let summary = match &reference.subject {
            Subject::Resource { resource, .. } => {
                resources.push(resource.clone());
                continue;
            }
            Subject::CountIndex | Subject::EachKey => continue,
            Subject::EachValue => "Invalid each reference in replace_triggered_by expression",
            _ => "Invalid reference in replace_triggered_by expression",
        };
        let detail = "Only resources, count.index and each.key can be used here. To replace on a change of another \
                      value, make that the input of a terraform_data resource and name the resource.";
        diags.push(error(summary, detail, expr.span()));
    }
    let trigger = match &resources[..] {
        [resource] => trigger_parts(resource, &expr),
        _ => None,
    };
    diags.report(trigger.ok_or_else(|| invalid_trigger(&expr))).filter(|_| diags.is_empty()).ok_or(diags)
}

fn trigger_parts(resource: &addrs::Resource, expr: &Expr) -> Option<ReplaceTrigger> {
    let parts = parts(expr)?;
    let names = parts.iter().position(|part| part.name() == Some(&resource.type_name))? + 2;
    let mut rest = parts.into_iter().skip(names).peekable();
    let key = rest.next_if(|part| part.name().is_none()).and_then(|part| part.key());
    let step =
        |part: Part| part.name().cloned().map(TriggerStep::Attribute).or_else(|| part.key().map(TriggerStep::Key));
    let path = rest.map(step).collect::<Option<_>>()?;
    Some(ReplaceTrigger { resource: resource.clone(), key, path, expr: expr.clone() })
}

fn invalid_trigger(expr: &Expr) -> Diagnostic {
    let detail = "Each entry names one resource, one instance of it or one of its attributes.";
    error("Invalid replace_triggered_by expression", detail, expr.span())
}
