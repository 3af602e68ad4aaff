//! The provider network mirror protocol.

use std::collections::BTreeMap;

use addrs::Provider;
use config::Version;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Platform;
use super::package::{Location, Package, Trust};
use crate::Hostname;
use crate::error::Result;
use crate::network::Network;
use crate::network::http::Document;

/// `index.json`
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Index {
    pub(super) versions: BTreeMap<String, serde_json::Value>,
}

/// `VERSION.json`
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Archives {
    pub(super) archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Archive {
    pub(super) hashes: Option<Vec<String>>,
    pub(super) url: String,
}

/// The credentials are the mirror's, not those of the host in the provider's address.
fn get(network: &Network, mirror: &Url, provider: &Provider, file: &str) -> Result<Option<Document>> {
    let host = provider.hostname.parse::<Hostname>()?.to_string();
    let url = net::under(mirror, [&*host, &provider.namespace, &provider.type_name, file]);
    let document = network.get(&Hostname::of(mirror), &url)?;
    if document.is_missing() { Ok(None) } else { document.successful().map(Some) }
}

pub(super) fn versions(network: &Network, mirror: &Url, provider: &Provider) -> Result<Vec<Version>> {
    let Some(document) = get(network, mirror, provider, "index.json")? else { return Ok(Vec::new()) };
    Ok(document.json::<Index>()?.versions.keys().filter_map(|version| version.parse().ok()).collect())
}

pub(super) fn package(
    network: &Network,
    mirror: &Url,
    provider: &Provider,
    version: &Version,
    platform: &Platform,
) -> Result<Option<Package>> {
    let Some(document) = get(network, mirror, provider, &format!("{version}.json"))? else { return Ok(None) };
    let Some(archive) = document.json::<Archives>()?.archives.remove(&platform.to_string()) else { return Ok(None) };
    let expected = archive.hashes.unwrap_or_default();
    let trust = if expected.is_empty() { Trust::Unauthenticated } else { Trust::Checksum };
    Ok(Some(Package { location: Location::Remote(document.resolve(&archive.url)?), expected, trust }))
}
