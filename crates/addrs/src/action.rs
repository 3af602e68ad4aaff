//! Addresses of actions, and the events that trigger them.

use std::fmt;

use crate::{InstanceKey, ModuleInstance, Name};

/// An action within its module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Action {
    pub type_name: Name,
    pub name: Name,
}

impl Action {
    /// The local name of the provider that an action without a `provider` argument uses.
    pub fn implied_provider(&self) -> &str {
        crate::resource::implied_provider(&self.type_name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsActionInstance {
    pub module: ModuleInstance,
    pub action: Action,
    pub key: InstanceKey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ActionEvent {
    BeforeCreate,
    BeforeUpdate,
    AfterCreate,
    AfterUpdate,
}

impl ActionEvent {
    /// A saved plan has their positions here.
    pub const ALL: [Self; 4] = [Self::BeforeCreate, Self::BeforeUpdate, Self::AfterCreate, Self::AfterUpdate];

    pub fn is_before(self) -> bool {
        matches!(self, Self::BeforeCreate | Self::BeforeUpdate)
    }

    /// As `events` lists it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::BeforeCreate => "before_create",
            Self::BeforeUpdate => "before_update",
            Self::AfterCreate => "after_create",
            Self::AfterUpdate => "after_update",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "action.{}.{}", self.type_name, self.name)
    }
}

impl fmt::Display for AbsActionInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}{}", self.module, if self.module.is_root() { "" } else { "." }, self.action, self.key)
    }
}
