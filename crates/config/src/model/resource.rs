//! `resource`, `data` and `ephemeral` blocks.

use addrs::{LocalProviderConfig, Name, Provider};
use diag::Span;
use lang::{Body, Expr, Reference, Step};

use super::{Condition, ProviderReference};

#[derive(Clone, Debug)]
pub struct Resource {
    pub address: addrs::Resource,
    /// What is left for the provider's schema.
    pub body: Body,
    pub repetition: Repetition,
    /// The `provider` argument.
    pub provider_reference: Option<ProviderReference>,
    pub provider: Provider,
    pub depends_on: Vec<Reference>,
    pub preconditions: Vec<Condition>,
    pub postconditions: Vec<Condition>,
    /// Only a managed resource has other than the default for this, `provisioners` and `connection`.
    pub lifecycle: Lifecycle,
    pub provisioners: Vec<Provisioner>,
    pub connection: Option<Connection>,
    /// The `check` block that holds this data source.
    pub check: Option<Name>,
    pub type_span: Span,
    pub span: Span,
}

impl Resource {
    /// The provider configuration that the resource uses, as its module names it.
    pub fn provider_config(&self) -> LocalProviderConfig {
        match &self.provider_reference {
            Some(reference) => reference.address.clone(),
            None => LocalProviderConfig { local_name: self.address.implied_provider().into(), alias: None },
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Repetition {
    #[default]
    Single,
    Count(Expr),
    ForEach(Expr),
}

impl Repetition {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Single => None,
            Self::Count(expr) | Self::ForEach(expr) => Some(expr),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub create_before_destroy: bool,
    pub prevent_destroy: bool,
    pub ignore_all_changes: bool,
    /// Each a path into the resource, which starts with an attribute.
    pub ignore_changes: Vec<Vec<Step>>,
    pub replace_triggered_by: Vec<ReplaceTrigger>,
}

/// An entry of `replace_triggered_by`: `resource[key].path`.
#[derive(Clone, Debug)]
pub struct ReplaceTrigger {
    pub resource: addrs::Resource,
    /// A literal, or an expression of `count.index` or `each.key`.
    pub key: Option<Expr>,
    pub path: Vec<TriggerStep>,
    /// The whole entry, in native syntax.
    pub expr: Expr,
}

#[derive(Clone, Debug)]
pub enum TriggerStep {
    Attribute(Name),
    /// Of the same kind as the key of the instance.
    Key(Expr),
}

#[derive(Clone, Debug)]
pub struct Provisioner {
    pub type_name: Name,
    /// Without `when`, `on_failure` and `connection`.
    pub body: Body,
    pub connection: Option<Connection>,
    pub when: When,
    pub on_failure: OnFailure,
    pub type_span: Span,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Create,
    Destroy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Fail,
    Continue,
}

#[derive(Clone, Debug)]
pub struct Connection {
    pub body: Body,
    pub span: Span,
}
