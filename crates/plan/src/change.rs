//! What a plan does to one object or one output.

use addrs::{AbsProviderConfig, AbsResourceInstance, DeposedKey, Name};
use cty::{Path, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    NoOp,
    Create,
    /// A data source that is read during apply.
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    /// The old object stays in the state, deposed, because its delete is deferred.
    CreateThenDepose,
    /// The old object leaves the state and stays in place.
    CreateThenForget,
    Delete,
    /// Removed from state and left in place.
    Forget,
}

impl Action {
    pub fn is_replace(self) -> bool {
        matches!(
            self,
            Action::DeleteThenCreate | Action::CreateThenDelete | Action::CreateThenDepose | Action::CreateThenForget
        )
    }

    pub fn destroys(self) -> bool {
        matches!(self, Action::Delete | Action::DeleteThenCreate | Action::CreateThenDelete)
    }

    /// Whether `replace_triggered_by` heeds it. A new object is no change to one that existed.
    pub fn triggers(self) -> bool {
        self == Action::Update || self.is_replace()
    }

    pub fn forgets(self) -> bool {
        matches!(self, Action::Forget | Action::CreateThenForget)
    }
}

/// Why an action was chosen, where the diff does not show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    ReplaceBecauseTainted,
    ReplaceBecauseCannotUpdate,
    ReplaceByRequest,
    ReplaceByTriggers,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseWrongRepetition,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    DeleteBecauseEnabledFalse,
    DeleteBecauseNoModule,
    DeleteBecauseNoMoveTarget,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
    ReadBecauseCheckNested,
}

#[derive(Clone, Debug)]
pub enum Importing {
    Id(String),
    Identity(Value),
}

#[derive(Clone, Debug)]
pub struct Change {
    pub address: AbsResourceInstance,
    /// Where the previous run left the object, if it has moved since.
    pub previous_address: Option<Box<AbsResourceInstance>>,
    pub deposed: Option<DeposedKey>,
    pub provider: AbsProviderConfig,
    pub action: Action,
    pub reason: Option<Reason>,
    /// Both have the type of the current schema, and no mark but sensitive. They are marked wherever the schema or
    /// the configuration makes them so, and are null where there is no object.
    pub before: Value,
    pub after: Value,
    pub before_identity: Option<Value>,
    pub after_identity: Option<Value>,
    /// The attributes whose change forces a replacement.
    pub replace_paths: Vec<Path>,
    /// The provider's own notes on the change.
    pub private: Vec<u8>,
    pub importing: Option<Box<Importing>>,
    /// The resource block written for an import that had none.
    pub generated_config: Option<String>,
}

impl Change {
    pub fn new(
        address: AbsResourceInstance,
        provider: AbsProviderConfig,
        action: Action,
        before: Value,
        after: Value,
    ) -> Self {
        Self {
            address,
            previous_address: None,
            deposed: None,
            provider,
            action,
            reason: None,
            before,
            after,
            before_identity: None,
            after_identity: None,
            replace_paths: Vec::new(),
            private: Vec::new(),
            importing: None,
            generated_config: None,
        }
    }

    /// Whether applying it would leave both the object and its address in state as they are.
    pub fn is_empty(&self) -> bool {
        self.action == Action::NoOp && self.previous_address.is_none() && self.importing.is_none()
    }
}

/// A change to an output of the root module.
#[derive(Clone, Debug)]
pub struct OutputChange {
    pub name: Name,
    /// `NoOp`, `Create`, `Update` or `Delete`.
    pub action: Action,
    /// Neither value has marks.
    pub before: Value,
    pub after: Value,
    /// The output was sensitive or is now.
    pub sensitive: bool,
}
