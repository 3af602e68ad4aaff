//! The three calls to the Security Token Service that signing in needs.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sdk_sts::config::retry::RetryConfig;
use aws_sdk_sts::config::{BehaviorVersion, Region};
use aws_sdk_sts::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_sts::types::{self, PolicyDescriptorType, Tag};
use aws_sdk_sts::{Client, Config};
use diag::Diagnostic;

use super::Role;
use super::sdk::Connector;
use super::setup::Setup;
use crate::error::{Error, Result};

pub(super) fn account(setup: &Setup, credentials: Credentials) -> Result<String> {
    let answer = call("GetCallerIdentity", client(setup, Some(credentials))?.get_caller_identity().send())?;
    answer.account.ok_or_else(|| Error::Failed("GetCallerIdentity named no account.".into()))
}

impl Role {
    pub(super) fn assume(&self, setup: &Setup, credentials: Credentials) -> Result<Credentials> {
        let tags = self.tags.iter().filter_map(|(key, value)| Tag::builder().key(key).value(value).build().ok());
        let request = (client(setup, Some(credentials))?.assume_role())
            .role_arn(&self.arn)
            .role_session_name(self.session_name())
            .set_duration_seconds(self.seconds)
            .set_policy(self.policy.clone())
            .set_policy_arns(self.policies())
            .set_external_id(self.external_id.clone())
            .set_source_identity(self.source_identity.clone())
            .set_tags(any(tags))
            .set_transitive_tag_keys(any(self.transitive_tag_keys.iter().cloned()));
        issued(call("AssumeRole", request.send()).map(|answer| answer.credentials))
    }

    pub(super) fn assume_with_token(&self, setup: &Setup, token: &str) -> Result<Credentials> {
        let request = (client(setup, None)?.assume_role_with_web_identity())
            .role_arn(&self.arn)
            .role_session_name(self.session_name())
            .set_duration_seconds(self.seconds)
            .set_policy(self.policy.clone())
            .set_policy_arns(self.policies())
            .web_identity_token(token.trim());
        issued(call("AssumeRoleWithWebIdentity", request.send()).map(|answer| answer.credentials))
    }

    fn session_name(&self) -> String {
        self.session_name.clone().unwrap_or_else(|| format!("tuff-{}", rand::random::<u32>()))
    }

    fn policies(&self) -> Option<Vec<PolicyDescriptorType>> {
        any(self.policy_arns.iter().map(|arn| PolicyDescriptorType::builder().arn(arn).build()))
    }
}

/// An empty list would be sent as a parameter.
fn any<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(Vec::from_iter(items)).filter(|items| !items.is_empty())
}

fn client(setup: &Setup, credentials: Option<Credentials>) -> Result<Client> {
    let region = setup.options.sts_region.clone().map_or_else(|| setup.region(), Ok)?;
    let url = setup.custom_endpoint("sts")?.map_or_else(|| setup.usual_endpoint("sts", &region), Ok)?;
    let mut config = (Config::builder().behavior_version(BehaviorVersion::latest()))
        .region(Region::new(region))
        .endpoint_url(url)
        .http_client(Connector::new(&setup.client))
        .retry_config(RetryConfig::disabled());
    if let Some(credentials) = credentials {
        config = config.credentials_provider(credentials);
    }
    Ok(Client::from_conf(config.build()))
}

fn call<T, E>(action: &str, answer: impl Future<Output = Result<T, SdkError<E>>>) -> Result<T>
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    net::block_on(async {
        answer.await.map_err(|error| match error.code() {
            Some(code) => Error::Failed(format!("{action}: {code}: {}", error.message().unwrap_or_default())),
            None => Error::caused(action, &error),
        })
    })
}

fn issued(answer: Result<Option<types::Credentials>>) -> Result<Credentials> {
    let refused = |detail: String| Diagnostic::error("Cannot assume IAM Role").detail(detail);
    let answer = answer.map_err(|error| refused(error.to_string()))?;
    let issued = answer.ok_or_else(|| refused("STS gave no credentials.".into()))?;
    let end = SystemTime::try_from(issued.expiration).ok();
    Ok(Credentials::new(issued.access_key_id, issued.secret_access_key, Some(issued.session_token), end, "sts"))
}
