//! Making a connection for the client: to the server or its proxy, through a tunnel, and with TLS.

use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http::Uri;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::TlsConnector;
use tower_service::Service;
use url::Url;

use super::Options;
use crate::error::Result;
use crate::{Proxies, Stream, proxy, tls};

const CONNECT_TIME: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Connector {
    tcp: HttpConnector,
    tls: TlsConnector,
    server_name: Option<String>,
    proxies: Arc<Proxies>,
    socket: Option<PathBuf>,
}

pub(super) struct Link {
    stream: Box<dyn Stream>,
    /// Whether it ends at a proxy, which must be told the whole address with each request.
    is_forwarded: bool,
}

impl Connector {
    pub(super) fn new(options: &Options) -> Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(Duration::from_secs(15)));
        tcp.set_keepalive_interval(Some(Duration::from_secs(15)));
        tcp.set_connect_timeout(Some(CONNECT_TIME));
        let tls = Arc::new(tls::client_config(&options.tls)?).into();
        Ok(Self {
            tcp,
            tls,
            server_name: options.tls.server_name.clone(),
            proxies: Arc::new(options.proxies.clone()),
            socket: options.socket.clone(),
        })
    }

    async fn connect(self, server: Uri) -> io::Result<Link> {
        let server = Url::parse(&server.to_string()).map_err(io::Error::other)?;
        let stream = match self.proxies.choose(&server) {
            None => self.dial(&server).await?,
            Some(proxy) => {
                let stream = self.secure(self.dial(proxy).await?, proxy, None).await?;
                if proxy::forwards(proxy, &server) {
                    return Ok(Link { stream, is_forwarded: true });
                }
                proxy::tunnel(proxy).open(stream, host(&server), port(&server)).await?
            }
        };
        Ok(Link { stream: self.secure(stream, &server, self.server_name.as_deref()).await?, is_forwarded: false })
    }

    async fn dial(&self, url: &Url) -> io::Result<Box<dyn Stream>> {
        if let Some(socket) = &self.socket {
            return Ok(Box::new(tokio::net::UnixStream::connect(socket).await?));
        }
        let address = format!("http://{}:{}", url.host_str().unwrap_or_default(), port(url));
        let stream = self.tcp.clone().call(address.parse().map_err(io::Error::other)?).await;
        Ok(Box::new(stream.map_err(io::Error::other)?.into_inner()))
    }

    async fn secure(&self, stream: Box<dyn Stream>, url: &Url, name: Option<&str>) -> io::Result<Box<dyn Stream>> {
        if url.scheme() != "https" {
            return Ok(stream);
        }
        let name = ServerName::try_from(name.unwrap_or(host(url)).to_owned()).map_err(io::Error::other)?;
        Ok(Box::new(tokio::time::timeout(CONNECT_TIME, self.tls.connect(name, stream)).await??))
    }
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}

/// Only a SOCKS proxy has a scheme whose port is not known.
fn port(url: &Url) -> u16 {
    url.port_or_known_default().unwrap_or(1080)
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Link>;
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<TokioIo<Link>>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        let link = self.clone().connect(server);
        Box::pin(async { link.await.map(TokioIo::new) })
    }
}

impl Connection for Link {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_forwarded)
    }
}

impl AsyncRead for Link {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Link {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
