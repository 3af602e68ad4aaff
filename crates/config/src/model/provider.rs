//! Provider requirements and configurations.

use std::collections::BTreeSet;

use addrs::{LocalProviderConfig, Name, Provider};
use diag::Span;
use lang::{Body, Expr};

use crate::{Aliased, Constraints};

/// An entry of `required_providers`.
#[derive(Clone, Debug)]
pub struct RequiredProvider {
    pub name: Name,
    pub provider: Provider,
    pub constraints: Constraints,
    /// The aliases of `configuration_aliases`, which the caller must pass in. `None` is the default configuration.
    pub aliases: BTreeSet<Option<Name>>,
    pub span: Span,
}

/// A `provider` block.
#[derive(Clone, Debug)]
pub struct ProviderConfig {
    pub address: LocalProviderConfig,
    pub provider: Provider,
    /// From the deprecated `version` argument.
    pub constraints: Constraints,
    pub for_each: Option<Expr>,
    /// Without `alias`, `version` and `for_each`.
    pub body: Body,
    pub span: Span,
}

impl ProviderConfig {
    /// Whether it configures nothing. Old modules have such a block to say that they expect to be given a configuration.
    pub fn is_empty(&self) -> bool {
        self.body.is_empty() && self.for_each.is_none()
    }
}

impl Aliased for ProviderConfig {
    fn alias(&self) -> Option<&Name> {
        self.address.alias.as_ref()
    }
}

/// A mention of a provider configuration, such as `aws.west`.
#[derive(Clone, Debug)]
pub struct ProviderReference {
    pub address: LocalProviderConfig,
    /// The key in `aws.region[each.key]`.
    pub key: Option<Expr>,
    pub span: Span,
}

impl ProviderReference {
    /// The configuration that a block names, or else the default one of the provider that its type implies.
    pub(super) fn or_implied(named: Option<&Self>, implied: &str) -> LocalProviderConfig {
        named.map_or_else(|| LocalProviderConfig { local_name: implied.into(), alias: None }, |it| it.address.clone())
    }
}

#[derive(Clone, Debug)]
pub struct ProviderMeta {
    pub local_name: Name,
    pub provider: Provider,
    pub body: Body,
    pub span: Span,
}
