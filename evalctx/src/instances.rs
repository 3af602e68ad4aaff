//! The values of one resource in one module instance.

use std::sync::OnceLock;

use addrs::InstanceKey;
use cty::Value;

use crate::Expansion;

pub struct ResourceValues {
    expansion: Expansion,
    instances: Box<[OnceLock<Value>]>,
    /// Built once and shared, because building it for each reference would be quadratic.
    whole: OnceLock<Value>,
}

impl ResourceValues {
    pub fn new(expansion: Expansion) -> Self {
        let instances = expansion.positions().map(|_| OnceLock::new()).collect();
        Self { expansion, instances, whole: OnceLock::new() }
    }

    /// A resource whose instances are not told apart, and which has this value as a whole.
    pub fn opaque(whole: Value) -> Self {
        Self { whole: whole.into(), ..Self::new(Expansion::Count(0)) }
    }

    pub fn expansion(&self) -> &Expansion {
        &self.expansion
    }

    pub fn set(&self, position: usize, value: Value) {
        _ = self.instances[position].set(value);
    }

    pub fn instance(&self, key: &InstanceKey) -> Option<&Value> {
        self.instances[self.expansion.position(key)?].get()
    }

    /// An instance that has no value yet, as when a provisioner names its own resource, is unknown.
    pub fn whole(&self) -> Value {
        let build =
            || self.expansion.collect(self.instances.iter().map(|slot| slot.get().cloned().unwrap_or(Value::DYNAMIC)));
        if self.whole.get().is_some() || self.instances.iter().all(|slot| slot.get().is_some()) {
            self.whole.get_or_init(build).clone()
        } else {
            build()
        }
    }
}
