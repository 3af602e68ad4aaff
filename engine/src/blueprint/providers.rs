//! Finds the provider configuration that a resource uses, through inheritance and `providers` arguments.

use addrs::{AbsProviderConfig, ConfigResource, Name, Provider};
use diag::{Diagnostic, Diagnostics};
use provider::Launcher;

use super::{Blueprint, ModuleId, Node, ProviderConfig, ProviderId, ROOT};

impl<'c> Blueprint<'c> {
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
        user: &ConfigResource,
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
