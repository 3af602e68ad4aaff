//! `lifecycle` blocks.

use addrs::ResourceMode;
use diag::{Diagnostic, Diagnostics};
use lang::{Block, BodySchema, Content, Expr, Step, StepKind, Subject};

use super::address::{Part, parts};
use super::common::{conditions, constant_bool, error, list, traversal, unsupported};
use crate::{Condition, Lifecycle, ReplaceTrigger, Resource, TriggerStep};

const LIFECYCLE: BodySchema = BodySchema {
    required: &[],
    optional: &["create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by"],
    blocks: &[("precondition", &[]), ("postcondition", &[]), ("action_trigger", &[])],
};

pub(super) fn decode(block: &Block, resource: &mut Resource, diags: &mut Diagnostics) {
    let content = block.body.content(&LIFECYCLE, diags);
    diags.extend(content.blocks_of("action_trigger").map(unsupported));
    resource.preconditions = own_conditions(&content, "precondition", &resource.address, diags);
    resource.postconditions = own_conditions(&content, "postcondition", &resource.address, diags);
    if resource.address.mode == ResourceMode::Managed {
        resource.lifecycle = managed(&content, diags);
        return;
    }
    diags.extend(content.attributes.iter().map(|attribute| {
        let summary = format!("Invalid {} resource lifecycle argument", resource.address.mode.keyword());
        error(summary, format!("Only a \"resource\" block can have {}.", attribute.name.text), &attribute.name.span)
    }));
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
    let ignored = list(ignored.filter(|_| !ignore_all_changes), diags);
    let triggers = list(content.expr("replace_triggered_by"), diags);
    Lifecycle {
        create_before_destroy: constant_bool(content, "create_before_destroy", diags).unwrap_or(false),
        prevent_destroy: constant_bool(content, "prevent_destroy", diags).unwrap_or(false),
        ignore_all_changes,
        ignore_changes: ignored.iter().filter_map(|item| ignored_path(item, diags)).collect(),
        replace_triggered_by: triggers.iter().map_while(|item| diags.report(trigger(item))).collect(),
    }
}

fn ignored_path(item: &Expr, diags: &mut Diagnostics) -> Option<Vec<Step>> {
    if item.span().text() == "\"*\"" {
        let detail = "To ignore every change, write ignore_changes = all.";
        return diags.report(Err(error("Invalid ignore_changes wildcard", detail, item.span())));
    }
    let path = traversal(item, "references", diags)?;
    Some(
        [Step { kind: StepKind::Attribute(path.root.text), span: path.root.span }]
            .into_iter()
            .chain(path.steps)
            .collect(),
    )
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
