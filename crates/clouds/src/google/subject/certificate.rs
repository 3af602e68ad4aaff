//! A client certificate as the proof: it is the token, and its key signs the connection that exchanges it.

use net::{Client, tls};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Result, invalid, read_file};

const SETTING: &str = "credential_source.certificate";

#[derive(Deserialize)]
pub(in crate::google) struct Certificate {
    /// A file that says where the certificate and its key are.
    certificate_config_location: Option<String>,
    /// The certificates between it and its authority.
    trust_chain_path: Option<String>,
}

impl Certificate {
    pub(super) fn token_and_client(&self) -> Result<(String, Client)> {
        let path = self.certificate_config_location.clone().or_else(|| sys::env::text("GOOGLE_API_CERTIFICATE_CONFIG"));
        let config = read_file(SETTING, path.as_deref().unwrap_or("~/.config/gcloud/certificate_config.json"))?;
        let config: Value = serde_json::from_str(&config).unwrap_or_default();
        let read = |key| match config["cert_configs"]["workload"][key].as_str() {
            Some(path) => read_file(key, path),
            None => Err(invalid(SETTING, &format!("names a file without cert_configs.workload.{key}"))),
        };
        let (certificate, key) = (read("cert_path")?, read("key_path")?);
        let others = self.trust_chain_path.as_ref().map(|path| read_file("trust_chain_path", path)).transpose()?;
        let mut chain = Vec::from_iter(bodies(&certificate).take(1).chain(bodies(&others.unwrap_or_default())));
        chain.dedup();
        let tls = tls::Options { identity: Some((certificate, key)), ..tls::Options::default() };
        Ok((json!(chain).to_string(), Client::new(net::Options { tls, ..net::Options::default() })?))
    }
}

/// Each certificate in base64, on one line.
fn bodies(pem: &str) -> impl Iterator<Item = String> {
    let blocks = pem.split("-----BEGIN CERTIFICATE-----").skip(1).filter_map(|block| block.split('-').next());
    blocks.map(|body| body.split_whitespace().collect())
}
