//! Signed requests to the blobs of one storage account.

use std::collections::BTreeMap;
use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use net::{Client, Method, Redirects, Reply, Request, StatusCode};
use serde::Deserialize;
use serde_json::Value;
use sha2::Sha256;
use url::Url;

use super::Options;
use super::cloud::Cloud;
use super::identity::Identity;
use crate::Renewed;
use crate::error::{Error, Result, invalid, parse_url};

const STORAGE: &str = "https://storage.azure.com";

/// The headers that a signature covers by their place, before those of Azure's own.
const SIGNED: &str = "content-encoding content-language content-length content-md5 content-type date \
                      if-modified-since if-match if-none-match if-unmodified-since range";

/// What the blobs are shown.
pub enum Access {
    Key(String),
    Sas(String),
    /// The identity's own token. With `looks_up`, the resource manager is asked for the account's address.
    Token {
        looks_up: bool,
    },
    /// The account's key, which the identity gets from the resource manager.
    ListedKey,
}

pub struct Account {
    pub name: String,
    /// Tells this account from one of the same name in another cloud.
    pub suffix: String,
    pub blobs: Url,
    access: Access,
    group: Option<String>,
    manager: Url,
    identity: Identity,
    manager_token: Renewed<String>,
    /// The token or the key that signing in has bought.
    issued: Renewed<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Refusal {
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    blobs: Blobs,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
struct Blobs {
    #[serde(default, rename = "Blob")]
    all: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    name: String,
}

impl Account {
    pub fn new(name: String, group: Option<String>, access: Access, options: Options) -> Result<Self> {
        if !(3..=24).contains(&name.len()) || !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9')) {
            return Err(invalid("storage_account_name", "must be 3 to 24 lower-case letters and digits"));
        }
        let client = Client::new(net::Options { redirects: Redirects::Ignored, ..net::Options::default() })?;
        let Cloud { login, manager, storage_suffix: suffix } = Cloud::find(&options, &client)?;
        let blobs = parse_url("metadata_host", &format!("https://{name}.blob.{suffix}"))?;
        let (identity, [manager_token, issued]) = (Identity { client, login, options }, Default::default());
        let mut account = Self { name, suffix, blobs, access, group, manager, identity, manager_token, issued };
        if matches!(account.access, Access::ListedKey | Access::Token { looks_up: true }) {
            let pointer = "/properties/primaryEndpoints/blob";
            let address = account.ask_manager(Method::GET, None, pointer, "looking up the storage account")?;
            account.blobs = parse_url("lookup_blob_endpoint", &address)?;
        }
        Ok(account)
    }

    /// A token may be revoked before its end, and a key replaced, so one that is refused is got again.
    pub fn send(&self, request: Request) -> Result<Reply> {
        let send = || Ok::<_, Error>(self.identity.client.send(&self.signed(request.clone())?)?);
        let mut reply = send()?;
        if matches!(reply.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
            && matches!(self.access, Access::Token { .. } | Access::ListedKey)
        {
            self.manager_token.forget();
            self.issued.forget();
            reply = send()?;
        }
        // The rest of a refusal can repeat the request, with its signature.
        if let Some(code) = error_code(&reply) {
            let Refusal { message } = quick_xml::de::from_reader(&reply.body[..]).unwrap_or_default();
            reply.body = format!("{code}: {}", message.lines().next().unwrap_or_default()).into();
        }
        Ok(reply)
    }

    /// Every blob with this prefix, through all the pages of the listing.
    pub fn list(&self, container: &str, prefix: &str) -> Result<Vec<String>> {
        let request = Request::get(net::under(&self.blobs, [container])).query("restype", "container");
        let (request, doing) = (request.query("comp", "list").query("prefix", prefix), format!("listing {container}"));
        let (mut names, mut marker) = (Vec::new(), None);
        loop {
            let reply = self.send(request.clone().query("marker", marker.as_deref()))?.success(&doing)?;
            let page: Page =
                quick_xml::de::from_reader(&reply.body[..]).map_err(|error| Error::caused(&doing, &error))?;
            names.extend(page.blobs.all.into_iter().map(|blob| blob.name));
            marker = page.next_marker.filter(|marker| !marker.is_empty());
            if marker.is_none() {
                return Ok(names);
            }
        }
    }

    fn signed(&self, request: Request) -> Result<Request> {
        let now = chrono::Utc::now().format("%a, %d %b %Y %H:%M:%S GMT").to_string();
        let mut request = request.header("x-ms-version", "2023-11-03").header("x-ms-date", now);
        match &self.access {
            Access::Key(key) => self.with_key(request, key),
            Access::Sas(token) => {
                let parts = request.url.query().into_iter().chain([token.trim_start_matches('?')]);
                let query = Vec::from_iter(parts).join("&");
                request.url.set_query(Some(&query));
                Ok(request)
            }
            Access::Token { .. } => Ok(request.bearer_auth(&self.issued.get(|| self.identity.token(STORAGE))?)),
            Access::ListedKey => {
                let list =
                    || self.ask_manager(Method::POST, Some("listKeys"), "/keys/0/value", "listing the account's keys");
                self.with_key(request, &self.issued.get(|| list().map(|key| (key, None)))?)
            }
        }
    }

    fn with_key(&self, request: Request, key: &str) -> Result<Request> {
        let mac = BASE64_STANDARD.decode(key.trim()).ok().and_then(|key| Hmac::<Sha256>::new_from_slice(&key).ok());
        let mac = mac.ok_or_else(|| invalid("access_key", "must be in base64"))?;
        let signature = mac.chain_update(text_to_sign(&request, &self.name)).finalize().into_bytes();
        Ok(request
            .secret_header("Authorization", format!("SharedKey {}:{}", self.name, BASE64_STANDARD.encode(signature))))
    }

    /// Gives the text at this JSON pointer in the answer.
    fn ask_manager(&self, method: Method, action: Option<&str>, pointer: &str, doing: &str) -> Result<String> {
        let needed = |name| invalid(name, "is needed to look up the storage account's key or address");
        let group = self.group.as_ref().ok_or_else(|| needed("resource_group_name"))?;
        let subscription = self.identity.subscription()?.ok_or_else(|| needed("subscription_id"))?;
        let path = ["subscriptions", &subscription, "resourceGroups", group, "providers", "Microsoft.Storage"];
        let url = net::under(&self.manager, path.into_iter().chain(["storageAccounts", &self.name]).chain(action));
        let token = self.manager_token.get(|| self.identity.token(self.manager.as_str().trim_end_matches('/')))?;
        let request = Request::new(method, url).query("api-version", "2023-01-01").bearer_auth(&token);
        let answer: Value = self.identity.client.send(&request)?.json(doing)?;
        let text = answer.pointer(pointer).and_then(Value::as_str).map(String::from);
        text.ok_or_else(|| Error::Failed(format!("{doing}: the answer has no {pointer}")))
    }
}

/// Why the storage service has refused a request, such as `BlobNotFound`.
pub fn error_code(reply: &Reply) -> Option<&str> {
    reply.header("x-ms-error-code")
}

fn text_to_sign(request: &Request, account: &str) -> String {
    let length = if request.body.is_empty() { String::new() } else { request.body.len().to_string() };
    let headers = BTreeMap::from_iter(request.all_headers().chain([("content-length", &*length)]));
    let mut text = format!("{}\n", request.method);
    for name in SIGNED.split_whitespace() {
        let _ = writeln!(text, "{}", headers.get(name).unwrap_or(&""));
    }
    let mut own = Vec::from_iter(headers.iter().filter(|(name, _)| name.starts_with("x-ms-")));
    // The service puts an underscore before the digits.
    own.sort_by_key(|(name, _)| name.replace('_', "."));
    for (name, value) in own {
        let _ = writeln!(text, "{name}:{value}");
    }
    let _ = write!(text, "/{account}{}", request.path());
    for (name, value) in BTreeMap::from_iter(request.url.query_pairs()) {
        let _ = write!(text, "\n{name}:{value}");
    }
    text
}
