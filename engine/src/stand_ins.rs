//! What a test puts in the place of providers, resources and modules.

use std::sync::Arc;

use addrs::{AbsProviderConfig, AbsResourceInstance, ModuleInstance};
use cty::Value;
use provider::{Provider, Schema};

/// None of this is asked while validating, which goes by the real providers and modules.
pub trait StandIns: Send + Sync {
    /// How to treat a provider configuration instead of reading its block.
    fn provider(&self, address: &AbsProviderConfig) -> Option<Supplied>;

    /// Who answers for a resource instance instead of its provider.
    fn resource(
        &self,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
        schema: &Arc<Schema>,
    ) -> Option<Arc<dyn Provider>>;

    /// The outputs of a module instance in which nothing is to be evaluated. Any that are left out are null.
    fn outputs(&self, module: &ModuleInstance) -> Option<Value>;
}

pub enum Supplied {
    /// A value of the provider's schema.
    Settings(Value),
    /// The provider is never configured, and [`StandIns::resource`] answers for all its resources.
    Mock,
}
