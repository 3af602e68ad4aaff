//! A state's lock: a key that a session holds. One that lapses is replaced, unless the lock has been taken.

use std::sync::Arc;
use std::time::Duration;

use net::Method;
use parking_lot::Mutex;

use super::agent::Agent;
use crate::driver::{Error, Result};
use crate::lock::LockInfo;

/// Consul's clients know a key for a lock by these flags.
const FLAGS: &str = "3304740253564472344";
const SESSION: &str = r#"{"Name": "Tuff state lock", "TTL": "15s", "LockDelay": "5s", "Behavior": "release"}"#;
pub(super) const RENEWAL: Duration = Duration::from_secs(5);

pub(super) struct Lock {
    agent: Arc<Agent>,
    state_key: String,
    key: String,
    record_key: String,
    /// This run's record, whose id is that of its present session.
    held: Mutex<Option<LockInfo>>,
}

impl Lock {
    pub(super) fn new(agent: Arc<Agent>, state_key: &str) -> Self {
        let [key, record_key] = [".lock", ".lockinfo"].map(|name| super::below(state_key, name));
        Self { agent, state_key: state_key.into(), key, record_key, held: Mutex::new(None) }
    }

    fn holder(&self) -> Result<Option<LockInfo>> {
        Ok(self.agent.get(&self.record_key)?.and_then(|pair| LockInfo::parse(&pair.bytes().ok()?)))
    }

    fn end_session(&self, id: &str) -> Result<()> {
        self.agent.call(Method::PUT, &format!("session/destroy/{id}"), &[], &[])?.success("ending the session")?;
        Ok(())
    }

    /// Gives the lock's id.
    pub(super) fn take(&self, info: LockInfo) -> Result<String> {
        let info = self.acquire(info)?;
        Ok(self.held.lock().insert(info).id.clone())
    }

    fn acquire(&self, info: LockInfo) -> Result<LockInfo> {
        let created = self.agent.call(Method::PUT, "session/create", &[], SESSION.as_bytes())?;
        let id = created.json::<LockInfo>("starting a session")?.id;
        let info = LockInfo { info: format!("consul session: {id}"), path: self.state_key.clone(), id, ..info };
        let acquire = || {
            if !self.agent.put(&self.key, &[("acquire", &info.id), ("flags", FLAGS)], &[])? {
                let reason = format!("{} is locked, or its lock was broken in the last five seconds", self.state_key);
                return Err(Error::held(reason, self.holder()?));
            }
            self.agent.put(&self.record_key, &[], info.to_json().as_bytes())
        };
        acquire().inspect_err(|_| drop(self.end_session(&info.id)))?;
        Ok(info)
    }

    pub(super) fn renew(&self) -> Result<()> {
        let Some(path) = self.held.lock().as_ref().map(|info| format!("session/renew/{}", info.id)) else {
            return Ok(());
        };
        let reply = self.agent.call(Method::PUT, &path, &[], &[])?;
        if reply.is_missing() { self.keep() } else { Ok(reply.success("renewing the session").map(drop)?) }
    }

    /// Takes this run's lock again if it has lapsed. Fails if someone else has it.
    pub(super) fn keep(&self) -> Result<()> {
        let mut held = self.held.lock();
        let Some(info) = &mut *held else { return Ok(()) };
        match self.agent.get(&self.key)?.and_then(|lock| lock.session) {
            Some(session) if session == info.id => {}
            Some(_) => return Err(Error::held("This run's lock lapsed, and another run has taken it", self.holder()?)),
            None => match self.acquire(info.clone()) {
                Ok(renewed) => *info = renewed,
                // For a few seconds after a session lapses, nobody can take its lock.
                Err(Error::Held { .. }) => {}
                Err(error) => return Err(error),
            },
        }
        Ok(())
    }

    pub(super) fn release(&self, id: &str) -> Result<()> {
        let held = self.held.lock().take();
        let id = held.as_ref().map_or(id, |info| &info.id);
        let (lock, holder) = (self.agent.get(&self.key)?, self.holder()?);
        // Once a session has lapsed, only the record remains.
        let session = lock.as_ref().and_then(|lock| lock.session.as_deref());
        if session.or(holder.as_ref().map(|holder| &*holder.id)) != Some(id) {
            return if held.is_some() { Ok(()) } else { Err(LockInfo::mismatch(id, holder)) };
        }
        self.agent.delete(&self.record_key, &[])?;
        // With the key gone first, Consul does not keep the lock closed as it does after a broken session.
        if let Some(lock) = &lock {
            self.agent.delete(&self.key, &[("cas", &lock.modify_index.to_string())])?;
        }
        self.end_session(id)
    }
}
