//! The rules for the order of changes, checked against the provider's log of one whole apply.

use super::model::Configuration;
use super::project::{Change, State, Stored};

pub(super) struct Apply<'a> {
    pub(super) configuration: &'a Configuration,
    pub(super) before: &'a State,
    pub(super) changes: &'a [Change],
    pub(super) is_destroy: bool,
}

/// Reads the number of `r3`, or of an id such as `r3_root_-1`.
fn number(name: &str) -> usize {
    name[1..].split('_').next().unwrap().parse().unwrap()
}

/// The resource that an object belongs to, as its number and its address in `dependencies`.
fn resource(change: &Change) -> (usize, String) {
    let number = number(&change.id);
    let module = match change.id.split('_').nth(1).unwrap() {
        "root" => String::new(),
        "shared" => "module.shared.".to_owned(),
        _ => format!("module.own{number}."),
    };
    (number, format!("{module}test_object.r{number}"))
}

impl Apply<'_> {
    /// An object that must outlast its replacement may still use one that no longer may. No order suits both, so
    /// Terraform reports a cycle too.
    pub(super) fn may_have_cycle(&self) -> bool {
        let outlasts = |id: &str| self.configuration.creates_before_destroying(number(id));
        let users = self.before.iter().filter(|(id, user)| user.create_before_destroy || outlasts(id));
        let mut used = users.flat_map(|(_, user)| &user.dependencies);
        used.any(|address| !outlasts(address.rsplit('.').next().unwrap()))
    }

    /// Nothing may come before, or follow the failure of, a change that it has to wait for.
    pub(super) fn check(&self) -> Result<(), String> {
        for (first_position, first) in self.changes.iter().enumerate() {
            for (second_position, second) in self.changes.iter().enumerate() {
                if let Some(rule) = self.must_precede(first, second)
                    && (first_position > second_position || first.failed)
                {
                    return Err(format!("{second:?} did not wait for {first:?}, but {rule}"));
                }
            }
        }
        Ok(())
    }

    fn must_precede(&self, first: &Change, second: &Change) -> Option<&'static str> {
        let (rule, applies) = match (first.action == "delete", second.action == "delete") {
            (false, false) => ("puts follow references", self.refers_to(second, first)),
            (true, true) => ("deletes go against stored dependencies", self.depended_on(first, second)),
            (true, false) => (
                "a delete precedes a related put",
                self.is_late(first) == Some(false) && (self.replaces(second, first) || self.depended_on(first, second)),
            ),
            (false, true) => (
                "a create_before_destroy object outlasts its replacement and the updates of its users",
                self.is_late(second) == Some(true) && (self.replaces(first, second) || self.depended_on(first, second)),
            ),
        };
        applies.then_some(rule)
    }

    fn stored(&self, change: &Change) -> Option<&Stored> {
        self.before.get(&change.id)
    }

    fn refers_to(&self, user: &Change, used: &Change) -> bool {
        self.configuration.dependencies(resource(user).0).contains(&resource(used).0)
    }

    fn depended_on(&self, user: &Change, used: &Change) -> bool {
        let is_stored = self.stored(user).is_some_and(|stored| stored.dependencies.contains(&resource(used).1));
        // The refresh before a destroy brings the dependencies of an unchanged object up to date.
        let may_be_forgotten =
            self.is_destroy && self.configuration.get(resource(user).0).is_some() && !self.refers_to(user, used);
        // Where an edit has turned a dependency round, the two orders cannot both be kept.
        is_stored && !self.refers_to(used, user) && !may_be_forgotten
    }

    fn replaces(&self, put: &Change, delete: &Change) -> bool {
        let name = self.stored(delete).filter(|stored| !stored.is_deposed).map(|stored| &stored.attributes["name"]);
        let is_same_instance = name.is_some_and(|name| name == put.id.rsplit_once('-').unwrap().0);
        put.action == "create" && is_same_instance
    }

    /// Whether the delete comes after related puts; `None` where state and configuration disagree on that.
    fn is_late(&self, delete: &Change) -> Option<bool> {
        let stored = self.stored(delete).filter(|stored| !stored.is_deposed)?;
        let configured = self.configuration.creates_before_destroying(resource(delete).0);
        // A user that is only in the state any more spreads the flag as well.
        let has_flagged_user = self.before.values().any(|user| {
            (user.create_before_destroy || user.is_deposed) && user.dependencies.contains(&resource(delete).1)
        });
        (configured == stored.create_before_destroy && (configured || !has_flagged_user)).then_some(configured)
    }
}
