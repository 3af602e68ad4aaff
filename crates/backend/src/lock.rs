//! The record that says who holds a lock, and waiting for a lock.

use std::fmt;
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ConstantBuilder};
use diag::{Diagnostic, PROGRAM};
use serde::{Deserialize, Serialize};

use crate::OpenOptions;
use crate::driver::{Error, Slot};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct LockInfo {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    pub who: String,
    pub version: String,
    pub created: String,
    pub path: String,
}

impl LockInfo {
    pub(crate) fn new(operation: &str) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.into(),
            who: sys::host::user_at_host(),
            version: addrs::TERRAFORM_VERSION.into(),
            created: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Nanos, true),
            ..Self::default()
        }
    }

    /// Servers that keep the record in a form of their own give null for what was empty.
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields: serde_json::Map<_, _> = serde_json::from_slice(bytes).ok()?;
        fields.retain(|_, value| value.is_string());
        Self::deserialize(fields).ok()
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record of strings can be encoded")
    }

    /// Judges a refusal. A request that is repeated after a lost answer is refused by its own lock, and has it.
    pub(crate) fn claim(&self, reason: &str, holder: Option<LockInfo>) -> Result<(), Error> {
        if holder.as_ref().is_some_and(|holder| holder.id == self.id) {
            Ok(())
        } else {
            Err(Error::held(reason, holder))
        }
    }

    /// Why the lock with this id cannot be released.
    pub(crate) fn mismatch(id: &str, holder: Option<LockInfo>) -> Error {
        let reason = if holder.is_some() {
            format!("The lock has another id than {id:?}.")
        } else {
            "The state is not locked.".into()
        };
        Error::held(reason, holder)
    }
}

/// Scripts read these lines, so they are laid out as Terraform's are.
impl fmt::Display for LockInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, operation, info, who, version, created, path } = self;
        write!(
            f,
            "Lock Info:\n  ID:        {id}\n  Path:      {path}\n  Operation: {operation}\n  Who:       {who}\n  \
             Version:   {version}\n  Created:   {created}\n  Info:      {info}"
        )
    }
}

/// Takes the lock, trying again until the timeout while someone else has it.
pub(crate) fn acquire(slot: &dyn Slot, options: &OpenOptions<'_>) -> Result<Option<String>, Diagnostic> {
    // The pause does not grow, or those who had waited longest would be the least likely to get the lock.
    let pause = Duration::from_millis(if slot.file().is_some() { 10 } else { 200 });
    let pauses = ConstantBuilder::new().with_delay(pause).with_jitter().without_max_times();
    let start = Instant::now();
    let is_worth_waiting = |error: &Error| {
        matches!(error, Error::Held { .. }) && start.elapsed() < options.lock_timeout && !(options.is_interrupted)()
    };
    let attempt = || slot.lock(LockInfo::new(options.purpose.name()));
    attempt
        .retry(pauses)
        .when(is_worth_waiting)
        .notify(|_, _| (options.on_wait)())
        .call()
        .map_err(|error| refused(slot, error))
}

fn refused(slot: &dyn Slot, error: Error) -> Diagnostic {
    let advice = match error {
        Error::Diagnosed(diagnostic) => return diagnostic,
        Error::Held { .. } if slot.lock_ends_with_run() => {
            "Another run is using this state, and its lock ends when it does. Wait for it, or use -lock-timeout to \
             wait here."
        }
        Error::Held { .. } => &format!(
            "Another run is using this state. Wait for it, or use -lock-timeout to wait here. If that run has died \
             and its lock remains, release it with \"{PROGRAM} force-unlock ID\"."
        ),
        _ => "The lock keeps two runs from writing the state at once, so nothing was done without it.",
    };
    Diagnostic::error("Error acquiring the state lock").detail(format!("Error message: {error}\n\n{advice}"))
}
