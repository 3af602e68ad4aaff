//! The objects of one S3 bucket.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::ETAG;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::{Host, Url};

use super::identity::Identity;
use super::service::Service;
use crate::driver::{Error, Result};
use crate::settings::{Settings, invalid};
use crate::web::Reply;

const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const PATH: &AsciiSet = &QUERY.remove(b'/');

type Headers = Vec<(&'static str, String)>;

pub(super) struct Objects {
    pub name: String,
    pub service: Service,
    identity: Arc<Identity>,
    url: Url,
    read_headers: Headers,
    write_headers: Headers,
    sends_checksum: bool,
}

/// Which version of an object there is. An ETag is only ever compared: with encryption it is no digest.
#[derive(Clone, PartialEq)]
pub(super) enum Tag {
    Absent,
    Is(String),
    Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    #[serde(default)]
    contents: Vec<Listed>,
    next_continuation_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Refusal {
    code: String,
    #[serde(default)]
    message: String,
}

impl Tag {
    pub(super) fn of(reply: &Reply) -> Self {
        // A gateway that compresses makes the tag weak, and no write can name a weak one.
        reply.header(&ETAG).filter(|tag| !tag.starts_with("W/")).map_or(Self::Unknown, |tag| Self::Is(tag.into()))
    }
}

impl Objects {
    pub(super) fn new(settings: Settings<'_>, service: Service, identity: Arc<Identity>) -> Result<Self> {
        let name = settings.required("bucket")?;
        let wants_path = settings.is_on("use_path_style") || settings.is_on("force_path_style");
        let hosted = virtual_host(&service.url, &name).filter(|_| !wants_path);
        let url = hosted.unwrap_or_else(|| net::under(&service.url, name.split('/')));
        let (read_headers, mut write_headers) = encryption(settings)?;
        write_headers.push(("content-type", "application/json".into()));
        write_headers.extend(settings.text("acl").map(|acl| ("x-amz-acl", acl)));
        let sends_checksum = !settings.is_on("skip_s3_checksum");
        Ok(Self { name, service, identity, url, read_headers, write_headers, sends_checksum })
    }

    fn request(&self, method: Method, url: &Url, headers: &Headers, body: &[u8]) -> Result<RequestBuilder> {
        let headers = Vec::from_iter(headers.iter().map(|(name, value)| (*name, value.as_str())));
        self.service.request(Some(self.identity.credentials()?), method, url, &headers, body)
    }

    fn address(&self, key: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{}", self.url.path().trim_end_matches('/'), utf8_percent_encode(key, PATH)));
        url
    }

    pub(super) fn success(&self, mut reply: Reply, doing: &str, key: &str) -> Result<Reply> {
        let Self { name, service, .. } = self;
        if has_code(&reply, "NoSuchBucket") {
            Err(Error::Failed(format!(
                "The S3 bucket {name:?} does not exist. Create it, or correct the backend's settings."
            )))
        } else if reply.status.is_redirection() {
            Err(Error::Failed(format!(
                "The S3 bucket {name:?} is not in the region {}. Correct \"region\".",
                service.region
            )))
        } else {
            // The rest of a refusal can repeat the request, with its session token.
            if let Some(Refusal { code, message }) = refusal(&reply) {
                reply.body = format!("{code}: {message}").into();
            }
            reply.success(&format!("{doing} s3://{name}/{key}"))
        }
    }

    /// The object is empty if there is none.
    pub(super) fn get(&self, key: &str) -> Result<(Vec<u8>, Tag)> {
        let reply = self.service.web.send(self.request(Method::GET, &self.address(key), &self.read_headers, &[])?)?;
        if reply.is_missing() && !has_code(&reply, "NoSuchBucket") {
            return Ok((Vec::new(), Tag::Absent));
        }
        let tag = Tag::of(&reply);
        Ok((self.success(reply, "reading", key)?.body.into(), tag))
    }

    /// A request to write the object, on condition that it has this tag.
    pub(super) fn upload(&self, key: &str, body: &[u8], over: &Tag) -> Result<RequestBuilder> {
        let mut headers = self.write_headers.clone();
        headers.extend(match over {
            Tag::Absent => Some(("if-none-match", "*".into())),
            Tag::Is(tag) => Some(("if-match", tag.clone())),
            Tag::Unknown => None,
        });
        if self.sends_checksum {
            headers.push(("x-amz-checksum-sha256", BASE64_STANDARD.encode(Sha256::digest(body))));
        }
        self.request(Method::PUT, &self.address(key), &headers, body)
    }

    /// Whether the object was made, which it is not if it exists.
    pub(super) fn create(&self, key: &str, body: &[u8]) -> Result<bool> {
        let reply = self.service.web.send(self.upload(key, body, &Tag::Absent)?)?;
        match reply.status {
            StatusCode::PRECONDITION_FAILED | StatusCode::CONFLICT | StatusCode::NOT_MODIFIED => Ok(false),
            _ => self.success(reply, "writing", key).map(|_| true),
        }
    }

    /// After a fault, the request is repeated only if the object `remains`, and has not given way to another.
    pub(super) fn delete(&self, key: &str, remains: impl Fn() -> Result<bool>) -> Result<()> {
        let request = self.request(Method::DELETE, &self.address(key), &Headers::new(), &[])?;
        match self.service.web.send_unless(request, || Ok((!remains()?).then_some(())))? {
            Ok(reply) if !has_code(&reply, "NoSuchKey") => self.success(reply, "deleting", key).map(drop),
            _ => Ok(()),
        }
    }

    /// Every key with this prefix, through all the pages of the listing. If it `may_be_denied`, a denial gives none.
    pub(super) fn list(&self, prefix: &str, may_be_denied: bool) -> Result<Vec<String>> {
        let (mut keys, mut url, mut place) = (Vec::new(), self.url.clone(), String::new());
        loop {
            url.set_query(Some(&format!("{place}list-type=2&prefix={}", utf8_percent_encode(prefix, QUERY))));
            let reply = self.service.web.send(self.request(Method::GET, &url, &Headers::new(), &[])?)?;
            if may_be_denied && has_code(&reply, "AccessDenied") {
                return Ok(Vec::new());
            }
            let page: Page = quick_xml::de::from_reader(&self.success(reply, "listing", prefix)?.body[..])
                .map_err(|error| Error::caused(format!("listing s3://{}/{prefix}", self.name), &error))?;
            keys.extend(page.contents.into_iter().map(|object| object.key));
            match page.next_continuation_token.filter(|token| !token.is_empty()) {
                Some(token) => place = format!("continuation-token={}&", utf8_percent_encode(&token, QUERY)),
                None => return Ok(keys),
            }
        }
    }
}

fn refusal(reply: &Reply) -> Option<Refusal> {
    (!reply.status.is_success()).then(|| quick_xml::de::from_reader(&reply.body[..]).ok())?
}

fn has_code(reply: &Reply, code: &str) -> bool {
    refusal(reply).is_some_and(|refusal| refusal.code == code)
}

/// The address with the bucket in its host name, if the bucket's name and the host allow that.
fn virtual_host(url: &Url, bucket: &str) -> Option<Url> {
    let Some(Host::Domain(host)) = url.host() else { return None };
    let is_label = bucket.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    let mut hosted = url.clone();
    (is_label && hosted.set_host(Some(&format!("{bucket}.{host}"))).is_ok()).then_some(hosted)
}

/// The headers for a read, and those for a write.
fn encryption(settings: Settings<'_>) -> Result<(Headers, Headers)> {
    const ALGORITHM: &str = "x-amz-server-side-encryption";
    let decode = |key: String| {
        let key = BASE64_STANDARD.decode(key).ok().filter(|key| key.len() == 32);
        key.ok_or_else(|| invalid("sse_customer_key", "must be 32 bytes in base64"))
    };
    let customer_key = settings.text_or("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"]).map(decode).transpose()?;
    let encrypts = settings.flag("encrypt", &[])?;
    let written = match (settings.text("kms_key_id"), customer_key) {
        (Some(_), Some(_)) => return Err(invalid("kms_key_id", "cannot be used together with sse_customer_key")),
        // Without `encrypt` Terraform passes over both keys. It can still read what KMS has encrypted, and only that.
        (_, Some(_)) if encrypts.is_none() && settings.text("sse_customer_key").is_some() => {
            return Err(invalid(
                "sse_customer_key",
                "has no effect without encrypt = true. Set that, or remove the key",
            ));
        }
        (ref id, _) if !encrypts.unwrap_or(id.is_some()) => Headers::new(),
        (Some(id), None) => vec![(ALGORITHM, "aws:kms".into()), ("x-amz-server-side-encryption-aws-kms-key-id", id)],
        (None, None) => vec![(ALGORITHM, "AES256".into())],
        (None, Some(key)) => {
            let both = vec![
                ("x-amz-server-side-encryption-customer-algorithm", "AES256".into()),
                ("x-amz-server-side-encryption-customer-key", BASE64_STANDARD.encode(&key)),
                ("x-amz-server-side-encryption-customer-key-md5", BASE64_STANDARD.encode(Md5::digest(&key))),
            ];
            return Ok((both.clone(), both));
        }
    };
    Ok((Headers::new(), written))
}
