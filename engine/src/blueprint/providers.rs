//! Finds the provider configuration that a resource uses, through inheritance and `providers` arguments.

use addrs::{AbsProviderConfig, ConfigResource, Name, Provider};
use diag::{Diagnostic, Diagnostics};
use provider::Launcher;

use super::{Blueprint, ModuleId, Node, ProviderConfig, ProviderId, ROOT};

impl Blueprint<'_> {
    /// Follows a configuration outwards as far as it goes. The result may name a block that does not exist.
    pub(super) fn resolve_provider(&self, id: ModuleId, provider: &Provider, alias: Option<Name>) -> AbsProviderConfig {
        let module = &self.modules[id];
        let block = module.config.module.provider_config(provider, alias.as_deref());
        if let Some(call) = &module.call {
            let passed = call.config.providers.iter().find(|passed| {
                let in_child = &passed.in_child.address;
                in_child.alias == alias && module.config.module.provider(&in_child.local_name) == *provider
            });
            // An empty block only stands in for a configuration that is passed.
            if let Some(passed) = passed.filter(|_| block.is_none_or(|block| block.body.is_empty())) {
                return self.resolve_provider(call.parent, provider, passed.in_parent.address.alias.clone());
            }
            if alias.is_none() && block.is_none() {
                return self.resolve_provider(call.parent, provider, None);
            }
        }
        AbsProviderConfig { module: module.config.path.clone(), provider: provider.clone(), alias }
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
        let config = module
            .and_then(|id| self.modules[id].config.module.provider_config(&address.provider, address.alias.as_deref()));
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
