//! Requests to a Key Vault or a Managed HSM.

use net::{Client, Redirects, Reply, Request};
use url::Url;

use super::Options;
use super::cloud::Cloud;
use super::identity::Identity;
use crate::Renewed;
use crate::error::{Result, invalid};

pub struct Vault {
    pub url: Url,
    /// What a token must be for: the service that the vault's host is under, such as `https://vault.azure.net`.
    resource: String,
    identity: Identity,
    token: Renewed<String>,
}

impl Vault {
    pub fn new(address: &str, options: Options) -> Result<Self> {
        let url = net::web_address(address).filter(|url| url.scheme() == "https");
        let service = url.as_ref().and_then(|url| Some(format!("https://{}", url.domain()?.split_once('.')?.1)));
        let (url, resource) = (url.zip(service))
            .ok_or_else(|| invalid("vault_uri", "must be an address such as https://NAME.vault.azure.net"))?;
        let client = Client::new(net::Options { redirects: Redirects::Ignored, ..net::Options::default() })?;
        let login = Cloud::find(&options, &client)?.login;
        Ok(Self { url, resource, identity: Identity { client, login, options }, token: Renewed::default() })
    }

    pub fn send(&self, request: Request) -> Result<Reply> {
        let token = self.token.get(|| self.identity.token(&self.resource))?;
        Ok(self.identity.client.send(&request.query("api-version", "7.5").bearer_auth(&token))?)
    }
}
