//! Finding Google's credentials, and the forms that they take in a file.

use serde::Deserialize;
use sys::env;

use super::Options;
use super::subject::Subject;
use crate::error::{Result, invalid, read_file};

pub(super) enum Source {
    Given(String),
    File(File),
    MetadataServer,
}

#[derive(Deserialize)]
pub(super) struct File {
    #[serde(flatten)]
    pub credentials: Credentials,
    pub quota_project_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Credentials {
    ServiceAccount(Key),
    AuthorizedUser(User),
    ExternalAccountAuthorizedUser(User),
    ExternalAccount(Box<Federation>),
    ImpersonatedServiceAccount {
        source_credentials: Box<Credentials>,
        service_account_impersonation_url: String,
        delegates: Option<Vec<String>>,
    },
}

#[derive(Deserialize)]
pub(super) struct Key {
    pub client_email: String,
    pub private_key: String,
    pub private_key_id: Option<String>,
    pub token_uri: Option<String>,
    pub universe_domain: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct User {
    pub client_id: String,
    pub client_secret: String,
    pub refresh_token: String,
    #[serde(alias = "token_url")]
    pub token_uri: Option<String>,
}

/// Identity federation: another system's token is exchanged for Google's.
#[derive(Deserialize)]
pub(super) struct Federation {
    pub audience: String,
    pub subject_token_type: String,
    pub token_url: String,
    pub service_account_impersonation_url: Option<String>,
    #[serde(default)]
    pub service_account_impersonation: Lifetime,
    pub workforce_pool_user_project: Option<String>,
    pub credential_source: Subject,
}

#[derive(Default, Deserialize)]
pub(super) struct Lifetime {
    pub token_lifetime_seconds: Option<u32>,
}

impl Source {
    pub(super) fn find(options: Options) -> Result<Self> {
        if let Some(token) = options.access_token.or_else(|| env::text("GOOGLE_OAUTH_ACCESS_TOKEN")) {
            return Ok(Self::Given(token));
        }
        let usual = "~/.config/gcloud/application_default_credentials.json";
        let named = (options.credentials.or_else(|| env::text("GOOGLE_APPLICATION_CREDENTIALS")))
            .or_else(|| env::expand_home(usual).is_file().then(|| usual.into()));
        let Some(named) = named else { return Ok(Self::MetadataServer) };
        // A variable that was filled from a file still has that file's byte order mark.
        let named = named.trim_start_matches('\u{feff}');
        let json = if named.trim_start().starts_with('{') { named.into() } else { read_file("credentials", named)? };
        serde_json::from_str(&json).map(Self::File).map_err(|_| {
            invalid(
                "credentials",
                "must be JSON of the type service_account, authorized_user, external_account, \
                 external_account_authorized_user or impersonated_service_account",
            )
        })
    }
}
