//! A state's lock: a Lease whose holder is the lock's id. The Lease stays when the lock is released.

use parking_lot::Mutex;

use super::objects::{Metadata, Object, Objects};
use crate::driver::{Error, Result};
use crate::lock::LockInfo;

const HOLDER: &str = "holderIdentity";
const RECORD: &str = "app.terraform.io/lock-info";
/// Each try but the last has lost a race, and the next finds the winner.
const TRIES: usize = 5;

pub(super) struct Lease {
    leases: Objects,
    /// That of a new Lease.
    metadata: Metadata,
    held: Mutex<Option<LockInfo>>,
}

impl Lease {
    pub(super) fn new(leases: Objects, metadata: Metadata) -> Self {
        Self { leases, metadata, held: Mutex::new(None) }
    }

    pub(super) fn is_held(&self) -> bool {
        self.held.lock().is_some()
    }

    /// Gives the lock's id.
    pub(super) fn take(&self, info: LockInfo) -> Result<String> {
        self.acquire(&info)?;
        Ok(self.held.lock().insert(info).id.clone())
    }

    /// Takes this run's lock again if it has been broken. Fails if someone else has it.
    pub(super) fn keep(&self) -> Result<()> {
        self.held.lock().as_ref().map_or(Ok(()), |info| self.acquire(info))
    }

    fn acquire(&self, info: &LockInfo) -> Result<()> {
        let reason = format!("The Lease {} is held", self.metadata.name);
        for _ in 0..TRIES {
            let mut lease = self.read()?;
            if let Some(holder) = holder(&lease) {
                return info.claim(&reason, Some(holder));
            }
            lease.spec.insert(HOLDER.into(), info.id.clone().into());
            lease.metadata.annotations.insert(RECORD.into(), info.to_json());
            if self.leases.put(&lease)?.is_some() {
                return Ok(());
            }
        }
        Err(Error::held(reason, None))
    }

    pub(super) fn release(&self, id: &str) -> Result<()> {
        for tries in 0..TRIES {
            let mut lease = self.read()?;
            match holder(&lease) {
                Some(holder) if holder.id == id => {}
                // An earlier write has arrived, though its answer has not.
                _ if tries > 0 => return Ok(()),
                None if self.is_held() => return Ok(()),
                holder => return Err(LockInfo::mismatch(id, holder)),
            }
            lease.spec.remove(HOLDER);
            lease.metadata.annotations.remove(RECORD);
            if self.leases.put(&lease)?.is_some() {
                return Ok(());
            }
        }
        Err(Error::Failed(format!("The Lease {} keeps changing.", self.metadata.name)))
    }

    /// Deletes what the Lease guards, and then the Lease. Even a run that was told not to lock takes it for that.
    pub(super) fn delete_after(&self, delete: impl FnOnce() -> Result<()>) -> Result<()> {
        let info = self.held.lock().clone().unwrap_or_else(|| LockInfo::new("workspace-delete"));
        self.acquire(&info)?;
        delete().inspect_err(|_| drop(self.release(&info.id)))?;
        let lease = self.read()?;
        let is_own = holder(&lease).is_some_and(|holder| holder.id == info.id);
        if is_own { self.leases.delete(&lease.metadata) } else { Ok(()) }
    }

    fn read(&self) -> Result<Object> {
        let new = || Object { metadata: self.metadata.clone(), ..Object::default() };
        Ok(self.leases.get(&self.metadata.name)?.unwrap_or_else(new))
    }
}

fn holder(lease: &Object) -> Option<LockInfo> {
    let id = lease.spec.get(HOLDER)?.as_str().filter(|id| !id.is_empty())?;
    let record = lease.metadata.annotations.get(RECORD).and_then(|record| LockInfo::parse(record.as_bytes()));
    Some(LockInfo { id: id.into(), ..record.unwrap_or_default() })
}
