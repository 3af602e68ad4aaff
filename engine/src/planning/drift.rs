//! Loads a stored object for a plan, and notes what has happened to it since.

use diag::Diagnostics;
use plan::Action;
use provider::Object;

use super::goal::Goal;
use super::planner::Planner;
use crate::Refresh;
use crate::blueprint::Resource;
use crate::instance::Instance;
use crate::walk::Record;

impl Planner<'_> {
    /// Whether each of the resource's objects that takes part is read, whatever is planned for it.
    pub(super) fn reads_all_of(&self, resource: &Resource<'_>) -> bool {
        let goal = self.plan_settings.goal;
        self.plan_settings.refresh == Refresh::All
            && goal.visits_stored_objects()
            && !(resource.config.is_none() && resource.destroy == Some(false) && goal.proposes_changes())
    }

    /// The stored object, upgraded and, if all are, refreshed. Its value is null where there is none.
    pub(super) fn load(&self, instance: &Instance<'_>, diags: &mut Diagnostics) -> Option<Record> {
        let Some(stored) = self.moved.state.object(&instance.address, instance.deposed.as_ref()) else {
            return Some(Record::new(Object::new(instance.null())));
        };
        if let Some(early) = self.early_reads.take(instance) {
            let (previous, object) = early.replay(instance, diags)?;
            return Some(self.note_drift(instance, previous, object));
        }
        let previous = instance.upgrade(stored, diags)?;
        match self.plan_settings.refresh {
            Refresh::All => return self.refresh(instance, previous, diags),
            Refresh::Minimal => self.unread.add(),
            Refresh::None => {}
        }
        Some(previous)
    }

    pub(super) fn refresh(&self, instance: &Instance<'_>, previous: Record, diags: &mut Diagnostics) -> Option<Record> {
        let object = instance.refresh(&previous.object, diags)?;
        Some(self.note_drift(instance, previous, object))
    }

    fn note_drift(&self, instance: &Instance<'_>, previous: Record, object: Object) -> Record {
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
        Record { object, ..previous }
    }
}
