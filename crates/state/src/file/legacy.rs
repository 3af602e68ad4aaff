//! Reads formats 1 to 3, which Terraform wrote until 0.11. Attributes stay flat until their provider upgrades them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use addrs::{AbsProviderConfig, AbsResource, DeposedKey, InstanceKey, ModuleInstance, ResourceMode};
use cty::Type;
use diag::{Diagnostic, PROGRAM};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::StateFile;
use super::read::{damaged, legacy_provider, unsupported};
use crate::checks::null_as_empty;
use crate::{Attributes, Instance, Object, Output, State, flat};

#[derive(Deserialize)]
struct Document {
    version: u64,
    #[serde(default)]
    serial: u64,
    #[serde(default)]
    lineage: String,
    modules: Option<Vec<Module>>,
    backend: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Module {
    /// `root`, and then the name of each call.
    path: Option<Vec<String>>,
    #[serde(default, deserialize_with = "null_as_empty")]
    outputs: BTreeMap<String, StoredOutput>,
    /// Each is one instance, under `[data.]TYPE.NAME[.INDEX]`.
    #[serde(default, deserialize_with = "null_as_empty")]
    resources: BTreeMap<String, StoredInstance>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an output is neither a string nor an object with a value")]
enum StoredOutput {
    /// Format 1's.
    Text(String),
    Described {
        value: Value,
        #[serde(default)]
        sensitive: bool,
    },
}

#[derive(Deserialize)]
struct StoredInstance {
    #[serde(default, deserialize_with = "null_as_empty")]
    provider: String,
    primary: Option<StoredObject>,
    /// Only format 1 keeps these apart.
    #[serde(default, deserialize_with = "null_as_empty")]
    tainted: Vec<StoredObject>,
    #[serde(default, deserialize_with = "null_as_empty")]
    deposed: Vec<StoredObject>,
}

#[derive(Deserialize)]
struct StoredObject {
    #[serde(default)]
    id: String,
    #[serde(default, deserialize_with = "null_as_empty")]
    attributes: BTreeMap<String, Option<String>>,
    #[serde(default, deserialize_with = "null_as_empty")]
    meta: BTreeMap<String, Value>,
    #[serde(default)]
    tainted: bool,
}

pub(super) fn file(text: &str) -> Result<StateFile, Diagnostic> {
    let Document { version, serial, lineage, modules, backend } =
        serde_json::from_str(text).map_err(|error| damaged("Invalid state file format", error))?;
    // It has the same name and version, and would pass for a state with nothing in it.
    if modules.is_none() && backend.is_some() {
        return Err(unsupported(format!(
            "This is the record of a backend that \"{PROGRAM} init\" keeps, not a state."
        )));
    }
    let mut state = State::default();
    for stored in modules.into_iter().flatten() {
        let module = module_address(&stored.path.unwrap_or_else(|| vec!["root".into()]))?;
        for (name, output) in stored.outputs.into_iter().filter(|_| module.is_root()) {
            let output = output.upgrade().map_err(|error| failed(format!("output {name:?}: {error}")))?;
            state.outputs.insert(name, output);
        }
        for (key, instance) in stored.resources {
            add(&mut state, &module, &key, instance, version)?;
        }
    }
    Ok(StateFile { terraform_version: addrs::TERRAFORM_VERSION.into(), serial, lineage, state })
}

fn failed(problem: impl Display) -> Diagnostic {
    damaged("State format upgrade failed", problem)
}

fn module_address(path: &[String]) -> Result<ModuleInstance, Diagnostic> {
    let parsed = path.split_first().filter(|(root, _)| *root == "root").and_then(|(_, calls)| {
        let module: ModuleInstance =
            Vec::from_iter(calls.iter().map(|name| format!("module.{name}"))).join(".").parse().ok()?;
        module.path().names().iter().map(|name| &**name).eq(calls).then_some(module)
    });
    parsed.ok_or_else(|| failed(format!("the module path {path:?} is not \"root\" followed by names")))
}

fn add(
    state: &mut State,
    module: &ModuleInstance,
    key: &str,
    stored: StoredInstance,
    version: u64,
) -> Result<(), Diagnostic> {
    let (resource, key) = instance_address(key)
        .ok_or_else(|| failed(format!("{key:?} is not of the form TYPE.NAME or TYPE.NAME.INDEX")))?;
    let resource = AbsResource { module: module.clone(), resource };
    let address = resource.instance(key);
    let provider = provider_of(&resource, &stored.provider)
        .ok_or_else(|| failed(format!("the provider {:?} of {address} is not an address", stored.provider)))?;
    // Format 4 has room for one, and the wrong one would look for objects in another account or region.
    let known = state.resources.get(&resource).map(|resource| &resource.provider);
    if known.is_some_and(|known| (&known.provider, &known.alias) != (&provider.provider, &provider.alias)) {
        return Err(failed(format!("the instances of {resource} name different providers")));
    }
    if state.instance(&address).is_some() {
        return Err(damaged("Duplicate resource instance in state", format!("{address} appears twice")));
    }
    state.set_instance(&address, &provider, stored.upgrade(version));
    Ok(())
}

fn instance_address(key: &str) -> Option<(addrs::Resource, InstanceKey)> {
    let parts: Vec<_> = key.split('.').collect();
    let (mode, parts) = match &parts[..] {
        ["data", rest @ ..] if rest.len() > 1 => (ResourceMode::Data, rest),
        parts => (ResourceMode::Managed, parts),
    };
    let (type_name, name, key) = match *parts {
        [type_name, name] => (type_name, name, InstanceKey::None),
        [type_name, name, index] => (type_name, name, InstanceKey::Int(index.parse().ok()?)),
        _ => return None,
    };
    (!parts.contains(&"")).then(|| (addrs::Resource::new(mode, type_name, name), key))
}

/// Before 0.11 it was `aws.west`, for the resource's own module, or was left to the resource's type.
fn provider_of(resource: &AbsResource, given: &str) -> Option<AbsProviderConfig> {
    let local = if given.is_empty() { resource.resource.implied_provider() } else { given };
    let provider = legacy_provider(given).or_else(|| {
        Some(AbsProviderConfig { module: resource.module.path(), ..legacy_provider(&format!("provider.{local}"))? })
    })?;
    // An alias that is no name could be written, but not read again.
    provider.to_string().parse().ok()
}

impl StoredInstance {
    fn upgrade(self, version: u64) -> Instance {
        let tainted = self.tainted.into_iter().map(|object| StoredObject { tainted: true, ..object });
        let mut candidates = self.primary.into_iter().chain(tainted);
        let current = candidates.next().map(|object| object.upgrade(version));
        let deposed = self.deposed.into_iter().chain(candidates).map(|object| object.upgrade(version));
        Instance { current, deposed: (1..).map(DeposedKey::from).zip(deposed).collect() }
    }
}

impl StoredObject {
    fn upgrade(mut self, version: u64) -> Arc<Object> {
        let mut flat: BTreeMap<_, _> =
            self.attributes.into_iter().map(|(key, text)| (key, text.unwrap_or_default())).collect();
        if version < 3 {
            flat = flat::with_maps_told_apart(&flat);
        }
        if !self.id.is_empty() && flat.get("id").is_none_or(String::is_empty) {
            flat.insert("id".into(), self.id);
        }
        let given = self.meta.get("schema_version");
        let schema_version = given.and_then(|given| given.as_u64().or_else(|| given.as_str()?.parse().ok()));
        if schema_version.is_some() {
            self.meta.remove("schema_version");
        }
        // What is left, such as timeouts, is the provider's own.
        let private = (!self.meta.is_empty()).then(|| Value::from_iter(self.meta).to_string().into_bytes());
        Arc::new(Object {
            tainted: self.tainted,
            schema_version: schema_version.unwrap_or(0),
            attributes: Attributes::Flat(flat.into()),
            private: private.unwrap_or_default(),
            ..Object::default()
        })
    }
}

impl StoredOutput {
    fn upgrade(self) -> Result<Output, cty::Error> {
        let (json, sensitive) = match self {
            Self::Text(text) => (text.into(), false),
            Self::Described { value, sensitive } => (value, sensitive),
        };
        let value = cty::json::decode_plain(json.to_string().as_bytes())?;
        Ok(Output { value: cty::convert(&value, &as_collection(value.ty()))?, sensitive })
    }
}

/// These formats had lists and maps, but did not say of what.
fn as_collection(ty: &Type) -> Type {
    match ty.members() {
        [first, rest @ ..] if rest.iter().all(|other| other == first) => {
            (if ty.is_tuple() { Type::list } else { Type::map })(as_collection(first))
        }
        _ => ty.clone(),
    }
}
