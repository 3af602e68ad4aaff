//! The settings that only one of Terraform and OpenTofu has. Each records and hashes all of its own, set or not, and
//! asks for `init` if it finds another list.

use addrs::Dialect;
use cty::Value;

/// Each backend's, with a dot before a setting inside another.
fn own_settings(kind: &str, dialect: Dialect) -> &'static str {
    match (kind, dialect) {
        ("azurerm", Dialect::Terraform) => "ado_pipeline_service_connection_id lookup_blob_endpoint",
        ("azurerm", Dialect::OpenTofu) => "timeout_seconds",
        ("gcs", Dialect::OpenTofu) => "universe_domain",
        ("http", Dialect::OpenTofu) => "headers",
        ("kubernetes", Dialect::Terraform) => "proxy_url",
        ("pg", Dialect::OpenTofu) => "index_name table_name",
        ("s3", Dialect::Terraform) => "assume_role.source_identity endpoints.sso",
        ("s3", Dialect::OpenTofu) => {
            "assume_role_duration_seconds assume_role_policy assume_role_policy_arns assume_role_tags \
             assume_role_transitive_tag_keys external_id lock_tags role_arn session_name state_tags"
        }
        _ => "",
    }
}

/// The settings as the dialect's own program lists them. None that is set is left out.
pub(super) fn shaped(kind: &str, config: &Value, dialect: Dialect) -> Value {
    let mut config = config.clone();
    for owner in Dialect::ALL {
        for path in own_settings(kind, owner).split_whitespace() {
            config = with_setting(&config, path, owner == dialect);
        }
    }
    match listed_block(kind).filter(|_| dialect == Dialect::OpenTofu) {
        Some(name) => {
            let block = config.member(name).clone();
            config.with_attr(name, Value::list(block.ty().clone(), Vec::from_iter((!block.is_null()).then_some(block))))
        }
        None => config,
    }
}

/// The block that OpenTofu keeps as a list, though there is one at most.
fn listed_block(kind: &str) -> Option<&'static str> {
    (kind == "kubernetes").then_some("exec")
}

/// The settings that are set, in a record from any release of either program.
pub(super) fn unshaped(kind: &str, recorded: &Value) -> Value {
    let entries = recorded.entries().filter_map(|(name, value)| {
        let is_listed = listed_block(kind) == Some(name) && value.ty().is_sequence();
        let value = if is_listed { value.elements().first()? } else { value };
        (!value.is_null()).then(|| (name.clone(), value.clone()))
    });
    Value::object(entries)
}

fn with_setting(object: &Value, path: &str, is_listed: bool) -> Value {
    let (name, inner) = path.split_once('.').map_or((path, None), |(name, inner)| (name, Some(inner)));
    let set = object.get_attr(name).filter(|value| !value.is_null());
    let value = match (set, inner) {
        (Some(outer), Some(inner)) => Some(with_setting(outer, inner, is_listed)),
        (None, None) => is_listed.then_some(Value::NULL),
        _ => return object.clone(),
    };
    let others = object.entries().filter(|(other, _)| &***other != name).map(|(name, it)| (name.clone(), it.clone()));
    Value::object(others.chain(value.map(|value| (name.into(), value))))
}
