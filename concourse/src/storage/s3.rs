//! The few S3 calls that old storage needs. Old servers take only signature version 2, which no crate makes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, Utc};
use clouds::aws::{self, Credentials, Refusal, escape_key, escape_parameter};
use hmac::{Hmac, KeyInit, Mac};
use net::{Client, Method, Redirects, Reply, Request, Retries, Url};
use serde::Deserialize;

use super::StorageSettings;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) struct Bucket<'a> {
    settings: &'a StorageSettings,
    client: Client,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    #[serde(default)]
    is_truncated: bool,
    #[serde(default)]
    contents: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Listed {
    pub key: String,
    pub last_modified: String,
}

impl<'a> Bucket<'a> {
    pub(super) fn new(settings: &'a StorageSettings) -> Result<Self> {
        let options = net::Options { redirects: Redirects::Ignored, retries: Retries::times(3), ..Default::default() };
        Ok(Self { settings, client: Client::new(options)? })
    }

    /// An object and when it was written, or `None` if the bucket has no such key.
    pub(super) fn get(&self, key: &str) -> Result<Option<(Vec<u8>, DateTime<Utc>)>> {
        let reply = self.send(self.request(Method::GET, key, "")?)?;
        if reply.is_missing() && Refusal::of(&reply).code != "NoSuchBucket" {
            return Ok(None);
        }
        let reply = successful(reply)?;
        let modified = reply.header("Last-Modified").ok_or("the answer has no Last-Modified header")?;
        Ok(Some((reply.body.to_vec(), DateTime::parse_from_rfc2822(modified)?.to_utc())))
    }

    pub(super) fn put(&self, key: &str, content: &[u8]) -> Result<()> {
        let StorageSettings { server_side_encryption, sse_kms_key_id, .. } = self.settings;
        let algorithm = if sse_kms_key_id.is_empty() { server_side_encryption } else { "aws:kms" };
        let headers = [
            ("content-type", "application/json"),
            ("x-amz-server-side-encryption", algorithm),
            ("x-amz-server-side-encryption-aws-kms-key-id", sse_kms_key_id),
        ];
        let headers = headers.into_iter().filter(|(_, value)| !value.is_empty());
        successful(self.send(self.request(Method::PUT, key, "")?.headers(headers).body(content.to_vec()))?).map(drop)
    }

    pub(super) fn delete(&self, key: &str) -> Result<()> {
        successful(self.send(self.request(Method::DELETE, key, "")?)?).map(drop)
    }

    pub(super) fn list(&self, prefix: &str) -> Result<Vec<Listed>> {
        let mut objects = Vec::<Listed>::new();
        loop {
            let marker = objects.last().map(|last| format!("marker={}&", escape_parameter(&last.key)));
            let query = format!("?{}prefix={}", marker.unwrap_or_default(), escape_parameter(prefix));
            let reply = successful(self.send(self.request(Method::GET, "", &query)?)?)?;
            let page: Page = quick_xml::de::from_reader(&reply.body[..])?;
            let advances = page.contents.last().map(|last| &last.key) > objects.last().map(|last| &last.key);
            objects.extend(page.contents);
            if !page.is_truncated || !advances {
                return Ok(objects);
            }
        }
    }

    fn region(&self) -> &str {
        if self.settings.region_name.is_empty() { "us-east-1" } else { &self.settings.region_name }
    }

    fn request(&self, method: Method, key: &str, query: &str) -> Result<Request> {
        let settings = self.settings;
        let endpoint = match settings.endpoint.trim_end_matches('/') {
            "" if self.region().starts_with("cn-") => format!("https://s3.{}.amazonaws.com.cn", self.region()),
            "" => format!("https://s3.{}.amazonaws.com", self.region()),
            endpoint if endpoint.contains("://") => endpoint.to_owned(),
            host => format!("https://{host}"),
        };
        let path = format!("{}/{key}", settings.bucket);
        Ok(Request::new(method, Url::parse(&format!("{endpoint}/{}{query}", escape_key(path.trim_end_matches('/'))))?))
    }

    fn send(&self, request: Request) -> Result<Reply> {
        let settings = self.settings;
        let request = if settings.use_signing_v2 || (!settings.endpoint.is_empty() && !settings.use_signing_v4) {
            self.sign_version_2(request, Utc::now().format("%a, %d %b %Y %H:%M:%S GMT").to_string())?
        } else {
            let keys = Credentials::new(&settings.access_key_id, &settings.secret_access_key, None, None, "storage");
            aws::sign(request, keys, self.region(), "s3")?
        };
        Ok(self.client.send(&request)?)
    }

    fn sign_version_2(&self, request: Request, date: String) -> Result<Request> {
        let content_type = request.all_headers().find(|(name, _)| *name == "content-type").unwrap_or_default().1;
        let amazon = request.all_headers().filter(|(name, _)| name.starts_with("x-amz-"));
        let amazon: String = amazon.map(|(name, value)| format!("{name}:{value}\n")).collect();
        let mut mac = Hmac::<sha1::Sha1>::new_from_slice(self.settings.secret_access_key.as_bytes())?;
        mac.update(format!("{}\n\n{content_type}\n{date}\n{amazon}{}", request.method, request.path()).as_bytes());
        let authorization =
            format!("AWS {}:{}", self.settings.access_key_id, STANDARD.encode(mac.finalize().into_bytes()));
        Ok(request.header("date", date).secret_header("authorization", authorization))
    }
}

fn successful(reply: Reply) -> Result<Reply> {
    Ok(Refusal::shorten(reply).success("S3")?)
}

#[test]
fn version_2_signs_the_example_in_amazons_guide() {
    let secret_access_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".into();
    let settings = StorageSettings { access_key_id: "ID".into(), secret_access_key, ..StorageSettings::default() };
    let request = Request::get("http://localhost/awsexamplebucket1/photos/puppy.jpg".parse().unwrap());
    let date = "Tue, 27 Mar 2007 19:36:42 +0000".into();
    let signed = Bucket::new(&settings).unwrap().sign_version_2(request, date).unwrap();
    assert_eq!(signed.all_headers().last(), Some(("authorization", "AWS ID:qgk2+6Sv9/oM7G3qLEjTH1a1l1g=")));
}
