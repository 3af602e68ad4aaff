//! Where a plugin listens: choosing a safe place for its socket, and reading the line in which it answers.

use std::path::{Path, PathBuf};
use std::{env, io};

use sys::scratch::Root;

use crate::wire::Protocol;

/// A socket's path has at most 103 bytes on macOS, and the plugin adds a name of up to 17.
const MAX_DIRECTORY_BYTES: usize = 86;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(super) protocol: Protocol,
    pub(super) endpoint: Endpoint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Endpoint {
    Unix(PathBuf),
    Tcp(String),
}

impl Address {
    pub(crate) fn new(protocol: u32, network: &str, address: &str) -> Result<Self, String> {
        let protocol = Protocol::from_number(protocol).ok_or_else(|| {
            format!("it speaks plugin protocol {protocol}, and only 5 and 6 are supported; use a newer release of it")
        })?;
        let endpoint = match network {
            "unix" => Endpoint::Unix(address.into()),
            "tcp" => Endpoint::Tcp(address.into()),
            _ => return Err(format!("it listens on a network of the unknown kind {network:?}")),
        };
        Ok(Self { protocol, endpoint })
    }

    /// Reads `1|PROTOCOL|NETWORK|ADDRESS|grpc|CERTIFICATE`.
    pub(super) fn from_handshake(line: &str) -> Result<Self, String> {
        let line = line.trim();
        let unrecognized = || format!("it printed {line:?} instead of a plugin handshake");
        let fields: Vec<&str> = line.split('|').collect();
        let ["1", protocol, network, address, ref rest @ ..] = fields[..] else { return Err(unrecognized()) };
        let address = Self::new(protocol.parse().map_err(|_| unrecognized())?, network, address)?;
        match rest {
            ["grpc"] | ["grpc", "", ..] => Ok(address),
            ["grpc", ..] => Err("it insists on TLS, which Tuff does not use on a plugin's private socket".into()),
            _ => Err("it does not speak gRPC; use a release of it made for Terraform 0.12 or later".into()),
        }
    }
}

/// The directory in which a plugin makes its socket. Nothing is encrypted, so only file modes keep other users out.
pub(super) enum SocketPlace {
    /// The socket's own mode is enough. This is preferred, since it leaves nothing to remove after a kill.
    Shared(PathBuf),
    Private(Root),
}

impl SocketPlace {
    pub(super) fn choose() -> io::Result<Self> {
        let is_usable = |directory: &PathBuf| {
            directory.to_str().is_some_and(|text| {
                text.len() + sys::scratch::NAME_BYTES < MAX_DIRECTORY_BYTES && !text.contains(['|', '\n'])
            }) && directory.is_dir()
        };
        let chosen = sys::env::path("PLUGIN_UNIX_SOCKET_DIR").into_iter().chain([env::temp_dir()]);
        let parent = chosen.flat_map(std::path::absolute).find(is_usable).unwrap_or_else(|| "/tmp".into());
        if sys::channel::sockets_are_private() {
            return Ok(Self::Shared(parent));
        }
        Root::create(&parent).map(Self::Private)
    }

    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Shared(directory) => directory,
            Self::Private(directory) => directory.path(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_handshake() {
        let expected = Address { protocol: Protocol::V6, endpoint: Endpoint::Unix("/a b/plugin1".into()) };
        assert_eq!(Address::from_handshake("1|6|unix|/a b/plugin1|grpc|\r\n"), Ok(expected));
    }

    #[test]
    fn says_what_is_wrong_with_a_handshake() {
        for (line, cause) in [
            ("usage: tool", "instead of a plugin handshake"),
            ("1|4|unix|/s|netrpc|", "protocol 4"),
            ("1|5|unix|/s", "gRPC"),
            ("1|5|unix|/s|grpc|MIIC", "TLS"),
            ("1|5|pipe|/s|grpc|", "\"pipe\""),
        ] {
            assert!(Address::from_handshake(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
