//! Reaching a host through an HTTP or SOCKS5 proxy.

use std::io::{Error, Result};
use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const MAX_HEADER_BYTES: usize = 16 << 10;

pub(crate) struct Proxy {
    pub(crate) is_socks: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
    /// A user name and a password.
    pub(crate) login: Option<(String, String)>,
}

impl Proxy {
    pub(super) async fn tunnel(&self, host: &str, port: u16) -> Result<TcpStream> {
        let tunnel = async {
            let mut stream = TcpStream::connect((self.host.as_str(), self.port)).await?;
            if self.is_socks {
                self.socks(&mut stream, host, port).await?;
            } else {
                self.http(&mut stream, host, port).await?;
            }
            Ok(stream)
        };
        tunnel.await.map_err(|error: Error| Error::other(format!("the proxy failed: {error}")))
    }

    async fn http(&self, stream: &mut TcpStream, host: &str, port: u16) -> Result<()> {
        if host.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(Error::other("the host's name has a space or a control character in it"));
        }
        let authority = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        let login = self.login.as_ref().map(|(user, password)| BASE64_STANDARD.encode(format!("{user}:{password}")));
        let login = login.map(|login| format!("Proxy-Authorization: Basic {login}\r\n")).unwrap_or_default();
        stream
            .write_all(format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{login}\r\n").as_bytes())
            .await?;
        // A byte at a time, since what follows the header belongs to SSH.
        let mut header = Vec::new();
        while !header.ends_with(b"\r\n\r\n") && header.len() < MAX_HEADER_BYTES {
            header.push(stream.read_u8().await?);
        }
        match String::from_utf8_lossy(&header).split_whitespace().nth(1).and_then(|status| status.parse().ok()) {
            Some(200..300_u16) => Ok(()),
            Some(status) => Err(Error::other(format!("it answered with status {status}"))),
            None => Err(Error::other("it does not speak HTTP")),
        }
    }

    /// RFC 1928, with the login of RFC 1929.
    async fn socks(&self, stream: &mut TcpStream, host: &str, port: u16) -> Result<()> {
        stream.write_all(if self.login.is_some() { &[5, 2, 0, 2] } else { &[5, 1, 0] }).await?;
        match (stream.read_u16().await?, &self.login) {
            (0x0500, _) => {}
            (0x0502, Some((user, password))) => {
                stream.write_all(&[vec![1], counted(user)?, counted(password)?].concat()).await?;
                if stream.read_u16().await? & 0xff != 0 {
                    return Err(Error::other("it refused the user name and password"));
                }
            }
            _ => return Err(Error::other("it accepts none of our ways to log in")),
        }
        let (kind, address) = match host.parse() {
            Ok(IpAddr::V4(address)) => (1, address.octets().to_vec()),
            Ok(IpAddr::V6(address)) => (4, address.octets().to_vec()),
            Err(_) => (3, counted(host)?),
        };
        stream.write_all(&[&[5, 1, 0, kind], address.as_slice(), &port.to_be_bytes()].concat()).await?;
        let address_bytes = match stream.read_u32().await?.to_be_bytes() {
            [5, 0, _, 1] => 4,
            [5, 0, _, 4] => 16,
            [5, 0, _, 3] => usize::from(stream.read_u8().await?),
            [_, code, ..] => return Err(Error::other(format!("it answered with SOCKS error {code}"))),
        };
        stream.read_exact(&mut vec![0; address_bytes + 2]).await.map(drop)
    }
}

fn counted(text: &str) -> Result<Vec<u8>> {
    let length = u8::try_from(text.len()).map_err(|_| Error::other("SOCKS allows names of at most 255 bytes"))?;
    Ok([&[length], text.as_bytes()].concat())
}
