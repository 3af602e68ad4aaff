//! Access tokens for Google Cloud: given, or from credentials, the metadata server or impersonation.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use object_store::gcp::GoogleCloudStorageBuilder;
use parking_lot::Mutex;
use reqwest::Method;
use serde::Deserialize;
use url::Url;

use crate::driver::{Error, Result};
use crate::settings::{Settings, expand_home, invalid, read_file, variable};
use crate::web::{Web, block_on, parse_url};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// Less than any source's tokens have left when they are handed out.
const REUSE: Duration = Duration::from_secs(180);

pub(super) struct Tokens {
    web: Web,
    source: Source,
    /// The address that issues the impersonated account's tokens, and the accounts on the way to it.
    impersonation: Option<(Url, Vec<String>)>,
    last: Mutex<Option<(Instant, String)>>,
}

enum Source {
    Given(String),
    /// The credentials, and the JSON that they were read from.
    File(Credentials, String),
    MetadataServer,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Credentials {
    ServiceAccount,
    AuthorizedUser { client_id: String, client_secret: String, refresh_token: String, token_uri: Option<String> },
    ExternalAccount(Box<Federation>),
}

/// Workload identity federation: another system's token is exchanged for Google's.
#[derive(Deserialize)]
struct Federation {
    audience: String,
    subject_token_type: String,
    token_url: String,
    service_account_impersonation_url: Option<String>,
    credential_source: Subject,
}

#[derive(Deserialize)]
struct Subject {
    file: Option<String>,
    url: Option<String>,
    environment_id: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    format: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Issued {
    #[serde(alias = "accessToken")]
    access_token: String,
}

impl Tokens {
    pub(super) fn new(settings: Settings<'_>, web: Web) -> Result<Self> {
        let variables = ["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"];
        let impersonate = |account: String| -> Result<_> {
            let accounts = parse_url("", "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts")?;
            let delegates = settings.texts("impersonate_service_account_delegates").into_iter();
            let delegates = delegates.map(|delegate| format!("projects/-/serviceAccounts/{delegate}")).collect();
            Ok((net::under(&accounts, [&*format!("{account}:generateAccessToken")]), delegates))
        };
        let impersonation = settings.text_or("impersonate_service_account", &variables).map(impersonate).transpose()?;
        Ok(Self { web, source: source(settings)?, impersonation, last: Mutex::new(None) })
    }

    pub(super) fn get(&self) -> Result<String> {
        let mut last = self.last.lock();
        if let Some((_, token)) = last.as_ref().filter(|(issued, _)| issued.elapsed() < REUSE) {
            return Ok(token.clone());
        }
        let mut token = self.own()?;
        if let Some((url, delegates)) = &self.impersonation {
            token = self.impersonate(&token, url.clone(), delegates)?;
        }
        *last = Some((Instant::now(), token.clone()));
        Ok(token)
    }

    fn own(&self) -> Result<String> {
        match &self.source {
            Source::Given(token) => Ok(token.clone()),
            Source::MetadataServer => from_library(GoogleCloudStorageBuilder::new()).map_err(|error| {
                Error::Failed(format!(
                    "No Google credentials were found. Set \"credentials\" or GOOGLE_APPLICATION_CREDENTIALS, or run \
                     \"gcloud auth application-default login\". The metadata server was tried: {error}"
                ))
            }),
            Source::File(Credentials::ServiceAccount, json) => {
                from_library(GoogleCloudStorageBuilder::new().with_service_account_key(json))
            }
            Source::File(Credentials::AuthorizedUser { client_id, client_secret, refresh_token, token_uri }, _) => self
                .exchange(
                    token_uri.as_deref().unwrap_or("https://oauth2.googleapis.com/token"),
                    &[
                        ("grant_type", "refresh_token"),
                        ("client_id", client_id),
                        ("client_secret", client_secret),
                        ("refresh_token", refresh_token),
                    ],
                ),
            Source::File(Credentials::ExternalAccount(federation), _) => self.federate(federation),
        }
    }

    fn exchange(&self, url: &str, form: &[(&str, &str)]) -> Result<String> {
        let request = self.web.request(Method::POST, parse_url("credentials", url)?).form(form);
        Ok(self.web.send(request)?.json::<Issued>("getting a Google access token")?.access_token)
    }

    fn impersonate(&self, token: &str, url: Url, delegates: &[String]) -> Result<String> {
        let body = serde_json::json!({ "scope": [SCOPE], "delegates": delegates });
        let request = self.web.request(Method::POST, url).bearer_auth(token).json(&body);
        Ok(self.web.send(request)?.json::<Issued>("impersonating the service account")?.access_token)
    }

    fn federate(&self, federation: &Federation) -> Result<String> {
        let token = self.exchange(
            &federation.token_url,
            &[
                ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
                ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
                ("audience", &federation.audience),
                ("scope", SCOPE),
                ("subject_token_type", &federation.subject_token_type),
                ("subject_token", &self.subject_token(&federation.credential_source)?),
            ],
        )?;
        match &federation.service_account_impersonation_url {
            Some(url) => self.impersonate(&token, parse_url("credentials", url)?, &[]),
            None => Ok(token),
        }
    }

    fn subject_token(&self, subject: &Subject) -> Result<String> {
        let text = match (&subject.environment_id, &subject.file, &subject.url) {
            (None, Some(path), _) => read_file("credential_source.file", path)?,
            (None, None, Some(url)) => {
                let request = self.web.request(Method::GET, parse_url("credential_source.url", url)?);
                let request =
                    subject.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
                String::from_utf8_lossy(&self.web.send(request)?.success("getting the subject token")?.body).into()
            }
            _ => {
                return Err(invalid(
                    "credentials",
                    "has an AWS or executable credential_source, which Tuff does not support",
                ));
            }
        };
        let Some(field) = subject.format.get("subject_token_field_name") else { return Ok(text.trim().into()) };
        let document: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        let token = document.get(field).and_then(serde_json::Value::as_str).map(String::from);
        token.ok_or_else(|| Error::Failed(format!("The credential source gave no JSON with {field:?}.")))
    }
}

fn source(settings: Settings<'_>) -> Result<Source> {
    if let Some(token) = settings.text_or("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]) {
        return Ok(Source::Given(token));
    }
    let usual = "~/.config/gcloud/application_default_credentials.json";
    let named = (settings.text_or("credentials", &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"]))
        .or_else(|| variable(&["GOOGLE_APPLICATION_CREDENTIALS"]))
        .or_else(|| expand_home(usual).is_file().then(|| usual.into()));
    let Some(named) = named else { return Ok(Source::MetadataServer) };
    let json = if named.trim_start().starts_with('{') { named } else { read_file("credentials", &named)? };
    let credentials = serde_json::from_str(&json).map_err(|_| {
        invalid("credentials", "must be JSON of the type service_account, authorized_user or external_account")
    })?;
    Ok(Source::File(credentials, json))
}

fn from_library(builder: GoogleCloudStorageBuilder) -> Result<String> {
    let failed = |error: object_store::Error| Error::caused("getting a Google access token", &error);
    block_on(async {
        // Only the credentials are used, so any bucket will do.
        let storage = builder.with_bucket_name("unused").build().map_err(failed)?;
        Ok(storage.credentials().get_credential().await.map_err(failed)?.bearer.clone())
    })
}
