//! What the engine reports while it works.

use std::time::Duration;

use addrs::{AbsResourceInstance, DeposedKey};
use cty::Value;
use plan::{Action, Importing, Invocation};

use crate::{Activity, Report};

/// Something that happens to one resource instance. Values carry their sensitive marks.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    RefreshStart {
        value: &'a Value,
    },
    RefreshComplete {
        value: &'a Value,
    },
    /// The provider is asked for an object to import.
    ImportStart {
        importing: &'a Importing,
    },
    /// An apply has taken over an object that the plan imported.
    Imported {
        importing: &'a Importing,
    },
    /// The action is `Create`, `Update`, `Delete` or, also while planning, `Read`. The value is the prior one.
    ApplyStart {
        action: Action,
        value: &'a Value,
    },
    ApplyComplete {
        action: Action,
        value: &'a Value,
    },
    ApplyErrored {
        action: Action,
    },
    ProvisionStart {
        provisioner: &'a str,
    },
    ProvisionOutput {
        provisioner: &'a str,
        line: &'a str,
    },
    ProvisionComplete {
        provisioner: &'a str,
    },
    ProvisionErrored {
        provisioner: &'a str,
    },
    EphemeralStart {
        step: EphemeralStep,
    },
    EphemeralComplete {
        step: EphemeralStep,
    },
    EphemeralErrored {
        step: EphemeralStep,
    },
    /// Its configuration is not known yet, so it is not opened.
    EphemeralDeferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EphemeralStep {
    Open,
    Renew,
    Close,
}

/// What happens to one invocation of an action. The texts are the provider's, less any secret.
#[derive(Clone, Copy, Debug)]
pub enum ActionProgress<'a> {
    Start,
    Message(&'a str),
    Complete,
    Errored(&'a str),
}

/// Called from many threads at once.
pub trait EventSink: Send + Sync {
    fn emit(&self, address: &AbsResourceInstance, deposed: Option<&DeposedKey>, event: Event<'_>);

    fn emit_action(&self, _invocation: &Invocation, _progress: ActionProgress<'_>) {}

    fn report(&self, _report: Report) {}

    /// Whether to work out where the time of a walk went, which takes a little more.
    fn wants_timings(&self, _activity: Activity, _elapsed: Duration) -> bool {
        false
    }
}

pub struct NoEvents;

impl EventSink for NoEvents {
    fn emit(&self, _: &AbsResourceInstance, _: Option<&DeposedKey>, _: Event<'_>) {}
}
