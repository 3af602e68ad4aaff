//! How many objects a plan or an apply touches, and the lines that say so. Clients parse these lines.

use addrs::ResourceMode;
use plan::{Action, Change, Mode, Plan};

/// Dropping a data source from state changes nothing real, so no view mentions it.
pub(crate) fn is_data_deletion(change: &Change) -> bool {
    change.action == Action::Delete && change.address.resource.mode == ResourceMode::Data
}

/// Whether the change is one that a person reviews.
pub(crate) fn is_reported(change: &Change) -> bool {
    !change.is_empty() && !is_data_deletion(change)
}

/// A mere move counts as drift only in a refresh-only plan; any other has it among its changes.
pub(crate) fn reported_drift(plan: &Plan) -> impl Iterator<Item = &Change> {
    plan.drift.iter().filter(|change| plan.mode == Mode::RefreshOnly || change.action != Action::NoOp)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub imported: usize,
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    /// `None` in the dialect that does not count them.
    pub forgotten: Option<usize>,
    pub invoked: usize,
}

impl Counts {
    pub fn of_plan(plan: &Plan) -> Self {
        let forgotten = || plan.changes.iter().filter(|change| change.action.forgets()).count();
        let forgotten = plan.dialect.itemises_forgetting().then(forgotten);
        let mut counts = Self { forgotten, invoked: plan.invocations.len(), ..Self::default() };
        for change in plan.changes.iter().filter(|change| change.address.resource.mode == ResourceMode::Managed) {
            counts.imported += usize::from(change.importing.is_some());
            counts.add(change.action);
        }
        counts
    }

    pub(crate) fn add(&mut self, action: Action) {
        self.added += usize::from(action == Action::Create || action.is_replace());
        self.changed += usize::from(action == Action::Update);
        self.destroyed += usize::from(action.destroys());
    }

    fn forgetting(self, words: &str) -> String {
        self.forgotten.filter(|&count| count > 0).map(|count| format!(", {count} {words}")).unwrap_or_default()
    }

    fn invoking(self, words: &str) -> String {
        if self.invoked == 0 { String::new() } else { format!(" Actions: {} {words}.", self.invoked) }
    }

    /// What follows `Plan: `.
    pub(crate) fn planned(self) -> String {
        let Self { imported, added, changed, destroyed, .. } = self;
        let imported = if imported == 0 { String::new() } else { format!("{imported} to import, ") };
        format!(
            "{imported}{added} to add, {changed} to change, {destroyed} to destroy{}.{}",
            self.forgetting("to forget"),
            self.invoking("to invoke")
        )
    }

    /// The line that closes an apply, or the `destroy` command.
    pub fn closing_line(self, is_destroy: bool) -> String {
        let Self { imported, added, changed, destroyed, .. } = self;
        let forgotten = self.forgetting("forgotten");
        if is_destroy {
            return format!("Destroy complete! Resources: {destroyed} destroyed{forgotten}.");
        }
        let imported = if imported == 0 { String::new() } else { format!("{imported} imported, ") };
        format!(
            "Apply complete! Resources: {imported}{added} added, {changed} changed, {destroyed} destroyed{forgotten}.{}",
            self.invoking("invoked")
        )
    }
}

/// What a plan with a minimal refresh has to say of it.
pub(crate) fn unread_note(plan: &Plan) -> Option<String> {
    let count = plan.unread?;
    let objects = if count == 1 { "object was" } else { "objects were" };
    let advice =
        if count == 0 { "" } else { " A plan without that option also finds changes that were made elsewhere." };
    Some(format!("{count} {objects} not read, because of -minimal-refresh.{advice}"))
}
