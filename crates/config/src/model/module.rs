//! One directory's files, merged.

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{Dialect, Name, Provider};
use diag::Span;
use lang::{Body, Expr};

use super::{
    Action, ByAlias, Condition, Encryption, Import, Local, ModuleCall, Moved, Output, ProviderConfig, ProviderMeta,
    Removed, Repetition, RequiredProvider, Resource, Variable,
};
use crate::ModuleConstraints;

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The one that it was read in, like all the others of its tree.
    pub dialect: Dialect,
    /// Each file's path and exact bytes. Empty for a directory with no configuration.
    pub files: Vec<(String, Arc<[u8]>)>,
    /// The `.tofu` files that the dialect has left unread.
    pub passed_over: Vec<String>,
    /// Where its `language` block is.
    pub language: Option<Span>,
    pub required_versions: Vec<(ModuleConstraints, Span)>,
    pub backend: Option<Backend>,
    /// A `cloud` block, whose `type_name` is `cloud`.
    pub cloud: Option<Backend>,
    pub encryption: Option<Encryption>,
    /// By local name.
    pub required_providers: BTreeMap<Name, RequiredProvider>,
    /// In source order, with distinct addresses.
    pub provider_configs: ByAlias<ProviderConfig>,
    pub provider_metas: Vec<ProviderMeta>,
    pub variables: BTreeMap<Name, Variable>,
    pub locals: BTreeMap<Name, Local>,
    pub outputs: BTreeMap<Name, Output>,
    pub calls: BTreeMap<Name, ModuleCall>,
    /// Of all modes, with the data sources of `check` blocks.
    pub resources: BTreeMap<addrs::Resource, Resource>,
    pub actions: BTreeMap<addrs::Action, Action>,
    pub checks: BTreeMap<Name, Check>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    pub imports: Vec<Import>,
}

#[derive(Clone, Debug)]
pub struct Backend {
    pub type_name: Name,
    pub body: Body,
    pub type_span: Span,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: Name,
    /// The data source that only this block can refer to. It is among the module's resources.
    pub data: Option<addrs::Resource>,
    pub asserts: Vec<Condition>,
    pub span: Span,
}

impl Module {
    /// The provider that a local name means here.
    pub fn provider(&self, local_name: &str) -> Provider {
        match self.required_providers.get(local_name) {
            Some(required) => required.provider.clone(),
            None => Provider::implied(local_name, self.dialect),
        }
    }

    /// A block or an argument in it that only OpenTofu takes, as a clause.
    pub fn sign_of_opentofu(&self) -> Option<String> {
        let repetitions =
            self.resources.values().map(|it| &it.repetition).chain(self.calls.values().map(|it| &it.repetition));
        let enabled = repetitions.filter(|it| matches!(it, Repetition::Enabled(_))).filter_map(Repetition::expr);
        let arguments = self.provider_configs.iter().filter_map(|block| block.for_each.as_ref()).chain(enabled);
        let mut places =
            arguments.map(Expr::span).chain(&self.language).chain(self.encryption.iter().map(|block| &block.span));
        places.next().map(|span| format!("only OpenTofu takes what is at {span}"))
    }

    /// What this module calls a provider.
    pub fn local_name(&self, provider: &Provider) -> Name {
        let required = self.required_providers.values().find(|required| required.provider == *provider);
        required.map_or(&provider.type_name, |required| &required.name).clone()
    }

    /// The `provider` block for a provider, under whichever local name it is written.
    pub fn provider_config(&self, provider: &Provider, alias: Option<&str>) -> Option<&ProviderConfig> {
        self.provider_configs.find(alias, |config| config.provider == *provider)
    }

    pub fn provider_meta(&self, provider: &Provider) -> Option<&ProviderMeta> {
        self.provider_metas.iter().find(|meta| meta.provider == *provider)
    }
}
