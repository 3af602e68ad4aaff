//! A plan as `show -json` gives it.

use std::collections::BTreeMap;

use addrs::{AbsResourceInstance, Dialect, Provider};
use chrono::{DateTime, SecondsFormat, Utc};
use config::Config;
use cty::Value;
use diag::Diagnostic;
use plan::{Action, Change, Importing, OutputChange, Plan, Reason};
use provider::Schema;

use super::Json;
use super::checks::write_checks;
use super::configuration::write_configuration;
use super::deferred::write_deferred;
use super::invocations::write_invocation;
use super::state::{write_address_parts, write_module, write_output, write_state};
use crate::counts::{is_data_deletion, reported_drift};
use crate::module_tree::ModuleTree;
use crate::schemas::{StoredObject, resource_schema};
use crate::{Printer, Schemas};

/// Prints the plan with the configuration that it was made from. After an error nothing has been printed.
pub fn print_plan_json(printer: &Printer, plan: &Plan, config: &Config, schemas: &Schemas) -> Result<(), Diagnostic> {
    let terraform_version = plan.dialect.version();
    let prior_objects = StoredObject::all(&plan.prior_state, schemas)?;
    let planned = planned_objects(plan, schemas)?;
    Json::print(printer, |json| {
        json.object(|json| {
            json.key("format_version").string("1.2");
            json.key("terraform_version").string(terraform_version);
            write_variables(json, plan, config);
            json.key("planned_values").object(|json| write_planned_values(json, plan, &planned));
            write_changes(json, plan);
            if !plan.prior_state.is_empty() {
                json.key("prior_state")
                    .object(|json| write_state(json, &plan.prior_state, &prior_objects, terraform_version));
            }
            write_configuration(json.key("configuration"), config, Some(schemas), plan.dialect);
            json.array_if_any("relevant_attributes", &plan.relevant_attributes, |json, relevant| {
                json.object(|json| {
                    json.key("resource").string(&relevant.resource.to_string());
                    json.key("attribute").path(&relevant.path);
                });
            });
            write_checks(json, &plan.checks);
            json.array_if_any("files", plan.files.files(), |json, (directory, entry, size)| {
                json.object(|json| {
                    json.text("module_address", &directory.module);
                    json.key("path").string(&entry.path);
                    json.key("size").literal(size);
                });
            });
            json.key("timestamp")
                .string(&DateTime::<Utc>::from(plan.timestamp).to_rfc3339_opts(SecondsFormat::Secs, true));
            if plan.dialect.says_if_plan_is_applyable() {
                json.key("applyable").literal(plan.applyable());
                json.key("complete").literal(plan.complete());
            }
            json.key("errored").literal(plan.errored);
            plan.unread.into_iter().for_each(|count| json.key("unread_objects").literal(count));
        });
    });
    Ok(())
}

enum Listed<'a> {
    Change(&'a Change),
    Opening(&'a Provider),
}

pub(crate) fn write_changes(json: &mut Json, plan: &Plan) {
    let write_change = |json: &mut Json, change| write_change(json, change, plan.dialect);
    json.array_if_any("resource_drift", reported_drift(plan), write_change);
    let changes =
        plan.changes.iter().filter(|change| !is_data_deletion(change)).map(|it| (&it.address, Listed::Change(it)));
    let mut listed: Vec<_> =
        changes.chain(plan.opened.iter().map(|(address, it)| (address, Listed::Opening(it)))).collect();
    if !plan.opened.is_empty() {
        listed.sort_by_key(|&(address, _)| address);
    }
    json.array_if_any("resource_changes", listed, |json, (address, listed)| match listed {
        Listed::Change(change) => write_change(json, change),
        Listed::Opening(provider) => write_opening(json, address, provider),
    });
    write_deferred(json, &plan.deferred);
    json.array_if_any("action_invocations", &plan.invocations, write_invocation);
    json.map_if_any("output_changes", plan.outputs.iter().map(|output| (&output.name, output)), write_output_change);
}

fn write_variables(json: &mut Json, plan: &Plan, config: &Config) {
    let declared = config.module.variables.iter();
    let defaults = declared.filter_map(|(name, variable)| Some((name, variable.default.as_ref()?)));
    let values: BTreeMap<_, &Value> = defaults.chain(&plan.variables).collect();
    json.map_if_any("variables", values, |json, value| json.object(|json| json.key("value").value(value)));
}

/// The changes that leave an object, each with its schema.
fn planned_objects<'a>(plan: &'a Plan, schemas: &'a Schemas) -> Result<Vec<(&'a Change, &'a Schema)>, Diagnostic> {
    let remaining = plan.changes.iter().filter(|change| change.action != Action::Delete && change.deposed.is_none());
    let with_schema = |change: &'a Change| {
        resource_schema(schemas, &change.provider.provider, &change.address.resource).map(|schema| (change, schema))
    };
    remaining.map(with_schema).collect()
}

fn write_planned_values(json: &mut Json, plan: &Plan, planned: &[(&Change, &Schema)]) {
    let outputs = plan.outputs.iter().filter(|output| output.action != Action::Delete);
    json.map_if_any("outputs", outputs.map(|output| (&output.name, output)), |json, output| {
        // An output that stays null is in no state, and so has no type.
        let stays_null = output.action == Action::NoOp && output.after.is_null();
        write_output(json, output.sensitive, if stays_null { &Value::NULL } else { &output.after });
    });
    let mut tree = ModuleTree::new(planned, |(change, _)| &change.address);
    tree.sort_by_text();
    write_module(json.key("root_module"), "", &tree, &|json, (change, schema)| {
        write_address_parts(json, &change.address, &change.provider.provider);
        json.key("schema_version").literal(schema.version);
        if change.after.values().iter().any(Value::is_known) {
            json.key("values").value(&change.after);
        }
        json.key("sensitive_values").sensitive_parts(&change.after);
        if let (Some(schema), Some(identity)) = (&schema.identity, present(&change.after_identity)) {
            json.key("identity_schema_version").literal(schema.version);
            json.key("identity").value(identity);
        }
    });
}

fn present(identity: &Option<Value>) -> Option<&Value> {
    identity.as_ref().filter(|identity| !identity.is_null())
}

fn write_change(json: &mut Json, change: &Change, dialect: Dialect) {
    json.object(|json| {
        json.key("address").string(&change.address.to_string());
        if let Some(previous) = &change.previous_address {
            json.key("previous_address").string(&previous.to_string());
        }
        json.text("module_address", &change.address.module.to_string());
        write_address_parts(json, &change.address, &change.provider.provider);
        json.text("deposed", change.deposed.as_ref().map_or("", |key| &key.0));
        json.key("change").object(|json| write_values(json, change, dialect));
        json.text("action_reason", change.reason.map_or("", reason_name));
    });
}

fn write_opening(json: &mut Json, address: &AbsResourceInstance, provider: &Provider) {
    json.object(|json| {
        json.key("address").string(&address.to_string());
        json.text("module_address", &address.module.to_string());
        write_address_parts(json, address, provider);
        json.key("change").object(|json| {
            json.key("actions").array(["open"], Json::string);
            ["before", "after"].into_iter().for_each(|side| json.key(side).value(&Value::NULL));
            json.key("after_unknown").object(|_| {});
            ["before_sensitive", "after_sensitive"].into_iter().for_each(|side| json.key(side).literal(false));
        });
    });
}

fn write_values(json: &mut Json, change: &Change, dialect: Dialect) {
    write_actions(json, change.action, dialect);
    json.key("before").value(&change.before);
    json.key("after").value(&change.after);
    if change.after.is_wholly_known() {
        json.key("after_unknown").object(|_| {});
    } else {
        json.key("after_unknown").unknown_parts(&change.after);
    }
    json.key("before_sensitive").sensitive_parts(&change.before);
    json.key("after_sensitive").sensitive_parts(&change.after);
    json.array_if_any("replace_paths", &change.replace_paths, Json::path);
    match change.importing.as_deref() {
        Some(Importing::Id(id)) => json.key("importing").object(|json| json.text("id", id)),
        Some(Importing::Identity(value)) => json.key("importing").object(|json| json.key("identity").value(value)),
        None => {}
    }
    json.text("generated_config", change.generated_config.as_deref().unwrap_or_default());
    // Terraform plans the replacement of a tainted object as if there were none.
    let before =
        if change.reason == Some(plan::Reason::ReplaceBecauseTainted) { &None } else { &change.before_identity };
    for (name, identity) in [("before_identity", before), ("after_identity", &change.after_identity)] {
        present(identity).into_iter().for_each(|identity| json.key(name).value(identity));
    }
}

fn write_output_change(json: &mut Json, output: &OutputChange) {
    json.object(|json| {
        write_actions(json, output.action, Dialect::default());
        json.key("before").value(&output.before);
        if output.after.is_known() {
            json.key("after").value(&output.after);
        }
        if output.after.is_wholly_known() {
            json.key("after_unknown").literal(false);
        } else {
            json.key("after_unknown").unknown_parts(&output.after);
        }
        json.key("before_sensitive").literal(output.sensitive);
        json.key("after_sensitive").literal(output.sensitive);
    });
}

fn write_actions(json: &mut Json, action: Action, dialect: Dialect) {
    let names: &[&str] = match action {
        Action::NoOp => &["no-op"],
        Action::Create => &["create"],
        Action::Read => &["read"],
        Action::Update => &["update"],
        Action::DeleteThenCreate => &["delete", "create"],
        Action::CreateThenDelete => &["create", "delete"],
        Action::CreateThenDepose => &["create"],
        Action::CreateThenForget => dialect.forgetting_replacement(),
        Action::Delete => &["delete"],
        Action::Forget => &["forget"],
    };
    json.key("actions").array(names, |json, name| json.string(name));
}

pub(crate) fn reason_name(reason: Reason) -> &'static str {
    match reason {
        Reason::ReplaceBecauseTainted => "replace_because_tainted",
        Reason::ReplaceBecauseCannotUpdate => "replace_because_cannot_update",
        Reason::ReplaceByRequest => "replace_by_request",
        Reason::ReplaceByTriggers => "replace_by_triggers",
        Reason::DeleteBecauseNoResourceConfig => "delete_because_no_resource_config",
        Reason::DeleteBecauseWrongRepetition => "delete_because_wrong_repetition",
        Reason::DeleteBecauseCountIndex => "delete_because_count_index",
        Reason::DeleteBecauseEachKey => "delete_because_each_key",
        Reason::DeleteBecauseEnabledFalse => "delete_because_enabled_false",
        Reason::DeleteBecauseNoModule => "delete_because_no_module",
        Reason::DeleteBecauseNoMoveTarget => "delete_because_no_move_target",
        Reason::ReadBecauseConfigUnknown => "read_because_config_unknown",
        Reason::ReadBecauseDependencyPending => "read_because_dependency_pending",
        Reason::ReadBecauseCheckNested => "read_because_check_nested",
    }
}
