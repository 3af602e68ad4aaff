//! Reaching a host through an HTTP or SOCKS5 proxy.

use std::error::Error;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{HOST, PROXY_AUTHORIZATION};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_socks::tcp::Socks5Stream;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

type Opened = Result<Box<dyn Stream>, Box<dyn Error + Send + Sync>>;

/// How to ask a proxy for a connection.
pub struct Tunnel {
    pub is_socks: bool,
    /// A user name and a password.
    pub login: Option<(String, String)>,
}

impl Tunnel {
    /// The proxy looks the host's name up.
    pub async fn open(&self, proxy: impl Stream, host: &str, port: u16) -> io::Result<Box<dyn Stream>> {
        let opened =
            if self.is_socks { self.socks(proxy, host, port).await } else { self.http(proxy, host, port).await };
        opened.map_err(|error| io::Error::other(format!("the proxy failed: {}", crate::causes(&*error))))
    }

    pub(crate) fn authorization(&self) -> Option<String> {
        self.login.as_ref().map(|(user, password)| basic(user, password))
    }

    async fn http(&self, proxy: impl Stream, host: &str, port: u16) -> Opened {
        let authority = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        let mut request = http::Request::connect(&authority).header(HOST, &authority);
        if let Some(authorization) = self.authorization() {
            request = request.header(PROXY_AUTHORIZATION, authorization);
        }
        let (mut sender, connection) =
            hyper::client::conn::http1::Builder::new().title_case_headers(true).handshake(TokioIo::new(proxy)).await?;
        tokio::spawn(connection.with_upgrades());
        let response = sender.send_request(request.body(String::new())?).await?;
        if !response.status().is_success() {
            return Err(format!("it answered with status {}", response.status()).into());
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await?)))
    }

    async fn socks(&self, proxy: impl Stream, host: &str, port: u16) -> Opened {
        Ok(Box::new(match &self.login {
            Some((user, password)) => {
                Socks5Stream::connect_with_password_and_socket(proxy, (host, port), user, password).await?
            }
            None => Socks5Stream::connect_with_socket(proxy, (host, port)).await?,
        }))
    }
}

pub(crate) fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}
