//! Access tokens for Google Cloud: given, or from credentials, the metadata server or impersonation.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use net::{Client, Request, Retries};
use serde::Deserialize;
use serde_json::json;
use sys::env;
use url::Url;

use super::credentials::{Credentials, Federation, Key, Source, User};
use super::{Options, PUBLIC_UNIVERSE};
use crate::Renewed;
use crate::error::{Error, Result, parse_url};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// In seconds, for a token that does not say.
const USUAL_LIFETIME: u32 = 3600;

pub(super) struct Tokens {
    client: Client,
    source: Source,
    /// The address that issues the impersonated account's tokens, and the accounts on the way to it.
    impersonation: Option<(Url, Vec<String>)>,
    /// The project whose quota the requests count against.
    quota_project: Option<String>,
    token: Renewed<String>,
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
        let source = Source::find(options)?;
        let filed = if let Source::File(file) = &source { file.quota_project_id.clone() } else { None };
        let quota_project = env::text("GOOGLE_CLOUD_QUOTA_PROJECT").or(filed).filter(|project| !project.is_empty());
        Ok(Self { client, source, impersonation, quota_project, token: Renewed::default() })
    }

    pub(super) fn sign(&self, request: Request) -> Result<Request> {
        let quota = self.quota_project.iter().map(|project| ("X-Goog-User-Project", project));
        Ok(request.bearer_auth(&self.get()?).headers(quota))
    }

    fn get(&self) -> Result<String> {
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
            Source::File(file) => self.issue(&file.credentials),
        }
    }

    fn issue(&self, credentials: &Credentials) -> Result<Issued> {
        match credentials {
            Credentials::ServiceAccount(key) => self.assert(key),
            Credentials::AuthorizedUser(User { client_id, client_secret, refresh_token, token_uri }) => {
                let request = post(token_uri.as_deref().unwrap_or("https://oauth2.googleapis.com/token"))?;
                exchange(
                    &self.client,
                    request.form(&[
                        ("grant_type", "refresh_token"),
                        ("client_id", client_id),
                        ("client_secret", client_secret),
                        ("refresh_token", refresh_token),
                    ]),
                )
            }
            Credentials::ExternalAccountAuthorizedUser(User { client_id, client_secret, refresh_token, token_uri }) => {
                let request = post(token_uri.as_deref().unwrap_or("https://sts.googleapis.com/v1/oauthtoken"))?;
                let request = request.form(&[("grant_type", "refresh_token"), ("refresh_token", refresh_token)]);
                exchange(&self.client, request.basic_auth(client_id, client_secret))
            }
            Credentials::ExternalAccount(federation) => self.federate(federation),
            Credentials::ImpersonatedServiceAccount {
                source_credentials,
                service_account_impersonation_url,
                delegates,
            } => {
                let url = parse_url("credentials", service_account_impersonation_url)?;
                self.impersonate(&self.issue(source_credentials)?, url, delegates.as_deref().unwrap_or_default(), None)
            }
        }
    }

    /// A service account's signature buys a token. Where none is sold, as in a sovereign cloud, it is one.
    fn assert(&self, key: &Key) -> Result<Issued> {
        let (account, now) = (&key.client_email, chrono::Utc::now().timestamp());
        let mut claims = json!({ "iss": account, "scope": SCOPE, "iat": now, "exp": now + i64::from(USUAL_LIFETIME) });
        let is_public = key.universe_domain.as_deref().is_none_or(|domain| domain == PUBLIC_UNIVERSE);
        let Some(url) = key.token_uri.as_deref().filter(|_| is_public) else {
            claims["sub"] = account.as_str().into();
            return signed(key, claims).map(Issued::new);
        };
        claims["aud"] = url.into();
        let grant = ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
        exchange(&self.client, post(url)?.form(&[grant, ("assertion", &signed(key, claims)?)]))
    }

    fn impersonate(&self, own: &Issued, url: Url, delegates: &[String], seconds: Option<u32>) -> Result<Issued> {
        let lifetime = format!("{}s", seconds.unwrap_or(USUAL_LIFETIME));
        let body = json!({ "scope": [SCOPE], "delegates": delegates, "lifetime": lifetime });
        let request = Request::post(url).bearer_auth(&own.access_token).json(&body);
        Ok(self.client.send(&request)?.json("impersonating the service account")?)
    }

    fn federate(&self, federation: &Federation) -> Result<Issued> {
        let (subject, client) = federation.subject_token(&self.client)?;
        let options =
            federation.workforce_pool_user_project.as_ref().map(|id| json!({ "userProject": id }).to_string());
        let mut form = vec![
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
            ("audience", &federation.audience),
            ("scope", SCOPE),
            ("subject_token_type", &federation.subject_token_type),
            ("subject_token", &subject),
        ];
        form.extend(options.as_deref().map(|options| ("options", options)));
        let token = exchange(&client, post(&federation.token_url)?.form(&form))?;
        let lifetime = federation.service_account_impersonation.token_lifetime_seconds;
        match &federation.service_account_impersonation_url {
            Some(url) => self.impersonate(&token, parse_url("credentials", url)?, &[], lifetime),
            None => Ok(token),
        }
    }
}

fn exchange(client: &Client, request: Request) -> Result<Issued> {
    Ok(client.send(&request)?.json("getting a Google access token")?)
}

fn post(url: &str) -> Result<Request> {
    parse_url("credentials", url).map(Request::post)
}

fn from_metadata_server() -> Result<Issued> {
    let host = env::text("GCE_METADATA_HOST").unwrap_or_else(|| "169.254.169.254".into());
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    let request = Request::get(parse_url("GCE_METADATA_HOST", &url)?).header("Metadata-Flavor", "Google");
    exchange(&Client::direct(Retries::default(), Duration::from_secs(5))?, request)
}

/// As a JSON Web Token.
fn signed(key: &Key, claims: serde_json::Value) -> Result<String> {
    let head = json!({ "alg": "RS256", "typ": "JWT", "kid": key.private_key_id });
    let text = [head, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = net::tls::sign_rs256(&key.private_key, &text)
        .map_err(|error| Error::caused("signing with the service account's key", &error))?;
    Ok(format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
