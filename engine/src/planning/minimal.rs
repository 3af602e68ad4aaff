//! `-minimal-refresh`: an object is read only if planning against the stored one gives a change.

use std::sync::atomic::{AtomicUsize, Ordering};

use cty::Value;
use diag::Diagnostics;
use plan::{Action, Reason};

use super::planner::Planner;
use crate::Refresh;
use crate::instance::{Instance, Prior, Proposal};
use crate::walk::Record;

/// How many objects have been loaded and not read.
#[derive(Default)]
pub(super) struct Unread(AtomicUsize);

impl Unread {
    pub(super) fn add(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

impl Planner<'_> {
    /// Proposes a change to the object that `load` gave. If that has yet to be read and would change, `record` becomes
    /// what is read, so no change is ever planned from a stale object.
    pub(super) fn propose(
        &self,
        instance: &Instance<'_>,
        record: &mut Record,
        forced: Option<Reason>,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Option<Proposal> {
        let propose = |record: &Record, diags: &mut Diagnostics| {
            instance.propose(
                Prior { object: &record.object, tainted: record.tainted, forced, planned: None },
                config,
                diags,
            )
        };
        // The changes before a destroy are not made, and what has just been imported has been read.
        if self.plan_settings.refresh == Refresh::Minimal
            && self.plan_settings.goal.keeps_changes()
            && self.moved.state.object(&instance.address, None).is_some()
        {
            // An error too may be due to the stale object.
            let mut reported = Diagnostics::new();
            let holds = |unchanged: &Proposal| {
                unchanged.action == Action::NoOp && instance.meets_postconditions(&record.object.value)
            };
            if let Some(unchanged) = propose(record, &mut reported).filter(holds) {
                diags.extend(reported);
                return Some(unchanged);
            }
            self.unread.0.fetch_sub(1, Ordering::Relaxed);
            *record = self.refresh(instance, record.clone(), diags)?;
        }
        propose(record, diags)
    }
}
