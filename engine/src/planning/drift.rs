//! Loads a stored object for a plan, and notes what has happened to it since.

use diag::Diagnostics;
use plan::Action;
use provider::Object;

use super::goal::Goal;
use super::planner::Planner;
use crate::instance::Instance;
use crate::walk::Record;

impl Planner<'_> {
    /// The stored object, upgraded and refreshed, with its drift noted. Its value is null where there is none.
    pub(super) fn load(&self, instance: &Instance<'_>, diags: &mut Diagnostics) -> Option<Record> {
        let Some(stored) = self.moved.state.object(&instance.address, instance.deposed.as_ref()) else {
            return Some(Record::new(Object::new(instance.null())));
        };
        let previous = instance.upgrade(stored, diags)?;
        let object = if self.plan_settings.skip_refresh {
            previous.object.clone()
        } else {
            instance.refresh(&previous.object, diags)?
        };
        let action = match &object.value {
            value if value.is_null() => Action::Delete,
            value if value.eq_ignoring_marks(&previous.object.value) => Action::NoOp,
            _ => Action::Update,
        };
        let shows_move = self.plan_settings.goal == Goal::Refresh && self.moved.origin(&instance.address).is_some();
        if instance.deposed.is_none() && (action != Action::NoOp || shows_move) {
            let drift = self.new_change(instance, action, previous.object.value.clone(), object.value.clone());
            self.drift.lock().push(drift);
        }
        Some(Record { object, ..previous })
    }
}
