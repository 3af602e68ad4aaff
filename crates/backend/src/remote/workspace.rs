//! One workspace on the server. Each write adds a state version, which the server keeps for good.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use diag::Diagnostic;
use md5::{Digest, Md5};
use net::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use state::Document;

use super::api::{Answer, Resource};
use super::lock::Lock;
use super::organization::{Found, Organization};
use crate::Purpose;
use crate::driver::{Error, Result, Slot};
use crate::lock::LockInfo;
use crate::seen::{Seen, Versioned, Written};
use crate::settings::variable;

pub(super) struct Workspace {
    organization: Arc<Organization>,
    name: String,
    lock: Lock,
    /// The run was told not to lock, so nothing else releases a lock that a write has taken.
    locks_for_writes: AtomicBool,
    seen: Seen<Option<Version>>,
}

pub(super) struct Version {
    id: String,
    lineage: String,
    serial: u64,
}

#[derive(Deserialize)]
struct Links {
    #[serde(rename = "hosted-state-download-url")]
    download: Option<String>,
}

/// What the server is told of a state besides its text.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    lineage: String,
    serial: u64,
    outputs: BTreeMap<String, Output>,
}

#[derive(Deserialize, Serialize)]
struct Output {
    #[serde(default)]
    sensitive: bool,
    value: Box<RawValue>,
    r#type: Box<RawValue>,
}

impl Workspace {
    pub(super) fn new(organization: Arc<Organization>, name: String) -> Self {
        Self {
            lock: Lock::new(Arc::clone(&organization), name.clone()),
            organization,
            name,
            locks_for_writes: false.into(),
            seen: Seen::default(),
        }
    }

    fn current(&self, workspace: &Found) -> Result<Option<Resource<Links>>> {
        let api = &self.organization.api;
        let reply = api.send(api.get(&["workspaces", &workspace.id, "current-state-version"]))?;
        if !reply.is_missing() {
            return Ok(Some(reply.json::<Answer<_>>(&format!("reading the state of {}", self.lock.id))?.data));
        }
        // The server answers in the same way when it will not show a state.
        if workspace.relationships["current-state-version"]["data"].is_null() { Ok(None) } else { Err(self.hidden()) }
    }

    /// More people may delete a workspace in the safe way, which is refused while it manages objects.
    fn remove(&self, force: bool) -> Result<()> {
        let (api, doing) = (&self.organization.api, format!("deleting the workspace {}", self.lock.id));
        self.lock.make_way()?;
        let Some(workspace) = self.organization.find(&self.name)? else { return Ok(()) };
        let mut reply =
            api.send(api.request(Method::POST, &["workspaces", &workspace.id, "actions", "safe-delete"]))?;
        // An older server has no such action.
        if (reply.is_missing() || (force && !reply.status.is_success())) && !workspace.attributes.locked {
            reply = api.send(api.request(Method::DELETE, &["workspaces", &workspace.id]))?;
        }
        if reply.is_missing() && self.organization.find(&self.name)?.is_none() {
            return Ok(());
        }
        Ok(reply.success(&doing).map(drop)?)
    }

    fn hidden(&self) -> Error {
        Error::Refused(format!("The workspace {} has a state, which this token may not read.", self.lock.id))
    }
}

impl Versioned for Workspace {
    type Version = Option<Version>;

    fn read(&self) -> Result<(Vec<u8>, Option<Version>)> {
        let current = self.organization.find(&self.name)?.map(|workspace| self.current(&workspace)).transpose()?;
        let Some(Resource { id, attributes, .. }) = current.flatten() else { return Ok((Vec::new(), None)) };
        let document = self.organization.api.download(&attributes.download.ok_or_else(|| self.hidden())?)?;
        let Summary { lineage, serial, .. } = serde_json::from_slice(&document).unwrap_or_default();
        Ok((document, Some(Version { id, lineage, serial })))
    }

    /// The server has no condition for a write, but takes one only from the lock's holder, so nothing comes between.
    fn write(&self, value: &[u8], over: &Option<Version>) -> Result<Written<Option<Version>>> {
        let gone = || Error::Refused(format!("The workspace {} has been deleted.", self.lock.id));
        let workspace = self.organization.find(&self.name)?.ok_or_else(gone)?;
        self.lock.keep(&workspace)?;
        if self.current(&workspace)?.map(|current| current.id).as_ref() != over.as_ref().map(|over| &over.id) {
            return Ok(Written::Refused);
        }
        let unreadable = |error| Error::caused("listing the state's outputs", &error);
        let Summary { lineage, serial, outputs } = serde_json::from_slice(value).map_err(unreadable)?;
        let attributes = json!({
            "lineage": lineage,
            "serial": serial,
            // Whether this state may replace an unrelated or newer one has been settled with the user.
            "force": over.as_ref().is_some_and(|over| over.lineage != lineage || over.serial >= serial),
            "md5": hex::encode(Md5::digest(value)),
            // Sent here and not uploaded afterwards, so that no kill leaves half a version.
            "state": BASE64_STANDARD.encode(value),
            "json-state-outputs": BASE64_STANDARD.encode(serde_json::to_vec(&outputs).map_err(unreadable)?),
        });
        let (path, version) = (
            ["workspaces", &workspace.id, "state-versions"],
            json!({ "type": "state-versions", "attributes": attributes }),
        );
        let reply = self.organization.api.submit(Method::POST, &path, version)?;
        if reply.is_repeat && reply.status == StatusCode::CONFLICT {
            return Ok(Written::Refused);
        }
        let stored: Answer<Resource<Links>> = reply.json(&format!("writing the state of {}", self.lock.id))?;
        Ok(Written::Stored(Some(Some(Version { id: stored.data.id, lineage, serial }))))
    }
}

impl Slot for Workspace {
    fn location(&self) -> String {
        format!("{} at {}", self.lock.id, self.organization.api.host)
    }

    /// A run here would lack the server's variables, and pass by its policies.
    fn admit(&self, purpose: Purpose) -> Result<()> {
        let is_forced = variable(&["TF_FORCE_LOCAL_BACKEND"]).is_some() || !self.organization.has_operations;
        if is_forced || matches!(purpose, Purpose::Other(_)) {
            return Ok(());
        }
        let workspace = self.organization.establish(&self.name)?.attributes;
        if !workspace.operations && workspace.execution_mode.is_none_or(|mode| mode == "local") {
            return Ok(());
        }
        let detail = format!(
            "The workspace {} runs its plans and applies remotely, with the server's variables and policies, and Tuff \
             runs them only on this machine. Set the workspace's execution mode to \"local\", or use Terraform. To run \
             here all the same, without those variables and policies, set TF_FORCE_LOCAL_BACKEND=1.",
            self.location()
        );
        Err(Diagnostic::error("Remote execution is not supported").detail(detail).into())
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        self.seen.read(self).map(Some)
    }

    /// A run that was told not to lock takes the lock for the write alone, since the server demands it.
    fn put(&self, document: &Document<'_>) -> Result<()> {
        let write = || self.seen.replace(self, &document.to_bytes());
        if !self.lock.is_held() {
            self.lock.take(LockInfo::new("a write"))?;
            self.locks_for_writes.store(true, Ordering::Relaxed);
        } else if !self.locks_for_writes.load(Ordering::Relaxed) {
            return write();
        }
        write().and(self.lock.release(&self.lock.id))
    }

    fn delete(&self) -> Result<()> {
        self.remove(false)
    }

    fn delete_by_force(&self) -> Result<()> {
        self.remove(true)
    }

    /// The server answers in the same way for one that it will not show.
    fn check_visible(&self) -> Result<()> {
        self.organization.find(&self.name)?.map(drop).ok_or_else(|| {
            Error::Refused(format!(
                "The workspace {} does not exist, or this token may not see it. To go on without its state, use -reconfigure.",
                self.lock.id
            ))
        })
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        self.locks_for_writes.store(false, Ordering::Relaxed);
        self.lock.take(info).map(|()| Some(self.lock.id.clone()))
    }

    fn unlock(&self, id: &str) -> Result<()> {
        self.lock.release(id)
    }

    /// The journal covers the time between.
    fn snapshot_interval(&self) -> Duration {
        Duration::from_secs(20)
    }
}
