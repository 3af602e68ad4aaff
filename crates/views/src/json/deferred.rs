//! What a plan defers, as `show -json` gives it. No provider has planned these, so they have no values.

use addrs::Target;
use plan::{Deferral, DeferralReason, DeferredWork};

use super::Json;

pub(super) fn write_deferred(json: &mut Json, deferred: &[Deferral]) {
    let changes = deferred.iter().filter_map(|deferral| {
        let action = match deferral.work {
            DeferredWork::Expand | DeferredWork::Open => return None,
            DeferredWork::Read => "read",
            DeferredWork::Create => "create",
            DeferredWork::Update => "update",
            DeferredWork::Delete => "delete",
        };
        Some((deferral, deferral.target.instance()?, action))
    });
    json.array_if_any("deferred_changes", changes, |json, (deferral, instance, action)| {
        json.object(|json| {
            json.key("reason").string(deferral_reason_name(deferral.reason));
            json.key("resource_change").object(|json| {
                json.key("address").string(&deferral.address);
                json.text("module_address", &deferral.module);
                json.key("mode").string(instance.resource.mode.as_str());
                json.key("type").string(&instance.resource.type_name);
                json.key("name").string(&instance.resource.name);
                if !instance.key.is_none() {
                    json.key("index").instance_key(&instance.key);
                }
                json.flag("index_unknown", matches!(deferral.target, Target::Resource(_)));
                json.key("provider_name").string(&deferral.provider);
                json.key("change").object(|json| {
                    json.key("actions").array([action], Json::string);
                    ["before", "after"].into_iter().for_each(|side| json.key(side).null());
                    json.key("after_unknown").literal(deferral.work != DeferredWork::Delete);
                    ["before_sensitive", "after_sensitive"].into_iter().for_each(|side| json.key(side).literal(false));
                });
            });
        });
    });
}

pub(crate) fn deferral_reason_name(reason: DeferralReason) -> &'static str {
    match reason {
        DeferralReason::InstanceCountUnknown => "instance_count_unknown",
        DeferralReason::ResourceConfigUnknown => "resource_config_unknown",
        DeferralReason::ProviderConfigUnknown => "provider_config_unknown",
        DeferralReason::AbsentPrereq => "absent_prereq",
        DeferralReason::DeferredPrereq => "deferred_prereq",
        DeferralReason::Unknown => "unknown",
    }
}
