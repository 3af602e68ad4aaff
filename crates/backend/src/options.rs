//! How a state is opened: what the command asks for, and what the environment does.

use std::sync::Arc;
use std::time::Duration;

use diag::Diagnostic;

use crate::settings::variable;

/// What a state is opened for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Plan,
    Apply,
    Refresh,
    Import,
    /// Work on the state alone, under a name such as `state-mv`.
    Other(&'static str),
}

impl Purpose {
    /// What the lock tells others, in Terraform's words.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plan => "OperationTypePlan",
            Self::Apply => "OperationTypeApply",
            Self::Refresh => "OperationTypeRefresh",
            Self::Import => "OperationTypeInvalid",
            Self::Other(name) => name,
        }
    }
}

/// Asked during a wait for a lock, or for a backend that is down. True gives up.
pub(crate) type IsInterrupted = Arc<dyn Fn() -> bool + Send + Sync>;

#[derive(Clone)]
pub struct OpenOptions<'a> {
    pub purpose: Purpose,
    pub lock: bool,
    pub lock_timeout: Duration,
    /// Called often while someone else has the lock.
    pub on_wait: &'a dyn Fn(),
    pub is_interrupted: IsInterrupted,
}

impl OpenOptions<'_> {
    /// Locks, and does not wait.
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, lock: true, lock_timeout: Duration::ZERO, on_wait: &|| (), is_interrupted: Arc::new(|| false) }
    }

    /// A plan without the lock is what people run beside someone else's apply, or with no right to write.
    pub(crate) fn may_write(&self) -> bool {
        self.lock || self.purpose != Purpose::Plan
    }
}

pub(crate) fn persist_interval() -> Result<Duration, Diagnostic> {
    let Some(text) = variable(&["TF_STATE_PERSIST_INTERVAL"]) else { return Ok(Duration::ZERO) };
    text.parse().map(|seconds: u32| Duration::from_secs(seconds.into())).map_err(|_| {
        Diagnostic::error("Invalid TF_STATE_PERSIST_INTERVAL setting")
            .detail(format!("The environment variable is {text:?}. Set it to a whole number of seconds."))
    })
}

pub(crate) fn wants_journal() -> Result<bool, Diagnostic> {
    match variable(&["TF_STATE_JOURNAL"]).as_deref() {
        None | Some("on" | "1" | "true") => Ok(true),
        Some("off" | "0" | "false") => Ok(false),
        Some(other) => Err(Diagnostic::error("Invalid TF_STATE_JOURNAL setting")
            .detail(format!("The environment variable is {other:?}. Set it to \"on\" or \"off\"."))),
    }
}
