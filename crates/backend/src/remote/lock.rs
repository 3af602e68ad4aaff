//! A workspace's lock. It has no record, and its id is `ORGANIZATION/NAME` whoever holds it.
//!
//! Only its reason tells this run's lock from another's, and a server that does not show reasons cannot tell at all.

use std::sync::Arc;

use net::{Method, Reply, StatusCode};
use parking_lot::Mutex;
use serde_json::json;

use super::api::Answer;
use super::organization::{Found, Organization};
use crate::driver::{Error, Result};
use crate::lock::LockInfo;

pub(super) struct Lock {
    organization: Arc<Organization>,
    name: String,
    pub id: String,
    held: Mutex<Option<Held>>,
}

struct Held {
    /// The one that this run gave, as the server shows it.
    reason: String,
    is_shown: bool,
}

impl Held {
    fn may_be_that_of(&self, workspace: &Found) -> bool {
        reason_of(workspace).map_or(!self.is_shown, |shown| shown == self.reason)
    }
}

impl Lock {
    pub(super) fn new(organization: Arc<Organization>, name: String) -> Self {
        Self { id: format!("{}/{name}", organization.name), organization, name, held: Mutex::new(None) }
    }

    pub(super) fn is_held(&self) -> bool {
        self.held.lock().is_some()
    }

    /// A workspace that does not exist is made.
    pub(super) fn take(&self, LockInfo { id, who, operation, .. }: LockInfo) -> Result<()> {
        let reason = format!("Locked by Tuff for {who} ({operation}, {id})");
        *self.held.lock() = Some(self.acquire(&self.organization.establish(&self.name)?, reason)?);
        Ok(())
    }

    /// Takes this run's lock again if it has been broken. Fails if someone else has it.
    pub(super) fn keep(&self, workspace: &Found) -> Result<()> {
        match &*self.held.lock() {
            Some(held) if !workspace.attributes.locked => self.acquire(workspace, held.reason.clone()).map(drop),
            Some(held) if held.may_be_that_of(workspace) => Ok(()),
            _ => Err(self.refusal(workspace)),
        }
    }

    fn acquire(&self, workspace: &Found, reason: String) -> Result<Held> {
        let api = &self.organization.api;
        // The documents put the reason at the top, and HashiCorp's client among the attributes.
        let body = json!({ "reason": reason, "data": { "type": "", "attributes": { "reason": reason } } });
        let reply =
            api.send(api.request(Method::POST, &["workspaces", &workspace.id, "actions", "lock"]).json(&body))?;
        let is_repeat = reply.is_repeat;
        if reply.status != StatusCode::CONFLICT {
            let locked = serde_json::from_slice::<Answer<Found>>(&reply.success(&format!("locking {}", self.id))?.body);
            let shown = locked.ok().and_then(|answer| reason_of(&answer.data).map(String::from));
            return Ok(Held { is_shown: shown.is_some(), reason: shown.unwrap_or(reason) });
        }
        let now = self.organization.find(&self.name)?;
        let now = now.as_ref().unwrap_or(workspace);
        match reason_of(now) {
            Some(shown) if shown == reason => Ok(Held { reason, is_shown: true }),
            None if is_repeat => Err(Error::held(
                format!(
                    "workspace already locked (lock ID: {:?}), perhaps by this run, whose answer was lost",
                    self.id
                ),
                Some(self.holder(now)),
            )),
            _ => Err(self.refusal(now)),
        }
    }

    pub(super) fn release(&self, id: &str) -> Result<()> {
        let mut held = self.held.lock();
        match (self.organization.find(&self.name)?.filter(|workspace| workspace.attributes.locked), &*held) {
            (None, Some(_)) => {}
            (None, None) => return Err(LockInfo::mismatch(id, None)),
            (Some(workspace), Some(held)) if held.may_be_that_of(&workspace) => self.act(&workspace, "unlock")?,
            (Some(workspace), Some(_)) => return Err(self.refusal(&workspace)),
            (Some(workspace), None) if id == self.id => self.act(&workspace, "force-unlock")?,
            (Some(workspace), None) => return Err(LockInfo::mismatch(id, Some(self.holder(&workspace)))),
        }
        *held = None;
        Ok(())
    }

    /// The server deletes no workspace that is locked, even by whoever asks. A later release finds nothing to do.
    pub(super) fn make_way(&self) -> Result<()> {
        let Some(held) = &*self.held.lock() else { return Ok(()) };
        let own = self.organization.find(&self.name)?.filter(|it| it.attributes.locked && held.may_be_that_of(it));
        own.map_or(Ok(()), |workspace| self.act(&workspace, "unlock"))
    }

    fn act(&self, workspace: &Found, action: &str) -> Result<()> {
        let api = &self.organization.api;
        // If a try has worked unheard, the next could release the lock of a run that was waiting.
        let has_passed = || match self.organization.find(&self.name) {
            Ok(Some(now)) if now.attributes.locked && reason_of(&now) == reason_of(workspace) => None,
            outcome => Some(outcome.map(drop)),
        };
        match api
            .send_unless(api.request(Method::POST, &["workspaces", &workspace.id, "actions", action]), has_passed)?
        {
            Ok(Reply { status: StatusCode::CONFLICT, is_repeat: true, .. }) => Ok(()),
            Ok(reply) => Ok(reply.success(&format!("unlocking {}", self.id)).map(drop)?),
            Err(outcome) => outcome,
        }
    }

    fn holder(&self, workspace: &Found) -> LockInfo {
        let info = workspace.attributes.locked_reason.clone().unwrap_or_default();
        LockInfo { id: self.id.clone(), info, ..LockInfo::default() }
    }

    fn refusal(&self, workspace: &Found) -> Error {
        Error::held(format!("workspace already locked (lock ID: {:?})", self.id), Some(self.holder(workspace)))
    }
}

fn reason_of(workspace: &Found) -> Option<&str> {
    workspace.attributes.locked_reason.as_deref().filter(|reason| !reason.is_empty())
}
