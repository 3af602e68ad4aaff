//! One blob, and its metadata, which holds the record of its lock.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use clouds::aws::escape_key;
use clouds::azure::{Account, error_code};
use md5::{Digest, Md5};
use net::{Method, Reply, Request};

use crate::driver::Result;
use crate::lock::LockInfo;

const RECORD: &str = "x-ms-meta-terraformlockid";

#[derive(Clone)]
pub(super) struct Blob {
    pub account: Arc<Account>,
    /// The container's name, and the blob's.
    pub path: String,
}

#[derive(Clone, Default)]
pub(super) struct Properties {
    /// Changes with the contents and with the metadata, but not with a lease.
    pub tag: String,
    pub is_leased: bool,
    /// As headers. Each write replaces all of it.
    pub metadata: BTreeMap<String, String>,
}

impl Properties {
    pub(super) fn of(reply: &Reply) -> Self {
        let names = reply.headers.keys().map(|name| name.as_str()).filter(|name| name.starts_with("x-ms-meta-"));
        Self {
            tag: reply.header("etag").unwrap_or_default().into(),
            is_leased: reply.header("x-ms-lease-status") == Some("locked"),
            metadata: names.filter_map(|name| Some((name.into(), reply.header(name)?.into()))).collect(),
        }
    }

    pub(super) fn record(&self) -> Option<LockInfo> {
        LockInfo::parse(&BASE64_STANDARD.decode(self.metadata.get(RECORD)?).ok()?)
    }

    pub(super) fn set_record(&mut self, record: Option<&LockInfo>) {
        self.metadata.remove(RECORD);
        self.metadata.extend(record.map(|record| (RECORD.into(), BASE64_STANDARD.encode(record.to_json()))));
    }
}

impl Blob {
    pub(super) fn request(&self, method: Method) -> Request {
        let base = &self.account.blobs;
        let path = format!("{}/{}", base.path().trim_end_matches('/'), escape_key(&self.path));
        Request::new(method, base.clone()).exact_path(path)
    }

    pub(super) fn send(&self, request: Request) -> Result<Reply> {
        Ok(self.account.send(request)?)
    }

    /// The reply if it is a success. `doing` is such as `reading`.
    pub(super) fn success(&self, reply: Reply, doing: &str) -> Result<Reply> {
        Ok(reply.success(&format!("{doing} the blob {}", self.path))?)
    }

    /// `None` if the container has no such blob. A missing container is an error.
    pub(super) fn fetch(&self, method: Method) -> Result<Option<Reply>> {
        let reply = self.send(self.request(method))?;
        if error_code(&reply) == Some("BlobNotFound") { Ok(None) } else { self.success(reply, "reading").map(Some) }
    }

    pub(super) fn properties(&self) -> Result<Option<Properties>> {
        Ok(self.fetch(Method::HEAD)?.as_ref().map(Properties::of))
    }

    /// A request to write the blob, on condition that it is as it was, or still absent.
    pub(super) fn upload(&self, body: &[u8], over: Option<&Properties>) -> Request {
        let condition = over.map_or(("if-none-match", "*"), |properties| ("if-match", &properties.tag));
        (self.request(Method::PUT).body(body.to_vec()))
            .headers([("x-ms-blob-type", "BlockBlob"), ("content-type", "application/json"), condition])
            .header("content-md5", BASE64_STANDARD.encode(Md5::digest(body)))
    }

    /// Writes or removes the record, on the same condition. A blob that is absent is made, empty.
    pub(super) fn put_record(&self, record: Option<&LockInfo>, over: Option<Properties>) -> Result<Reply> {
        let request = match &over {
            Some(properties) => self.request(Method::PUT).query("comp", "metadata").header("if-match", &properties.tag),
            None => self.upload(&[], None),
        };
        let mut properties = over.unwrap_or_default();
        properties.set_record(record);
        self.send(request.headers(properties.metadata))
    }
}
