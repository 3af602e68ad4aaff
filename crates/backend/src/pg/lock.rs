//! A workspace's advisory lock, which is taken again when its connection is lost.

use std::sync::Arc;
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use tokio_postgres::types::Type;

use super::database::Session;
use crate::driver::{Error, Result};

/// Stands for every workspace that has no row yet.
const CREATION_LOCK: i64 = -1;

pub(super) struct Lock {
    session: Arc<Session>,
    key: i64,
    /// The server's process for the session.
    process: Option<i32>,
}

impl Lock {
    pub(super) fn take(session: &Arc<Session>, table: &str, workspace: &str) -> Result<Self> {
        let try_lock = |key: i64| session.ask("SELECT pg_try_advisory_lock($1)", (&key, Type::INT8));
        // Others take the creation lock for a moment on the way to their own, so one refusal means little.
        let waits = ConstantBuilder::new().with_delay(Duration::from_millis(15)).with_jitter().with_max_times(9);
        let busy = || Error::held("Another connection is creating a workspace's first state", None);
        let attempt = || try_lock(CREATION_LOCK)?.then_some(()).ok_or_else(busy);
        attempt.retry(waits).when(|error| matches!(error, Error::Held { .. })).call()?;
        let sql = format!("SELECT id::bigint FROM {table} WHERE name = $1");
        let key = session.value(&sql, &[(&workspace, Type::TEXT)])?.unwrap_or(CREATION_LOCK);
        if key != CREATION_LOCK {
            let is_locked = try_lock(key)?;
            unlock(session, CREATION_LOCK)?;
            if !is_locked {
                return Err(Error::held(format!("Another connection has locked the workspace {workspace:?}"), None));
            }
        }
        Ok(Self { session: Arc::clone(session), key, process: session.value("SELECT pg_backend_pid()", &[])? })
    }

    pub(super) fn is_lost(&self) -> bool {
        self.session.is_lost()
    }

    /// Moves a lock that was lost to this session. Fails if someone else has taken it meanwhile.
    pub(super) fn keep(&mut self, session: &Arc<Session>, table: &str, workspace: &str) -> Result<()> {
        // A server that has not noticed the loss still holds the lock for this run.
        let lingers = "SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted AND pid = $1)";
        if !Arc::ptr_eq(&self.session, session) && !session.ask(lingers, (&self.process, Type::INT4))? {
            *self = Self::take(session, table, workspace)?;
        }
        Ok(())
    }

    pub(super) fn release(self) -> Result<()> {
        unlock(&self.session, self.key).or_else(|error| if self.is_lost() { Ok(()) } else { Err(error) })
    }
}

fn unlock(session: &Session, key: i64) -> Result<()> {
    session.ask("SELECT pg_advisory_unlock($1)", (&key, Type::INT8)).map(drop)
}
