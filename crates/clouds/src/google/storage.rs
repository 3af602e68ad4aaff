//! Requests to Cloud Storage's JSON API.

use net::{Client, Reply, Request};
use serde::Deserialize;
use url::Url;

use super::Options;
use super::tokens::Tokens;
use crate::error::{Result, parse_url};

const EMULATOR: &str = "STORAGE_EMULATOR_HOST";

pub struct Storage {
    pub client: Client,
    pub api: Url,
    /// An emulator is given none.
    tokens: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    #[serde(default)]
    items: Vec<Object>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
pub struct Object {
    pub name: String,
    #[serde(default)]
    pub generation: String,
}

impl Storage {
    pub fn new(options: Options) -> Result<Self> {
        let (client, emulator) = (Client::new(net::Options::default())?, sys::env::text(EMULATOR));
        let api = options.storage_endpoint.clone().map_or_else(|| usual_api(emulator.as_deref()), Ok)?;
        let tokens = emulator.is_none().then(|| Tokens::new(options, client.clone())).transpose()?;
        Ok(Self { client, api, tokens })
    }

    pub fn object(&self, bucket: &str, name: &str) -> Url {
        net::under(&self.api, ["b", bucket, "o", name])
    }

    pub fn send(&self, request: Request) -> Result<Reply> {
        Ok(self.client.send(&self.signed(request)?)?)
    }

    /// For sending with the client in some other way.
    pub fn signed(&self, request: Request) -> Result<Request> {
        match &self.tokens {
            Some(tokens) => tokens.sign(request),
            None => Ok(request),
        }
    }

    /// Every object with this prefix, through all the pages, but for those that have the delimiter after it.
    pub fn list(&self, bucket: &str, prefix: &str, delimiter: Option<&str>) -> Result<Vec<Object>> {
        let request = Request::get(net::under(&self.api, ["b", bucket, "o"]));
        let request = request.query("prefix", prefix).query("delimiter", delimiter);
        let (mut objects, mut page) = (Vec::new(), None);
        loop {
            let reply = self.send(request.clone().query("pageToken", page.as_deref()))?;
            let listing: Listing = reply.json(&format!("listing the bucket {bucket}"))?;
            objects.extend(listing.items);
            page = listing.next_page_token.filter(|token| !token.is_empty());
            if page.is_none() {
                return Ok(objects);
            }
        }
    }
}

fn usual_api(emulator: Option<&str>) -> Result<Url> {
    let mut api = match emulator {
        Some(address) if address.contains("://") => parse_url(EMULATOR, address)?,
        Some(host) => parse_url(EMULATOR, &format!("http://{host}"))?,
        None => super::service("storage")?,
    };
    api.set_path("/storage/v1");
    Ok(api)
}
