//! The values of one resource in one module instance.

use std::sync::OnceLock;

use addrs::InstanceKey;
use cty::{Marks, Value};

use crate::Expansion;

pub struct ResourceValues {
    expansion: Expansion,
    instances: Box<[OnceLock<Option<Value>>]>,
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

    /// `None` is for a declared instance that has no object and is not to get one, as in a refresh.
    pub fn set(&self, position: usize, value: Option<Value>) {
        _ = self.instances[position].set(value);
    }

    /// Gives the resource a value as a whole that does not follow from its declared instances.
    pub fn set_whole(&self, whole: Value) {
        _ = self.whole.set(whole);
    }

    pub fn instance(&self, key: &InstanceKey) -> Option<&Value> {
        self.instances[self.expansion.position(key)?].get()?.as_ref()
    }

    /// An instance that has no value yet, as when a provisioner names its own resource, is unknown.
    pub fn whole(&self) -> Value {
        if self.whole.get().is_some() || self.instances.iter().all(|slot| slot.get().is_some()) {
            self.whole.get_or_init(|| self.build()).clone()
        } else {
            self.build()
        }
    }

    /// Instances without an object are left out, where that keeps the others' keys.
    fn build(&self) -> Value {
        let values = self.instances.iter().map(|slot| slot.get().map_or(Some(Value::DYNAMIC), Clone::clone));
        match &self.expansion {
            Expansion::ForEach(map) if self.instances.iter().any(|slot| slot.get().is_some_and(Option::is_none)) => {
                Value::object(map.keys().iter().zip(values).filter_map(|(key, value)| Some((key.clone(), value?))))
            }
            expansion => {
                let length = values.clone().rposition(|value| value.is_some()).map_or(0, |last| last + 1);
                let gap = || Value::DYNAMIC.with_marks(&Marks::LEFT_OUT);
                expansion.collect(values.take(length).map(|value| value.unwrap_or_else(gap)))
            }
        }
    }
}
