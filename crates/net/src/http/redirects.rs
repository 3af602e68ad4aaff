//! Which redirects are followed, and where credentials may go.

use http::Method;
use url::Url;

use super::{Body, Reply, Request};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Redirects {
    /// For requests that are signed for one address.
    Ignored,
    #[default]
    KeepingTls,
    /// Also from HTTPS to HTTP, as downloads may need.
    Anywhere,
}

impl Redirects {
    /// Never turns a write into a `GET`, whose success would be taken for the write's.
    pub(super) fn next(self, request: Request, reply: &Reply<Body>) -> Result<Option<Request>> {
        let follows = match reply.status.as_u16() {
            _ if self == Self::Ignored => false,
            301..=303 => matches!(request.method, Method::GET | Method::HEAD),
            status => matches!(status, 307 | 308),
        };
        let Some(url) = reply.header("location").filter(|_| follows).and_then(|to| request.url.join(to).ok()) else {
            return Ok(None);
        };
        let keeps_tls = request.url.scheme() != "https" || url.scheme() == "https";
        if self == Self::KeepingTls && !keeps_tls {
            return Err(Error::lasting(format!("redirected to {}, without TLS", crate::shown(&url))));
        }
        let is_trusted = keeps_tls && is_at_or_under(&url, &request.url);
        // Where only downloads are expected, a body is a credential.
        if self == Self::Anywhere && !is_trusted && !request.body.is_empty() {
            return Ok(None);
        }
        Ok(Some(if is_trusted { request } else { request.without_secrets() }.sent_to(url)))
    }
}

/// The port does not count, as in Go.
fn is_at_or_under(url: &Url, parent: &Url) -> bool {
    let is_under = |(name, parent)| str::ends_with(name, &format!(".{parent}"));
    url.host() == parent.host() || url.domain().zip(parent.domain()).is_some_and(is_under)
}
