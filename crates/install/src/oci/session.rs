//! Answers a registry's challenge, with a password or with a token that the password buys.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use net::{Request, StatusCode};
use parking_lot::Mutex;
use serde::Deserialize;
use url::Url;

use super::Repository;
use super::challenge::Challenge;
use super::credentials::Secret;
use crate::error::{Result, fail};
use crate::network::Network;
use crate::network::http::Document;

/// Tokens last a minute at the least.
const TOKEN_USE: Duration = Duration::from_secs(45);

/// One for each repository that has asked for credentials.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<Repository, Session>>);

struct Session {
    challenge: Challenge,
    secret: Option<Secret>,
    /// With the time when it was issued.
    token: Option<(String, Instant)>,
}

#[derive(Deserialize)]
struct Issued {
    token: Option<String>,
    access_token: Option<String>,
}

/// No credentials are looked for, or sent, until the registry asks.
pub(super) fn send(network: &Network, repository: &Repository, request: Request) -> Result<Document> {
    let mut document = network.http.send(signed(network, repository, request.clone())?)?;
    // A challenge from wherever a redirect has led is not the registry's.
    let is_challenge = document.status == StatusCode::UNAUTHORIZED && document.url.origin() == request.url.origin();
    let headers = document.headers.get_all("www-authenticate").into_iter().filter(|_| is_challenge);
    if let Some(challenge) = headers.filter_map(|header| Challenge::parse(header.to_str().ok()?)).next() {
        let secret = network.cli.oci_logins.find(repository)?;
        network.oci_sessions.0.lock().insert(repository.clone(), Session { challenge, secret, token: None });
        document = network.http.send(signed(network, repository, request)?)?;
    }
    if matches!(document.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        return refused(repository, document.status);
    }
    Ok(document)
}

pub(super) fn signed(network: &Network, repository: &Repository, request: Request) -> Result<Request> {
    let mut sessions = network.oci_sessions.0.lock();
    let Some(Session { challenge, secret, token }) = sessions.get_mut(repository) else { return Ok(request) };
    Ok(match (&*challenge, &*secret) {
        (_, Some(Secret::AccessToken(token))) => request.bearer_auth(token),
        (Challenge::Basic, Some(Secret::Password { user, password })) => request.basic_auth(user, password),
        (Challenge::Basic, _) => request,
        (Challenge::Bearer { realm, service }, secret) => {
            let issued = match token.take().filter(|(_, time)| time.elapsed() < TOKEN_USE) {
                Some(issued) => issued,
                None => (issue(network, repository, realm, service.as_deref(), secret.as_ref())?, Instant::now()),
            };
            request.bearer_auth(&token.insert(issued).0)
        }
    })
}

/// A public repository's token is given to anyone.
fn issue(
    network: &Network,
    repository: &Repository,
    realm: &str,
    service: Option<&str>,
    secret: Option<&Secret>,
) -> Result<String> {
    let Some(url) = Url::parse(realm).ok().filter(|url| url.scheme() == "https") else {
        fail!("the registry {} wants credentials sent to an address that is not https:", repository.host)
    };
    let scope = format!("repository:{}:pull", repository.name);
    let get = Request::get(url.clone()).query("service", service).query("scope", &*scope);
    let document = network.http.send(match secret {
        Some(Secret::Password { user, password }) => get.basic_auth(user, password),
        Some(Secret::RefreshToken(token)) => Request::post(url).form(&[
            ("grant_type", "refresh_token"),
            ("refresh_token", token),
            ("client_id", "tuff"),
            ("service", service.unwrap_or_default()),
            ("scope", &scope),
        ]),
        Some(Secret::AccessToken(_)) | None => get,
    })?;
    if document.status.is_client_error() {
        return refused(repository, document.status);
    }
    let Issued { token, access_token } = document.successful()?.json()?;
    match [access_token, token].into_iter().flatten().find(|token| !token.is_empty()) {
        Some(token) => Ok(token),
        None => fail!("the registry {} issued no token", repository.host),
    }
}

fn refused<T>(repository: &Repository, status: StatusCode) -> Result<T> {
    fail!("{repository} answered {status}; check its name, and add an oci_credentials block or run \"docker login\"")
}
