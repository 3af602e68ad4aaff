//! Objects as state holds them, and as values.

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{AbsResource, ConfigResource, InstanceKey, Name};
use config::Repetition;
use cty::{Marks, Path, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::{EvalContext, ResourceValues};
use lang::schema::Block;
use provider::RawState;
use state::{Attributes, State};

use super::Walk;
use crate::blueprint::{Blueprint, Resource};

/// An object with all that state records about it.
#[derive(Clone)]
pub(crate) struct Record {
    /// Its value has its sensitive marks.
    pub object: provider::Object,
    pub tainted: bool,
    pub dependencies: Arc<[ConfigResource]>,
    pub create_before_destroy: bool,
    pub skip_destroy: bool,
}

impl Record {
    pub(crate) fn new(object: provider::Object) -> Self {
        Self { object, tainted: false, dependencies: Arc::default(), create_before_destroy: false, skip_destroy: false }
    }

    /// A new description of a stored object.
    pub(crate) fn like(stored: &state::Object, object: provider::Object) -> Self {
        let state::Object { tainted, create_before_destroy, skip_destroy, .. } = *stored;
        Self { object, tainted, dependencies: stored.dependencies.clone(), create_before_destroy, skip_destroy }
    }

    /// Takes over what the resource's `lifecycle` has to say once its block has gone.
    pub(crate) fn follow_lifecycle(&mut self, resource: &Resource<'_>) {
        self.create_before_destroy = resource.create_before_destroy;
        self.skip_destroy = resource.destroy == Some(false);
    }
}

/// Marks what the schema calls sensitive, and the given places, and remembers those secrets.
pub(crate) fn mark_sensitive(block: &Block, value: &Value, paths: &[Path]) -> Value {
    let value = value.mark_paths(paths, &Marks::SENSITIVE).mark_paths(&block.sensitive_paths(value), &Marks::SENSITIVE);
    lang::remember_secrets(&value);
    value
}

/// Gives `None` for a null object, which state does not hold.
pub(crate) fn encode(
    resource: &Resource<'_>,
    record: &Record,
    provider_key: Option<Name>,
) -> Result<Option<Arc<state::Object>>, Diagnostic> {
    let (schema, object) = (&resource.schema, &record.object);
    if object.value.is_null() {
        return Ok(None);
    }
    let json = |value: &Value, ty| {
        cty::json::encode(&value.unmarked_deep(), ty).map(Arc::from).map_err(|error| {
            let detail =
                format!("An object of {} cannot be written to state: {}.", resource.address, error.with_path());
            Diagnostic::error("Failed to encode state").detail(detail)
        })
    };
    let identity = object.identity.as_ref().zip(schema.identity.as_ref());
    Ok(Some(Arc::new(state::Object {
        tainted: record.tainted,
        schema_version: schema.version,
        attributes: Attributes::Json(json(&object.value, &schema.ty)?),
        sensitive_paths: object.value.paths_with_mark(&Marks::SENSITIVE),
        private: object.private.clone(),
        dependencies: record.dependencies.clone(),
        create_before_destroy: record.create_before_destroy,
        skip_destroy: record.skip_destroy,
        provider_key,
        identity: identity.map(|(value, schema)| json(value, &schema.ty)).transpose()?,
        identity_schema_version: schema.identity.as_ref().map_or(0, |identity| identity.version),
    })))
}

pub(crate) fn raw_state(object: &state::Object) -> RawState<'_> {
    match &object.attributes {
        Attributes::Json(json) => RawState::Json(json),
        Attributes::Flat(flat) => RawState::Flat(flat),
    }
}

/// Reads an object without its provider's help, which is possible unless its schema has changed.
pub(crate) fn decode(resource: &Resource<'_>, object: &state::Object) -> Option<Value> {
    let value = object.attributes.decode(&resource.schema.ty).ok()?;
    Some(mark_sensitive(&resource.schema.block, &value, &object.sensitive_paths))
}

/// A state's resources, by the block that they belong to.
pub(crate) struct StoredResources<'s> {
    by_block: Vec<Vec<(&'s AbsResource, &'s state::Resource)>>,
}

impl<'s> StoredResources<'s> {
    pub(crate) fn new(blueprint: &Blueprint<'_>, state: &'s State) -> Self {
        let mut by_block = vec![Vec::new(); blueprint.resources.len()];
        for (address, stored) in &state.resources {
            if let Some(resource) = blueprint.resource_at(&address.config()) {
                by_block[resource.id].push((address, stored));
            }
        }
        Self { by_block }
    }

    /// In the order of their modules.
    pub(crate) fn of(&self, resource: &Resource<'_>) -> &[(&'s AbsResource, &'s state::Resource)] {
        &self.by_block[resource.id]
    }

    pub(crate) fn in_module(&self, resource: &Resource<'_>, context: &EvalContext) -> Option<&'s state::Resource> {
        let all = self.of(resource);
        all.binary_search_by(|(address, _)| address.module.cmp(&context.address)).ok().map(|at| all[at].1)
    }

    /// The value of an instance that the walk does not work on, if it has an object.
    pub(crate) fn value(&self, resource: &Resource<'_>, context: &EvalContext, key: &InstanceKey) -> Option<Value> {
        let value = stored_value(resource, self.in_module(resource, context)?, key)?;
        Some(if value.is_unknown() { value.with_marks(&Marks::LEFT_OUT) } else { value })
    }
}

fn stored_value(resource: &Resource<'_>, stored: &state::Resource, key: &InstanceKey) -> Option<Value> {
    let object = stored.instances.get(key)?.current.as_ref()?;
    Some(decode(resource, object).map_or(Value::DYNAMIC, |value| resource.with_deprecations(&value)))
}

/// The value of a resource with just the instances that the state has, whichever are declared.
pub(crate) fn stored_whole(resource: &Resource<'_>, stored: &state::Resource) -> Option<Value> {
    let value = |key: &InstanceKey| stored_value(resource, stored, key).unwrap_or(Value::DYNAMIC);
    Some(match resource.repetition() {
        Repetition::Single | Repetition::Enabled(_) => value(&InstanceKey::None),
        Repetition::Count(_) => {
            let index = |key: &InstanceKey| if let InstanceKey::Int(index) = key { Some(*index) } else { None };
            let last = stored.instances.keys().filter_map(index).filter(|&it| it < evalctx::MAX_INSTANCES as i64).max();
            Value::tuple((0..=last?).map(|index| value(&InstanceKey::Int(index))))
        }
        Repetition::ForEach(_) => Value::object(stored.instances.keys().filter_map(|key| match key {
            InstanceKey::Str(name) => Some((name.clone(), value(key))),
            _ => None,
        })),
    })
}

impl Walk<'_> {
    /// Gives a resource the instances that the state has, and failing those the declared ones, unknown.
    pub(crate) fn load_resource(&self, resource: &Resource<'_>, stored: &StoredResources<'_>, diags: &mut Diagnostics) {
        for member in resource.config.iter().flat_map(|_| self.members(resource.module)) {
            let context = &*member.context;
            let Some(found) = stored.in_module(resource, context) else { continue };
            let Some(whole) = stored_whole(resource, found) else { continue };
            _ = context.resources[resource.slot].set(ResourceValues::opaque(whole));
        }
        // Where the state has nothing, it still matters whether there could be anything.
        for (_, values) in self.expand_resource(resource, diags) {
            let unknown = match resource.schema.ty.as_object() {
                Some(object) => Value::object_of(object, object.types().iter().cloned().map(Value::unknown).collect()),
                None => Value::unknown(resource.schema.ty.clone()),
            };
            values.expansion().positions().for_each(|at| values.set(at, Some(unknown.clone())));
        }
    }
}

/// An output that is null is left out.
pub(crate) fn set_output(outputs: &mut BTreeMap<String, state::Output>, output: &config::Output, value: &Value) {
    match value.is_null() {
        true => outputs.remove(&*output.name),
        false => {
            outputs.insert(output.name.to_string(), state::Output { value: value.clone(), sensitive: output.sensitive })
        }
    };
}
