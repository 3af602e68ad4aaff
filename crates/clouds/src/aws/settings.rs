//! The settings that say how to reach AWS and whom to sign in as.

use std::sync::Arc;

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block, Nesting};
use net::Proxies;

use super::{Credentials, Options, Role, Session, WebIdentity};
use crate::error::{Result, invalid};
use crate::settings::{Settings, optional};

const TEXTS: &str = "
    region access_key secret_key token profile sts_region retry_mode custom_ca_bundle http_proxy https_proxy no_proxy
    ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode";

const FLAGS: &str = "
    insecure use_dualstack_endpoint use_fips_endpoint
    skip_credentials_validation skip_metadata_api_check skip_requesting_account_id";

/// What [`session`] reads, but for `endpoints` and the names that only the `s3` backend still has.
pub fn schema() -> Block {
    let strings = Type::set(Type::String);
    let object = |block| Attribute { optional: true, ..Attribute::nested(Nesting::Single, block) };
    let role = || {
        optional(
            optional(Block::new(), &Type::String, "role_arn session_name duration policy"),
            &strings,
            "policy_arns",
        )
    };
    let assumed =
        optional(optional(role(), &Type::String, "external_id source_identity"), &strings, "transitive_tag_keys");
    let federated = optional(role(), &Type::String, "web_identity_token web_identity_token_file");

    let block = optional(optional(Block::new(), &Type::String, TEXTS), &Type::Bool, FLAGS);
    let block = optional(block, &Type::Number, "max_retries");
    optional(block, &strings, "allowed_account_ids forbidden_account_ids shared_config_files shared_credentials_files")
        .attribute("assume_role", object(optional(assumed, &Type::map(Type::String), "tags")))
        .attribute("assume_role_with_web_identity", object(federated))
}

pub fn session(settings: Settings<'_>) -> Result<Arc<Session>> {
    let session = Session::new(options(settings)?)?;
    let (allowed, forbidden) = (settings.texts("allowed_account_ids"), settings.texts("forbidden_account_ids"));
    if !allowed.is_empty() || !forbidden.is_empty() {
        let account = session.account()?;
        if forbidden.contains(&account) || !(allowed.is_empty() || allowed.contains(&account)) {
            let detail = format!("The credentials belong to the AWS account {account}, which the settings rule out.");
            return Err(Diagnostic::error("Invalid account ID").detail(detail).into());
        }
    }
    Ok(session)
}

fn options(settings: Settings<'_>) -> Result<Options> {
    if settings.text("retry_mode").is_some_and(|mode| mode != "standard" && mode != "adaptive") {
        return Err(invalid("retry_mode", "must be standard or adaptive"));
    }
    let keys = match (settings.text("access_key"), settings.text("secret_key")) {
        (Some(id), Some(secret)) => Some(Credentials::new(id, secret, settings.text("token"), None, "backend")),
        (None, None) => None,
        _ => return Err(invalid("access_key", "and secret_key must be set together")),
    };
    let paths = |name| Vec::from_iter(settings.texts(name).into_iter().map(|path| settings.placed(path)));
    let mut credentials_files = paths("shared_credentials_files");
    if credentials_files.is_empty() && sys::env::text("AWS_SHARED_CREDENTIALS_FILE").is_none() {
        credentials_files.extend(settings.path("shared_credentials_file"));
    }
    let endpoint = |service| {
        let older = if service == "s3" { "endpoint".into() } else { format!("{service}_endpoint") };
        let address = settings.nested("endpoints").and_then(|endpoints| endpoints.text(service));
        Some((service, address.or_else(|| settings.text(&older))?))
    };
    Ok(Options {
        keys,
        profile: settings.text("profile"),
        web_identity: settings.nested("assume_role_with_web_identity").map(web_identity).transpose()?,
        role: settings.nested("assume_role").map(|given| role(given, &[], &[])).transpose()?,
        config_files: paths("shared_config_files"),
        credentials_files,
        skips_metadata: settings.flag("skip_metadata_api_check", &[])?,
        metadata_endpoint: settings.text("ec2_metadata_service_endpoint"),
        metadata_endpoint_mode: settings.text("ec2_metadata_service_endpoint_mode"),
        region: settings.text("region"),
        sts_region: settings.text("sts_region"),
        endpoints: ["s3", "dynamodb", "sts", "sso"].into_iter().filter_map(endpoint).collect(),
        uses_fips: settings.is_on("use_fips_endpoint"),
        uses_dual_stack: settings.is_on("use_dualstack_endpoint"),
        ca_bundle: settings.path("custom_ca_bundle"),
        is_insecure: settings.is_on("insecure"),
        proxies: Some(proxies(settings)),
        max_retries: settings.count("max_retries", &[])?,
    })
}

fn web_identity(given: Settings<'_>) -> Result<WebIdentity> {
    Ok(WebIdentity {
        role: role(given, &["AWS_ROLE_ARN"], &["AWS_ROLE_SESSION_NAME"])?,
        token: given.text("web_identity_token"),
        token_file: given.path("web_identity_token_file"),
    })
}

fn role(given: Settings<'_>, arn_variables: &[&str], name_variables: &[&str]) -> Result<Role> {
    let seconds = |duration: String| {
        let seconds = functions::parse_duration(&duration).and_then(|duration| duration.num_seconds().try_into().ok());
        let seconds = seconds.filter(|seconds| (900..=43_200).contains(seconds));
        seconds.ok_or_else(|| invalid("duration", "must be from 15m to 12h, such as 1h30m"))
    };
    Ok(Role {
        arn: given.text_or("role_arn", arn_variables).map_or_else(|| given.required("role_arn"), Ok)?,
        session_name: given.text_or("session_name", name_variables),
        seconds: given.text("duration").map(seconds).transpose()?,
        policy: given.text("policy"),
        policy_arns: given.texts("policy_arns"),
        external_id: given.text("external_id"),
        source_identity: given.text("source_identity"),
        tags: given.map("tags").into_iter().collect(),
        transitive_tag_keys: given.texts("transitive_tag_keys"),
    })
}

/// Here an empty setting is not unset: it overrules its variable.
fn proxies(settings: Settings<'_>) -> Proxies {
    let given = |name| settings.value(name).and_then(Value::as_str).map(String::from);
    let [http, https, exceptions] =
        ["http_proxy", "https_proxy", "no_proxy"].map(|name| given(name).or_else(|| Proxies::variable(name)));
    // Terraform sends HTTPS through `http_proxy` too, unless there is a proxy for it.
    let https = https.or_else(|| given("http_proxy"));
    Proxies::new(&http.unwrap_or_default(), &https.unwrap_or_default(), &exceptions.unwrap_or_default())
}
