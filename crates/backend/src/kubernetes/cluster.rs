//! Signed-in requests to a cluster's API server.

use std::path::PathBuf;

use clouds::Renewed;
use net::tls::{self, Authorities, Verification};
use net::{Client, Proxies, Reply, Request, StatusCode};
use url::Url;

use super::exec::Plugin;
use super::oidc::Oidc;
use crate::driver::{Error, Result};

/// How to reach a cluster, and whom to sign in as. Certificates and keys are in PEM.
pub(super) struct Connection {
    pub server: Url,
    pub server_name: Option<String>,
    pub authority: Option<String>,
    pub is_insecure: bool,
    pub proxy: Option<String>,
    /// A certificate and its key.
    pub identity: Option<(String, String)>,
    pub login: Option<Login>,
    /// The headers that say whom to act as.
    pub impersonation: Vec<(String, String)>,
}

pub(super) enum Login {
    Token(String),
    /// Read for each request, since its owner renews it.
    TokenFile(PathBuf),
    Password {
        user: String,
        password: String,
    },
    Plugin(Plugin),
    Oidc(Oidc),
}

pub(super) struct Cluster {
    pub server: Url,
    connection: Connection,
    client: Client,
    /// A plugin's token, and a client with its certificate.
    issued: Renewed<(Option<String>, Client)>,
}

impl Connection {
    fn client(&self, identity: Option<(String, String)>) -> Result<Client> {
        let tls = tls::Options {
            verification: Verification::unless(self.is_insecure),
            authorities: self.authority.clone().map_or(Authorities::System, Authorities::Only),
            server_name: self.server_name.clone(),
            identity,
        };
        let proxies = self.proxy.as_ref().map_or_else(Proxies::from_environment, |proxy| Proxies::always(proxy));
        Ok(Client::new(net::Options { tls, proxies, ..net::Options::default() })?)
    }
}

impl Cluster {
    pub(super) fn new(connection: Connection) -> Result<Self> {
        let client = connection.client(connection.identity.clone())?;
        Ok(Self { server: connection.server.clone(), connection, client, issued: Renewed::default() })
    }

    /// A plugin need not say when its credentials end, so it is run again when they are refused.
    pub(super) fn send(&self, request: Request) -> Result<Reply> {
        let impersonation = self.connection.impersonation.iter();
        let request = impersonation.fold(request, |request, (name, value)| request.another_header(name, value));
        let reply = self.send_once(request.clone())?;
        if reply.status != StatusCode::UNAUTHORIZED || !matches!(self.connection.login, Some(Login::Plugin(_))) {
            return Ok(reply);
        }
        self.issued.forget();
        self.send_once(request)
    }

    fn send_once(&self, request: Request) -> Result<Reply> {
        let request = match &self.connection.login {
            None => request,
            Some(Login::Token(token)) => request.bearer_auth(token.trim()),
            Some(Login::TokenFile(path)) => {
                let unreadable = |error| Error::caused(format!("reading the token in {}", path.display()), &error);
                request.bearer_auth(sys::disk::read_text(path).map_err(unreadable)?.trim())
            }
            Some(Login::Oidc(oidc)) => request.bearer_auth(&oidc.token()?),
            Some(Login::Password { user, password }) => request.basic_auth(user, password),
            Some(Login::Plugin(plugin)) => {
                let (token, client) = self.issued.get(|| {
                    let issued = plugin.run(&self.connection)?;
                    let client =
                        issued.identity.map_or(Ok(self.client.clone()), |it| self.connection.client(Some(it)))?;
                    Ok::<_, Error>(((issued.token, client), issued.end))
                })?;
                return Ok(client.send(&token.iter().fold(request, |request, token| request.bearer_auth(token)))?);
            }
        };
        Ok(self.client.send(&request)?)
    }
}
