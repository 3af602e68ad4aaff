//! The few S3 calls that old storage needs. It signs by itself because old servers take only signature version 2.

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{self as sigv4, SignableBody, SignableRequest, SigningSettings};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use net::tls;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::blocking::Client;
use reqwest::header::{HeaderValue, LAST_MODIFIED};
use reqwest::{Method, StatusCode, Url};
use serde::Deserialize;

use super::StorageSettings;

const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const PATH: &AsciiSet = &QUERY.remove(b'/');
const ATTEMPTS: u32 = 4;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Headers = Vec<(String, String)>;

pub(super) struct Bucket<'a> {
    settings: &'a StorageSettings,
    client: Client,
}

/// An answer that was read whole.
struct Response {
    status: StatusCode,
    modified: Option<HeaderValue>,
    body: Vec<u8>,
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

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Refusal {
    code: String,
    message: String,
}

impl<'a> Bucket<'a> {
    pub(super) fn new(settings: &'a StorageSettings) -> Result<Self> {
        let client = Client::builder().timeout(Duration::from_secs(300)).redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            settings,
            client: client
                .proxy(net::Proxies::from_environment().into())
                .tls_backend_preconfigured(tls::client_config(tls::Options::default())?)
                .build()?,
        })
    }

    /// An object and when it was written, or `None` if the bucket has no such key.
    pub(super) fn get(&self, key: &str) -> Result<Option<(Vec<u8>, DateTime<Utc>)>> {
        let response = self.send(Method::GET, key, "", &[], Headers::new())?;
        if !response.status.is_success() {
            let (status, refusal) = (response.status, Refusal::of(&response));
            return if status == StatusCode::NOT_FOUND && refusal.code != "NoSuchBucket" {
                Ok(None)
            } else {
                Err(refusal.error(status))
            };
        }
        let modified = response.modified.ok_or("the answer has no Last-Modified header")?;
        let modified = DateTime::parse_from_rfc2822(modified.to_str()?)?.to_utc();
        Ok(Some((response.body, modified)))
    }

    pub(super) fn put(&self, key: &str, content: &[u8]) -> Result<()> {
        let StorageSettings { server_side_encryption, sse_kms_key_id, .. } = self.settings;
        let algorithm = if sse_kms_key_id.is_empty() { server_side_encryption } else { "aws:kms" };
        let headers = [
            ("content-type", "application/json"),
            ("x-amz-server-side-encryption", algorithm),
            ("x-amz-server-side-encryption-aws-kms-key-id", sse_kms_key_id),
        ];
        let headers =
            headers.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.into(), value.into()));
        successful(self.send(Method::PUT, key, "", content, headers.collect())?).map(drop)
    }

    pub(super) fn delete(&self, key: &str) -> Result<()> {
        successful(self.send(Method::DELETE, key, "", &[], Headers::new())?).map(drop)
    }

    pub(super) fn list(&self, prefix: &str) -> Result<Vec<Listed>> {
        let mut objects = Vec::<Listed>::new();
        loop {
            let marker = objects.last().map(|last| format!("marker={}&", utf8_percent_encode(&last.key, QUERY)));
            let query = format!("?{}prefix={}", marker.unwrap_or_default(), utf8_percent_encode(prefix, QUERY));
            let page: Page = quick_xml::de::from_reader(
                &successful(self.send(Method::GET, "", &query, &[], Headers::new())?)?.body[..],
            )?;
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

    fn send(&self, method: Method, key: &str, query: &str, body: &[u8], mut headers: Headers) -> Result<Response> {
        let settings = self.settings;
        let endpoint = match settings.endpoint.trim_end_matches('/') {
            "" if self.region().starts_with("cn-") => format!("https://s3.{}.amazonaws.com.cn", self.region()),
            "" => format!("https://s3.{}.amazonaws.com", self.region()),
            endpoint if endpoint.contains("://") => endpoint.to_owned(),
            host => format!("https://{host}"),
        };
        let path = format!("{}/{key}", settings.bucket);
        let url = Url::parse(&format!("{endpoint}/{}{query}", utf8_percent_encode(path.trim_end_matches('/'), PATH)))?;
        if settings.use_signing_v2 || (!settings.endpoint.is_empty() && !settings.use_signing_v4) {
            self.sign_version_2(
                &method,
                &url,
                Utc::now().format("%a, %d %b %Y %H:%M:%S GMT").to_string(),
                &mut headers,
            )?;
        } else {
            self.sign_version_4(&method, &url, body, &mut headers)?;
        }
        let mut attempt = 1;
        loop {
            let request = self.client.request(method.clone(), url.clone()).body(body.to_vec());
            let sent = headers.iter().fold(request, |request, (name, value)| request.header(name, value)).send();
            let read = sent.and_then(|response| {
                let (status, modified) = (response.status(), response.headers().get(LAST_MODIFIED).cloned());
                Ok(Response { status, modified, body: response.bytes()?.into() })
            });
            match read {
                Ok(response) if !net::is_passing(response.status.as_u16()) => return Ok(response),
                outcome if attempt == ATTEMPTS => return Ok(outcome?),
                _ => std::thread::sleep(Duration::from_millis(100 << attempt)),
            }
            attempt += 1;
        }
    }

    fn sign_version_2(&self, method: &Method, url: &Url, date: String, headers: &mut Headers) -> Result<()> {
        let content_type = headers.iter().find(|(name, _)| name == "content-type").map_or("", |(_, value)| value);
        let amazon = headers.iter().filter(|(name, _)| name.starts_with("x-amz-"));
        let amazon: String = amazon.map(|(name, value)| format!("{name}:{value}\n")).collect();
        let mut mac = Hmac::<sha1::Sha1>::new_from_slice(self.settings.secret_access_key.as_bytes())?;
        mac.update(format!("{method}\n\n{content_type}\n{date}\n{amazon}{}", url.path()).as_bytes());
        let authorization =
            format!("AWS {}:{}", self.settings.access_key_id, STANDARD.encode(mac.finalize().into_bytes()));
        headers.extend([("date".into(), date), ("authorization".into(), authorization)]);
        Ok(())
    }

    fn sign_version_4(&self, method: &Method, url: &Url, body: &[u8], headers: &mut Headers) -> Result<()> {
        let identity =
            Credentials::new(&self.settings.access_key_id, &self.settings.secret_access_key, None, None, "storage")
                .into();
        let mut settings = SigningSettings::default();
        settings.percent_encoding_mode = sigv4::PercentEncodingMode::Single;
        settings.payload_checksum_kind = sigv4::PayloadChecksumKind::XAmzSha256;
        settings.uri_path_normalization_mode = sigv4::UriPathNormalizationMode::Disabled;
        let parameters =
            aws_sigv4::sign::v4::SigningParams::builder().identity(&identity).region(self.region()).name("s3");
        let parameters = parameters.time(SystemTime::now()).settings(settings).build()?.into();
        let given = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let request = SignableRequest::new(method.as_str(), url.as_str(), given, SignableBody::Bytes(body))?;
        let (instructions, _) = sigv4::sign(request, &parameters)?.into_parts();
        headers.extend(instructions.headers().map(|(name, value)| (name.to_owned(), value.to_owned())));
        Ok(())
    }
}

fn successful(response: Response) -> Result<Response> {
    let status = response.status;
    if status.is_success() { Ok(response) } else { Err(Refusal::of(&response).error(status)) }
}

impl Refusal {
    fn of(response: &Response) -> Self {
        quick_xml::de::from_reader(&response.body[..]).unwrap_or_default()
    }

    fn error(&self, status: StatusCode) -> Box<dyn std::error::Error> {
        format!("the answer was {status} {} {}", self.code, self.message).trim_end().into()
    }
}

#[test]
fn version_2_signs_the_example_in_amazons_guide() {
    let secret_access_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".into();
    let settings = StorageSettings { access_key_id: "ID".into(), secret_access_key, ..StorageSettings::default() };
    let (url, mut headers) = ("http://localhost/awsexamplebucket1/photos/puppy.jpg".parse().unwrap(), Headers::new());
    let date = "Tue, 27 Mar 2007 19:36:42 +0000".into();
    Bucket::new(&settings).unwrap().sign_version_2(&Method::GET, &url, date, &mut headers).unwrap();
    assert_eq!(headers[1].1, "AWS ID:qgk2+6Sv9/oM7G3qLEjTH1a1l1g=");
}
