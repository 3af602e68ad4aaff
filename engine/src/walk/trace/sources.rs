//! Gives a resource's value with a mark on each part that is sought.

use addrs::{AbsResource, AbsResourceInstance};
use cty::{Marks, Value};
use diag::Diagnostics;
use evalctx::Repetition;

use super::{Origin, Part, Place, Sought, Tracer};
use crate::blueprint::{Resource, ResourceKind};
use crate::walk::decode;

impl<'w> Tracer<'w> {
    pub(super) fn resource(&self, place: Place<'w>, resource: &'w Resource<'w>) -> Option<Value> {
        let values = place.context.resources.get(resource.slot)?.get()?;
        let expansion = values.expansion();
        let instance = |position| {
            let (module, key) = (place.context.address.clone(), expansion.key(position));
            let Some(value) = values.instance(&key) else { return Value::DYNAMIC };
            let address = AbsResourceInstance { module, resource: resource.address.resource.clone(), key };
            self.object(place, resource, &address, value, expansion.repetition(position))
        };
        self.remembered(place, resource.node, Part::Value, || {
            Some(expansion.collect(expansion.positions().map(instance)))
        })
    }

    /// The marks of the instances that the state has, and the block no longer declares.
    pub(super) fn departed(&self, place: Place<'w>, resource: &Resource<'_>) -> Marks {
        let Sought::Changed(state) = self.sought else { return Marks::NONE };
        let find = || {
            let expansion = place.context.resources.get(resource.slot)?.get()?.expansion();
            let address =
                AbsResource { module: place.context.address.clone(), resource: resource.address.resource.clone() };
            let gone = state.resources.get(&address)?.instances.keys().filter(|key| expansion.position(key).is_none());
            let marks = gone.map(|key| self.new_mark(Origin::Instance(address.instance(key.clone()), None)));
            Some(marks.fold(Value::NULL, |bearer, marks| bearer.with_marks(&marks)))
        };
        self.remembered(place, resource.node, Part::Departed, find)
            .map(|bearer| bearer.marks().clone())
            .unwrap_or_default()
    }

    fn new_mark(&self, origin: Origin) -> Marks {
        let mut origins = self.origins.borrow_mut();
        origins.push(origin);
        Marks::origin(origins.len() as u32 - 1)
    }

    fn object(
        &self,
        place: Place<'w>,
        resource: &'w Resource<'w>,
        address: &AbsResourceInstance,
        value: &Value,
        repetition: Repetition,
    ) -> Value {
        let before = match self.sought {
            Sought::Changed(state) if !resource.is_ephemeral() => {
                Some(state.object(address, None).and_then(|stored| decode(resource, stored)).unwrap_or(Value::NULL))
            }
            _ => None,
        };
        // What is not read yet is unknown because of its arguments.
        let mut inherited = Marks::NONE;
        if let Some(body) =
            resource.body.as_ref().filter(|_| resource.kind != ResourceKind::Managed && !value.is_wholly_known())
        {
            let instance = self.instance(place, resource.node, resource.repetition().expr(), repetition);
            inherited =
                body.evaluate(&self.scope(place, &instance), &mut Diagnostics::new()).deep_marks().only(&Marks::ORIGIN);
        }
        let attributes = value.entries().map(|(name, attribute)| {
            let before = before.as_ref().map(|before| before.get_key(name).unwrap_or(&Value::NULL));
            if !differs(attribute, before) {
                return attribute.clone();
            }
            let own = self.new_mark(Origin::Instance(address.clone(), Some(name.clone())));
            mark_differences(attribute, before, &(&inherited | &own))
        });
        if value.is_container() { value.with_values(attributes.collect()) } else { value.clone() }
    }
}

/// With nothing to compare with, only what is unknown counts.
pub(crate) fn differs(value: &Value, before: Option<&Value>) -> bool {
    let is_same = |before: &Value| before.eq_ignoring_marks(value) || (before.is_null() && value.is_null());
    !value.is_wholly_known() || before.is_some_and(|before| !is_same(before))
}

/// Marks the smallest parts that differ, so that a reference to another part finds no mark.
fn mark_differences(value: &Value, before: Option<&Value>, marks: &Marks) -> Value {
    if !differs(value, before) {
        return value.clone();
    }
    if value.is_container() && !value.ty().is_set() {
        let part = |(step, part): (cty::Step, &Value)| {
            mark_differences(part, before.map(|before| step.apply(before).unwrap_or(&Value::NULL)), marks)
        };
        let marked = value.with_values(value.children().map(part).collect());
        // Otherwise the change is that a part has gone.
        if marked.contains_mark(&Marks::ORIGIN) {
            return marked;
        }
    }
    value.clone().with_marks(marks)
}
