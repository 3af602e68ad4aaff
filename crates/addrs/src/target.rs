//! Addresses that select resource instances, as `-target`, `moved` and the state commands take them.

use std::collections::HashSet;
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

    /// Whether it names a block, with no key at any step.
    pub fn is_keyless(&self) -> bool {
        !matches!(self, Target::Instance(_)) && self.module().steps().iter().all(|step| step.key.is_none())
    }

    pub fn contains(&self, address: &AbsResourceInstance) -> bool {
        match self {
            Target::Module(_) => self.contains_module(&address.module),
            Target::Resource(resource) => resource.resource == address.resource && resource.module == address.module,
            Target::Instance(instance) => instance == address,
        }
    }

    /// Whether everything in the module instance is selected.
    fn contains_module(&self, other: &ModuleInstance) -> bool {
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
    fn touches_module(&self, path: &ModulePath) -> bool {
        matches!(self, Target::Module(module) if module.path().contains(path))
    }
}

/// What an operation is limited to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Targeting {
    #[default]
    Everything,
    /// `-target`.
    Only(Vec<Target>),
    /// `-exclude`.
    AllBut(Vec<Target>),
}

impl Targeting {
    /// With no address, there is no limit.
    pub fn only(targets: Vec<Target>) -> Self {
        if targets.is_empty() { Self::Everything } else { Self::Only(targets) }
    }

    pub fn is_everything(&self) -> bool {
        *self == Self::Everything
    }

    pub fn excludes(&self) -> bool {
        matches!(self, Self::AllBut(_))
    }

    pub fn addresses(&self) -> &[Target] {
        match self {
            Self::Everything => &[],
            Self::Only(addresses) | Self::AllBut(addresses) => addresses,
        }
    }

    /// The option that asks for it.
    pub fn option(&self) -> &'static str {
        if self.excludes() { "-exclude" } else { "-target" }
    }
}

/// Any number of targets, which answer as one and in a time that ignores their number.
#[derive(Debug, Default)]
pub struct Targets {
    all: HashSet<Target>,
    modules: HashSet<ModulePath>,
    resources: HashSet<ConfigResource>,
}

impl Targets {
    pub fn new<'t>(targets: impl IntoIterator<Item = &'t Target>) -> Self {
        let (modules, resources): (Vec<_>, Vec<_>) =
            targets.into_iter().partition(|it| matches!(it, Target::Module(_)));
        Self {
            all: modules.iter().chain(&resources).copied().cloned().collect(),
            modules: modules.into_iter().map(|target| target.module().path()).collect(),
            resources: resources.into_iter().filter_map(Target::instance).map(|instance| instance.config()).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether any of them [contains](Target::contains) the instance.
    pub fn contains(&self, address: &AbsResourceInstance) -> bool {
        let modules = std::iter::successors(Some(address.module.clone()), ModuleInstance::parent).flat_map(|module| {
            let call = module.parent().zip(module.steps().last());
            [call.map(|(parent, last)| parent.child(last.name.clone(), InstanceKey::None)), Some(module)]
        });
        let own = [Target::Instance(address.clone()), Target::Resource(address.containing())];
        own.into_iter().chain(modules.flatten().map(Target::Module)).any(|target| self.all.contains(&target))
    }

    /// Whether any of them [touches](Target::touches) the resource block.
    pub fn touches(&self, address: &ConfigResource) -> bool {
        let mut modules = std::iter::successors(Some(address.module.clone()), ModulePath::parent);
        self.resources.contains(address) || modules.any(|module| self.modules.contains(&module))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_targets_answer_as_each_would() {
        let modules =
            ["", "module.a.", "module.a[0].", "module.a[1].", "module.a[0].module.b.", "module.a[0].module.b[0]."];
        let instances = modules.map(|module| ["a_b.c", "a_b.c[0]", "a_b.d"].map(|name| format!("{module}{name}")));
        let calls = modules.iter().filter_map(|module| module.strip_suffix('.'));
        for text in instances.as_flattened().iter().map(String::as_str).chain(calls) {
            let target: Target = text.parse().unwrap();
            let targets = Targets::new(&[target.clone(), "module.other".parse().unwrap()]);
            for address in instances.as_flattened().iter().map(|text| text.parse::<AbsResourceInstance>().unwrap()) {
                assert_eq!(targets.contains(&address), target.contains(&address), "{target} and {address}");
                assert_eq!(
                    targets.touches(&address.config()),
                    target.touches(&address.config()),
                    "{target} and {address}"
                );
            }
        }
    }
}
