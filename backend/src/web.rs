//! HTTP for the remote backends: proxies, certificates, redirects, and trying again after passing faults.

use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use net::tls::{self, Authorities, Verification};
use reqwest::header::{AUTHORIZATION, LOCATION, RETRY_AFTER};
use reqwest::{Client, Method, Proxy, Request, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;
use tokio::runtime::{self, Runtime};
use url::Url;

use crate::driver::{Error, Result};
use crate::settings::invalid;

/// Runs a future on the crate's one worker, which is started when it is first needed.
pub(crate) fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build());
    runtime.as_ref().map_err(|error| Error::caused("starting the network thread", error))?.block_on(future)
}

#[derive(Default)]
pub(crate) struct WebOptions {
    pub accepts_any_certificate: bool,
    /// PEM, trusted besides the system's.
    pub authorities: Option<String>,
    /// PEM: a certificate and its key.
    pub identity: Option<(String, String)>,
    /// With none, the environment's apply.
    pub proxies: Vec<Proxy>,
    pub retries: Retries,
}

#[derive(Clone, Copy)]
pub(crate) struct Retries {
    pub count: u32,
    pub first_wait: Duration,
    pub longest_wait: Duration,
}

impl Default for Retries {
    fn default() -> Self {
        Self { count: 5, first_wait: Duration::from_millis(250), longest_wait: Duration::from_secs(20) }
    }
}

#[derive(Clone)]
pub(crate) struct Web {
    pub client: Client,
    pub retries: Retries,
}

pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: Bytes,
    retry_after: Option<Duration>,
}

impl Web {
    pub(crate) fn new(options: WebOptions) -> Result<Self> {
        let failed = |error: &dyn std::error::Error| Error::caused("setting up TLS", error);
        let config = tls::client_config(tls::Options {
            verification: if options.accepts_any_certificate { Verification::Nothing } else { Verification::default() },
            authorities: options.authorities.map_or(Authorities::System, Authorities::Also),
            identity: options.identity,
        });
        let builder = Client::builder()
            .user_agent(concat!("Tuff/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(30))
            .read_timeout(Duration::from_secs(600))
            .redirect(redirect::Policy::none())
            .tls_backend_preconfigured(config.map_err(|error| failed(&error))?);
        let client = options.proxies.into_iter().fold(builder, |builder, proxy| builder.proxy(proxy)).build();
        Ok(Self { client: client.map_err(|error| failed(&error))?, retries: options.retries })
    }

    pub(crate) fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.client.request(method, url)
    }

    /// Tries again after a network fault, throttling or a server's error. Any other status is a reply.
    pub(crate) fn send(&self, request: RequestBuilder) -> Result<Reply> {
        self.send_until(request, |_| true)
    }

    /// As [`Web::send`], for a service that reports throttling in its own way.
    pub(crate) fn send_until(&self, request: RequestBuilder, is_final: impl Fn(&Reply) -> bool) -> Result<Reply> {
        let request = request.build().map_err(|error| Error::caused("making a request", &error.without_url()))?;
        let mut wait = self.retries.first_wait;
        for _ in 0..self.retries.count {
            let asked = match block_on(self.follow(&request)) {
                Ok(reply) if !net::is_passing(reply.status.as_u16()) && is_final(&reply) => return Ok(reply),
                Ok(reply) => reply.retry_after,
                Err(_) => None,
            };
            tracing::debug!("trying {} {} again", request.method(), net::shown(request.url()));
            thread::sleep(asked.unwrap_or(wait.mul_f64(rand::random_range(1.0..1.5))).min(self.retries.longest_wait));
            wait = self.retries.longest_wait.min(wait * 2);
        }
        block_on(self.follow(&request))
    }

    /// Never turns a write into a `GET`, whose success would be taken for the write's.
    async fn follow(&self, original: &Request) -> Result<Reply> {
        let doing = || format!("{} {}", original.method(), net::shown(original.url()));
        let failed = |error: reqwest::Error| Error::caused(doing(), &error.without_url());
        let mut url = original.url().clone();
        for _ in 0..10 {
            let mut request =
                original.try_clone().ok_or_else(|| Error::Failed(format!("{}: not repeatable", doing())))?;
            if url.origin() != original.url().origin() {
                for secret in
                    [AUTHORIZATION.as_str(), "x-consul-token", "x-amz-security-token", "x-goog-encryption-key"]
                {
                    request.headers_mut().remove(secret);
                }
            }
            *request.url_mut() = url.clone();
            let response = self.client.execute(request).await.map_err(failed)?;
            let (status, header) = (response.status(), |name| response.headers().get(name)?.to_str().ok());
            let follows =
                matches!(status.as_u16(), 307 | 308) || (status.is_redirection() && original.method() == Method::GET);
            match header(LOCATION).filter(|_| follows).and_then(|location| url.join(location).ok()) {
                Some(next) => url = next,
                None => {
                    let retry_after = header(RETRY_AFTER).and_then(|text| text.parse().ok()).map(Duration::from_secs);
                    return Ok(Reply { status, retry_after, body: response.bytes().await.map_err(failed)? });
                }
            }
        }
        Err(Error::Failed(format!("{}: too many redirects", doing())))
    }
}

impl Reply {
    /// The reply if it is a success, else an error with the start of the server's explanation.
    pub(crate) fn success(self, doing: &str) -> Result<Self> {
        if self.status.is_success() {
            return Ok(self);
        }
        let text = String::from_utf8_lossy(&self.body[..self.body.len().min(600)]).replace(char::is_control, " ");
        Err(Error::Failed(format!("{doing}: the server answered {} {}", self.status, text.trim())))
    }

    pub(crate) fn json<T: DeserializeOwned>(self, doing: &str) -> Result<T> {
        serde_json::from_slice(&self.success(doing)?.body).map_err(|error| {
            Error::Failed(format!("{doing}: the answer is not the JSON that was expected, at line {}", error.line()))
        })
    }

    pub(crate) fn is_missing(&self) -> bool {
        self.status == StatusCode::NOT_FOUND
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.body).contains(text)
    }
}

/// Reads a setting that must be an HTTP or HTTPS address.
pub(crate) fn parse_url(name: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| invalid(name, "must be an address that starts with http:// or https://"))
}
