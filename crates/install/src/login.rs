//! Obtains a token from a host: by OAuth with PKCE through the user's browser, for a password, or from its page of tokens.
//!
//! The `oauth2` crate would refuse answers that Terraform takes, such as one without a `token_type`.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use crate::error::{Context, Error, Result, fail};
use crate::network::{Discovery, http};
use crate::{Hostname, Network};

/// How a host hands out tokens.
pub enum Login {
    OAuth(OAuth),
    Password(PasswordGrant),
    /// HCP Terraform and Terraform Enterprise: the user makes a token on a page, and pastes it.
    TokenPage(TokenPage),
}

#[derive(Deserialize)]
struct Service {
    client: String,
    grant_types: Option<Vec<String>>,
    authz: Option<String>,
    token: String,
    ports: Option<(u16, u16)>,
    scopes: Option<Vec<String>>,
}

pub struct OAuth {
    /// The page to open in a browser.
    pub page: Url,
    endpoint: Url,
    client: String,
    listener: TcpListener,
    redirect: String,
    state: String,
    verifier: String,
}

pub struct PasswordGrant {
    endpoint: Url,
    client: String,
}

pub struct TokenPage {
    pub page: Url,
    account: Url,
}

impl Login {
    /// `None` if the host has no way to log in.
    pub fn discover(network: &Network, host: &Hostname) -> Result<Option<Self>> {
        let discovery = network.discover(host)?;
        if let Some(service) = discovery.services.get("login.v1") {
            let service = Service::deserialize(service).context(|| "its login.v1 service is not valid".into())?;
            // As in Terraform, no other host may have people type a password into this program.
            if !service.offers("authz_code") && service.offers("password") && host.to_string() == "app.terraform.io" {
                let endpoint = discovery.resolve(&service.token)?;
                return Ok(Some(Self::Password(PasswordGrant { endpoint, client: service.client })));
            }
            return OAuth::new(service, &discovery).map(|oauth| Some(Self::OAuth(oauth)));
        }
        if !discovery.services.contains_key("tfe.v2") {
            return Ok(None);
        }
        let api = network.service(host, "tfe.v2")?;
        let page = http::resolve(&api, "/app/settings/tokens?source=terraform-login")?;
        Ok(Some(Self::TokenPage(TokenPage { page, account: net::under(&api, ["account", "details"]) })))
    }
}

impl TokenPage {
    /// Asks the host whether a pasted token is one of its own.
    pub fn check(&self, network: &Network, token: &str) -> Result<()> {
        let status = network.http.get(&self.account, Some(token))?.status;
        if status.is_success() { Ok(()) } else { fail!("the host answered {status} to that token") }
    }
}

impl Service {
    fn offers(&self, grant: &str) -> bool {
        self.grant_types.as_ref().map_or(grant == "authz_code", |types| types.iter().any(|kind| kind == grant))
    }
}

impl PasswordGrant {
    pub fn token(&self, network: &Network, user: &str, password: &str) -> Result<String> {
        let form =
            [("grant_type", "password"), ("client_id", &self.client), ("username", user), ("password", password)];
        grant(network, &self.endpoint, &form)
    }
}

fn grant(network: &Network, endpoint: &Url, form: &[(&str, &str)]) -> Result<String> {
    #[derive(Deserialize)]
    struct Grant {
        access_token: String,
    }
    let answer = network.http.send(net::Request::post(endpoint.clone()).form(form))?;
    Ok(answer.successful()?.json::<Grant>()?.access_token)
}

fn random_text() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

impl OAuth {
    fn new(service: Service, discovery: &Discovery) -> Result<Self> {
        let Some(authz) = service.authz.as_ref().filter(|_| service.offers("authz_code")) else {
            fail!("it does not offer the authorization code grant, authz_code")
        };
        let (first, last) = service.ports.unwrap_or((0, 0));
        let Some(listener) = (first..=last).find_map(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok()) else {
            fail!("no local port from {first} to {last} is free for the browser to return to")
        };
        let port = listener.local_addr().context(|| "cannot listen for the browser".into())?.port();
        let (redirect, state, verifier) = (format!("http://localhost:{port}/login"), random_text(), random_text());
        let mut page = discovery.resolve(authz)?;
        page.query_pairs_mut()
            .extend_pairs([("client_id", &service.client), ("redirect_uri", &redirect), ("state", &state)])
            .extend_pairs([("response_type", "code"), ("code_challenge_method", "S256")])
            .append_pair("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)))
            .extend_pairs(service.scopes.filter(|scopes| !scopes.is_empty()).map(|scopes| ("scope", scopes.join(" "))));
        let endpoint = discovery.resolve(&service.token)?;
        Ok(Self { page, endpoint, client: service.client, listener, redirect, state, verifier })
    }

    /// Waits for the browser to come back with a code, and trades that for a token.
    pub fn token(&self, network: &Network) -> Result<String> {
        let code = loop {
            let (browser, _) = self.listener.accept().context(|| "cannot listen for the browser".into())?;
            if let Some(outcome) = self.answer(&browser) {
                break outcome?;
            }
        };
        let form = [
            ("grant_type", "authorization_code"),
            ("client_id", &self.client),
            ("code", &code),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &self.redirect),
        ];
        grant(network, &self.endpoint, &form)
    }

    /// `None` for a request that is not the answer to ours, such as one for an icon.
    fn answer(&self, mut browser: &TcpStream) -> Option<Result<String>> {
        browser.set_read_timeout(Some(Duration::from_secs(5))).ok()?;
        let lines = BufReader::new(browser.take(64 << 10)).lines().map_while(std::io::Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let query = head.first()?.split(' ').nth(1)?.split_once('?').unwrap_or_default().1;
        let mut query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let outcome = (query.get("state") == Some(&self.state)).then(|| {
            let refusal = query.remove("error").unwrap_or_default();
            query.remove("code").ok_or_else(|| Error(format!("the host gave no code, and said {refusal:?}")))
        });
        let (status, text) = match outcome {
            Some(_) => ("200 OK", "You can close this page and go back to the terminal.\n"),
            None => ("400 Bad Request", "This is not the login that the terminal is waiting for.\n"),
        };
        let head = format!("HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n", text.len());
        // The code is good whether or not the browser stays for the reply.
        let _ = browser.write_all(format!("{head}Connection: close\r\n\r\n{text}").as_bytes());
        outcome
    }
}
