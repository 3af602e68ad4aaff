//! Requests to Cloud KMS.

use net::{Client, Reply, Request};
use url::Url;

use super::Options;
use super::tokens::Tokens;
use crate::error::Result;

pub struct Kms {
    client: Client,
    api: Url,
    tokens: Tokens,
}

impl Kms {
    pub fn new(options: Options) -> Result<Self> {
        let (client, api) = (Client::new(net::Options::default())?, net::under(&super::service("cloudkms")?, ["v1"]));
        Ok(Self { tokens: Tokens::new(options, client.clone())?, client, api })
    }

    /// `key` is such as `projects/P/locations/L/keyRings/R/cryptoKeys/K`, and `action` such as `encrypt`.
    pub fn call(&self, key: &str, action: &str, body: &serde_json::Value) -> Result<Reply> {
        let request = Request::post(net::under(&self.api, format!("{key}:{action}").split('/'))).json(body);
        Ok(self.client.send(&self.tokens.sign(request)?)?)
    }
}
