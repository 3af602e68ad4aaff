//! Writes a state file, with Terraform's order of members.

use std::sync::Arc;

use addrs::{AbsProviderConfig, AbsResource, ConfigResource, DeposedKey, InstanceKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use cty::json::Writer;
use cty::{Path, Step, Type, Value};

use super::StateFile;
use crate::{Attributes, CheckResult, Instance, Object};

/// Gives `take` the document piece by piece, except for the last piece, which it returns.
pub(super) fn file<E>(file: &StateFile, take: &mut dyn FnMut(&[u8]) -> Result<(), E>) -> Result<Vec<u8>, E> {
    let mut json = Writer::indented(Vec::new());
    json.open(b'{').key("version").literal(4).key("terraform_version").string(&file.terraform_version);
    json.key("serial").literal(file.serial).key("lineage").string(&file.lineage);

    json.key("outputs").open(b'{');
    for (name, output) in &file.state.outputs {
        typed_value(json.key(name).open(b'{'), &output.value);
        if output.sensitive {
            json.key("sensitive").literal(true);
        }
        json.close(b'}');
    }
    json.close(b'}');

    let mut resources: Vec<_> = (file.state.resources.iter())
        .map(|(address, resource)| (address.module.to_string(), address, resource))
        .collect();
    resources.sort_by(|(a_module, a, _), (b_module, b, _)| (a_module, name_order(a)).cmp(&(b_module, name_order(b))));
    let mut objects = ObjectWriter::default();
    json.key("resources").open(b'[');
    for (module, address, contents) in resources {
        resource_header(json.open(b'{'), &module, address);
        // As in OpenTofu, either the resource names the provider or each of its objects does.
        let is_keyed = contents.instances.values().any(Instance::has_provider_key);
        if !is_keyed {
            json.key("provider").string(&contents.provider.to_string());
        }
        json.key("instances").open(b'[');
        for (key, instance) in &contents.instances {
            objects.instance(&mut json, key, is_keyed.then_some(&contents.provider), instance);
            json.spill(take)?;
        }
        json.close(b']').close(b'}');
    }
    json.close(b']');

    list_or_null(json.key("check_results"), &file.state.sorted_checks(), check);
    json.close(b'}');
    let mut bytes = json.finish();
    bytes.push(b'\n');
    Ok(bytes)
}

fn name_order(address: &AbsResource) -> (&str, &str, &str) {
    (address.resource.mode.as_str(), &address.resource.type_name, &address.resource.name)
}

fn resource_header(json: &mut Writer, module: &str, address: &AbsResource) {
    if !module.is_empty() {
        json.key("module").string(module);
    }
    let (mode, type_name, name) = name_order(address);
    json.key("mode").string(mode).key("type").string(type_name).key("name").string(name);
}

/// Remembers the last list of dependencies, which the instances of a resource share.
#[derive(Default)]
pub(crate) struct ObjectWriter {
    dependencies: Option<Arc<[ConfigResource]>>,
    sorted: Vec<String>,
}

impl ObjectWriter {
    /// Writes each of the instance's objects as a member of an open array. Each names `provider`, if that is given.
    pub(crate) fn instance(
        &mut self,
        json: &mut Writer,
        key: &InstanceKey,
        provider: Option<&AbsProviderConfig>,
        instance: &Instance,
    ) {
        for (deposed, object) in instance.objects() {
            self.object(json, key, deposed, provider, object);
        }
    }

    pub(super) fn object(
        &mut self,
        json: &mut Writer,
        key: &InstanceKey,
        deposed: Option<&DeposedKey>,
        provider: Option<&AbsProviderConfig>,
        object: &Object,
    ) {
        json.open(b'{');
        match key {
            InstanceKey::None => &mut *json,
            InstanceKey::Int(index) => json.key("index_key").literal(index),
            InstanceKey::Str(key) => json.key("index_key").string(key),
        };
        if object.tainted {
            json.key("status").string("tainted");
        }
        if let Some(deposed) = deposed {
            json.key("deposed").string(&deposed.0);
        }
        if let Some(provider) = provider {
            let key = object.provider_key.clone().map(InstanceKey::Str).unwrap_or_default();
            json.key("provider").string(&format!("{provider}{key}"));
        }
        json.key("schema_version").literal(object.schema_version);
        attributes(json, &object.attributes);
        sensitive_paths(json.key("sensitive_attributes"), &object.sensitive_paths);
        json.key("identity_schema_version").literal(object.identity_schema_version);
        if let Some(identity) = &object.identity {
            json.key("identity").raw(identity);
        }
        if !object.private.is_empty() {
            json.key("private").string(&BASE64_STANDARD.encode(&object.private));
        }
        if !object.dependencies.is_empty() {
            strings(json.key("dependencies"), self.sorted(&object.dependencies));
        }
        if object.create_before_destroy {
            json.key("create_before_destroy").literal(true);
        }
        if object.skip_destroy {
            json.key("skip_destroy").literal(true);
        }
        json.close(b'}');
    }

    fn sorted(&mut self, dependencies: &Arc<[ConfigResource]>) -> &[String] {
        if !self.dependencies.as_ref().is_some_and(|last| Arc::ptr_eq(last, dependencies)) {
            self.dependencies = Some(Arc::clone(dependencies));
            self.sorted = dependencies.iter().map(ToString::to_string).collect();
            self.sorted.sort_unstable();
            self.sorted.dedup();
        }
        &self.sorted
    }
}

fn attributes(json: &mut Writer, attributes: &Attributes) {
    match attributes {
        Attributes::Json(bytes) => {
            json.key("attributes").raw(bytes);
        }
        Attributes::Flat(map) => {
            json.key("attributes_flat").open(b'{');
            for (name, value) in map.iter() {
                json.key(name).string(value);
            }
            json.close(b'}');
        }
    }
}

fn sensitive_paths(json: &mut Writer, paths: &[Path]) {
    let mut paths: Vec<_> = paths.iter().collect();
    paths.sort_by_cached_key(|path| path.to_string());
    paths.dedup();
    json.open(b'[');
    for path in paths {
        json.open(b'[');
        for step in path.iter() {
            json.open(b'{').key("type");
            if let Step::Attr(name) = step {
                json.string("get_attr").key("value").string(name);
            } else {
                typed_value(json.string("index").key("value").open(b'{'), &step.to_value());
                json.close(b'}');
            }
            json.close(b'}');
        }
        json.close(b']');
    }
    json.close(b']');
}

/// Writes the members `value` and `type`.
fn typed_value(json: &mut Writer, value: &Value) {
    // What JSON cannot hold, such as infinity, is written as null: losing the resources over it would be far worse.
    let (bytes, ty) = match cty::json::encode(value, value.ty()) {
        Ok(bytes) => (bytes, value.ty()),
        Err(_) => (b"null".to_vec(), &Type::Dynamic),
    };
    json.key("value").raw(&bytes).key("type").raw(cty::json::encode_type(ty).as_bytes());
}

fn check(json: &mut Writer, check: &CheckResult) {
    json.open(b'{').key("object_kind").string(check.kind.as_str()).key("config_addr").string(&check.address);
    json.key("status").string(check.status.as_str());
    list_or_null(json.key("objects"), &check.objects, |json, object| {
        json.open(b'{').key("object_addr").string(&object.address).key("status").string(object.status.as_str());
        if !object.messages.is_empty() {
            strings(json.key("failure_messages"), &object.messages);
        }
        json.close(b'}');
    });
    json.close(b'}');
}

fn strings(json: &mut Writer, texts: &[String]) {
    list_or_null(json, texts, |json, text| {
        json.string(text);
    });
}

fn list_or_null<T>(json: &mut Writer, items: &[T], write: impl Fn(&mut Writer, &T)) {
    if items.is_empty() {
        json.literal("null");
        return;
    }
    json.open(b'[');
    for item in items {
        write(json, item);
    }
    json.close(b']');
}
