//! `action` blocks, and the `action_trigger` blocks that invoke them.

use addrs::{ActionEvent, InstanceKey, LocalProviderConfig, Provider};
use diag::{Diagnostic, Span};
use lang::{Body, Expr};

use super::{ProviderReference, Repetition};

#[derive(Clone, Debug)]
pub struct Action {
    pub address: addrs::Action,
    /// That of its `config` block.
    pub body: Option<Body>,
    pub repetition: Repetition,
    /// The `provider` argument.
    pub provider_reference: Option<ProviderReference>,
    pub provider: Provider,
    pub type_span: Span,
    pub span: Span,
}

impl Action {
    /// The provider configuration that the action uses, as its module names it.
    pub fn provider_config(&self) -> LocalProviderConfig {
        ProviderReference::or_implied(self.provider_reference.as_ref(), self.address.implied_provider())
    }
}

#[derive(Clone, Debug)]
pub struct ActionTrigger {
    pub events: Vec<ActionEvent>,
    pub condition: Option<Expr>,
    pub actions: Vec<ActionReference>,
}

/// An entry of `actions`: `action.TYPE.NAME[key]`.
#[derive(Clone, Debug)]
pub struct ActionReference {
    pub action: addrs::Action,
    pub key: Option<Expr>,
    pub span: Span,
}

impl ActionReference {
    /// The error for a key that the action does not have.
    pub fn no_such_instance(&self, key: &InstanceKey) -> Diagnostic {
        Diagnostic::error("Reference to non-existent action instance").at(&self.span).detail(format!(
            "There is no {}{key}. Name one instance: with its key if the action has count or for_each, and without one \
             otherwise. It must exist whatever the trigger's events and condition say.",
            self.action,
        ))
    }
}
