//! HTTP for the remote backends: proxies, certificates, redirects, and trying again after passing faults.

use std::convert::Infallible;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use net::Proxies;
use net::tls::{self, Authorities, Verification};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, LOCATION, RETRY_AFTER};
use reqwest::{Client, Method, Request, RequestBuilder, StatusCode, redirect};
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
    pub proxies: Option<Proxies>,
    /// For requests that are signed for one address.
    pub ignores_redirects: bool,
    pub retries: Retries,
    /// For a service that reports passing faults in its own way.
    pub is_passing: Option<fn(&Reply) -> bool>,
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

impl Retries {
    /// The wait after this many earlier tries, or what the server asked for.
    pub(crate) fn wait(&self, tries: u32, asked: Option<Duration>) {
        let usual = self.first_wait.saturating_mul(2_u32.saturating_pow(tries)).min(self.longest_wait);
        thread::sleep(asked.unwrap_or(usual.mul_f64(rand::random_range(1.0..1.5))).min(self.longest_wait));
    }
}

#[derive(Clone)]
pub(crate) struct Web {
    pub client: Client,
    pub retries: Retries,
    is_passing: fn(&Reply) -> bool,
    ignores_redirects: bool,
}

pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: Bytes,
    /// Whether the request was sent before. It may have taken effect then, and be refused now for that reason.
    pub is_repeat: bool,
    headers: HeaderMap,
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
            .proxy(options.proxies.unwrap_or_else(Proxies::from_environment).into())
            .tls_backend_preconfigured(config.map_err(|error| failed(&error))?);
        Ok(Self {
            client: builder.build().map_err(|error| failed(&error))?,
            retries: options.retries,
            is_passing: options.is_passing.unwrap_or(|_| false),
            ignores_redirects: options.ignores_redirects,
        })
    }

    /// For a metadata service. Through a proxy, it would answer with the identity of the proxy's machine.
    pub(crate) fn direct() -> Result<Self> {
        Self::new(WebOptions { proxies: Some(Proxies::default()), ..WebOptions::default() })
    }

    pub(crate) fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.client.request(method, url)
    }

    /// Tries again after a network fault, throttling or a server's error. Any other status is a reply.
    pub(crate) fn send(&self, request: RequestBuilder) -> Result<Reply> {
        let Ok(reply) = self.send_unless(request, || Ok(None::<Infallible>))?;
        Ok(reply)
    }

    /// As [`Web::send`], for a request that could undo what others do between its tries. It is repeated only while
    /// `objection` finds nothing, and otherwise that is given.
    pub(crate) fn send_unless<T>(
        &self,
        request: RequestBuilder,
        objection: impl Fn() -> Result<Option<T>>,
    ) -> Result<Result<Reply, T>> {
        let request = request.build().map_err(|error| Error::caused("making a request", &error.without_url()))?;
        let mut tries = 0;
        loop {
            let outcome = block_on(self.follow(&request)).map(|reply| Reply { is_repeat: tries > 0, ..reply });
            let is_passing = |reply: &Reply| net::is_passing(reply.status.as_u16()) || (self.is_passing)(reply);
            if tries == self.retries.count || outcome.as_ref().is_ok_and(|reply| !is_passing(reply)) {
                return outcome.map(Ok);
            }
            tracing::debug!("trying {} {} again", request.method(), net::shown(request.url()));
            let asked = outcome.ok().and_then(|reply| reply.header(&RETRY_AFTER)?.parse().ok());
            self.retries.wait(tries, asked.map(Duration::from_secs));
            if let Some(objection) = objection()? {
                return Ok(Err(objection));
            }
            tries += 1;
        }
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
                for secret in [AUTHORIZATION.as_str(), "x-consul-token", "x-goog-encryption-key"] {
                    request.headers_mut().remove(secret);
                }
            }
            *request.url_mut() = url.clone();
            let response = self.client.execute(request).await.map_err(failed)?;
            let (status, header) = (response.status(), |name| response.headers().get(name)?.to_str().ok());
            let follows =
                matches!(status.as_u16(), 307 | 308) || (status.is_redirection() && original.method() == Method::GET);
            match header(LOCATION).filter(|_| follows && !self.ignores_redirects).and_then(|to| url.join(to).ok()) {
                Some(next) if url.scheme() == "https" && next.scheme() != "https" => {
                    return Err(Error::Failed(format!(
                        "{}: redirected to {}, without TLS",
                        doing(),
                        net::shown(&next)
                    )));
                }
                Some(next) => url = next,
                None => {
                    let headers = response.headers().clone();
                    return Ok(Reply {
                        status,
                        headers,
                        is_repeat: false,
                        body: response.bytes().await.map_err(failed)?,
                    });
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
        let cause = format!("{doing}: the server answered {} {}", self.status, text.trim());
        Err(if net::is_passing(self.status.as_u16()) { Error::Failed(cause) } else { Error::Refused(cause) })
    }

    pub(crate) fn json<T: DeserializeOwned>(self, doing: &str) -> Result<T> {
        serde_json::from_slice(&self.success(doing)?.body).map_err(|error| {
            Error::Failed(format!("{doing}: the answer is not the JSON that was expected, at line {}", error.line()))
        })
    }

    pub(crate) fn header(&self, name: &HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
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
