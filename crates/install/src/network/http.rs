//! Documents and downloads, with their limits on time and size.

use std::fs::File;
use std::io::{Read, Write};
use std::ops::Deref;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use diag::PROGRAM;
use net::{Body, Client, Redirects, Reply, Request, Retries, StatusCode, shown};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::netrc;
use crate::archive;
use crate::error::{Context, Result, fail};
use crate::hash::Hashing;
use crate::progress::{Event, Progress};

const MAX_DOCUMENT: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Http {
    client: OnceLock<Result<Client, net::Error>>,
}

/// An answer that was read whole.
pub(crate) struct Document {
    reply: Reply,
    /// The address before any redirect.
    pub(crate) asked: Url,
}

impl Http {
    fn client(&self) -> Result<&Client> {
        self.client.get_or_init(new_client).as_ref().map_err(|error| error.clone().into())
    }

    /// Without a token, the request uses what `.netrc` has for the host.
    pub(crate) fn get(&self, url: &Url, token: Option<&str>) -> Result<Document> {
        self.send(signed_in(url, token))
    }

    pub(crate) fn send(&self, request: Request) -> Result<Document> {
        let asked = request.url.clone();
        Ok(Document { asked, reply: self.client()?.stream(&introduced(request), |reply| reply.whole(MAX_DOCUMENT))? })
    }

    /// Returns the SHA-256 of the file.
    pub(crate) fn download(&self, url: &Url, path: &Path, progress: Progress) -> Result<Vec<u8>> {
        self.save(signed_in(url, None), path, progress)
    }

    pub(crate) fn save(&self, request: Request, path: &Path, progress: Progress) -> Result<Vec<u8>> {
        let result = self.client()?.stream(&introduced(request), |reply| save(reply, path, progress));
        progress(Event::DownloadEnded);
        Ok(result?)
    }
}

fn new_client() -> Result<Client, net::Error> {
    let number = |name| sys::env::text(name).and_then(|text| text.parse::<u32>().ok());
    let seconds = number("TF_REGISTRY_CLIENT_TIMEOUT").filter(|&seconds| seconds > 0).unwrap_or(30);
    let retries =
        Retries::times(number("TF_REGISTRY_DISCOVERY_RETRY").max(number("TF_PROVIDER_DOWNLOAD_RETRY")).unwrap_or(3));
    Client::new(net::Options {
        redirects: Redirects::Anywhere,
        retries: Retries { longest_wait: Duration::from_secs(30), ..retries },
        patience: Duration::from_secs(seconds.into()),
        ..net::Options::default()
    })
}

fn introduced(request: Request) -> Request {
    let mut agent = format!("Terraform/{} Tuff/{}", addrs::TERRAFORM_VERSION, env!("CARGO_PKG_VERSION"));
    agent.extend(sys::env::text("TF_APPEND_USER_AGENT").map(|extra| format!(" {}", extra.trim())));
    request.header("User-Agent", agent).header("X-Terraform-Version", addrs::TERRAFORM_VERSION)
}

fn signed_in(url: &Url, token: Option<&str>) -> Request {
    let request = Request::get(url.clone());
    match token {
        Some(token) => request.bearer_auth(token),
        None => match url.host_str().filter(|_| url.username().is_empty()).and_then(netrc::login) {
            Some((user, password)) => request.basic_auth(&user, &password),
            None => request,
        },
    }
}

pub(crate) fn save(reply: Reply<Body>, path: &Path, progress: Progress) -> Result<Vec<u8>, net::Error> {
    if reply.status != StatusCode::OK {
        return Err(net::Error::lasting(format!("the server answered {}", reply.status)));
    }
    let unwritable = |error| net::Error::lasting(format!("cannot write {}: {error}", path.display()));
    let mut file = File::create(path).map_err(unwritable)?;
    let total = reply.header("Content-Length").and_then(|length| length.parse().ok());
    let (mut body, mut done, mut buffer) = (Hashing::new(reply.body), 0, vec![0; 1 << 17]);
    loop {
        let length = body.read(&mut buffer)?;
        if length == 0 {
            return Ok(body.sum());
        }
        done += length as u64;
        if done.max(total.unwrap_or(0)) > archive::MAX_BYTES {
            return Err(net::Error::lasting(format!("it is over the limit of {} GiB", archive::MAX_BYTES >> 30)));
        }
        file.write_all(&buffer[..length]).map_err(unwritable)?;
        progress(Event::Downloading { done, total });
    }
}

impl Deref for Document {
    type Target = Reply;

    fn deref(&self) -> &Reply {
        &self.reply
    }
}

impl Document {
    pub(crate) fn successful(self) -> Result<Self> {
        let (url, status) = (shown(&self.url), self.status);
        match status.as_u16() {
            200..=299 => Ok(self),
            401 | 403 => fail!("{url} answered {status}; check the host's credentials, or run \"{PROGRAM} login\""),
            _ => fail!("{url} answered {status}"),
        }
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let parsed = serde_json::from_slice(&self.body).map(evened).and_then(serde_json::from_value);
        parsed.context(|| format!("the answer from {} is not valid", shown(&self.url)))
    }

    /// An address that the answer gave.
    pub(crate) fn resolve(&self, reference: &str) -> Result<Url> {
        resolve(&self.url, reference)
    }
}

/// Go matches the names of fields in any case, and passes over nulls. Keys such as versions and hosts stay as they are.
fn evened(value: Value) -> Value {
    let is_field = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let member = |(name, value): (String, Value)| match is_field(&name) {
        true => (!value.is_null()).then(|| (name.to_lowercase(), evened(value))),
        false => Some((name, evened(value))),
    };
    match value {
        Value::Object(members) => Value::Object(members.into_iter().filter_map(member).collect()),
        Value::Array(items) => items.into_iter().filter(|item| !item.is_null()).map(evened).collect(),
        value => value,
    }
}

pub(crate) fn resolve(base: &Url, reference: &str) -> Result<Url> {
    let url = base.join(reference).context(|| format!("{} gave an invalid address", shown(base)))?;
    if !matches!(url.scheme(), "http" | "https") {
        fail!("{} gave a {}: address where only http: and https: are allowed", shown(base), url.scheme());
    }
    Ok(url)
}
