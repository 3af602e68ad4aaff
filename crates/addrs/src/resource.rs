//! Addresses of resources and their instances.

use std::fmt;

use crate::{InstanceKey, ModuleInstance, ModulePath, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResourceMode {
    Data,
    Ephemeral,
    /// A `list` block, which only a query reads.
    List,
    Managed,
}

impl ResourceMode {
    /// The mode's name in state and in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            ResourceMode::Data => "data",
            ResourceMode::Ephemeral => "ephemeral",
            ResourceMode::List => "list",
            ResourceMode::Managed => "managed",
        }
    }

    /// The type of the block that declares such a resource.
    pub fn keyword(self) -> &'static str {
        match self {
            ResourceMode::Managed => "resource",
            other => other.as_str(),
        }
    }
}

/// A resource within its module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub mode: ResourceMode,
    pub type_name: Name,
    pub name: Name,
}

impl Resource {
    pub fn new(mode: ResourceMode, type_name: impl Into<Name>, name: impl Into<Name>) -> Self {
        Self { mode, type_name: type_name.into(), name: name.into() }
    }

    /// The local name of the provider that a resource without a `provider` argument uses.
    pub fn implied_provider(&self) -> &str {
        implied_provider(&self.type_name)
    }
}

pub(crate) fn implied_provider(type_name: &str) -> &str {
    type_name.split('_').next().unwrap_or_default()
}

/// A resource block: one for all instances of its module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConfigResource {
    pub module: ModulePath,
    pub resource: Resource,
}

/// A resource in one module instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsResource {
    pub module: ModuleInstance,
    pub resource: Resource,
}

impl AbsResource {
    pub fn instance(&self, key: InstanceKey) -> AbsResourceInstance {
        AbsResourceInstance { module: self.module.clone(), resource: self.resource.clone(), key }
    }

    pub fn config(&self) -> ConfigResource {
        ConfigResource { module: self.module.path(), resource: self.resource.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsResourceInstance {
    pub module: ModuleInstance,
    pub resource: Resource,
    pub key: InstanceKey,
}

impl AbsResourceInstance {
    pub fn containing(&self) -> AbsResource {
        AbsResource { module: self.module.clone(), resource: self.resource.clone() }
    }

    pub fn config(&self) -> ConfigResource {
        ConfigResource { module: self.module.path(), resource: self.resource.clone() }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mode != ResourceMode::Managed {
            write!(f, "{}.", self.mode.as_str())?;
        }
        write!(f, "{}.{}", self.type_name, self.name)
    }
}

fn separator(in_root: bool) -> &'static str {
    if in_root { "" } else { "." }
}

impl fmt::Display for ConfigResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.module, separator(self.module.is_root()), self.resource)
    }
}

impl fmt::Display for AbsResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.module, separator(self.module.is_root()), self.resource)
    }
}

impl fmt::Display for AbsResourceInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}{}", self.module, separator(self.module.is_root()), self.resource, self.key)
    }
}
