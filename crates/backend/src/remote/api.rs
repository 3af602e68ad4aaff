//! Finding a host's API, and making requests to it. Its documents are in JSON:API.

use diag::{Diagnostic, PROGRAM};
use net::{Client, Method, Reply, Request, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use crate::driver::{Error, Result};
use crate::settings::{Settings, invalid};

const SERVICES: [&str; 2] = ["tfe.v2", "tfe.v2.1"];

/// What the user's CLI configuration and `TF_TOKEN_*` say of a host.
#[derive(Default)]
pub struct Host {
    pub token: Option<String>,
    /// In place of those that the host would list.
    pub services: Option<Map<String, Value>>,
}

/// Looks a host up by its name.
pub type Hosts<'a> = &'a dyn Fn(&str) -> Result<Host, String>;

pub(crate) const NO_HOSTS: Hosts<'static> = &|_| Ok(Host::default());

pub(super) struct Api {
    pub host: String,
    client: Client,
    base: Url,
    token: String,
}

/// An object of the API.
#[derive(Deserialize)]
pub(super) struct Resource<T> {
    #[serde(default)]
    pub id: String,
    pub attributes: T,
    #[serde(default)]
    pub relationships: Value,
}

#[derive(Deserialize)]
pub(super) struct Answer<T> {
    pub data: T,
    #[serde(default)]
    pub meta: Value,
}

impl Api {
    pub(super) fn new(host: &str, settings: Settings<'_>, hosts: Hosts<'_>) -> Result<Self> {
        let root = Url::parse(&format!("https://{host}")).ok().filter(|_| !host.contains(['/', '\\', '@', '?', '#']));
        let root = root.ok_or_else(|| invalid("hostname", "must be a host's name, with a port if one is needed"))?;
        let host = net::host_and_port(&root).to_owned();
        let known = hosts(&host).map_err(Error::Failed)?;
        let token = settings.text("token").or(known.token).filter(|token| !token.is_empty()).ok_or_else(|| {
            Diagnostic::error("Required token could not be found")
                .detail(format!("There is no token for {host}. To get one, run:\n    {PROGRAM} login {host}"))
        })?;
        // The server refuses to unlock a workspace until it has taken its last state in.
        let is_passing =
            |reply: &Reply| reply.status == StatusCode::BAD_REQUEST && reply.url.path().ends_with("/unlock");
        let client = Client::new(net::Options { is_passing, ..net::Options::default() })?;
        let mut api = Self { host, client, base: root, token };
        api.base = api.discover(known.services)?;
        Ok(api)
    }

    fn discover(&self, given: Option<Map<String, Value>>) -> Result<Url> {
        let url = net::under(&self.base, [".well-known", "terraform.json"]);
        let (url, services) = match given {
            Some(services) => (url, services),
            None => {
                let reply = self.send(Request::get(url))?;
                (reply.url.clone(), reply.json(&format!("discovering the services of {}", self.host))?)
            }
        };
        let base = SERVICES.iter().find_map(|service| url.join(services.get(*service)?.as_str()?).ok());
        base.ok_or_else(|| Error::Failed(format!("The host {} does not offer the service {}.", self.host, SERVICES[0])))
    }

    pub(super) fn get(&self, path: &[&str]) -> Request {
        self.request(Method::GET, path)
    }

    pub(super) fn request(&self, method: Method, path: &[&str]) -> Request {
        Request::new(method, net::under(&self.base, path.iter().copied()))
    }

    pub(super) fn submit(&self, method: Method, path: &[&str], data: Value) -> Result<Reply> {
        self.send(self.request(method, path).json(&json!({ "data": data })))
    }

    pub(super) fn send(&self, request: Request) -> Result<Reply> {
        Ok(self.client.send(&self.signed(request))?)
    }

    /// See [`Client::send_unless`].
    pub(super) fn send_unless<T>(
        &self,
        request: Request,
        objection: impl Fn() -> Option<T>,
    ) -> Result<Result<Reply, T>> {
        Ok(self.client.send_unless(&self.signed(request), objection)?)
    }

    fn signed(&self, request: Request) -> Request {
        request
            .headers(["Content-Type", "Accept"].map(|name| (name, "application/vnd.api+json")))
            .bearer_auth(&self.token)
    }

    /// From an address that the server has given.
    pub(super) fn download(&self, address: &str) -> Result<Vec<u8>> {
        let url = self.base.join(address).map_err(|error| Error::caused("reading the state's address", &error))?;
        let reply = self.client.send(&Request::get(url).secret_path().bearer_auth(&self.token))?;
        Ok(reply.success("downloading the state")?.body.into())
    }
}
