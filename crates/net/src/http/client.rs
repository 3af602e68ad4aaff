//! Sending a request, and trying again after passing faults.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use backon::BackoffBuilder;
use bytes::Bytes;
use http_body_util::Full;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};

use super::connector::Connector;
use super::reply::within;
use super::{Body, Redirects, Reply, Request};
use crate::error::{Error, Fault, Result};
use crate::{Proxies, Retries, tls};

const MAX_REDIRECTS: usize = 10;
const MAX_REFUSAL: u64 = 64 << 20;

pub struct Options {
    pub tls: tls::Options,
    pub proxies: Proxies,
    /// A Unix socket that takes every request, whatever host it names.
    pub socket: Option<PathBuf>,
    pub redirects: Redirects,
    pub retries: Retries,
    /// How long to wait for an answer, and then for each piece of it.
    pub patience: Duration,
    /// For a service that reports passing faults in its own way. It is asked about each reply that is no success.
    pub is_passing: fn(&Reply) -> bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tls: tls::Options::default(),
            proxies: Proxies::from_environment(),
            socket: None,
            redirects: Redirects::default(),
            retries: Retries::default(),
            patience: Duration::from_secs(600),
            is_passing: |_| false,
        }
    }
}

/// Every call blocks. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    pool: legacy::Client<Connector, Full<Bytes>>,
    options: Arc<Options>,
}

impl Client {
    pub fn new(options: Options) -> Result<Self> {
        let pool = (legacy::Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()))
            .http1_title_case_headers(true)
            .build(Connector::new(&options)?);
        Ok(Self { pool, options: Arc::new(options) })
    }

    /// For a metadata service. Through a proxy, it would answer with the identity of the proxy's machine.
    pub fn direct(retries: Retries, patience: Duration) -> Result<Self> {
        Self::new(Options { proxies: Proxies::default(), retries, patience, ..Options::default() })
    }

    /// Tries again after a network fault, throttling or a server's error. Any other status is a reply.
    pub fn send(&self, request: &Request) -> Result<Reply> {
        let Ok(reply) = self.send_unless(request, || None::<Infallible>)?;
        Ok(reply)
    }

    /// As [`Client::send`], for a request that could undo what others do between its tries. It is repeated only while
    /// `objection` finds nothing, and otherwise that is given.
    pub fn send_unless<T>(&self, request: &Request, objection: impl Fn() -> Option<T>) -> Result<Result<Reply, T>> {
        self.repeat(request, |is_repeat| match is_repeat.then(&objection).flatten() {
            Some(objection) => Ok(Err(objection)),
            None => Ok(Ok(Reply { is_repeat, ..self.attempt(request)?.whole(u64::MAX)? })),
        })
    }

    /// As [`Client::send`], for an answer that is read as it arrives. If it breaks off, `read` starts on another.
    pub fn stream<T>(&self, request: &Request, mut read: impl FnMut(Reply<Body>) -> Result<T>) -> Result<T> {
        self.repeat(request, |is_repeat| read(Reply { is_repeat, ..self.attempt(request)? }))
    }

    /// A loop of ours, since `backon`'s blocking one cannot take the pause that a server asks for.
    fn repeat<T>(&self, request: &Request, mut attempt: impl FnMut(bool) -> Result<T>) -> Result<T> {
        let retries = self.options.retries;
        let (mut waits, mut tries) = (retries.build(), 1);
        loop {
            tracing::debug!("{request}");
            let error = match attempt(tries > 1) {
                Ok(outcome) => return Ok(outcome),
                Err(error) => error,
            };
            match (error.fault, waits.next()) {
                (Fault::Passing(asked), Some(usual)) => {
                    tracing::warn!("trying {request} again: {error}");
                    thread::sleep(asked.unwrap_or(usual).min(retries.longest_wait));
                }
                _ if tries > 1 => return Err(error.during(format_args!("{request}, after {tries} attempts"))),
                _ => return Err(error.during(request)),
            }
            tries += 1;
        }
    }

    fn attempt(&self, request: &Request) -> Result<Reply<Body>> {
        let reply = self.follow(request.clone())?;
        if reply.status.is_success() {
            return Ok(reply);
        }
        let reply = reply.whole(MAX_REFUSAL)?;
        if matches!(reply.status.as_u16(), 408 | 429 | 500 | 502..=599) || (self.options.is_passing)(&reply) {
            let asked = reply.header("retry-after").and_then(|seconds| seconds.parse().ok());
            return Err(reply.error(Fault::Passing(asked.map(Duration::from_secs))));
        }
        Ok(reply.into())
    }

    fn follow(&self, mut request: Request) -> Result<Reply<Body>> {
        let Options { proxies, redirects, patience, .. } = &*self.options;
        for _ in 0..=MAX_REDIRECTS {
            let response = within(*patience, self.pool.request(request.message(proxies)?))?;
            let reply = Reply::new(request.url.clone(), response, *patience);
            match redirects.next(request, &reply)? {
                Some(next) => request = next,
                None => return Ok(reply),
            }
        }
        Err(Error::lasting("too many redirects"))
    }
}
