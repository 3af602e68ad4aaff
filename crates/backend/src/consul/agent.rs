//! Requests to a Consul agent, which is found and signed in to as Consul's own client does.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use net::tls::{self, Authorities, Verification};
use net::{Client, Method, Reply, Request};
use serde::Deserialize;
use url::Url;

use crate::driver::{Error, Result};
use crate::settings::{Settings, flag_variable, invalid, parse_url, read_file, variable};

pub(super) struct Agent {
    client: Client,
    /// Its query chooses whose keys are meant.
    api: Url,
    socket: Option<PathBuf>,
    token: Option<String>,
    basic: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Pair {
    value: Option<String>,
    pub modify_index: u64,
    pub session: Option<String>,
}

impl Pair {
    pub(super) fn bytes(&self) -> Result<Vec<u8>> {
        BASE64_STANDARD
            .decode(self.value.as_deref().unwrap_or_default())
            .map_err(|error| Error::caused("reading a key", &error))
    }
}

impl Agent {
    pub(super) fn new(settings: Settings<'_>) -> Result<Self> {
        let file = |name, fallback| {
            settings.path(name).or_else(|| variable(&[fallback])).map(|path| read_file(name, &path)).transpose()
        };
        let identity = match (file("cert_file", "CONSUL_CLIENT_CERT")?, file("key_file", "CONSUL_CLIENT_KEY")?) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => return Err(invalid("cert_file", "and key_file must be set together")),
        };
        let token = match (settings.text("access_token"), variable(&["CONSUL_HTTP_TOKEN_FILE"])) {
            (None, Some(path)) => Some(read_file("CONSUL_HTTP_TOKEN_FILE", &path)?.trim().to_owned()),
            (token, _) => token,
        };
        let token = token.filter(|token| !token.is_empty()).or_else(|| variable(&["CONSUL_HTTP_TOKEN"]));
        let tls = tls::Options {
            verification: Verification::unless(flag_variable(&["CONSUL_HTTP_SSL_VERIFY"])? == Some(false)),
            authorities: match (file("ca_file", "CONSUL_CACERT")?, sys::env::path("CONSUL_CAPATH")) {
                (Some(pem), _) => Authorities::Only(pem),
                (None, Some(folder)) => Authorities::Folder(folder),
                (None, None) => Authorities::System,
            },
            server_name: variable(&["CONSUL_TLS_SERVER_NAME"]),
            identity,
        };
        let address = settings.text_or("address", &["CONSUL_HTTP_ADDR"]).unwrap_or_else(|| "127.0.0.1:8500".into());
        let socket = address.strip_prefix("unix://").map(|path| settings.directory.join(path));
        let api = api(if socket.is_some() { "localhost" } else { &address }, settings)?;
        let client = Client::new(net::Options { tls, socket: socket.clone(), ..net::Options::default() })?;
        let basic = settings.text_or("http_auth", &["CONSUL_HTTP_AUTH"]);
        Ok(Self { client, api, socket, token, basic })
    }

    /// Tells a key from those of other agents and scopes.
    pub(super) fn location(&self, key: &str) -> String {
        let agent =
            self.socket.as_ref().map_or_else(|| net::shown(&self.api), |path| format!("unix://{}", path.display()));
        let scope = self.api.query().map(|query| format!("?{query}")).unwrap_or_default();
        format!("{agent}/kv/{key}{scope}")
    }

    pub(super) fn call(&self, method: Method, path: &str, query: &[(&str, &str)], body: &[u8]) -> Result<Reply> {
        let request = Request::new(method, net::under(&self.api, path.split('/')));
        let mut request = query.iter().fold(request, |request, (name, value)| request.query(name, *value));
        if let Some(token) = &self.token {
            request = request.secret_header("X-Consul-Token", token);
        }
        if let Some(basic) = &self.basic {
            let (name, password) = basic.split_once(':').unwrap_or((basic, ""));
            request = request.basic_auth(name, password);
        }
        Ok(self.client.send(&request.body(body.to_vec()))?)
    }

    pub(super) fn get(&self, key: &str) -> Result<Option<Pair>> {
        let reply = self.call(Method::GET, &format!("kv/{key}"), &[("consistent", "")], &[])?;
        if reply.is_missing() { Ok(None) } else { Ok(reply.json::<Vec<Pair>>(&format!("reading {key}"))?.pop()) }
    }

    /// Whether Consul took the value, which a condition in the query can prevent.
    pub(super) fn put(&self, key: &str, query: &[(&str, &str)], value: &[u8]) -> Result<bool> {
        Ok(self.call(Method::PUT, &format!("kv/{key}"), query, value)?.json(&format!("writing {key}"))?)
    }

    pub(super) fn delete(&self, key: &str, query: &[(&str, &str)]) -> Result<()> {
        self.call(Method::DELETE, &format!("kv/{key}"), query, &[])?.success(&format!("deleting {key}"))?;
        Ok(())
    }
}

fn api(address: &str, settings: Settings<'_>) -> Result<Url> {
    // TLS that was asked for is not given up for an address that starts with http://.
    let mut address = address.strip_prefix("http://").unwrap_or(address).to_owned();
    if !address.contains("://") {
        let usual = if flag_variable(&["CONSUL_HTTP_SSL"])? == Some(true) { "https" } else { "http" };
        address = format!("{}://{address}", settings.text("scheme").as_deref().unwrap_or(usual));
    }
    let mut api = net::under(&parse_url("address", &address)?, ["v1"]);
    let scope = [
        ("dc", settings.text("datacenter")),
        ("ns", variable(&["CONSUL_NAMESPACE"])),
        ("partition", variable(&["CONSUL_PARTITION"])),
    ];
    for (name, value) in scope.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        api.query_pairs_mut().append_pair(name, &value);
    }
    Ok(api)
}
