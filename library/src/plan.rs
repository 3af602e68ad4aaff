//! A plan that can be looked at and applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use workdir::Operation;

use crate::Error;
use crate::caller::Caller;

/// What would change. It holds the state's lock until it is applied, saved or dropped, so it cannot go stale.
pub struct Plan {
    pub(crate) caller: Arc<Caller>,
    pub(crate) operation: Operation<'static>,
    pub(crate) plan: plan::Plan,
    pub(crate) warnings: Vec<String>,
}

/// What happens to one instance of a resource or an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A new object is made.
    Create,
    /// A data source is read during the apply.
    Read,
    /// The object is changed in place.
    Update,
    /// Another object takes its place. It is destroyed, before or after that, unless its block has `destroy = false`.
    Replace,
    /// The object is destroyed.
    Delete,
    /// The object leaves the state and stays in place.
    Forget,
    /// An existing object enters the state as it is.
    Import,
    /// The object gets a new address, and is otherwise as it was.
    Move,
    /// The address is that of an `action` block's instance, which a change triggers.
    Invoke,
}

/// The root module's outputs after an apply. Sensitive ones are included.
pub struct Outputs {
    values: BTreeMap<String, String>,
    warnings: Vec<String>,
}

impl Plan {
    /// The address of each instance that changes, with what happens to it, and then that of each action to invoke.
    pub fn changes(&self) -> Vec<(String, Action)> {
        let describe = |change: &plan::Change| {
            let action = match change.action {
                plan::Action::Create => Action::Create,
                plan::Action::Read => Action::Read,
                plan::Action::Update => Action::Update,
                plan::Action::DeleteThenCreate
                | plan::Action::CreateThenDelete
                | plan::Action::CreateThenDepose
                | plan::Action::CreateThenForget => Action::Replace,
                plan::Action::Delete => Action::Delete,
                plan::Action::Forget => Action::Forget,
                plan::Action::NoOp if change.importing.is_some() => Action::Import,
                plan::Action::NoOp => Action::Move,
            };
            (change.address.to_string(), action)
        };
        let invocations =
            self.plan.invocations.iter().map(|invocation| (invocation.action.to_string(), Action::Invoke));
        self.plan.changes.iter().filter(|change| !change.is_empty()).map(describe).chain(invocations).collect()
    }

    /// The warnings from planning, each as a line of text.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Makes the changes. The state keeps whatever succeeded, also after an error or a crash.
    pub fn apply(self) -> Result<Outputs, Error> {
        let (state, warnings) = self.caller.attempt(|| self.operation.apply(self.plan))?;
        let json = |(name, output): (String, state::Output)| Some((name, cty::json::encode_plain(&output.value).ok()?));
        Ok(Outputs { values: state.outputs.into_iter().filter_map(json).collect(), warnings })
    }

    /// Releases the lock, and gives the plan as a file for [`Project::load_plan`](crate::Project::load_plan) or
    /// `terraform apply`. It holds the values of sensitive variables and the backend's settings.
    pub fn save(self) -> Result<Vec<u8>, Error> {
        self.caller.attempt(|| self.operation.save_plan(self.plan)).map(|(bytes, _)| bytes)
    }
}

impl Outputs {
    /// An output's value as JSON.
    pub fn json(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// The outputs' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The warnings from applying, each as a line of text.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
