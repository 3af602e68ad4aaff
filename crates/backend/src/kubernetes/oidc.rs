//! A kubeconfig's `auth-provider` named `oidc`: an identity token, and a refresh token that buys the next.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use net::tls::{self, Authorities};
use net::{Client, Request};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::driver::{Error, Result};
use crate::settings::parse_url;

/// A token must outlast its request.
const MARGIN: Duration = Duration::from_secs(10);

pub(super) struct Oidc {
    pub issuer: String,
    /// The issuer's, in PEM.
    pub authority: Option<String>,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub tokens: Mutex<Tokens>,
    pub kubeconfig: PathBuf,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    pub id_token: Option<String>,
    pub refresh_token: Option<String>,
}

#[derive(Deserialize)]
struct Discovery {
    token_endpoint: String,
}

impl Oidc {
    pub(super) fn token(&self) -> Result<String> {
        let mut tokens = self.tokens.lock();
        let has_ended = |token: &String| end(token).is_some_and(|end| end < SystemTime::now() + MARGIN);
        if let Some(refresh_token) = tokens.refresh_token.clone().filter(|_| tokens.id_token.iter().all(has_ended)) {
            let issued = self.refresh(&refresh_token)?;
            let renewed = Tokens { refresh_token: issued.refresh_token.or(Some(refresh_token)), ..issued };
            if let Err(error) = self.save(&std::mem::replace(&mut *tokens, renewed), &tokens) {
                tracing::warn!("the new tokens could not be saved in {}: {error}", self.kubeconfig.display());
            }
        }
        let missing = || Error::Refused("The kubeconfig's auth-provider gives no id-token. Sign in again.".into());
        tokens.id_token.clone().ok_or_else(missing)
    }

    fn refresh(&self, refresh_token: &str) -> Result<Tokens> {
        let authorities = self.authority.clone().map_or(Authorities::System, Authorities::Only);
        let tls = tls::Options { authorities, ..tls::Options::default() };
        let client = Client::new(net::Options { tls, ..net::Options::default() })?;
        let url = net::under(&parse_url("idp-issuer-url", &self.issuer)?, [".well-known", "openid-configuration"]);
        let Discovery { token_endpoint } = client.send(&Request::get(url))?.json("finding the OIDC issuer")?;
        let request = Request::post(parse_url("token_endpoint", &token_endpoint)?);
        let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
        let request = match &self.client_secret {
            Some(secret) => request.basic_auth(&self.client_id, secret),
            None => {
                form.push(("client_id", &self.client_id));
                request
            }
        };
        Ok(client.send(&request.form(&form))?.json("renewing the kubeconfig's id-token")?)
    }

    /// A refresh token may serve only once, and `kubectl` needs the next. Only the tokens' own text is changed.
    fn save(&self, old: &Tokens, new: &Tokens) -> std::io::Result<()> {
        let is_bare =
            |token: &str| token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte));
        let mut text = sys::disk::read_text(&self.kubeconfig)?;
        let tokens =
            [("id-token", &old.id_token, &new.id_token), ("refresh-token", &old.refresh_token, &new.refresh_token)];
        for (key, old, new) in tokens {
            let Some((old, new)) = old.as_ref().zip(new.as_ref()).filter(|(_, new)| is_bare(new)) else { continue };
            let follows_key = |at: &usize| {
                text[..*at].trim_end_matches(|c: char| c.is_whitespace() || ":\"'".contains(c)).ends_with(key)
            };
            let places: Vec<_> = text.rmatch_indices(old).map(|(at, _)| at).filter(follows_key).collect();
            places.into_iter().for_each(|at| text.replace_range(at..at + old.len(), new));
        }
        sys::disk::replace(&self.kubeconfig, text.as_bytes(), sys::disk::PRIVATE)
    }
}

/// When a JSON Web Token says that it ends.
fn end(token: &str) -> Option<SystemTime> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let seconds = serde_json::from_slice::<serde_json::Value>(&claims).ok()?.get("exp")?.as_u64()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}
