//! The `-json` events that tell of a plan, and of the outcome of applying it.

use std::collections::BTreeMap;

use addrs::AbsResourceInstance;
use plan::{Action, Change, Importing, Plan, Reason};
use state::Output;

use crate::counts::{is_reported, reported_drift, unread_note};
use crate::json::{deferral_reason_name, reason_name};
use crate::{Counts, EventStream, Json};

impl EventStream {
    /// A plan that has just been made: its drift, changes, counts and outputs.
    pub fn plan(&self, plan: &Plan) {
        for change in reported_drift(plan) {
            let message = format!("{}: Drift detected ({})", change.address, change_name(change));
            self.emit("resource_drift", &message, |json| write_change(json.key("change"), change));
        }
        self.changes(plan.changes.iter());
        plan.invocations.iter().for_each(|invocation| self.planned_invocation(invocation));
        self.openings(plan);
        for deferral in &plan.deferred {
            let message = format!("{}: Deferred, because {}", deferral.address, deferral.explanation());
            self.emit("deferred_change", &message, |json| {
                json.key("deferred").object(|json| {
                    json.key("addr").string(&deferral.address);
                    json.key("reason").string(deferral_reason_name(deferral.reason));
                });
            });
        }
        if let Some((count, note)) = plan.unread.zip(unread_note(plan)) {
            self.emit("log", &note, |json| json.key("unread_objects").literal(count));
        }
        let counts = Counts::of_plan(plan);
        self.summary("plan", &format!("Plan: {}", counts.planned()), counts);
        if !plan.outputs.is_empty() {
            self.emit("outputs", &format!("Outputs: {}", plan.outputs.len()), |json| {
                json.key("outputs").map(plan.outputs.iter().map(|output| (&output.name, output)), |json, output| {
                    json.object(|json| {
                        json.key("sensitive").literal(output.sensitive);
                        json.key("action").string(action_name(output.action));
                    });
                });
            });
        }
    }

    /// All that is told of a saved plan before it is applied: its changes, less mere moves and imports.
    pub fn planned_changes(&self, plan: &Plan) {
        self.changes(plan.changes.iter().filter(|change| change.action != Action::NoOp));
        self.openings(plan);
    }

    fn openings(&self, plan: &Plan) {
        for address in plan.opened.keys() {
            self.emit("planned_change", &format!("{address}: Plan to open"), |json| {
                json.key("change").object(|json| {
                    write_address(json.key("resource"), address);
                    json.key("action").string("open");
                });
            });
        }
    }

    fn changes<'a>(&self, changes: impl Iterator<Item = &'a Change>) {
        for change in changes.filter(|change| is_reported(change)) {
            let message = format!("{}: Plan to {}", change.address, change_name(change));
            self.emit("planned_change", &message, |json| write_change(json.key("change"), change));
        }
    }

    /// The counts that close an apply, or the `destroy` command.
    pub fn applied(&self, counts: Counts, is_destroy: bool) {
        self.summary(if is_destroy { "destroy" } else { "apply" }, &counts.closing_line(is_destroy), counts);
    }

    /// The outputs after an apply, without the values of the sensitive ones.
    pub fn outputs(&self, outputs: &BTreeMap<String, Output>) {
        self.emit("outputs", &format!("Outputs: {}", outputs.len()), |json| {
            json.key("outputs").map(outputs, |json, output| {
                json.object(|json| {
                    json.key("sensitive").literal(output.sensitive);
                    json.key("type").type_of(output.value.ty());
                    if !output.sensitive {
                        json.key("value").value(&output.value);
                    }
                });
            });
        });
    }

    fn summary(&self, operation: &str, message: &str, counts: Counts) {
        self.emit("change_summary", message, |json| {
            json.key("changes").object(|json| {
                json.key("add").literal(counts.added);
                json.key("change").literal(counts.changed);
                json.key("import").literal(counts.imported);
                json.key("remove").literal(counts.destroyed);
                match counts.forgotten {
                    Some(count) => json.key("forget").literal(count),
                    None => json.key("action_invocation").literal(counts.invoked),
                }
                json.key("operation").string(operation);
            });
        });
    }
}

pub(crate) fn write_address(json: &mut Json, address: &AbsResourceInstance) {
    json.object(|json| {
        json.key("addr").string(&address.to_string());
        json.key("module").string(&address.module.to_string());
        json.key("resource").string(&format!("{}{}", address.resource, address.key));
        json.key("implied_provider").string(address.resource.implied_provider());
        json.key("resource_type").string(&address.resource.type_name);
        json.key("resource_name").string(&address.resource.name);
        json.key("resource_key").instance_key(&address.key);
    });
}

fn write_change(json: &mut Json, change: &Change) {
    json.object(|json| {
        write_address(json.key("resource"), &change.address);
        if let Some(previous) = &change.previous_address {
            write_address(json.key("previous_resource"), previous);
        }
        json.key("action").string(change_name(change));
        let reason = change.reason.map(|reason| match reason {
            Reason::ReplaceBecauseTainted => "tainted",
            Reason::ReplaceBecauseCannotUpdate => "cannot_update",
            Reason::ReplaceByRequest => "requested",
            Reason::ReplaceByTriggers => "replace_triggered_by",
            other => reason_name(other),
        });
        json.text("reason", reason.unwrap_or_default());
        match change.importing.as_deref() {
            Some(Importing::Id(id)) => json.key("importing").object(|json| json.text("id", id)),
            Some(Importing::Identity(_)) => json.key("importing").object(|_| {}),
            None => {}
        }
        json.text("generated_config", change.generated_config.as_deref().unwrap_or_default());
    });
}

fn change_name(change: &Change) -> &'static str {
    match change.action {
        Action::NoOp if change.importing.is_some() => "import",
        Action::NoOp if change.previous_address.is_some() => "move",
        action => action_name(action),
    }
}

pub(crate) fn action_name(action: Action) -> &'static str {
    match action {
        Action::NoOp => "noop",
        Action::Create => "create",
        Action::Read => "read",
        Action::Update => "update",
        Action::DeleteThenCreate | Action::CreateThenDelete | Action::CreateThenDepose | Action::CreateThenForget => {
            "replace"
        }
        Action::Delete => "delete",
        Action::Forget => "remove",
    }
}
