//! What stands in for providers, resources and modules during a run.

mod fill;
mod overrides;
mod provider;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use ::provider::{Provider, Schema};
use addrs::{AbsProviderConfig, AbsResourceInstance, ModuleInstance, Name, ResourceMode};
use cty::Value;
use diag::Span;
use engine::Supplied;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::overrides::Overrides;
use self::provider::MockProvider;

/// A [`crate::file::StandIn`] that has been evaluated.
#[derive(Clone)]
pub(crate) struct Values {
    /// An object or a map, without marks.
    pub(crate) given: Value,
    pub(crate) during_plan: bool,
    pub(crate) span: Span,
}

#[derive(Clone)]
pub(crate) enum RunProvider {
    Configured(Value),
    Mock { defaults: BTreeMap<(ResourceMode, Name), Values>, overrides: Overrides },
}

#[derive(Clone)]
pub(crate) struct RunStandIns {
    pub(crate) providers: FxHashMap<AbsProviderConfig, RunProvider>,
    /// The run's own, then its file's.
    pub(crate) overrides: Overrides,
    /// Gives each instance its own made-up values, and other ones in each run.
    pub(crate) seeds: RandomState,
    /// The instances that a teardown leaves, and that their providers are therefore not asked about.
    pub(crate) spared: Arc<FxHashSet<AbsResourceInstance>>,
}

impl RunStandIns {
    pub(crate) fn sparing(&self, spared: Arc<FxHashSet<AbsResourceInstance>>) -> Self {
        Self { spared, ..self.clone() }
    }

    /// `None` if the real provider answers for the instance. Otherwise its values, if it is given any.
    pub(crate) fn mock(&self, address: &AbsResourceInstance, provider: &AbsProviderConfig) -> Option<Option<&Values>> {
        let own = self.overrides.closest(&address.module, Some(address));
        let Some(RunProvider::Mock { defaults, overrides }) = self.providers.get(provider) else {
            return own.map(|(_, values)| Some(values));
        };
        // The last of equals wins.
        let closest = overrides.closest(&address.module, Some(address)).into_iter().chain(own).max_by_key(|it| it.0);
        let default = || defaults.get(&(address.resource.mode, address.resource.type_name.clone()));
        Some(closest.map(|(_, values)| values).or_else(default))
    }
}

impl engine::StandIns for RunStandIns {
    fn provider(&self, address: &AbsProviderConfig) -> Option<Supplied> {
        self.providers.get(address).map(|provider| match provider {
            RunProvider::Configured(settings) => Supplied::Settings(settings.clone()),
            RunProvider::Mock { .. } => Supplied::Mock,
        })
    }

    fn resource(
        &self,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
        schema: &Arc<Schema>,
    ) -> Option<Arc<dyn Provider>> {
        let values = if self.spared.contains(address) { None } else { self.mock(address, provider)? };
        Some(Arc::new(MockProvider {
            schema: schema.clone(),
            values: values.cloned(),
            seed: self.seeds.hash_one(address),
        }))
    }

    fn outputs(&self, module: &ModuleInstance) -> Option<Value> {
        self.overrides.closest(module, None).map(|(_, values)| values.given.clone())
    }
}
