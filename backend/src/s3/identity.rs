//! AWS credentials: the usual chain, then any role that the settings assume.

use std::time::{Duration, SystemTime};

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_config::{BehaviorVersion, Region, imds};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use cty::Value;
use diag::Diagnostic;
use parking_lot::Mutex;

use super::service::Service;
use super::sts;
use crate::driver::{Error, Result};
use crate::settings::{Settings, expand_home, invalid};
use crate::web::{Web, block_on};

/// Credentials are renewed when they have less than this left.
const MARGIN: Duration = Duration::from_secs(300);

pub(super) struct Identity {
    settings: Value,
    sts: Service,
    last: Mutex<Option<Credentials>>,
}

impl Identity {
    pub(super) fn new(settings: Settings<'_>, web: &Web) -> Result<Self> {
        if settings.nested("endpoints").and_then(|endpoints| endpoints.text("sso")).is_some() {
            return Err(invalid("endpoints.sso", "is not supported by Tuff. Set AWS_ENDPOINT_URL_SSO instead"));
        }
        let identity =
            Self { settings: settings.0.clone(), sts: Service::new("sts", settings, web)?, last: Mutex::new(None) };
        let (allowed, forbidden) = (settings.texts("allowed_account_ids"), settings.texts("forbidden_account_ids"));
        if !allowed.is_empty() || !forbidden.is_empty() {
            let account = sts::account(&identity.sts, identity.credentials()?)?;
            if forbidden.contains(&account) || !(allowed.is_empty() || allowed.contains(&account)) {
                return Err(Diagnostic::error("Invalid account ID")
                    .detail(format!(
                        "The credentials belong to the AWS account {account}, which the backend's settings rule out."
                    ))
                    .into());
            }
        }
        Ok(identity)
    }

    pub(super) fn credentials(&self) -> Result<Credentials> {
        let mut last = self.last.lock();
        let is_fresh =
            |credentials: &Credentials| credentials.expiry().is_none_or(|end| end > SystemTime::now() + MARGIN);
        if let Some(credentials) = last.clone().filter(is_fresh) {
            return Ok(credentials);
        }
        let settings = Settings(&self.settings);
        let mut credentials = match settings.nested("assume_role_with_web_identity") {
            Some(role) => sts::assume_role_with_web_identity(&self.sts, role)?,
            None => self.find(settings)?,
        };
        if let Some(role) = settings.nested("assume_role") {
            credentials = sts::assume_role(&self.sts, credentials, role)?;
        }
        Ok(last.insert(credentials).clone())
    }

    fn find(&self, settings: Settings<'_>) -> Result<Credentials> {
        match (settings.text("access_key"), settings.text("secret_key")) {
            (Some(id), Some(secret)) => {
                return Ok(Credentials::new(id, secret, settings.text("token"), None, "backend"));
            }
            (None, None) => {}
            _ => return Err(invalid("access_key", "and secret_key must be set together")),
        }
        block_on(async {
            // The rest of the chain is slow to set up, since it loads the system's certificates.
            if settings.text("profile").is_none()
                && let Ok(credentials) = EnvironmentVariableCredentialsProvider::new().provide_credentials().await
            {
                return Ok(credentials);
            }
            self.chain(settings)?.provide_credentials().await.map_err(|error| {
                let detail = format!(
                    "{}\n\nSet AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile.",
                    Error::caused("Looking for AWS credentials", &error)
                );
                Diagnostic::error("No valid credential sources found").detail(detail).into()
            })
        })
    }

    fn chain(&self, settings: Settings<'_>) -> Result<CredentialsProviderChain> {
        let config = (ProviderConfig::without_region().with_region(Some(Region::new(self.sts.region.clone()))))
            .with_behavior_version(Some(BehaviorVersion::latest()));
        let profile =
            ProfileFileCredentialsProvider::builder().configure(&config).profile_files(profile_files(settings));
        // A profile that is asked for is never replaced by some other identity that happens to be at hand.
        if let Some(name) = settings.text_or("profile", &["AWS_PROFILE"]) {
            return Ok(CredentialsProviderChain::first_try("Profile", profile.profile_name(name).build()));
        }
        let chain = CredentialsProviderChain::first_try(
            "WebIdentity",
            WebIdentityTokenCredentialsProvider::builder().configure(&config).build(),
        )
        .or_else("Profile", profile.build())
        .or_else("Container", EcsCredentialsProvider::builder().configure(&config).build());
        if settings.is_on("skip_metadata_api_check") {
            return Ok(chain);
        }
        let mut client = imds::Client::builder().configure(&config);
        if let Some(url) = settings.text_or("ec2_metadata_service_endpoint", &["AWS_METADATA_URL"]) {
            client = client.endpoint(url).map_err(|_| invalid("ec2_metadata_service_endpoint", "is not an address"))?;
        }
        if let Some(mode) = settings.text("ec2_metadata_service_endpoint_mode") {
            let mode =
                mode.parse().map_err(|_| invalid("ec2_metadata_service_endpoint_mode", "must be IPv4 or IPv6"))?;
            client = client.endpoint_mode(mode);
        }
        Ok(chain.or_else(
            "Instance",
            ImdsCredentialsProvider::builder().configure(&config).imds_client(client.build()).build(),
        ))
    }
}

fn profile_files(settings: Settings<'_>) -> EnvConfigFiles {
    let config = settings.texts("shared_config_files");
    let mut credentials = settings.texts("shared_credentials_files");
    credentials.extend(settings.text("shared_credentials_file"));
    let usual = (EnvConfigFiles::builder().include_default_config_file(config.is_empty()))
        .include_default_credentials_file(credentials.is_empty());
    let named = (config.iter().map(|path| (EnvConfigFileKind::Config, path)))
        .chain(credentials.iter().map(|path| (EnvConfigFileKind::Credentials, path)));
    named.fold(usual, |files, (kind, path)| files.with_file(kind, expand_home(path))).build()
}
