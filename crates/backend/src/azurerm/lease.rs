//! A state's lock: an endless lease on its blob, whose id is that of the record in the blob's metadata.
//!
//! The record is written before the lease is taken, and removed after it is released. So no kill leaves a lease whose
//! id nobody knows. A record without a lease means nothing, to Terraform either.

use net::{Method, Reply, Request, StatusCode};
use parking_lot::Mutex;

use super::blob::{Blob, Properties};
use crate::driver::{Error, Result};
use crate::lock::LockInfo;

/// Each try but the last has lost a race, and the next finds the winner's lease.
const TRIES: usize = 5;

pub(super) struct Lease {
    blob: Blob,
    held: Mutex<Option<LockInfo>>,
}

impl Lease {
    pub(super) fn new(blob: Blob) -> Self {
        Self { blob, held: Mutex::new(None) }
    }

    /// This run's record, if it has taken the lock.
    pub(super) fn held(&self) -> Option<LockInfo> {
        self.held.lock().clone()
    }

    /// Gives the lock's id.
    pub(super) fn take(&self, info: LockInfo) -> Result<String> {
        let info = LockInfo { path: self.blob.path.clone(), ..info };
        self.acquire(&info)?;
        Ok(self.held.lock().insert(info).id.clone())
    }

    /// After a write that a lease, or the lack of one, has stopped. Fails if someone else has the lock.
    pub(super) fn regain(&self) -> Result<()> {
        match self.held() {
            Some(info) => self.acquire(&info),
            None => self.blob.properties()?.filter(|now| now.is_leased).map_or(Ok(()), |now| Err(self.refusal(&now))),
        }
    }

    fn acquire(&self, info: &LockInfo) -> Result<()> {
        for _ in 0..TRIES {
            let before = self.blob.properties()?;
            // An earlier try may have arrived, though its answer has not.
            let is_own = before.as_ref().and_then(Properties::record).is_some_and(|holder| holder.id == info.id);
            let recorded = match before {
                Some(leased) if leased.is_leased => {
                    return if is_own && self.renew(&info.id)? { Ok(()) } else { Err(self.refusal(&leased)) };
                }
                Some(recorded) if is_own => recorded,
                before => match self.unless_beaten(self.blob.put_record(Some(info), before)?)? {
                    Some(reply) => Properties::of(&reply),
                    None => continue,
                },
            };
            let request = self.request("acquire").header("if-match", recorded.tag);
            let request = request.headers([("x-ms-lease-duration", "-1"), ("x-ms-proposed-lease-id", &info.id)]);
            if self.unless_beaten(self.blob.send(request)?)?.is_some() {
                return Ok(());
            }
        }
        Err(Error::held(format!("Other runs are taking the lease on {}", self.blob.path), None))
    }

    /// Whether the lease has this id. The record alone cannot say: Terraform writes its own after taking the lease.
    fn renew(&self, id: &str) -> Result<bool> {
        Ok(self.unless_beaten(self.blob.send(self.request("renew").header("x-ms-lease-id", id))?)?.is_some())
    }

    pub(super) fn release(&self, id: &str) -> Result<()> {
        let is_released = uuid::Uuid::try_parse(id).is_ok() && {
            let reply = self.blob.send(self.request("release").header("x-ms-lease-id", id))?;
            (reply.is_repeat && self.held().is_some()) || (!reply.is_missing() && self.unless_beaten(reply)?.is_some())
        };
        let now = self.blob.properties()?.unwrap_or_default();
        let (holder, is_leased) = (now.record(), now.is_leased);
        let is_recorded = holder.as_ref().is_some_and(|holder| holder.id == id);
        if is_recorded && !is_leased {
            self.unless_beaten(self.blob.put_record(None, Some(now))?)?;
        } else if !is_released && (is_leased || self.held().is_none()) {
            return Err(if is_leased && holder.is_none() {
                self.refusal(&now)
            } else {
                LockInfo::mismatch(id, holder.filter(|_| is_leased))
            });
        }
        self.held.lock().take();
        Ok(())
    }

    fn request(&self, action: &str) -> Request {
        self.blob.request(Method::PUT).query("comp", "lease").header("x-ms-lease-action", action)
    }

    /// `None` if the blob or its lease is not as the request expected.
    fn unless_beaten(&self, reply: Reply) -> Result<Option<Reply>> {
        match reply.status {
            StatusCode::CONFLICT | StatusCode::PRECONDITION_FAILED => Ok(None),
            _ => self.blob.success(reply, "leasing").map(Some),
        }
    }

    fn refusal(&self, leased: &Properties) -> Error {
        let (path, holder) = (&self.blob.path, leased.record());
        let reason = match holder {
            Some(_) => format!("The blob {path} is leased"),
            None => format!(
                "The blob {path} has a lease with no record. If it stays, break it with \"az storage blob lease break\"."
            ),
        };
        Error::held(reason, holder)
    }
}
