//! The resources, outputs and check results of one workspace.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use addrs::{AbsProviderConfig, AbsResource, AbsResourceInstance, DeposedKey, InstanceKey};

use crate::{CheckResult, Instance, Object};

/// A clone shares every object. The methods leave no empty instance or resource behind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub resources: BTreeMap<AbsResource, Resource>,
    /// The root module's outputs.
    pub outputs: BTreeMap<String, Output>,
    pub checks: Vec<CheckResult>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub provider: AbsProviderConfig,
    pub instances: BTreeMap<InstanceKey, Instance>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// Wholly known, and without marks.
    pub value: cty::Value,
    pub sensitive: bool,
}

impl State {
    /// Whether there is neither a resource nor an output.
    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty() && self.resources.values().all(|resource| resource.instances.is_empty())
    }

    /// Every instance, in order of address.
    pub fn instances(&self) -> impl Iterator<Item = (AbsResourceInstance, &Resource, &Instance)> {
        self.resources.iter().flat_map(|(address, resource)| {
            resource.instances.iter().map(move |(key, instance)| (address.instance(key.clone()), resource, instance))
        })
    }

    pub fn instance(&self, address: &AbsResourceInstance) -> Option<&Instance> {
        self.resources.get(&address.containing())?.instances.get(&address.key)
    }

    /// The deposed object with this key, or without a key the current one.
    pub fn object(&self, address: &AbsResourceInstance, deposed: Option<&DeposedKey>) -> Option<&Arc<Object>> {
        self.instance(address)?.object(deposed)
    }

    /// An instance's current object, which is copied first if another state shares it.
    pub fn current_mut(&mut self, address: &AbsResourceInstance) -> Option<&mut Object> {
        let instance = self.resources.get_mut(&address.containing())?.instances.get_mut(&address.key)?;
        instance.current.as_mut().map(Arc::make_mut)
    }

    /// Replaces all of an instance's objects; an empty instance removes it. The provider becomes the resource's.
    pub fn set_instance(&mut self, address: &AbsResourceInstance, provider: &AbsProviderConfig, instance: Instance) {
        if instance.is_empty() {
            self.remove_instance(address);
            return;
        }
        let resource = self
            .resources
            .entry(address.containing())
            .or_insert_with(|| Resource { provider: provider.clone(), instances: BTreeMap::new() });
        if resource.provider != *provider {
            resource.provider = provider.clone();
        }
        resource.instances.insert(address.key.clone(), instance);
    }

    /// Replaces or removes one object, current or deposed.
    pub fn set_object(
        &mut self,
        address: &AbsResourceInstance,
        deposed: Option<&DeposedKey>,
        provider: &AbsProviderConfig,
        object: Option<Arc<Object>>,
    ) {
        let mut instance = self.instance(address).cloned().unwrap_or_default();
        instance.set_object(deposed, object);
        self.set_instance(address, provider, instance);
    }

    pub fn remove_instance(&mut self, address: &AbsResourceInstance) -> Option<Instance> {
        let Entry::Occupied(mut resource) = self.resources.entry(address.containing()) else { return None };
        let instance = resource.get_mut().instances.remove(&address.key);
        if resource.get().instances.is_empty() {
            resource.remove();
        }
        instance
    }

    /// Moves an instance, unless there is none or the destination is taken. Returns whether it moved.
    pub fn move_instance(&mut self, from: &AbsResourceInstance, to: &AbsResourceInstance) -> bool {
        // A resource that is already there keeps its provider.
        let owner = self.resources.get(&to.containing()).or_else(|| self.resources.get(&from.containing()));
        let Some(provider) = owner.map(|resource| resource.provider.clone()) else { return false };
        if self.instance(to).is_some() {
            return false;
        }
        self.remove_instance(from).map(|instance| self.set_instance(to, &provider, instance)).is_some()
    }
}
