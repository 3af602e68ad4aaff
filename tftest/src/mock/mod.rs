//! What stands in for providers, resources and modules during a run.

mod fill;
mod provider;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use ::provider::{Provider, Schema};
use addrs::{AbsProviderConfig, AbsResourceInstance, InstanceKey, ModuleInstance, Name, ResourceMode, Target};
use cty::Value;
use diag::Span;
use engine::Supplied;
use rustc_hash::FxHashMap;

use self::provider::MockProvider;

/// A [`crate::file::StandIn`] that has been evaluated.
#[derive(Clone)]
pub(crate) struct Values {
    /// An object or a map, without marks.
    pub(crate) given: Value,
    pub(crate) during_plan: bool,
    pub(crate) span: Span,
}

pub(crate) type Overrides = Vec<(Target, Values)>;

pub(crate) enum RunProvider {
    Configured(Value),
    Mock { defaults: BTreeMap<(ResourceMode, Name), Values>, overrides: Overrides },
}

pub(crate) struct RunStandIns {
    pub(crate) providers: FxHashMap<AbsProviderConfig, RunProvider>,
    /// The run's own, then its file's.
    pub(crate) overrides: Overrides,
    /// Gives each instance its own made-up values, and other ones in each run.
    pub(crate) seeds: RandomState,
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
        let mock = match self.providers.get(provider) {
            Some(RunProvider::Mock { defaults, overrides }) => Some((defaults, overrides)),
            _ => None,
        };
        let overrides = self.overrides.iter().chain(mock.map(|(_, overrides)| overrides).into_iter().flatten());
        let values = match closest(overrides, &address.module, Some(address)) {
            None => mock?.0.get(&(address.resource.mode, address.resource.type_name.clone())),
            found => found,
        };
        Some(Arc::new(MockProvider {
            schema: schema.clone(),
            values: values.cloned(),
            seed: self.seeds.hash_one(address),
        }))
    }

    fn outputs(&self, module: &ModuleInstance) -> Option<Value> {
        closest(self.overrides.iter(), module, None).map(|values| values.given.clone())
    }
}

/// The override of a module, or of a resource in it, whose target gives the most keys; the first of equals.
fn closest<'a>(
    overrides: impl DoubleEndedIterator<Item = &'a (Target, Values)>,
    module: &ModuleInstance,
    resource: Option<&AbsResourceInstance>,
) -> Option<&'a Values> {
    let fits = |written: &InstanceKey, actual: &InstanceKey| written.is_none() || written == actual;
    let keys_given = |target: &Target| {
        let (steps, instance) = (target.module().steps(), target.instance());
        let same_module = steps.len() == module.steps().len()
            && steps
                .iter()
                .zip(module.steps())
                .all(|(written, actual)| written.name == actual.name && fits(&written.key, &actual.key));
        let same_resource = match (&instance, resource) {
            (Some(written), Some(actual)) => written.resource == actual.resource && fits(&written.key, &actual.key),
            (written, actual) => written.is_none() && actual.is_none(),
        };
        let keys = steps.iter().map(|step| &step.key).chain(instance.as_ref().map(|instance| &instance.key));
        (same_module && same_resource).then(|| keys.filter(|key| !key.is_none()).count())
    };
    let matching = overrides.rev().filter_map(|(target, values)| Some((keys_given(target)?, values)));
    matching.max_by_key(|(keys, _)| *keys).map(|(_, values)| values)
}
