//! State in Google Cloud Storage, through its JSON API. A lock is an object, and its id is that object's generation.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use clouds::google::{self, Object};
use cty::Type;
use lang::schema::Block;
use md5::Md5;
use net::{Method, Reply, Request, StatusCode};
use sha2::{Digest, Sha256};
use state::Document;
use url::Url;

use crate::driver::{Driver, Error, Result, Slot};
use crate::folders::{as_prefix, resolved};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::seen::{Seen, Versioned, Written};
use crate::settings::{Settings, expand_home, invalid, optional, parse_url, read_file, required};

pub(crate) const KIND: Kind = Kind { name: "gcs", schema, configure: |settings, _| configure(settings) };

fn schema() -> Block {
    let texts = "prefix encryption_key kms_encryption_key storage_custom_endpoint";
    optional(required(google::schema(), "bucket", "The name of the bucket."), &Type::String, texts)
}

struct Storage {
    service: google::Storage,
    bucket: String,
    /// Empty, or ending in a slash.
    prefix: String,
    /// The prefix with its `..` parts as they were written, if that is another.
    unresolved: Option<String>,
    uploads: Url,
    customer_key: Option<Vec<u8>>,
    kms_key: Option<String>,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let bucket = settings.required("bucket")?;
    let prefix = settings.text("prefix").unwrap_or_default();
    let parts = prefix.split('/').filter(|part| !matches!(*part, "" | "."));
    let (prefix, written) = (as_prefix(&resolved(&prefix)), as_prefix(&parts.collect::<Vec<_>>().join("/")));
    let kms_key = settings.text_or("kms_encryption_key", &["GOOGLE_KMS_ENCRYPTION_KEY"]);
    let customer_key = settings
        .text_or("encryption_key", &["GOOGLE_ENCRYPTION_KEY"])
        .map(|key| customer_key(settings, key))
        .transpose()?;
    if kms_key.is_some() && customer_key.is_some() {
        return Err(invalid("encryption_key", "cannot be used together with kms_encryption_key"));
    }
    let service = google::Storage::new(options(settings)?)?;
    let mut uploads = service.api.clone();
    uploads.set_path("/upload/storage/v1");
    Ok(Box::new(Arc::new(Storage {
        service,
        unresolved: (written != prefix).then_some(written),
        prefix,
        uploads: net::under(&uploads, ["b", &bucket, "o"]),
        bucket,
        customer_key,
        kms_key,
    })))
}

fn options(settings: Settings<'_>) -> Result<google::Options> {
    let variables = ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
    let endpoint = settings.text_or("storage_custom_endpoint", &variables);
    Ok(google::Options {
        storage_endpoint: endpoint.map(|address| parse_url("storage_custom_endpoint", &address)).transpose()?,
        ..google::Options::read(settings, &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"])
    })
}

fn customer_key(settings: Settings<'_>, setting: String) -> Result<Vec<u8>> {
    let path = settings.placed(setting.clone());
    let text = if expand_home(&path).is_file() { read_file("encryption_key", &path)? } else { setting };
    let key = BASE64_STANDARD.decode(text.trim()).ok().filter(|key| key.len() == 32);
    key.ok_or_else(|| invalid("encryption_key", "must be 32 bytes in base64, or a file that holds them"))
}

impl Storage {
    fn send(&self, request: Request) -> Result<Reply> {
        Ok(self.service.send(request)?)
    }

    fn object(&self, method: Method, name: &str) -> Request {
        Request::new(method, self.service.object(&self.bucket, name))
    }

    /// The service checks the body against the checksum in the first part.
    fn upload(&self, name: &str, body: &[u8]) -> Request {
        let checksum = BASE64_STANDARD.encode(Md5::digest(body));
        let metadata = serde_json::json!({ "name": name, "contentType": "application/json", "md5Hash": checksum });
        let boundary = uuid::Uuid::new_v4().simple();
        let part = format!("--{boundary}\r\nContent-Type: application/json\r\n\r\n");
        let (opening, closing) = (format!("{part}{metadata}\r\n{part}"), format!("\r\n--{boundary}--\r\n"));
        (Request::post(self.uploads.clone()).query("uploadType", "multipart").query("name", name))
            .header("Content-Type", format!("multipart/related; boundary={boundary}"))
            .body([opening.as_bytes(), body, closing.as_bytes()].concat())
    }

    fn with_key(&self, request: Request) -> Request {
        let Some(key) = &self.customer_key else { return request };
        (request.header("x-goog-encryption-algorithm", "AES256"))
            .secret_header("x-goog-encryption-key", BASE64_STANDARD.encode(key))
            .header("x-goog-encryption-key-sha256", BASE64_STANDARD.encode(Sha256::digest(key)))
    }
}

impl Driver for Arc<Storage> {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let objects = self.service.list(&self.bucket, &self.prefix, Some("/"))?;
        let names = objects.iter().filter_map(|item| item.name.strip_prefix(&self.prefix)?.strip_suffix(".tfstate"));
        Ok(Some(names.filter(|name| !name.contains('/')).map(String::from).collect()))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        let stem = format!("{}{workspace}", self.prefix);
        Ok(Box::new(Objects {
            storage: Arc::clone(self),
            state: format!("{stem}.tfstate"),
            lock: format!("{stem}.tflock"),
            stray: self.unresolved.as_ref().map(|prefix| format!("{prefix}{workspace}.tfstate")),
            seen: Seen::default(),
        }))
    }
}

struct Objects {
    storage: Arc<Storage>,
    state: String,
    lock: String,
    /// Where Tuff 0.1.0 put the state, if not in the same place.
    stray: Option<String>,
    seen: Seen<Option<String>>,
}

impl Objects {
    /// The lock's record as it was written, and its generation.
    fn holder(&self) -> Result<Option<(LockInfo, String)>> {
        let storage = &self.storage;
        let reply = storage.send(storage.object(Method::GET, &self.lock))?;
        if reply.is_missing() {
            return Ok(None);
        }
        let Object { generation, .. } = reply.json("reading the lock")?;
        let record = storage.send(storage.object(Method::GET, &self.lock).query("alt", "media"))?;
        let record = if record.is_missing() { return Ok(None) } else { record.success("reading the lock")? };
        Ok(Some((LockInfo::parse(&record.body).unwrap_or_default(), generation)))
    }
}

impl Versioned for Objects {
    /// A generation, which is 0 for no object. Some emulators give none with a read.
    type Version = Option<String>;

    fn read(&self) -> Result<(Vec<u8>, Option<String>)> {
        let storage = &self.storage;
        let reply = storage.send(storage.with_key(storage.object(Method::GET, &self.state).query("alt", "media")))?;
        // The service has one code for a missing object and a missing bucket.
        if reply.is_missing() && !String::from_utf8_lossy(&reply.body).contains("bucket does not exist") {
            return Ok((Vec::new(), Some("0".into())));
        }
        let generation = reply.header("x-goog-generation").map(String::from);
        Ok((reply.success(&format!("reading {}", self.state))?.body.into(), generation))
    }

    fn enforces(&self, generation: &Option<String>) -> bool {
        generation.is_some()
    }

    fn write(&self, value: &[u8], over: &Option<String>) -> Result<Written<Option<String>>> {
        let storage = &self.storage;
        let request = storage.upload(&self.state, value).query("kmsKeyName", storage.kms_key.as_deref());
        let reply = storage.send(storage.with_key(request.query("ifGenerationMatch", over.as_deref())))?;
        if reply.status == StatusCode::PRECONDITION_FAILED {
            return Ok(Written::Refused);
        }
        let written: Object = reply.json(&format!("writing {}", self.state))?;
        Ok(Written::Stored(Some(Some(written.generation))))
    }
}

impl Slot for Objects {
    fn location(&self) -> String {
        format!("gs://{}/{} at {}", self.storage.bucket, self.state, net::host_and_port(&self.storage.service.api))
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let (storage, document) = (&self.storage, self.seen.read(self)?);
        if let Some(stray) = self.stray.as_ref().filter(|_| document.is_empty())
            && storage.send(storage.object(Method::GET, stray))?.status.is_success()
        {
            return Err(Error::Failed(format!(
                "The state belongs in the object {:?}, since \"..\" in a prefix is resolved, but it is in {stray:?}. \
                 Move the object.",
                self.state
            )));
        }
        Ok(Some(document))
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        self.seen.replace(self, &document.to_bytes())
    }

    fn delete(&self) -> Result<()> {
        let reply = self.storage.send(self.storage.object(Method::DELETE, &self.state))?;
        if reply.is_missing() { Ok(()) } else { Ok(reply.success(&format!("deleting {}", self.state)).map(drop)?) }
    }

    fn lock(&self, mut info: LockInfo) -> Result<Option<String>> {
        info.path = format!("gs://{}/{}", self.storage.bucket, self.lock);
        let request = self.storage.upload(&self.lock, info.to_json().as_bytes()).query("ifGenerationMatch", "0");
        let reply = self.storage.send(request)?;
        if reply.status != StatusCode::PRECONDITION_FAILED {
            return Ok(Some(reply.json::<Object>(&format!("writing {}", info.path))?.generation));
        }
        match self.holder()? {
            Some((holder, generation)) if holder.id == info.id => Ok(Some(generation)),
            holder => {
                Err(Error::held(format!("{} exists", info.path), holder.map(|(holder, id)| LockInfo { id, ..holder })))
            }
        }
    }

    fn unlock(&self, id: &str) -> Result<()> {
        if id.parse::<u64>().is_ok_and(|generation| generation > 0) {
            let reply =
                self.storage.send(self.storage.object(Method::DELETE, &self.lock).query("ifGenerationMatch", id))?;
            if reply.status != StatusCode::PRECONDITION_FAILED && !reply.is_missing() {
                return Ok(reply.success(&format!("deleting {}", self.lock)).map(drop)?);
            }
            if reply.is_repeat {
                return Ok(());
            }
        }
        Err(LockInfo::mismatch(id, self.holder()?.map(|(holder, id)| LockInfo { id, ..holder })))
    }

    /// The service takes one write a second to an object.
    fn snapshot_interval(&self) -> Duration {
        Duration::from_secs(1)
    }
}
