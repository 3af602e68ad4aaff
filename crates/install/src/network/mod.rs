//! Finds the services of a host, and talks to them with its credentials.

pub(crate) mod http;
mod netrc;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use url::Url;

use self::http::{Document, Http};
use crate::cli_config::{CliConfig, Hostname};
use crate::error::{Context, Result, fail};
use crate::oci::Sessions;

/// In an address, the host that has the configuration's state, so that one module can serve several such hosts.
const GENERIC_HOST: &str = "localterraform.com";

/// What a host offers, by service identifier, such as `providers.v1`.
pub(crate) type Services = serde_json::Map<String, serde_json::Value>;

pub(crate) struct Discovery {
    base: Url,
    pub(crate) services: Services,
}

/// Asks each host for its services, and each credentials helper for a token, at most once.
pub struct Network<'a> {
    pub(crate) cli: &'a CliConfig,
    pub(crate) http: Http,
    pub(crate) oci_sessions: Sessions,
    /// What [`GENERIC_HOST`] stands for.
    own_host: Option<Hostname>,
    discovered: Mutex<HashMap<Hostname, Result<Arc<Discovery>>>>,
    tokens: Mutex<HashMap<Hostname, Result<Option<String>>>>,
}

impl<'a> Network<'a> {
    pub fn new(cli: &'a CliConfig) -> Self {
        Self {
            cli,
            http: Http::default(),
            oci_sessions: Sessions::default(),
            own_host: None,
            discovered: Mutex::default(),
            tokens: Mutex::default(),
        }
    }

    /// Gives the host of the configuration's `remote` backend or `cloud` block.
    #[must_use]
    pub fn with_own_host(self, own_host: Option<Hostname>) -> Self {
        Self { own_host, ..self }
    }

    fn actual<'h>(&'h self, host: &'h Hostname) -> &'h Hostname {
        self.own_host.as_ref().filter(|_| host.to_string() == GENERIC_HOST).unwrap_or(host)
    }

    /// Sends a host's token to an address that the host itself, or the user, gave for one of its services.
    pub(crate) fn get(&self, host: &Hostname, url: &Url) -> Result<Document> {
        let host = self.actual(host);
        let token =
            self.tokens.lock().entry(host.clone()).or_insert_with(|| self.cli.credentials.token(host)).clone()?;
        self.http.get(url, token.as_deref())
    }

    pub(crate) fn discover(&self, host: &Hostname) -> Result<Arc<Discovery>> {
        let discover =
            || self.ask(self.actual(host)).map(Arc::new).context(|| format!("cannot discover the services of {host}"));
        self.discovered.lock().entry(host.clone()).or_insert_with(discover).clone()
    }

    fn ask(&self, host: &Hostname) -> Result<Discovery> {
        let base =
            Url::parse(&format!("https://{host}/.well-known/terraform.json")).context(|| "invalid host".into())?;
        if let Some(services) = self.cli.hosts.get(host) {
            return Ok(Discovery { base, services: services.clone() });
        }
        let document = self.get(host, &base)?;
        if document.is_missing() {
            return Ok(Discovery { base, services: Services::new() });
        }
        let document = document.successful()?;
        Ok(Discovery { services: document.json()?, base: document.url.clone() })
    }

    /// The base address of a service.
    pub(crate) fn service(&self, host: &Hostname, service: &str) -> Result<Url> {
        let discovery = self.discover(host)?;
        match discovery.services.get(service).and_then(|reference| reference.as_str()) {
            Some(reference) => discovery.resolve(reference),
            None => fail!("the host {host} does not offer the service {service}"),
        }
    }

    /// Whether a host has been asked already, and answered without this service.
    pub(crate) fn is_known_to_lack(&self, host: &str, service: &str) -> bool {
        let discovery = host.parse().ok().and_then(|host| self.discovered.lock().get(&host)?.clone().ok());
        discovery.is_some_and(|discovery| !discovery.services.contains_key(service))
    }
}

impl Discovery {
    pub(crate) fn resolve(&self, reference: &str) -> Result<Url> {
        http::resolve(&self.base, reference)
    }
}
