//! A run of an action that a plan has settled on.

use std::fmt;
use std::ops::Range;

use addrs::{AbsActionInstance, AbsProviderConfig, AbsResourceInstance, ActionEvent};
use cty::Value;

use crate::Plan;

#[derive(Clone, Debug)]
pub struct Invocation {
    pub action: AbsActionInstance,
    pub provider: AbsProviderConfig,
    /// `None` for `-invoke`.
    pub trigger: Option<Trigger>,
    /// Marked only where it is sensitive, and null where it is write-only.
    pub config: Value,
}

/// In this order, those of one instance are as they run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trigger {
    pub resource: AbsResourceInstance,
    pub event: ActionEvent,
    /// The position of the `action_trigger` block, and of the entry in its `actions`.
    pub block: usize,
    pub entry: usize,
}

impl Invocation {
    pub fn is_before(&self) -> bool {
        self.trigger.as_ref().is_some_and(|trigger| trigger.event.is_before())
    }

    pub fn is_after(&self) -> bool {
        self.trigger.as_ref().is_some_and(|trigger| !trigger.event.is_before())
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.trigger {
            Some(trigger) => write!(f, "{} (triggered by {})", self.action, trigger.resource),
            None => write!(f, "{} (triggered by CLI)", self.action),
        }
    }
}

impl Plan {
    /// The numbers of the invocations that an instance's change triggers.
    pub fn triggered_by(&self, resource: &AbsResourceInstance) -> Range<usize> {
        let order = |it: &Invocation| it.trigger.as_ref().map(|trigger| &trigger.resource).cmp(&Some(resource));
        self.invocations.partition_point(|it| order(it).is_lt())
            ..self.invocations.partition_point(|it| order(it).is_le())
    }

    /// Whether it is the plan of an `-invoke` that has found something to invoke.
    pub fn only_invokes(&self) -> bool {
        self.invocations.first().is_some_and(|invocation| invocation.trigger.is_none())
    }
}
