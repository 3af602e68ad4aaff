//! Access tokens for Google Cloud: given, or from credentials, the metadata server or impersonation.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use net::{Client, Request, Retries};
use serde::Deserialize;
use serde_json::json;
use sys::env;
use url::Url;

use super::Options;
use crate::Renewed;
use crate::error::{Error, Result, invalid, parse_url, read_file};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// In seconds, for a token that does not say.
const USUAL_LIFETIME: u32 = 3600;

pub(super) struct Tokens {
    client: Client,
    source: Source,
    /// The address that issues the impersonated account's tokens, and the accounts on the way to it.
    impersonation: Option<(Url, Vec<String>)>,
    token: Renewed<String>,
}

enum Source {
    Given(String),
    File(Credentials),
    MetadataServer,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Credentials {
    ServiceAccount(Key),
    AuthorizedUser { client_id: String, client_secret: String, refresh_token: String, token_uri: Option<String> },
    ExternalAccount(Box<Federation>),
}

#[derive(Deserialize)]
struct Key {
    client_email: String,
    private_key: String,
    private_key_id: Option<String>,
}

/// Workload identity federation: another system's token is exchanged for Google's.
#[derive(Deserialize)]
struct Federation {
    audience: String,
    subject_token_type: String,
    token_url: String,
    service_account_impersonation_url: Option<String>,
    #[serde(default)]
    service_account_impersonation: Lifetime,
    credential_source: Subject,
}

#[derive(Default, Deserialize)]
struct Lifetime {
    token_lifetime_seconds: Option<u32>,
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
    expires_in: Option<u32>,
    #[serde(rename = "expireTime")]
    expire_time: Option<String>,
}

impl Issued {
    fn new(access_token: String) -> Self {
        Self { access_token, expires_in: None, expire_time: None }
    }

    fn end(&self) -> SystemTime {
        match self.expire_time.as_ref().and_then(|time| chrono::DateTime::parse_from_rfc3339(time).ok()) {
            Some(time) => time.into(),
            None => SystemTime::now() + Duration::from_secs(self.expires_in.unwrap_or(USUAL_LIFETIME).into()),
        }
    }
}

impl Tokens {
    pub(super) fn new(options: Options, client: Client) -> Result<Self> {
        let impersonate = |account: &String| -> Result<_> {
            let accounts = net::under(&super::service("iamcredentials")?, ["v1", "projects", "-", "serviceAccounts"]);
            let delegates = options.delegates.iter().map(|name| format!("projects/-/serviceAccounts/{name}")).collect();
            Ok((net::under(&accounts, [&*format!("{account}:generateAccessToken")]), delegates))
        };
        let impersonation = options.impersonated.as_ref().map(impersonate).transpose()?;
        Ok(Self { client, source: source(options)?, impersonation, token: Renewed::default() })
    }

    pub(super) fn get(&self) -> Result<String> {
        self.token.get(|| {
            let mut issued = self.own()?;
            if let Some((url, delegates)) = &self.impersonation {
                issued = self.impersonate(&issued, url.clone(), delegates, None)?;
            }
            let end = issued.end();
            Ok((issued.access_token, Some(end)))
        })
    }

    fn own(&self) -> Result<Issued> {
        match &self.source {
            Source::Given(token) => Ok(Issued::new(token.clone())),
            Source::MetadataServer => from_metadata_server().map_err(|error| {
                Error::Failed(format!(
                    "No Google credentials were found. Set \"credentials\" or GOOGLE_APPLICATION_CREDENTIALS, or run \
                     \"gcloud auth application-default login\". The metadata server was tried: {error}"
                ))
            }),
            Source::File(Credentials::ServiceAccount(key)) => self_signed(key).map(Issued::new),
            Source::File(Credentials::AuthorizedUser { client_id, client_secret, refresh_token, token_uri }) => self
                .exchange(
                    token_uri.as_deref().unwrap_or("https://oauth2.googleapis.com/token"),
                    &[
                        ("grant_type", "refresh_token"),
                        ("client_id", client_id),
                        ("client_secret", client_secret),
                        ("refresh_token", refresh_token),
                    ],
                ),
            Source::File(Credentials::ExternalAccount(federation)) => self.federate(federation),
        }
    }

    fn exchange(&self, url: &str, form: &[(&str, &str)]) -> Result<Issued> {
        let request = Request::post(parse_url("credentials", url)?).form(form);
        Ok(self.client.send(&request)?.json("getting a Google access token")?)
    }

    fn impersonate(&self, own: &Issued, url: Url, delegates: &[String], seconds: Option<u32>) -> Result<Issued> {
        let lifetime = format!("{}s", seconds.unwrap_or(USUAL_LIFETIME));
        let body = json!({ "scope": [SCOPE], "delegates": delegates, "lifetime": lifetime });
        let request = Request::post(url).bearer_auth(&own.access_token).json(&body);
        Ok(self.client.send(&request)?.json("impersonating the service account")?)
    }

    fn federate(&self, federation: &Federation) -> Result<Issued> {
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
        let lifetime = federation.service_account_impersonation.token_lifetime_seconds;
        match &federation.service_account_impersonation_url {
            Some(url) => self.impersonate(&token, parse_url("credentials", url)?, &[], lifetime),
            None => Ok(token),
        }
    }

    fn subject_token(&self, subject: &Subject) -> Result<String> {
        let text = match (&subject.environment_id, &subject.file, &subject.url) {
            (None, Some(path), _) => read_file("credential_source.file", path)?,
            (None, None, Some(url)) => {
                let request = Request::get(parse_url("credential_source.url", url)?);
                let reply = self.client.send(&request.headers(&subject.headers))?;
                String::from_utf8_lossy(&reply.success("getting the subject token")?.body).into()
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

fn source(options: Options) -> Result<Source> {
    if let Some(token) = options.access_token.or_else(|| env::text("GOOGLE_OAUTH_ACCESS_TOKEN")) {
        return Ok(Source::Given(token));
    }
    let usual = "~/.config/gcloud/application_default_credentials.json";
    let named = (options.credentials)
        .or_else(|| env::text("GOOGLE_APPLICATION_CREDENTIALS"))
        .or_else(|| env::expand_home(usual).is_file().then(|| usual.into()));
    let Some(named) = named else { return Ok(Source::MetadataServer) };
    // A variable that was filled from a file still has that file's byte order mark.
    let named = named.trim_start_matches('\u{feff}');
    let json = if named.trim_start().starts_with('{') { named.into() } else { read_file("credentials", named)? };
    let credentials = serde_json::from_str(&json).map_err(|_| {
        invalid("credentials", "must be JSON of the type service_account, authorized_user or external_account")
    })?;
    Ok(Source::File(credentials))
}

fn from_metadata_server() -> Result<Issued> {
    let host = env::text("GCE_METADATA_HOST").unwrap_or_else(|| "169.254.169.254".into());
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    let request = Request::get(parse_url("GCE_METADATA_HOST", &url)?).header("Metadata-Flavor", "Google");
    let client = Client::direct(Retries::default(), Duration::from_secs(5))?;
    Ok(client.send(&request)?.json("getting a Google access token")?)
}

/// Asks nobody: a service account's signature is its token.
fn self_signed(key: &Key) -> Result<String> {
    let (account, now) = (&key.client_email, chrono::Utc::now().timestamp());
    let head = json!({ "alg": "RS256", "typ": "JWT", "kid": key.private_key_id });
    let end = now + i64::from(USUAL_LIFETIME);
    let claims = json!({ "iss": account, "sub": account, "scope": SCOPE, "iat": now, "exp": end });
    let text = [head, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = net::tls::sign_rs256(&key.private_key, &text)
        .map_err(|error| Error::caused("signing with the service account's key", &error))?;
    Ok(format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
