//! `resource`, `data`, `ephemeral` and `list` blocks.

use addrs::{LocalProviderConfig, Name, Provider};
use diag::Span;
use lang::{Body, Expr, Reference, Step};

use super::{ActionTrigger, Condition, ProviderReference};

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
    /// Only for a `list` block, whose `body` is that of its `config` block.
    pub listing: Option<Box<Listing>>,
    pub type_span: Span,
    pub span: Span,
}

impl Resource {
    /// What chooses the instance of a provider configuration with `for_each`, unless a module call does.
    pub fn provider_key(&self) -> Option<&Expr> {
        self.provider_reference.as_ref()?.key.as_ref()
    }

    /// The provider configuration that the resource uses, as its module names it.
    pub fn provider_config(&self) -> LocalProviderConfig {
        ProviderReference::or_implied(self.provider_reference.as_ref(), self.address.implied_provider())
    }
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub has_config: bool,
    pub include_resource: Option<Expr>,
    pub limit: Option<Expr>,
}

#[derive(Clone, Debug, Default)]
pub enum Repetition {
    #[default]
    Single,
    Count(Expr),
    ForEach(Expr),
    /// One instance without a key, or none.
    Enabled(Expr),
}

impl Repetition {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Self::Single => None,
            Self::Count(expr) | Self::ForEach(expr) | Self::Enabled(expr) => Some(expr),
        }
    }

    pub fn has_keys(&self) -> bool {
        matches!(self, Self::Count(_) | Self::ForEach(_))
    }

    /// The name of the argument.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Single => "",
            Self::Count(_) => "count",
            Self::ForEach(_) => "for_each",
            Self::Enabled(_) => "enabled",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub create_before_destroy: bool,
    pub prevent_destroy: Option<Expr>,
    /// False where objects are to be forgotten in place of being destroyed.
    pub destroy: Option<bool>,
    pub ignore_all_changes: bool,
    pub ignore_changes: Vec<Ignored>,
    pub replace_triggered_by: Vec<ReplaceTrigger>,
    pub action_triggers: Vec<ActionTrigger>,
}

/// An entry of `ignore_changes`, or all of it.
#[derive(Clone, Debug)]
pub enum Ignored {
    /// A path into the resource, which starts with an attribute.
    Path(Vec<Step>),
    /// Gives a path as a string.
    Text(Expr),
    /// Gives a list of those.
    List(Expr),
    /// Such as `var.name`: a path if the resource's type has an attribute `var`, and else [`Ignored::Text`].
    Either(Vec<Step>, Expr),
}

impl Ignored {
    /// The path, if it is written out. `schema` is that of the resource's type, where it is known.
    pub fn path(&self, schema: Option<&lang::schema::Block>) -> Option<&[Step]> {
        match self {
            Self::Path(steps) => Some(steps),
            Self::Either(steps, _) => schema?.validate_traversal(&steps[..1]).is_ok().then_some(steps),
            Self::Text(_) | Self::List(_) => None,
        }
    }

    /// What has to be evaluated, if it is no path.
    pub fn expr(&self, schema: Option<&lang::schema::Block>) -> Option<&Expr> {
        match self {
            Self::Text(expr) | Self::List(expr) | Self::Either(_, expr) => self.path(schema).is_none().then_some(expr),
            Self::Path(_) => None,
        }
    }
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
