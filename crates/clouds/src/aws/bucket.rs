//! Addressing and listing the objects of one S3 bucket.

use net::{Method, Reply, Request};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use url::{Host, Url};

use super::{Refusal, Service};
use crate::error::{Error, Result};

const PARAMETER: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const KEY: &AsciiSet = &PARAMETER.remove(b'/');

pub struct Bucket {
    pub name: String,
    pub service: Service,
    url: Url,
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

impl Bucket {
    /// Unless the `path_style` is asked for, the bucket is named in the host where it can be.
    pub fn new(service: Service, name: String, path_style: bool) -> Self {
        let hosted = virtual_host(&service.url, &name).filter(|_| !path_style);
        Self { url: hosted.unwrap_or_else(|| net::under(&service.url, name.split('/'))), name, service }
    }

    /// Not yet signed.
    pub fn request(&self, method: Method, key: &str) -> Request {
        let path = format!("{}/{}", self.url.path().trim_end_matches('/'), escape_key(key));
        Request::new(method, self.url.clone()).exact_path(path)
    }

    /// The reply if it is a success. `doing` is such as `reading`.
    pub fn success(&self, reply: Reply, doing: &str, key: &str) -> Result<Reply> {
        let Self { name, service, .. } = self;
        if Refusal::of(&reply).code == "NoSuchBucket" {
            Err(Error::Failed(format!("The S3 bucket {name:?} does not exist. Create it, or correct its name.")))
        } else if reply.status.is_redirection() {
            let region = &service.region;
            Err(Error::Failed(format!("The S3 bucket {name:?} is not in the region {region}. Correct \"region\".")))
        } else {
            Ok(Refusal::shorten(reply).success(&format!("{doing} s3://{name}/{key}"))?)
        }
    }

    /// Every key with this prefix, through all the pages of the listing. If it `may_be_denied`, a denial gives none.
    pub fn list(&self, prefix: &str, may_be_denied: bool) -> Result<Vec<String>> {
        let (mut keys, mut url, mut place) = (Vec::new(), self.url.clone(), String::new());
        loop {
            url.set_query(Some(&format!("{place}list-type=2&prefix={}", escape_parameter(prefix))));
            let reply = self.service.send(Request::get(url.clone()))?;
            if may_be_denied && Refusal::of(&reply).code == "AccessDenied" {
                return Ok(Vec::new());
            }
            let page: Page = quick_xml::de::from_reader(&self.success(reply, "listing", prefix)?.body[..])
                .map_err(|error| Error::caused(format!("listing s3://{}/{prefix}", self.name), &error))?;
            keys.extend(page.contents.into_iter().map(|object| object.key));
            match page.next_continuation_token.filter(|token| !token.is_empty()) {
                Some(token) => place = format!("continuation-token={}&", escape_parameter(&token)),
                None => return Ok(keys),
            }
        }
    }
}

/// In the one way that a signature allows.
pub fn escape_key(key: &str) -> String {
    utf8_percent_encode(key, KEY).to_string()
}

pub fn escape_parameter(value: &str) -> String {
    utf8_percent_encode(value, PARAMETER).to_string()
}

/// The address with the bucket in its host name, if the bucket's name and the host allow that.
fn virtual_host(url: &Url, bucket: &str) -> Option<Url> {
    let Some(Host::Domain(host)) = url.host() else { return None };
    let fits = (3..=63).contains(&bucket.len())
        && bucket.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        && bucket.trim_matches('-') == bucket;
    let mut hosted = url.clone();
    (fits && hosted.set_host(Some(&format!("{bucket}.{host}"))).is_ok()).then_some(hosted)
}
