//! How a state is opened: what the command asks for, and what the environment does.

use std::time::Duration;

use diag::Diagnostic;

use crate::settings::variable;

#[derive(Clone, Copy)]
pub struct OpenOptions<'a> {
    /// What the lock tells others: `OperationTypeApply`, `OperationTypePlan`, `state-mv`.
    pub operation: &'a str,
    pub lock: bool,
    pub lock_timeout: Duration,
    /// Asked often while someone else has the lock. False gives up.
    pub keep_waiting: &'a dyn Fn() -> bool,
    /// Asked while an apply waits for a backend that is down. True gives up.
    pub is_interrupted: fn() -> bool,
}

impl<'a> OpenOptions<'a> {
    /// Locks, and does not wait.
    pub fn new(operation: &'a str) -> Self {
        Self { operation, lock: true, lock_timeout: Duration::ZERO, keep_waiting: &|| true, is_interrupted: || false }
    }

    pub(crate) fn is_plan(&self) -> bool {
        self.operation == "OperationTypePlan"
    }

    pub(crate) fn is_apply(&self) -> bool {
        self.operation == "OperationTypeApply"
    }

    /// A plan without the lock is what people run beside someone else's apply, or with no right to write.
    pub(crate) fn may_write(&self) -> bool {
        self.lock || !self.is_plan()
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
