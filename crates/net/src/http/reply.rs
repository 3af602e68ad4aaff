//! What a server has answered.

use std::io::{self, Read};
use std::time::Duration;

use bytes::{Buf, Bytes};
use flate2::read::MultiGzDecoder;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http::{HeaderMap, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use serde::de::DeserializeOwned;
use url::Url;

use crate::error::{Error, Fault, Result};

/// A body that is still arriving.
pub type Body = Box<dyn Read>;

pub struct Reply<B = Bytes> {
    pub status: StatusCode,
    /// Where the answer came from, after redirects.
    pub url: Url,
    pub headers: HeaderMap,
    pub body: B,
    /// Whether the request was sent before. It may have taken effect then, and be refused now for that reason.
    pub is_repeat: bool,
}

impl<B> Reply<B> {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
    }

    pub fn is_missing(&self) -> bool {
        self.status == StatusCode::NOT_FOUND
    }

    fn with_body<C>(self, body: C) -> Reply<C> {
        Reply { status: self.status, url: self.url, headers: self.headers, body, is_repeat: self.is_repeat }
    }
}

impl Reply<Body> {
    pub(super) fn new(url: Url, response: Response<Incoming>, patience: Duration) -> Self {
        let (mut head, incoming) = response.into_parts();
        // A bucket that serves stored files compresses without being asked.
        let is_compressed = !incoming.is_end_stream()
            && head.headers.get(CONTENT_ENCODING).is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"gzip"));
        let mut body: Body = Box::new(Arriving { incoming, piece: Bytes::new(), patience });
        if is_compressed {
            head.headers.remove(CONTENT_LENGTH);
            body = Box::new(MultiGzDecoder::new(body));
        }
        Self { status: head.status, url, headers: head.headers, body, is_repeat: false }
    }

    /// Reads a body of at most so many bytes.
    pub fn whole(mut self, limit: u64) -> Result<Reply> {
        let mut body = Vec::new();
        if (&mut self.body).take(limit.saturating_add(1)).read_to_end(&mut body)? as u64 > limit {
            return Err(Error::lasting(format!("the answer is over the limit of {} MiB", limit >> 20)));
        }
        Ok(self.with_body(body.into()))
    }
}

impl From<Reply> for Reply<Body> {
    fn from(reply: Reply) -> Self {
        let body = reply.body.clone().reader();
        reply.with_body(Box::new(body))
    }
}

impl Reply {
    /// The reply if it is a success, else an error with the start of the server's explanation.
    pub fn success(self, doing: &str) -> Result<Self> {
        if self.status.is_success() { Ok(self) } else { Err(self.error(Fault::Refused).during(doing)) }
    }

    /// The body of a success. The error does not quote it, since it may hold secrets.
    pub fn json<T: DeserializeOwned>(self, doing: &str) -> Result<T> {
        serde_json::from_slice(&self.success(doing)?.body).map_err(|error| {
            Error::lasting(format!("{doing}: the answer is not the JSON that was expected, at line {}", error.line()))
        })
    }

    pub(super) fn error(&self, fault: Fault) -> Error {
        let text = String::from_utf8_lossy(&self.body[..self.body.len().min(600)]).replace(char::is_control, " ");
        Error { fault, text: format!("the server answered {} {}", self.status, text.trim()).trim_end().into() }
    }
}

struct Arriving {
    incoming: Incoming,
    piece: Bytes,
    patience: Duration,
}

impl Read for Arriving {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.is_empty() {
            let frame = within(self.patience, async { self.incoming.frame().await.transpose() });
            let Some(frame) = frame.map_err(io::Error::other)? else { return Ok(0) };
            self.piece = frame.into_data().unwrap_or_default();
        }
        (&mut self.piece).reader().read(buffer)
    }
}

pub(super) fn within<T, E>(patience: Duration, step: impl Future<Output = Result<T, E>>) -> Result<T>
where
    E: std::error::Error + 'static,
{
    crate::block_on(async {
        tokio::time::timeout(patience, step).await.map_err(io::Error::from)?.map_err(|error| Error::broken(&error))
    })
}
