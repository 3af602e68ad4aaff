//! Provider requirements and configurations.

use std::collections::BTreeSet;

use addrs::{LocalProviderConfig, Name, Provider};
use diag::Span;
use lang::Body;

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
    /// Without `alias` and `version`.
    pub body: Body,
    pub span: Span,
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
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ProviderMeta {
    pub local_name: Name,
    pub provider: Provider,
    pub body: Body,
    pub span: Span,
}
