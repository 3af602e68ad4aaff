//! Access tokens from Microsoft Entra ID. The first way that is set up is taken, and no other if it fails.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use diag::Diagnostic;
use net::{Client, Request, Retries};
use serde::Deserialize;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};
use url::Url;

use super::{Federated, Options, Proof, cli, pkcs12};
use crate::error::{Error, Result, parse_url};

const INSTANCE: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const AUDIENCE: &str = "api://AzureADTokenExchange";
const ASSERTION: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
const DOING: &str = "getting an Azure access token";

/// With its end.
pub(super) type Token = (String, Option<SystemTime>);

pub(super) struct Identity {
    pub client: Client,
    pub login: Url,
    pub options: Options,
}

#[derive(Deserialize)]
struct Issued {
    access_token: String,
    /// Seconds, which the metadata service gives as text.
    #[serde(default)]
    expires_in: Value,
}

#[derive(Deserialize)]
struct Asserted {
    #[serde(alias = "oidcToken")]
    value: String,
}

impl Identity {
    /// `resource` is the address of the service that the token is for.
    pub(super) fn token(&self, resource: &str) -> Result<Token> {
        let Options { tenant, client, .. } = &self.options;
        let (tenant, client) = (tenant.as_deref().unwrap_or_default(), client.as_deref().unwrap_or_default());
        let (url, scope) =
            (net::under(&self.login, [tenant, "oauth2", "v2.0", "token"]), format!("{resource}/.default"));
        let exchange = |proof: &[(&str, &str)]| {
            let usual = [("grant_type", "client_credentials"), ("client_id", client), ("scope", &scope)];
            issue(&self.client, &Request::post(url.clone()).form(&[&usual, proof].concat()))
        };
        let assert = |token: String| exchange(&[("client_assertion_type", ASSERTION), ("client_assertion", &token)]);
        match self.proof()? {
            Proof::Certificate { archive, password } => assert(self_signed(archive, password, client, &url)?),
            Proof::Secret(secret) => exchange(&[("client_secret", secret)]),
            Proof::Federated(source) => assert(self.federated(source)?),
            Proof::ManagedIdentity(url) => {
                let url = url.clone().map_or_else(|| parse_url("msi_endpoint", INSTANCE), Ok)?;
                let request = Request::get(url).header("Metadata", "true").query("api-version", "2018-02-01");
                let request = request.query("client_id", self.options.client.as_deref()).query("resource", resource);
                issue(&Client::direct(Retries::default(), Duration::from_secs(30))?, &request)
            }
            Proof::Cli => cli::token(&self.options, &scope),
        }
    }

    /// The one that was given, or else the Azure CLI's if that signs in.
    pub(super) fn subscription(&self) -> Result<Option<String>> {
        match (&self.options.subscription, self.proof()?) {
            (None, Proof::Cli) => cli::subscription().map(Some),
            (given, _) => Ok(given.clone()),
        }
    }

    fn proof(&self) -> Result<&Proof> {
        let Options { tenant, client, proofs, .. } = &self.options;
        let names_application = tenant.is_some() && client.is_some();
        let is_complete = |proof: &&Proof| names_application || matches!(proof, Proof::ManagedIdentity(_) | Proof::Cli);
        proofs.iter().find(is_complete).ok_or_else(|| {
            let detail = "Set tenant_id and client_id with a secret, a certificate or an OIDC token; or use_msi or \
                          use_cli. A backend can also be given access_key or sas_token.";
            Diagnostic::error("No Azure credentials were found").detail(detail).into()
        })
    }

    fn federated(&self, source: &Federated) -> Result<String> {
        let request = match source {
            Federated::Token(token) => return Ok(token.clone()),
            Federated::File(path) => {
                let unreadable = |error| Error::caused(format!("reading the OIDC token in {}", path.display()), &error);
                return Ok(sys::disk::read_text(path).map_err(unreadable)?.trim().into());
            }
            Federated::GitHub { url, token } => Request::get(url.clone()).bearer_auth(token),
            Federated::AzureDevOps { url, token, connection } => {
                let request = Request::post(url.clone()).bearer_auth(token).header("Content-Type", "application/json");
                with_default(with_default(request, "api-version", "7.1"), "serviceConnectionId", connection)
            }
        };
        let reply = self.client.send(&with_default(request, "audience", AUDIENCE))?;
        Ok(reply.json::<Asserted>("getting an OIDC token from the CI system")?.value)
    }
}

/// Adds a parameter, unless the address has it.
fn with_default(request: Request, name: &str, value: &str) -> Request {
    let is_given = request.url.query_pairs().any(|(given, _)| given == name);
    request.query(name, (!is_given).then_some(value))
}

fn issue(client: &Client, request: &Request) -> Result<Token> {
    let Issued { access_token, expires_in } = client.send(request)?.json(DOING)?;
    let seconds = expires_in.as_u64().or_else(|| expires_in.as_str()?.parse().ok());
    Ok((access_token, seconds.and_then(|seconds| SystemTime::now().checked_add(Duration::from_secs(seconds)))))
}

/// Shows that the application has its certificate's key.
fn self_signed(archive: &[u8], password: &str, client: &str, audience: &Url) -> Result<String> {
    let pkcs12::Contents { key, certificate } = pkcs12::open(archive, password)?;
    let thumbprint = BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(certificate));
    let (now, id) = (chrono::Utc::now().timestamp(), format!("{:032x}", rand::random::<u128>()));
    let head = json!({ "alg": "RS256", "typ": "JWT", "x5t": thumbprint, "kid": thumbprint });
    let claims =
        json!({ "aud": audience.as_str(), "iss": client, "sub": client, "jti": id, "nbf": now, "exp": now + 600 });
    let text = [head, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", BASE64_STANDARD.encode(key));
    let signature = net::tls::sign_rs256(&key, &text)
        .map_err(|error| Error::caused("signing with the client certificate's key", &error))?;
    Ok(format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
