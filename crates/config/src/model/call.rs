//! `module` blocks.

use addrs::Name;
use diag::Span;
use lang::{Body, Expr, Reference};

use super::{Aliased, ByAlias, ProviderReference, Repetition};

#[derive(Clone, Debug)]
pub struct ModuleCall {
    pub name: Name,
    /// The loader evaluates this and `version`, and leaves the results in the child's [`crate::Config`].
    pub source: Expr,
    pub version: Option<lang::Attribute>,
    pub repetition: Repetition,
    pub depends_on: Vec<Reference>,
    /// Empty where the child inherits the default configurations.
    pub providers: ByAlias<PassedProvider>,
    /// Whether the call silences the deprecation warnings that arise within the child.
    pub ignore_nested_deprecations: bool,
    /// The values for the child's variables: see [`crate::Config::arguments`].
    pub body: Body,
    pub span: Span,
}

/// An entry of `providers`: `in_child = in_parent`.
#[derive(Clone, Debug)]
pub struct PassedProvider {
    pub in_child: ProviderReference,
    pub in_parent: ProviderReference,
}

impl Aliased for PassedProvider {
    fn alias(&self) -> Option<&Name> {
        self.in_child.address.alias.as_ref()
    }
}
