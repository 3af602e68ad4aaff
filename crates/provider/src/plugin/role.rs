//! What a plugin is there as, for messages and the log.

use std::fmt;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) enum Role {
    Provider(addrs::Provider),
    Provisioner(Arc<str>),
}

impl Role {
    pub(super) fn short(&self) -> String {
        match self {
            Self::Provider(provider) => provider.short(),
            Self::Provisioner(name) => name.to_string(),
        }
    }
}

impl From<&addrs::Provider> for Role {
    fn from(provider: &addrs::Provider) -> Self {
        Self::Provider(provider.clone())
    }
}

/// What follows "The".
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Provider(provider) => write!(f, "provider {provider}"),
            Self::Provisioner(name) => write!(f, "provisioner {name:?}"),
        }
    }
}
