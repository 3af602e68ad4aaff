//! State in a blob of Azure Storage, locked by a lease on that blob.

mod blob;
mod lease;
mod options;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clouds::azure::{Account, error_code};
use net::Method;
use state::Document;

use self::blob::{Blob, Properties};
use self::lease::Lease;
use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Result, Slot};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::seen::{Seen, Versioned, Written};
use crate::settings::{Settings, invalid};

pub(crate) const KIND: Kind =
    Kind { name: "azurerm", schema: options::schema, configure: |settings, _| configure(settings) };

struct Container {
    account: Arc<Account>,
    name: String,
    key: String,
    keeps_snapshots: bool,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let (name, key) = (settings.required("container_name")?, settings.required("key")?);
    if name.contains('/') {
        return Err(invalid("container_name", "must not have a slash. Folders belong in \"key\""));
    }
    let keeps_snapshots = settings.flag("snapshot", &["ARM_SNAPSHOT"])?.unwrap_or(false);
    Ok(Box::new(Container { account: Arc::new(options::account(settings)?), name, key, keeps_snapshots }))
}

impl Driver for Container {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let prefix = format!("{}env:", self.key);
        let blobs = self.account.list(&self.name, &prefix)?;
        let names = blobs.iter().filter_map(|blob| blob.strip_prefix(&prefix));
        Ok(Some(names.filter(|name| !name.is_empty() && !name.contains('/')).map(String::from).collect()))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        let Self { account, name, key, keeps_snapshots } = self;
        let path = match workspace {
            DEFAULT_WORKSPACE => format!("{name}/{key}"),
            _ => format!("{name}/{key}env:{workspace}"),
        };
        let blob = Blob { account: Arc::clone(account), path };
        let owes_snapshot = AtomicBool::new(*keeps_snapshots);
        Ok(Box::new(Place { lease: Lease::new(blob.clone()), blob, seen: Seen::default(), owes_snapshot }))
    }
}

struct Place {
    blob: Blob,
    lease: Lease,
    seen: Seen<Option<Properties>>,
    /// One is enough for a run: an apply writes too often to keep each of its states.
    owes_snapshot: AtomicBool,
}

impl Versioned for Place {
    type Version = Option<Properties>;

    fn read(&self) -> Result<(Vec<u8>, Option<Properties>)> {
        let Some(reply) = self.blob.fetch(Method::GET)? else { return Ok((Vec::new(), None)) };
        let properties = Properties::of(&reply);
        Ok((reply.body.into(), Some(properties)))
    }

    fn write(&self, value: &[u8], over: &Option<Properties>) -> Result<Written<Option<Properties>>> {
        if over.is_some() && self.owes_snapshot.load(Ordering::Relaxed) {
            let request = self.blob.request(Method::PUT).query("comp", "snapshot");
            self.blob.success(self.blob.send(request)?, "taking a snapshot of")?;
            self.owes_snapshot.store(false, Ordering::Relaxed);
        }
        let (held, mut properties) = (self.lease.held(), over.clone().unwrap_or_default());
        let mut request = self.blob.upload(value, over.as_ref());
        if let Some(info) = &held {
            properties.set_record(Some(info));
            request = request.header("x-ms-lease-id", &info.id);
        }
        let reply = self.blob.send(request.headers(properties.metadata.clone()))?;
        match error_code(&reply) {
            Some("ConditionNotMet" | "BlobAlreadyExists" | "BlobNotFound") => Ok(Written::Refused),
            Some(code) if code.starts_with("Lease") => self.lease.regain().map(|()| Written::Refused),
            _ => {
                properties.tag = Properties::of(&self.blob.success(reply, "writing")?).tag;
                Ok(Written::Stored(Some(Some(properties))))
            }
        }
    }
}

impl Slot for Place {
    fn location(&self) -> String {
        let Blob { account, path } = &self.blob;
        format!("https://{}.blob.{}/{path}", account.name, account.suffix)
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        self.seen.read(self).map(Some)
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        self.seen.replace(self, &document.to_bytes())
    }

    fn delete(&self) -> Result<()> {
        let request = self.blob.request(Method::DELETE).header("x-ms-delete-snapshots", "include");
        let reply = self.blob.send(request.headers(self.lease.held().map(|info| ("x-ms-lease-id", info.id))))?;
        if error_code(&reply) == Some("BlobNotFound") { Ok(()) } else { self.blob.success(reply, "deleting").map(drop) }
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        self.lease.take(info).map(Some)
    }

    fn unlock(&self, id: &str) -> Result<()> {
        self.lease.release(id)
    }
}
