//! One end of a `moved` block, as a pattern over addresses.

use std::fmt;

use addrs::{AbsResourceInstance, InstanceKey, ModuleInstance, ModulePath, ModuleStep, Resource, Target};

use super::tree::Step;

/// A key of `None` stands for any, and is carried over from the source of a move to its destination.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub calls: Vec<Step>,
    pub resource: Option<(Resource, Option<InstanceKey>)>,
}

impl Pattern {
    /// The two ends of a block in `module`. If either has a key, both are single instances.
    pub(super) fn pair(module: &ModulePath, from: &Target, to: &Target) -> (Self, Self) {
        let has_key = |target: &Target| match target {
            Target::Module(module) => module.steps().last().is_some_and(|step| !step.key.is_none()),
            Target::Resource(_) => false,
            Target::Instance(_) => true,
        };
        let single = has_key(from) || has_key(to);
        (Self::new(module, from, single), Self::new(module, to, single))
    }

    fn new(module: &ModulePath, target: &Target, single: bool) -> Self {
        let outer = module.names().iter().map(|name| (name.clone(), None));
        let inner = target.module().steps().iter().map(|step| (step.name.clone(), Some(step.key.clone())));
        let mut calls: Vec<_> = outer.chain(inner).collect();
        let resource = target.instance().map(|instance| (instance.resource, single.then_some(instance.key)));
        if let (None, false, Some((_, key))) = (&resource, single, calls.last_mut()) {
            *key = None;
        }
        Self { calls, resource }
    }

    pub(super) fn path(&self) -> ModulePath {
        self.calls.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The calls, and then the resource under a name that no call can have.
    pub(super) fn steps(&self) -> Vec<Step> {
        let resource = self.resource.iter().map(|(resource, key)| (resource.to_string().into(), key.clone()));
        self.calls.iter().cloned().chain(resource).collect()
    }

    pub(super) fn key(&self) -> Option<&InstanceKey> {
        self.resource.as_ref()?.1.as_ref()
    }

    /// The module instance that one matched by `from` becomes.
    fn destination_module(&self, from: &Pattern, module: &ModuleInstance) -> ModuleInstance {
        let (matched, below) = module.steps().split_at(from.calls.len());
        let mut carried =
            from.calls.iter().zip(matched).filter(|((_, key), _)| key.is_none()).map(|(_, step)| &step.key);
        let steps = self.calls.iter().map(|(name, key)| ModuleStep {
            name: name.clone(),
            key: key.as_ref().or_else(|| carried.next()).cloned().unwrap_or_default(),
        });
        steps.chain(below.iter().cloned()).collect()
    }

    pub(super) fn destination(&self, from: &Pattern, address: &AbsResourceInstance) -> AbsResourceInstance {
        AbsResourceInstance {
            module: self.destination_module(from, &address.module),
            resource: self.resource.as_ref().map_or(&address.resource, |(resource, _)| resource).clone(),
            key: self.key().unwrap_or(&address.key).clone(),
        }
    }
}

/// The steps that name this module instance alone.
pub(super) fn steps_of(module: &ModuleInstance) -> Vec<Step> {
    module.steps().iter().map(|step| (step.name.clone(), Some(step.key.clone()))).collect()
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |key: &Option<InstanceKey>| key.clone().unwrap_or_default();
        let calls = self.calls.iter().map(|(name, of)| format!("module.{name}{}", key(of)));
        let resource = self.resource.iter().map(|(resource, of)| format!("{resource}{}", key(of)));
        f.write_str(&calls.chain(resource).collect::<Vec<_>>().join("."))
    }
}
