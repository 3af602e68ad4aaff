//! Reading and writing objects, with conditions and encryption.

use base64::prelude::{BASE64_STANDARD, Engine};
use clouds::aws::{Bucket, Refusal, Service};
use md5::Md5;
use net::{Method, Reply, Request, StatusCode};
use sha2::{Digest, Sha256};

use crate::driver::Result;
use crate::settings::{Settings, invalid};

type Headers = Vec<(&'static str, String)>;

pub(super) struct Objects {
    pub bucket: Bucket,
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

impl Tag {
    pub(super) fn of(reply: &Reply) -> Self {
        // A gateway that compresses makes the tag weak, and no write can name a weak one.
        reply.header("ETag").filter(|tag| !tag.starts_with("W/")).map_or(Self::Unknown, |tag| Self::Is(tag.into()))
    }
}

impl Objects {
    pub(super) fn new(settings: Settings<'_>, service: Service) -> Result<Self> {
        let path_style = settings.is_on("use_path_style") || settings.is_on("force_path_style");
        let bucket = Bucket::new(service, settings.required("bucket")?, path_style);
        let (read_headers, mut write_headers) = encryption(settings)?;
        write_headers.push(("content-type", "application/json".into()));
        write_headers.extend(settings.text("acl").map(|acl| ("x-amz-acl", acl)));
        let sends_checksum = !settings.is_on("skip_s3_checksum");
        Ok(Self { bucket, read_headers, write_headers, sends_checksum })
    }

    /// The object is empty if there is none.
    pub(super) fn get(&self, key: &str) -> Result<(Vec<u8>, Tag)> {
        let reply =
            self.bucket.service.send(self.bucket.request(Method::GET, key).headers(self.read_headers.clone()))?;
        if reply.is_missing() && Refusal::of(&reply).code != "NoSuchBucket" {
            return Ok((Vec::new(), Tag::Absent));
        }
        let tag = Tag::of(&reply);
        Ok((self.bucket.success(reply, "reading", key)?.body.into(), tag))
    }

    /// A signed request to write the object, on condition that it has this tag.
    pub(super) fn upload(&self, key: &str, body: &[u8], over: &Tag) -> Result<Request> {
        let mut headers = self.write_headers.clone();
        headers.extend(match over {
            Tag::Absent => Some(("if-none-match", "*".into())),
            Tag::Is(tag) => Some(("if-match", tag.clone())),
            Tag::Unknown => None,
        });
        if self.sends_checksum {
            headers.push(("x-amz-checksum-sha256", BASE64_STANDARD.encode(Sha256::digest(body))));
        }
        Ok(self.bucket.service.signed(self.bucket.request(Method::PUT, key).headers(headers).body(body.to_vec()))?)
    }

    /// Whether the object was made, which it is not if it exists.
    pub(super) fn create(&self, key: &str, body: &[u8]) -> Result<bool> {
        let reply = self.bucket.service.client().send(&self.upload(key, body, &Tag::Absent)?)?;
        match reply.status {
            StatusCode::PRECONDITION_FAILED | StatusCode::CONFLICT | StatusCode::NOT_MODIFIED => Ok(false),
            _ => Ok(self.bucket.success(reply, "writing", key).map(|_| true)?),
        }
    }

    /// After a fault, the request is repeated only if the object `remains`, and has not given way to another.
    pub(super) fn delete(&self, key: &str, remains: impl Fn() -> Result<bool>) -> Result<()> {
        let service = &self.bucket.service;
        let request = service.signed(self.bucket.request(Method::DELETE, key))?;
        let is_gone = || remains().map(|remains| (!remains).then_some(())).transpose();
        match service.client().send_unless(&request, is_gone)? {
            Ok(reply) if Refusal::of(&reply).code == "NoSuchKey" => Ok(()),
            Ok(reply) => Ok(self.bucket.success(reply, "deleting", key).map(drop)?),
            Err(outcome) => outcome,
        }
    }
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
