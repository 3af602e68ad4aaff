//! HTTP requests with time limits, size limits, and retries for faults that pass.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use net::{shown, tls};
use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde::de::DeserializeOwned;
use url::Url;

use super::netrc;
use crate::archive;
use crate::error::{Context, Error, Result, fail};
use crate::files::variable;
use crate::progress::{Event, Progress};

const MAX_DOCUMENT: u64 = 64 << 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Http {
    client: OnceLock<Result<Client>>,
}

/// An answer that was read whole.
pub(crate) struct Document {
    pub(crate) status: StatusCode,
    /// Where the answer came from, after redirects. Relative addresses in it start here.
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

enum Fault {
    Passing { cause: String, pause: Option<Duration> },
    Lasting(String),
}

impl Http {
    pub(crate) fn client(&self) -> Result<&Client> {
        self.client.get_or_init(new_client).as_ref().map_err(Error::clone)
    }

    /// Without a token, the request uses what `.netrc` has for the host.
    pub(crate) fn get(&self, url: &Url, token: Option<&str>) -> Result<Document> {
        self.with_retries(url, token, Document::read)
    }

    pub(crate) fn download(&self, url: &Url, path: &Path, progress: Progress) -> Result<()> {
        let result = self.with_retries(url, None, |mut response| {
            if response.status() != StatusCode::OK {
                return Err(Fault::Lasting(format!("the answer was {}", response.status())));
            }
            let unwritable = |error| Fault::Lasting(format!("cannot write {}: {error}", path.display()));
            let mut file = File::create(path).map_err(unwritable)?;
            let (total, mut done, mut buffer) = (response.content_length(), 0, vec![0; 1 << 17]);
            loop {
                let length = response.read(&mut buffer).map_err(broken)?;
                if length == 0 {
                    return Ok(());
                }
                done += length as u64;
                if done.max(total.unwrap_or(0)) > archive::MAX_BYTES {
                    return Err(Fault::Lasting(format!("it is over the limit of {} GiB", archive::MAX_BYTES >> 30)));
                }
                file.write_all(&buffer[..length]).map_err(unwritable)?;
                progress(Event::Downloading { done, total });
            }
        });
        progress(Event::DownloadEnded);
        result
    }

    fn request(&self, url: &Url, token: Option<&str>) -> Result<RequestBuilder> {
        let request = self.client()?.get(url.clone()).header("X-Terraform-Version", addrs::TERRAFORM_VERSION);
        Ok(match token {
            Some(token) => request.bearer_auth(token),
            None => match url.host_str().filter(|_| url.username().is_empty()).and_then(netrc::login) {
                Some((user, password)) => request.basic_auth(user, Some(password)),
                None => request,
            },
        })
    }

    fn with_retries<T>(
        &self,
        url: &Url,
        token: Option<&str>,
        read: impl Fn(Response) -> Result<T, Fault>,
    ) -> Result<T> {
        let retries: u32 = variable("TF_REGISTRY_DISCOVERY_RETRY").and_then(|text| text.parse().ok()).unwrap_or(3);
        let (mut attempts, mut back_off) = (1, Duration::from_millis(250));
        loop {
            tracing::debug!("GET {}", shown(url));
            match send(self.request(url, token)?).and_then(&read) {
                Ok(value) => return Ok(value),
                Err(Fault::Passing { cause, pause }) if attempts <= retries => {
                    tracing::warn!("trying {} again: {cause}", shown(url));
                    let jitter = rand::random_range(1.0..1.25);
                    std::thread::sleep(pause.unwrap_or(back_off.mul_f64(jitter)).min(LONGEST_PAUSE));
                    (attempts, back_off) = (attempts + 1, (back_off * 2).min(LONGEST_PAUSE));
                }
                Err(Fault::Passing { cause, .. }) if attempts > 1 => {
                    fail!("cannot get {} in {attempts} attempts: {cause}", shown(url))
                }
                Err(Fault::Passing { cause, .. } | Fault::Lasting(cause)) => {
                    fail!("cannot get {}: {cause}", shown(url))
                }
            }
        }
    }
}

fn new_client() -> Result<Client> {
    let seconds = variable("TF_REGISTRY_CLIENT_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
    let mut agent = format!("Terraform/{} Tuff/{}", addrs::TERRAFORM_VERSION, env!("CARGO_PKG_VERSION"));
    agent.extend(variable("TF_APPEND_USER_AGENT").map(|extra| format!(" {}", extra.trim())));
    let step = || "cannot set up HTTP".to_owned();
    Client::builder()
        .tls_backend_preconfigured(tls::client_config(tls::Options::default()).context(step)?)
        .proxy(net::Proxies::from_environment().into())
        .user_agent(agent)
        // A Referer would hand the signed query of one address to the next host.
        .referer(false)
        .timeout(Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(30).into()))
        .build()
        .context(step)
}

fn send(request: RequestBuilder) -> Result<Response, Fault> {
    let response = request.send().map_err(|error| {
        let malformed = error.is_builder() || error.is_redirect();
        let cause = causes(&error.without_url());
        if malformed || cause.contains("certificate") {
            Fault::Lasting(cause)
        } else {
            Fault::Passing { cause, pause: None }
        }
    })?;
    let status = response.status();
    if net::is_passing(status.as_u16()) {
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        return Err(Fault::Passing {
            cause: format!("the answer was {status}"),
            pause: seconds.map(Duration::from_secs),
        });
    }
    Ok(response)
}

fn broken(error: io::Error) -> Fault {
    let cause = match error.downcast::<reqwest::Error>() {
        Ok(error) => causes(&error.without_url()),
        Err(error) => causes(&error),
    };
    Fault::Passing { cause, pause: None }
}

/// An error and its sources, in the words that wrappers such as Terragrunt look for before they try again.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    net::causes(error)
        .replace("Connection reset by peer", "connection reset by peer")
        .replace("operation timed out", "context deadline exceeded")
}

impl Document {
    fn read(response: Response) -> Result<Self, Fault> {
        let (status, url, headers) = (response.status(), response.url().clone(), response.headers().clone());
        let mut body = Vec::new();
        if response.take(MAX_DOCUMENT + 1).read_to_end(&mut body).map_err(broken)? as u64 > MAX_DOCUMENT {
            return Err(Fault::Lasting(format!("the answer is over the limit of {} MiB", MAX_DOCUMENT >> 20)));
        }
        Ok(Self { status, url, headers, body })
    }

    pub(crate) fn is_missing(&self) -> bool {
        self.status == StatusCode::NOT_FOUND
    }

    pub(crate) fn successful(self) -> Result<Self> {
        let (url, status) = (shown(&self.url), self.status);
        match status.as_u16() {
            200..=299 => Ok(self),
            401 | 403 => fail!("{url} answered {status}; check the host's credentials, or run \"terraform login\""),
            _ => fail!("{url} answered {status}"),
        }
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).context(|| format!("the answer from {} is not valid", shown(&self.url)))
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
    }

    /// An address that the answer gave.
    pub(crate) fn resolve(&self, reference: &str) -> Result<Url> {
        resolve(&self.url, reference)
    }
}

pub(crate) fn resolve(base: &Url, reference: &str) -> Result<Url> {
    let url = base.join(reference).context(|| format!("{} gave an invalid address", shown(base)))?;
    if !matches!(url.scheme(), "http" | "https") {
        fail!("{} gave a {}: address where only http: and https: are allowed", shown(base), url.scheme());
    }
    Ok(url)
}
