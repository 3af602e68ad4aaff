//! Finds the provider configuration that a resource uses, through inheritance and `providers` arguments.

use std::fmt::Display;

use addrs::{AbsProviderConfig, Name, Provider};
use diag::{Diagnostic, Diagnostics};
use lang::Expr;
use provider::Launcher;

use super::{Blueprint, ModuleId, Node, ProviderConfig, ProviderId, ROOT};

/// What chooses among the instances of a provider configuration that has `for_each`.
#[derive(Clone, Copy)]
pub(crate) enum ProviderKey<'c> {
    /// In the block's own `provider` argument.
    Own(&'c Expr),
    /// In the `providers` argument of this module's call.
    Passed(ModuleId, &'c Expr),
}

impl<'c> Blueprint<'c> {
    /// For a block in this module that names a configuration, and may give a key itself.
    pub(super) fn provider_key(
        &self,
        id: ModuleId,
        (provider, alias): (&Provider, Option<&str>),
        own: Option<&'c Expr>,
    ) -> Option<ProviderKey<'c>> {
        own.map(ProviderKey::Own).or_else(|| {
            let (called, key) = self.modules[ROOT].config.passed_key(&self.modules[id].config.path, provider, alias)?;
            Some(ProviderKey::Passed(self.module_at(&called)?, key))
        })
    }

    /// Gives a node to each block with `for_each`, so that a mistake there shows even if nothing uses it.
    pub(super) fn declare_repeated_providers(&mut self, launcher: &dyn Launcher, diags: &mut Diagnostics) {
        let configs: Vec<_> = self.modules.iter().map(|module| module.config).collect();
        for config in configs {
            for block in config.module.provider_configs.iter().filter(|block| block.for_each.is_some()) {
                let (provider, alias) = (block.provider.clone(), block.address.alias.clone());
                let address = AbsProviderConfig { module: config.path.clone(), provider, alias };
                diags.report(self.provider_for(&address, &block.address, launcher));
            }
        }
    }

    pub(super) fn resolve_provider(&self, id: ModuleId, provider: &Provider, alias: Option<Name>) -> AbsProviderConfig {
        self.modules[ROOT].config.resolve_provider(&self.modules[id].config.path, provider, alias)
    }

    /// Refuses the first `providers` argument that passes a configuration which does not exist, used or not.
    pub(super) fn check_passed_providers(&self) -> Result<(), Diagnostic> {
        for call in self.modules.iter().filter_map(|module| module.call.as_ref()) {
            let caller = &self.modules[call.parent].config.module;
            for passed in call.config.providers.iter().map(|passed| &passed.in_parent.address) {
                let address =
                    self.resolve_provider(call.parent, &caller.provider(&passed.local_name), passed.alias.clone());
                if address.alias.is_some() && self.block_of(&address).is_none() {
                    return Err(Diagnostic::error(format!("missing provider {address}")).detail(format!(
                        "The call at {} passes {passed}, which no provider block defines. Add that block or, if this \
                         module expects it from a caller, validate and plan the caller instead.",
                        call.config.span
                    )));
                }
            }
        }
        Ok(())
    }

    fn block_of(&self, address: &AbsProviderConfig) -> Option<&'c config::ProviderConfig> {
        let module = self.modules[self.module_at(&address.module)?].config;
        module.module.provider_config(&address.provider, address.alias.as_deref())
    }

    /// The node of a configuration, which is made when the first resource asks for it.
    pub(super) fn provider_for(
        &mut self,
        address: &AbsProviderConfig,
        user: &dyn Display,
        launcher: &dyn Launcher,
    ) -> Result<ProviderId, Diagnostic> {
        if let Some(&id) = self.provider_ids.get(address) {
            return Ok(id);
        }
        let module = self.module_at(&address.module);
        let config = self.block_of(address);
        let Some(module) = module.filter(|&id| config.is_some() || (id == ROOT && address.alias.is_none())) else {
            return Err(Diagnostic::error("Provider configuration not present").detail(format!(
                "{user} belongs to {address}, which the configuration does not have. Add that provider block; if \
                 the resource is on its way out, the block can go once the resource has been destroyed."
            )));
        };
        let schema = launcher.schema(&address.provider)?;
        let id = self.providers.len();
        let node = self.add(Node::Provider(id));
        // An empty block counts as none: what it lacks matters only once the provider is to be configured.
        let mut problems = Diagnostics::new();
        let body = config.filter(|config| !config.body.is_empty());
        let body = body.map(|config| config.body.bind(&schema.provider.block, &mut problems));
        self.note(node, problems);
        self.provider_ids.insert(address.clone(), id);
        self.providers.push(ProviderConfig { address: address.clone(), node, module, config, body, schema });
        Ok(id)
    }
}
