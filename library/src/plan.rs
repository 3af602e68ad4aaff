//! A plan that can be looked at and applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use backend::{Store, Unsaved};
use diag::{Diagnostic, Diagnostics};
use engine::{ApplyOptions, Engine, Variables};
use provider::{Launcher, PluginLauncher};

use crate::Error;
use crate::error::attempt;

/// What would change. It holds the state's lock until it is applied or dropped, so it cannot go stale.
pub struct Plan {
    pub(crate) engine: Engine,
    pub(crate) launcher: Arc<PluginLauncher>,
    pub(crate) store: Store,
    pub(crate) plan: plan::Plan,
    pub(crate) variables: Variables,
    pub(crate) warnings: Vec<String>,
}

/// What happens to one resource instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A new object is made.
    Create,
    /// A data source is read during the apply.
    Read,
    /// The object is changed in place.
    Update,
    /// The object is destroyed and another is made, in either order.
    Replace,
    /// The object is destroyed.
    Delete,
    /// The object leaves the state and stays in place.
    Forget,
    /// An existing object enters the state as it is.
    Import,
    /// The object gets a new address, and is otherwise as it was.
    Move,
}

/// The root module's outputs after an apply. Sensitive ones are included.
pub struct Outputs {
    values: BTreeMap<String, String>,
    warnings: Vec<String>,
}

impl Plan {
    /// The address of each instance that changes, with what happens to it.
    pub fn changes(&self) -> Vec<(String, Action)> {
        let describe = |change: &plan::Change| {
            let action = match change.action {
                plan::Action::Create => Action::Create,
                plan::Action::Read => Action::Read,
                plan::Action::Update => Action::Update,
                plan::Action::DeleteThenCreate | plan::Action::CreateThenDelete => Action::Replace,
                plan::Action::Delete => Action::Delete,
                plan::Action::Forget => Action::Forget,
                plan::Action::NoOp if change.importing.is_some() => Action::Import,
                plan::Action::NoOp => Action::Move,
            };
            (change.address.to_string(), action)
        };
        self.plan.changes.iter().filter(|change| !change.is_empty()).map(describe).collect()
    }

    /// The warnings from planning, each as a line of text.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Makes the changes. The state keeps whatever succeeded, also after an error or a crash.
    pub fn apply(self) -> Result<Outputs, Error> {
        attempt(|diags| self.try_apply(diags)).map(|(values, warnings)| Outputs { values, warnings })
    }

    fn try_apply(self, diags: &mut Diagnostics) -> Option<BTreeMap<String, String>> {
        let Self { engine, launcher, mut store, plan, variables, .. } = self;
        let state = engine.apply(plan, ApplyOptions { variables, ..ApplyOptions::default() }, store.sink(), diags)?;
        diags.report(store.write(&state).map_err(with_document));
        store.close(diags);
        launcher.shut_down();
        let json = |(name, output): (String, _)| Some((name, cty::json::encode_plain(&output).ok()?));
        Some(state.outputs.into_iter().map(|(name, output)| (name, output.value)).filter_map(json).collect())
    }
}

/// A state that no disk would take survives only in the error. Its lines are indented so that they are not rewrapped.
fn with_document(Unsaved { mut diagnostic, document }: Unsaved) -> Diagnostic {
    let document = document.unwrap_or_default();
    diagnostic.detail.extend(String::from_utf8_lossy(&document).lines().flat_map(|line| ["\n  ", line]));
    diagnostic.voice(diag::secrets::Voice::Verbatim)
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
