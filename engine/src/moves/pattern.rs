//! One end of a `moved` block, as a pattern over addresses.

use std::fmt;

use addrs::{
    AbsResource, AbsResourceInstance, InstanceKey, ModuleInstance, ModulePath, ModuleStep, Name, Resource, Target,
};

/// A key of `None` stands for any, and is carried over from the source of a move to its destination.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub calls: Vec<(Name, Option<InstanceKey>)>,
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

    /// The one module instance that the pattern names, if it has no wildcard there.
    pub(super) fn exact_module(&self) -> Option<ModuleInstance> {
        self.calls.iter().map(|(name, key)| Some(ModuleStep { name: name.clone(), key: key.clone()? })).collect()
    }

    /// Whether the module instance is one that the pattern names or, for a move of modules, lies within one.
    pub(super) fn matches_module(&self, module: &ModuleInstance) -> bool {
        let steps = module.steps();
        (steps.len() == self.calls.len() || (steps.len() > self.calls.len() && self.resource.is_none()))
            && self
                .calls
                .iter()
                .zip(steps)
                .all(|((name, key), step)| *name == step.name && key.as_ref().is_none_or(|key| *key == step.key))
    }

    pub(super) fn matches(&self, address: &AbsResource) -> bool {
        self.resource.as_ref().is_none_or(|(resource, _)| *resource == address.resource)
            && self.matches_module(&address.module)
    }

    pub(super) fn key(&self) -> Option<&InstanceKey> {
        self.resource.as_ref()?.1.as_ref()
    }

    /// The module instance that one matched by `from` becomes.
    pub(super) fn destination_module(&self, from: &Pattern, module: &ModuleInstance) -> ModuleInstance {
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

    fn calls_overlap(&self, other: &Pattern) -> bool {
        self.calls.iter().zip(&other.calls).all(|(ours, theirs)| ours.0 == theirs.0 && keys_overlap(&ours.1, &theirs.1))
    }

    /// Whether some object is named by both.
    pub(super) fn overlaps(&self, other: &Pattern) -> bool {
        let same_kind = match (&self.resource, &other.resource) {
            (Some(ours), Some(theirs)) => ours.0 == theirs.0 && keys_overlap(&ours.1, &theirs.1),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        same_kind && self.calls.len() == other.calls.len() && self.calls_overlap(other)
    }

    pub(super) fn depth(&self) -> usize {
        self.calls.len() + usize::from(self.resource.is_some())
    }

    /// Whether this names something inside a module that `outer` names.
    pub(super) fn is_within(&self, outer: &Pattern) -> bool {
        outer.resource.is_none() && self.depth() > outer.calls.len() && self.calls_overlap(outer)
    }
}

fn keys_overlap(a: &Option<InstanceKey>, b: &Option<InstanceKey>) -> bool {
    a.is_none() || b.is_none() || a == b
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |key: &Option<InstanceKey>| key.clone().unwrap_or_default();
        let calls = self.calls.iter().map(|(name, of)| format!("module.{name}{}", key(of)));
        let resource = self.resource.iter().map(|(resource, of)| format!("{resource}{}", key(of)));
        f.write_str(&calls.chain(resource).collect::<Vec<_>>().join("."))
    }
}
