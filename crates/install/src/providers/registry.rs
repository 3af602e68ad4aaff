//! The provider registry protocol.

use addrs::Provider;
use config::Version;
use diag::{Diagnostic, Diagnostics};
use serde::Deserialize;

use super::package::{Location, Package, Trust};
use super::{Platform, signature};
use crate::error::{Result, fail};
use crate::network::Network;
use crate::network::http::Document;

pub(super) const SERVICE: &str = "providers.v1";
const OPENTOFU: &str = "registry.opentofu.org";

#[derive(Deserialize)]
struct Listing {
    versions: Option<Vec<Listed>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(default)]
    version: String,
}

#[derive(Deserialize)]
struct Download {
    protocols: Option<Vec<String>>,
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasums_url: String,
    shasums_signature_url: String,
    shasum: String,
    signing_keys: Option<SigningKeys>,
}

#[derive(Deserialize)]
struct SigningKeys {
    gpg_public_keys: Option<Vec<SigningKey>>,
}

#[derive(Deserialize)]
struct SigningKey {
    ascii_armor: String,
}

pub(super) enum Found {
    Package(Package),
    /// The release speaks only these plugin protocols.
    OtherProtocols(Vec<String>),
    Nothing,
}

fn get(network: &Network, provider: &Provider, path: &[&str]) -> Result<Option<Document>> {
    let host = provider.hostname.parse()?;
    let base = network.service(&host, SERVICE)?;
    let url = net::under(&base, [&*provider.namespace, &provider.type_name].into_iter().chain(path.iter().copied()));
    let document = network.get(&host, &url)?;
    if document.is_missing() { Ok(None) } else { document.successful().map(Some) }
}

pub(super) fn versions(network: &Network, provider: &Provider, diags: &mut Diagnostics) -> Result<Vec<Version>> {
    let Some(document) = get(network, provider, &["versions"])? else { return Ok(Vec::new()) };
    let listing: Listing = document.json()?;
    if let Some(warnings) = listing.warnings.filter(|warnings| !warnings.is_empty()) {
        diags.push(Diagnostic::warning("Additional provider information from registry").detail(format!(
            "The registry says of {}:\n- {}",
            provider.short(),
            warnings.join("\n- ")
        )));
    }
    Ok(listing.versions.iter().flatten().filter_map(|listed| listed.version.parse().ok()).collect())
}

pub(super) fn package(network: &Network, provider: &Provider, version: &Version, platform: &Platform) -> Result<Found> {
    let path = [&version.to_string(), "download", &platform.os, &platform.architecture];
    let Some(document) = get(network, provider, &path)? else { return Ok(Found::Nothing) };
    let download: Download = document.json()?;
    if (&download.os, &download.arch) != (&platform.os, &platform.architecture) {
        fail!("the registry offered a package for {}_{} when asked for {platform}", download.os, download.arch);
    }
    let is_spoken = |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
    if let Some(protocols) = &download.protocols
        && !protocols.is_empty()
        && !protocols.iter().any(is_spoken)
    {
        return Ok(Found::OtherProtocols(protocols.clone()));
    }
    // Checksums and packages may be on any host, so these requests carry no token.
    let fetch = |reference| network.http.get(&document.resolve(reference)?, None)?.successful();
    let sums = fetch(&download.shasums_url)?;
    let keys = download.signing_keys.iter().flat_map(|keys| keys.gpg_public_keys.iter().flatten());
    let keys = Vec::from_iter(keys.map(|key| &*key.ascii_armor));
    let key_id = if keys.is_empty() && may_be_unsigned(provider, &document) {
        None
    } else {
        Some(signature::verify(&sums.body, &fetch(&download.shasums_signature_url)?.body, &keys)?)
    };

    let sums = String::from_utf8_lossy(&sums.body);
    let sums: Vec<_> = sums.lines().filter_map(parse_sum).collect();
    let own = format!("zh:{}", download.shasum.to_lowercase());
    if !sums.iter().any(|(hash, name)| *hash == own && *name == download.filename) {
        fail!("the list of checksums does not give {} the checksum that the registry does", download.filename);
    }
    let hashes = sums.into_iter().map(|(hash, _)| hash).collect();
    let trust = match key_id {
        Some(key_id) => Trust::Signed { key_id, hashes },
        None => Trust::Unsigned { hashes },
    };
    let location = Location::Remote(document.resolve(&download.download_url)?);
    Ok(Found::Package(Package { location, expected: vec![own], trust }))
}

/// OpenTofu's registry has no key for some providers. It may have been asked in another registry's place.
fn may_be_unsigned(provider: &Provider, answer: &Document) -> bool {
    let is_enforced = sys::env::text("OPENTOFU_ENFORCE_GPG_VALIDATION").and_then(|value| sys::env::as_flag(&value));
    let is_its_answer = answer.url.scheme() == "https" && answer.url.domain() == Some(OPENTOFU);
    (&*provider.hostname == OPENTOFU || is_its_answer) && is_enforced != Some(true)
}

/// A line of `sha256sum`'s output, as a `zh:` hash and a file's name.
fn parse_sum(line: &str) -> Option<(String, &str)> {
    let (sum, name) = line.trim().split_once(char::is_whitespace)?;
    let is_sum = sum.len() == 64 && sum.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_sum.then(|| (format!("zh:{}", sum.to_lowercase()), name.trim_start().trim_start_matches('*')))
}
