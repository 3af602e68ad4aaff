//! The life of a managed object.

use cty::{Path, Type, Value};
use lang::schema::{Block, Nesting};
use provider::wire::{self, DynamicValue, Identity};
use provider::{Kind, Schema};

use crate::faults::{self, Call};
use crate::schema::LEGACY;
use crate::world::World;

pub(crate) fn decode(message: &Option<DynamicValue>, ty: &Type) -> Value {
    DynamicValue::to_value(message.as_ref(), ty).expect("the engine keeps to the schema")
}

pub(crate) fn encode(value: &Value, ty: &Type) -> Option<DynamicValue> {
    Some(DynamicValue::from_value(value, ty).expect("an answer keeps to the schema"))
}

/// A string attribute for the log: `?` if it is unknown, and empty if it is null.
pub(crate) fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object.get_key(name).map_or("", |value| if value.is_unknown() { "?" } else { value.as_str().unwrap_or_default() })
}

fn names(object: &Value) -> [&str; 2] {
    [text(object, "id"), text(object, "name")]
}

pub(crate) fn identity(schema: &Schema, object: &Value, call: &Call) -> Option<Identity> {
    let id = match call.effect("identity") {
        Some([id]) => Value::string(id.as_str()),
        _ => object.get_key("id").filter(|id| id.is_known())?.clone(),
    };
    encode(&Value::object([("id", id)]), &schema.identity.as_ref()?.ty).map(Identity::from)
}

/// Private data names the object, so that a mix-up by the engine is caught.
fn private(object: &Value) -> Vec<u8> {
    if object.is_null() { Vec::new() } else { format!("{{\"of\":\"{}\"}}", text(object, "id")).into() }
}

fn check_private(given: &[u8], object: &Value) {
    // The new half of a replacement is planned with the private data of the old.
    assert!(object.is_null() || given.is_empty() || given == private(object), "the private data is another object's");
}

/// Replaces each computed attribute that is null, at any depth.
pub(crate) fn fill_computed(block: &Block, object: &Value, filler: &dyn Fn(&Type) -> Value) -> Value {
    let values = object.entries().map(|(name, value)| {
        let attribute = block.attributes.get(name);
        let in_attribute = attribute.and_then(|schema| schema.nested.as_ref()).map(|n| (n.nesting, &n.object));
        match in_attribute.or(block.blocks.get(name).map(|nested| (nested.nesting, &nested.block))) {
            _ if value.is_null() && attribute.is_some_and(|schema| schema.computed) => filler(value.ty()),
            Some((Nesting::Single | Nesting::Group, inner)) => fill_computed(inner, value, filler),
            Some((_, inner)) => {
                value.with_values(value.values().iter().map(|item| fill_computed(inner, item, filler)).collect())
            }
            None => value.clone(),
        }
    });
    object.with_values(values.collect())
}

pub(crate) fn computed(ty: &Type) -> Value {
    match ty.as_object() {
        Some(object) => Value::object_of(object, Vec::new()).with_attr("token", Value::string("computed")),
        None => Value::string("computed"),
    }
}

/// Version 0 called `value` by the name `text`.
pub(crate) fn upgrade(world: &World, request: wire::UpgradeRequest) -> wire::ValueResponse {
    let ty = &world.schema(Kind::Resource, &request.type_name).ty;
    let raw = request.raw.unwrap_or_default();
    let flat = || Value::object(raw.flat.iter().map(|(name, value)| (name.as_str(), Value::string(value.as_str()))));
    let stored = if raw.json.is_empty() { flat() } else { cty::json::decode_plain(&raw.json).expect("JSON") };
    let call = Call::begin(world, "upgrade", &names(&stored), &format!("from {}", request.version));
    let renamed = stored.get_key("text").filter(|_| request.version == 0);
    let current = renamed.map_or_else(|| stored.clone(), |text| stored.with_attr("value", text.clone()));
    let json = cty::json::encode_plain(&current).expect("a known object");
    let value = cty::json::decode_lenient(json.as_bytes(), ty).expect("stored attributes fit the schema");
    wire::ValueResponse { value: encode(&call.spoil(value), ty), diagnostics: call.diagnostics }
}

/// Version 0 called `id` by the name `key`.
pub(crate) fn upgrade_identity(world: &World, request: wire::UpgradeRequest) -> wire::UpgradeIdentityResponse {
    let stored = cty::json::decode_plain(&request.raw.unwrap_or_default().json).expect("JSON");
    let id = text(&stored, if request.version == 0 { "key" } else { "id" });
    let call = Call::begin(world, "upgrade-identity", &[id], &format!("from {}", request.version));
    let object = Value::object([("id", Value::string(id))]);
    let identity = identity(world.schema(Kind::Resource, &request.type_name), &object, &call);
    wire::UpgradeIdentityResponse { identity, diagnostics: call.diagnostics }
}

pub(crate) fn read(world: &World, request: wire::ReadRequest) -> wire::ReadResponse {
    let schema = world.schema(Kind::Resource, &request.type_name);
    let current = decode(&request.state, &schema.ty);
    check_private(&request.private, &current);
    let call = Call::begin(world, "read", &names(&current), "");
    let found = world.load(text(&current, "id")).map(|json| cty::json::decode_lenient(&json, &schema.ty));
    let value = found.map_or_else(|| Value::null(schema.ty.clone()), |value| value.expect("a readable object"));
    wire::ReadResponse {
        private: private(&value),
        identity: identity(schema, &value, &call),
        state: encode(&call.spoil(value), &schema.ty),
        deferred: call.deferred(),
        diagnostics: call.diagnostics,
    }
}

pub(crate) fn plan(world: &World, request: wire::PlanRequest) -> wire::PlanResponse {
    let schema = world.schema(Kind::Resource, &request.type_name);
    let (prior, proposed) = (decode(&request.prior, &schema.ty), decode(&request.proposed, &schema.ty));
    check_private(&request.private, &prior);
    let call = match proposed.is_null() {
        true => Call::begin(world, "plan-delete", &names(&prior), ""),
        false => Call::begin(world, "plan", &[text(&proposed, "name")], &note(world, &request.provider_meta)),
    };
    let differs = |name| prior.get_key(name) != proposed.get_key(name);
    let mut planned = schema.block.without_write_only(&proposed);
    if planned != prior {
        planned = fill_computed(&schema.block, &planned, &|ty| Value::unknown(ty.clone()));
    }
    if differs("value") {
        planned = planned.with_attr("result", Value::unknown(Type::String));
    }
    let replaces = prior.is_container() && proposed.is_container() && differs("trigger");
    let asked = call.effect("replace").unwrap_or_default().iter().map(|text| faults::path(text));
    let paths = asked.chain(replaces.then(|| Path::new().attr("trigger")));
    wire::PlanResponse {
        requires_replace: paths.map(|path| (&path).into()).collect(),
        private: request.private,
        legacy_type_system: request.type_name == LEGACY,
        identity: identity(schema, &planned, &call),
        state: encode(&call.spoil(planned), &schema.ty),
        deferred: call.deferred(),
        diagnostics: call.diagnostics,
    }
}

fn note(world: &World, provider_meta: &Option<DynamicValue>) -> String {
    let meta = decode(provider_meta, &world.schema.provider_meta.as_ref().expect("it is declared").ty);
    text(&meta, "note").to_owned()
}

pub(crate) fn apply(world: &World, request: wire::ApplyRequest) -> wire::ApplyResponse {
    let schema = world.schema(Kind::Resource, &request.type_name);
    let [prior, planned, config] = [&request.prior, &request.planned, &request.config].map(|v| decode(v, &schema.ty));
    assert!(config.is_wholly_known(), "the configuration is not known");
    check_private(&request.private, &prior);
    let id = if prior.is_null() { world.new_id(text(&planned, "name")) } else { text(&prior, "id").to_owned() };
    let (action, name) = match (prior.is_null(), planned.is_null()) {
        (_, true) => ("delete", text(&prior, "name")),
        (true, _) => ("create", text(&planned, "name")),
        _ => ("update", text(&planned, "name")),
    };
    let secrets = schema.block.write_only_paths(&config);
    let secrets = secrets.iter().filter_map(|path| path.apply(&config)?.as_str());
    let note: Vec<&str> = world.configured.get().map(String::as_str).into_iter().chain(secrets).collect();
    let call = Call::begin(world, action, &[&id, name], note.join(" ").trim_start());
    let value = if call.failed {
        prior
    } else if planned.is_null() {
        world.remove(&id);
        planned
    } else {
        let result = planned.get_key("value").cloned().unwrap_or_default();
        let value = planned.with_attr("id", Value::string(id.as_str())).with_attr("result", result);
        let value = value.transform(|_, value| if value.is_unknown() { computed(value.ty()) } else { value });
        world.store(&id, &value);
        value
    };
    wire::ApplyResponse {
        private: private(&value),
        legacy_type_system: request.type_name == LEGACY,
        identity: identity(schema, &value, &call),
        state: encode(&call.spoil(value), &schema.ty),
        diagnostics: call.diagnostics,
    }
}

pub(crate) fn import(world: &World, request: wire::ImportRequest) -> wire::ImportResponse {
    let schema = world.schema(Kind::Resource, &request.type_name);
    let given = request.identity.zip(schema.identity.as_ref()).map(|(given, schema)| decode(&given.data, &schema.ty));
    let id = given.as_ref().map_or(request.id.as_str(), |identity| text(identity, "id"));
    let call = Call::begin(world, "import", &[id], if given.is_some() { "by identity" } else { "" });
    let value = schema.block.empty_value().with_attr("id", Value::string(id));
    let object = wire::ImportedObject {
        type_name: request.type_name,
        private: private(&value),
        identity: identity(schema, &value, &call),
        state: encode(&call.spoil(value), &schema.ty),
    };
    let count = call.effect("count").map_or(1, |words| words[0].parse().expect("a count"));
    wire::ImportResponse { objects: vec![object; count], deferred: call.deferred(), diagnostics: call.diagnostics }
}

pub(crate) fn take_over(world: &World, request: wire::MoveRequest) -> wire::MoveResponse {
    let schema = world.schema(Kind::Resource, &request.target_type);
    let json = request.source_state.unwrap_or_default().json;
    let value = cty::json::decode_lenient(&json, &schema.ty).expect("the source is one of ours");
    check_private(&request.source_private, &value);
    let call = Call::begin(world, "move", &names(&value), &format!("from {}", request.source_type));
    wire::MoveResponse {
        private: private(&value),
        identity: identity(schema, &value, &call),
        state: encode(&call.spoil(value), &schema.ty),
        diagnostics: call.diagnostics,
    }
}
