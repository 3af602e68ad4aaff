//! Addresses that select resource instances, as `-target`, `moved` and the state commands take them.

use std::fmt;

use crate::{AbsResource, AbsResourceInstance, ConfigResource, InstanceKey, ModuleInstance, ModulePath};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// Without a key on its last step, every instance of that call.
    Module(ModuleInstance),
    Resource(AbsResource),
    Instance(AbsResourceInstance),
}

impl Target {
    pub fn module(&self) -> &ModuleInstance {
        match self {
            Target::Module(module) => module,
            Target::Resource(resource) => &resource.module,
            Target::Instance(instance) => &instance.module,
        }
    }

    /// The instance that the address names, taking a resource for its instance without a key.
    pub fn instance(&self) -> Option<AbsResourceInstance> {
        match self {
            Target::Module(_) => None,
            Target::Resource(resource) => Some(resource.instance(InstanceKey::None)),
            Target::Instance(instance) => Some(instance.clone()),
        }
    }

    pub fn contains(&self, address: &AbsResourceInstance) -> bool {
        match self {
            Target::Module(_) => self.contains_module(&address.module),
            Target::Resource(resource) => resource.resource == address.resource && resource.module == address.module,
            Target::Instance(instance) => instance == address,
        }
    }

    /// Whether everything in the module instance is selected.
    pub fn contains_module(&self, other: &ModuleInstance) -> bool {
        let Target::Module(module) = self else { return false };
        let Some((last, before)) = module.steps().split_last() else { return true };
        other.steps().starts_with(before)
            && other
                .steps()
                .get(before.len())
                .is_some_and(|step| step.name == last.name && (last.key.is_none() || step.key == last.key))
    }

    /// Whether some instance of the resource block may be selected.
    pub fn touches(&self, address: &ConfigResource) -> bool {
        match self {
            Target::Module(_) => self.touches_module(&address.module),
            Target::Resource(resource) => resource.resource == address.resource && resource.config() == *address,
            Target::Instance(instance) => instance.resource == address.resource && instance.config() == *address,
        }
    }

    /// Whether some instance of the module may be selected as a whole.
    pub fn touches_module(&self, path: &ModulePath) -> bool {
        matches!(self, Target::Module(module) if module.path().contains(path))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::Module(module) => module.fmt(f),
            Target::Resource(resource) => resource.fmt(f),
            Target::Instance(instance) => instance.fmt(f),
        }
    }
}
