//! Pulls packages from OCI registries, laid out as OpenTofu lays them out. Everything is checked against its digest.
//!
//! The three kinds of request are ours: `oci-client` would bring a second HTTP client.

mod challenge;
mod credentials;
mod manifest;
mod session;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use net::Request;
use serde::Deserialize;
use url::Url;

pub(crate) use self::credentials::{Login, Logins, Secret};
pub(crate) use self::manifest::{Descriptor, Digest, Manifest};
pub(crate) use self::session::Sessions;
use crate::Hostname;
use crate::error::{Context, Error, Result, fail};
use crate::network::Network;
use crate::progress::Progress;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Repository {
    host: Hostname,
    name: String,
}

/// A tag or a digest.
pub(crate) enum Reference {
    Tag(String),
    Digest(Digest),
}

#[derive(Deserialize)]
struct Tags {
    tags: Option<Vec<String>>,
}

impl FromStr for Repository {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-'))
        };
        match text.split_once('/') {
            Some((host, name)) if !host.contains('@') && name.split('/').all(is_part) => {
                Ok(Self { host: host.parse()?, name: name.into() })
            }
            _ => fail!("a repository must be HOST/NAME in lower case, with no user, tag or digest"),
        }
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.name)
    }
}

impl Reference {
    pub(crate) fn tag(text: String) -> Result<Self> {
        let is_tag = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        if !is_tag || text.len() > 128 || text.starts_with(['.', '-']) {
            fail!("{text:?} is not a tag, which has at most 128 letters, digits, dots, hyphens and underscores");
        }
        Ok(Self::Tag(text))
    }
}

impl Repository {
    /// There are none if there is no such repository.
    pub(crate) fn tags(&self, network: &Network) -> Result<Vec<String>> {
        let (mut tags, mut asked) = (Vec::new(), vec![self.url("tags", "list")?]);
        loop {
            let url = &asked[asked.len() - 1];
            let document = session::send(network, self, Request::get(url.clone()))?;
            if document.is_missing() && asked.len() == 1 {
                return Ok(tags);
            }
            let document = document.successful()?;
            tags.extend(document.json::<Tags>()?.tags.unwrap_or_default());
            let next = document.header("link").and_then(|link| link.strip_prefix('<')?.split_once('>'));
            match next.map(|(address, _)| document.resolve(address)).transpose()? {
                None => return Ok(tags),
                Some(next) if next.origin() == url.origin() && !asked.contains(&next) => asked.push(next),
                Some(_) => fail!("the list of the tags of {self} leads elsewhere, or in a circle"),
            }
        }
    }

    /// `None` if there is no such manifest.
    pub(crate) fn manifest(&self, network: &Network, reference: &Reference) -> Result<Option<Manifest>> {
        let (name, asked_for) = match reference {
            Reference::Tag(tag) => (tag.clone(), None),
            Reference::Digest(digest) => (digest.to_string(), Some(digest.clone())),
        };
        let request = Request::get(self.url("manifests", &name)?).header("Accept", manifest::MEDIA_TYPES);
        let document = session::send(network, self, request)?;
        if document.is_missing() {
            return Ok(None);
        }
        let (document, step) = (document.successful()?, || format!("the manifest {name} of {self}"));
        if let Some(digest) = asked_for.or_else(|| document.header("docker-content-digest")?.parse().ok()) {
            digest.check(&document.body[..]).context(step)?;
        }
        serde_json::from_slice(&document.body).context(step)
    }

    pub(crate) fn download(&self, network: &Network, layer: &Digest, path: &Path, progress: Progress) -> Result<()> {
        let request = session::signed(network, self, Request::get(self.url("blobs", &layer.to_string())?))?;
        network.http.save(request, path, progress)?;
        layer
            .check(std::fs::File::open(path).context(|| "cannot read the download".into())?)
            .context(|| format!("the layer from {self}"))
    }

    fn url(&self, kind: &str, name: &str) -> Result<Url> {
        // Docker Hub's API is not at the name that it goes by.
        let host = Some(self.host.to_string()).filter(|host| host != "docker.io");
        let base = format!("https://{}/v2/{}", host.as_deref().unwrap_or("registry-1.docker.io"), self.name);
        Ok(net::under(&Url::parse(&base).context(|| format!("{self} is not an address"))?, [kind, name]))
    }
}
