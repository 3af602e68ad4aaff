//! The invocations of actions, in a plan's JSON and in events. Each has its own names for the same facts.

use addrs::{AbsActionInstance, ActionEvent};
use engine::ActionProgress;
use plan::{Invocation, Trigger};

use super::Json;
use crate::EventStream;
use crate::plan_events::write_address;

pub(super) fn write_invocation(json: &mut Json, Invocation { action, provider, trigger, config }: &Invocation) {
    json.object(|json| {
        json.key("address").string(&action.to_string());
        json.key("type").string(&action.action.type_name);
        json.key("name").string(&action.action.name);
        json.key("config_values").value(config);
        json.key("config_sensitive").sensitive_parts(config);
        json.key("config_unknown").unknown_parts(config);
        json.key("provider_name").string(&provider.provider.to_string());
        match trigger {
            Some(trigger) => json.key("lifecycle_action_trigger").object(|json| {
                json.key("triggering_resource_address").string(&trigger.resource.to_string());
                write_place(
                    json,
                    trigger,
                    ["action_trigger_event", "action_trigger_block_index", "actions_list_index"],
                );
            }),
            None => json.key("invoke_action_trigger").object(|_| {}),
        }
    });
}

impl EventStream {
    pub(crate) fn planned_invocation(&self, Invocation { action, trigger, .. }: &Invocation) {
        self.emit("planned_action_invocation", &format!("planned action invocation: {action}"), |json| {
            json.key("invocation").object(|json| {
                write_action(json.key("action_addr"), action);
                match trigger {
                    Some(trigger) => json.key("lifecycle_trigger").object(|json| {
                        write_address(json.key("triggering_resource"), &trigger.resource);
                        write_place(
                            json,
                            trigger,
                            ["triggering_event", "action_trigger_block_index", "actions_list_index"],
                        );
                    }),
                    None => json.key("action_trigger").object(|_| {}),
                }
            });
        });
    }

    /// `news` is what people are told.
    pub(crate) fn action_progress(&self, invocation: &Invocation, progress: ActionProgress<'_>, news: &str) {
        let (kind, text) = match progress {
            ActionProgress::Start => ("action_start", None),
            ActionProgress::Message(message) => ("action_progress", Some(("message", message))),
            ActionProgress::Complete => ("action_complete", None),
            ActionProgress::Errored(error) => ("action_errored", Some(("error", error))),
        };
        self.emit(kind, news, |json| {
            json.key("hook").object(|json| {
                write_action(json.key("action"), &invocation.action);
                text.into_iter().for_each(|(name, text)| json.key(name).string(text));
                match &invocation.trigger {
                    Some(trigger) => json.key("lifecycle").object(|json| {
                        write_address(json.key("resource"), &trigger.resource);
                        write_place(json, trigger, ["trigger_event", "trigger_index", "actions_index"]);
                    }),
                    None => json.key("invoke").object(|_| {}),
                }
            });
        });
    }
}

fn write_place(json: &mut Json, trigger: &Trigger, [event, block, entry]: [&str; 3]) {
    json.key(event).string(match trigger.event {
        ActionEvent::BeforeCreate => "BeforeCreate",
        ActionEvent::BeforeUpdate => "BeforeUpdate",
        ActionEvent::AfterCreate => "AfterCreate",
        ActionEvent::AfterUpdate => "AfterUpdate",
    });
    json.key(block).literal(trigger.block);
    json.key(entry).literal(trigger.entry);
}

fn write_action(json: &mut Json, address: &AbsActionInstance) {
    json.object(|json| {
        json.key("addr").string(&address.to_string());
        json.key("module").string(&address.module.to_string());
        json.key("action").string(&format!("{}{}", address.action, address.key));
        json.key("implied_provider").string(address.action.implied_provider());
        json.key("action_type").string(&address.action.type_name);
        json.key("action_name").string(&address.action.name);
        json.key("action_key").instance_key(&address.key);
    });
}
