//! A request as plain data, which can be signed, sent again and sent elsewhere.

use std::fmt;

use bytes::Bytes;
use http::Method;
use http_body_util::Full;
use url::{Position, Url, form_urlencoded};

use crate::error::{Error, Result};
use crate::tunnel::basic;
use crate::{Proxies, address, proxy};

const AUTHORIZATION: &str = "authorization";

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub body: Bytes,
    exact_path: Option<String>,
    is_path_secret: bool,
    headers: Vec<Header>,
}

#[derive(Clone)]
struct Header {
    name: String,
    value: String,
    is_secret: bool,
}

impl Request {
    /// A user and a password in the address are sent unless other credentials are given.
    pub fn new(method: Method, url: Url) -> Self {
        let login = address::login(&url);
        let request =
            Self { method, url, body: Bytes::new(), exact_path: None, is_path_secret: false, headers: Vec::new() }
                .header("user-agent", concat!("Tuff/", env!("CARGO_PKG_VERSION")));
        login.iter().fold(request, |request, (user, password)| request.basic_auth(user, password))
    }

    pub fn get(url: Url) -> Self {
        Self::new(Method::GET, url)
    }

    pub fn post(url: Url) -> Self {
        Self::new(Method::POST, url)
    }

    /// Replaces the address's path with one that is already escaped, and may have `.` and `..` parts.
    pub fn exact_path(self, path: String) -> Self {
        Self { exact_path: Some(path), ..self }
    }

    /// For an address that is itself a credential, so that no log or error quotes its path.
    pub fn secret_path(self) -> Self {
        Self { is_path_secret: true, ..self }
    }

    /// Adds a parameter, if it has a value.
    pub fn query<'a>(mut self, name: &str, value: impl Into<Option<&'a str>>) -> Self {
        if let Some(value) = value.into() {
            self.url.query_pairs_mut().append_pair(name, value);
        }
        self
    }

    /// Replaces any header of this name.
    pub fn header(self, name: &str, value: impl Into<String>) -> Self {
        self.with(Header { name: name.to_ascii_lowercase(), value: value.into(), is_secret: false })
    }

    pub fn headers(self, headers: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>) -> Self {
        headers.into_iter().fold(self, |request, (name, value)| request.header(name.as_ref(), value))
    }

    /// Adds a header beside any others of its name.
    pub fn another_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push(Header { name: name.to_ascii_lowercase(), value: value.into(), is_secret: false });
        self
    }

    /// A header that does not follow a redirect to another host.
    pub fn secret_header(self, name: &str, value: impl Into<String>) -> Self {
        self.with(Header { name: name.to_ascii_lowercase(), value: value.into(), is_secret: true })
    }

    pub fn bearer_auth(self, token: &str) -> Self {
        self.secret_header(AUTHORIZATION, format!("Bearer {token}"))
    }

    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        self.secret_header(AUTHORIZATION, basic(user, password))
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn json(self, body: &serde_json::Value) -> Self {
        self.header("content-type", "application/json").body(body.to_string())
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.header("content-type", "application/x-www-form-urlencoded").body(body)
    }

    /// The address as it is sent.
    pub fn address(&self) -> String {
        let (url, query) = (&self.url, &self.url[Position::AfterPath..Position::AfterQuery]);
        format!("{}://{}{}{query}", url.scheme(), crate::host_and_port(url), self.path())
    }

    pub fn path(&self) -> &str {
        self.exact_path.as_deref().unwrap_or(self.url.path())
    }

    /// The names are in lower case.
    pub fn all_headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|header| (&*header.name, &*header.value))
    }

    fn with(mut self, header: Header) -> Self {
        self.headers.retain(|other| other.name != header.name);
        self.headers.push(header);
        self
    }

    pub(super) fn without_secrets(mut self) -> Self {
        self.headers.retain(|header| !header.is_secret);
        self
    }

    pub(super) fn sent_to(self, url: Url) -> Self {
        Self { url, exact_path: None, ..self }
    }

    pub(super) fn message(&self, proxies: &Proxies) -> Result<http::Request<Full<Bytes>>> {
        if !matches!(self.url.scheme(), "http" | "https") {
            return Err(Error::lasting(format!("{} is not an HTTP address", crate::shown(&self.url))));
        }
        let message = http::Request::builder().method(&self.method).uri(self.address());
        let mut message = self.all_headers().fold(message, |message, (name, value)| message.header(name, value));
        if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            // Google and Azure refuse an empty body whose length is not given.
            message.headers_mut().map(|headers| headers.insert("content-length", self.body.len().into()));
        }
        let forwarder = proxies.choose(&self.url).filter(|proxy| proxy::forwards(proxy, &self.url));
        if let Some(authorization) = forwarder.and_then(|proxy| proxy::tunnel(proxy).authorization()) {
            message = message.header("proxy-authorization", authorization);
        }
        message.body(Full::new(self.body.clone())).map_err(|error| Error::lasting(error.to_string()))
    }
}

/// Shows no credentials.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.is_path_secret { "/…" } else { self.path() };
        write!(f, "{} {}://{}{path}", self.method, self.url.scheme(), crate::host_and_port(&self.url))
    }
}
