//! How much work may be under way at once.

use addrs::Provider;
use plan::ProviderLimits;

#[derive(Clone, Debug)]
pub struct Parallelism {
    /// The jobs of all providers that have no limit of their own.
    pub general: usize,
    /// Each is shared by all configurations of its provider.
    pub by_provider: ProviderLimits,
    /// All jobs together, where the system has no room for what the other limits allow.
    pub in_all: usize,
    /// The stack of each job's thread.
    pub stack_size: usize,
}

impl Default for Parallelism {
    fn default() -> Self {
        Self { general: 10, by_provider: ProviderLimits::new(), in_all: usize::MAX, stack_size: graph::STACK_SIZE }
    }
}

impl Parallelism {
    pub(crate) const GENERAL_POOL: usize = 0;

    pub(crate) fn limits(&self) -> graph::Limits {
        let pools = [self.general].into_iter().chain(self.by_provider.values().copied()).collect();
        graph::Limits { pools, in_all: self.in_all, stack_size: self.stack_size }
    }

    /// The position among [`Self::limits`] of the pool for a provider's work.
    pub(crate) fn pool_of(&self, provider: &Provider) -> usize {
        self.by_provider.keys().position(|other| other == provider).map_or(Self::GENERAL_POOL, |own| own + 1)
    }
}
