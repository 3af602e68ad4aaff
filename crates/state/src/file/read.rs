//! Reads a state file. Attributes stay encoded, and members that a later release adds are ignored.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use addrs::{
    AbsProviderConfig, AbsResource, ConfigResource, DeposedKey, InstanceKey, ModuleInstance, Name, Provider,
    ResourceMode,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use cty::{Path, Step, Value};
use diag::Diagnostic;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{StateFile, legacy};
use crate::checks::null_as_empty;
use crate::{Attributes, CheckResult, Instance, Object, Output, Resource, State};

#[derive(Deserialize)]
struct Version {
    version: Option<u64>,
}

#[derive(Deserialize)]
struct Document<'a> {
    version: Option<u64>,
    #[serde(default)]
    terraform_version: String,
    #[serde(default)]
    serial: u64,
    #[serde(default)]
    lineage: String,
    #[serde(borrow, default, deserialize_with = "null_as_empty")]
    outputs: BTreeMap<String, TypedValue<'a>>,
    #[serde(borrow, default, deserialize_with = "null_as_empty")]
    resources: Vec<StoredResource<'a>>,
    #[serde(default, deserialize_with = "null_as_empty")]
    check_results: Vec<CheckResult>,
}

#[derive(Deserialize)]
struct TypedValue<'a> {
    #[serde(borrow)]
    value: &'a RawValue,
    #[serde(borrow, rename = "type")]
    ty: &'a RawValue,
    #[serde(default)]
    sensitive: bool,
}

#[derive(Deserialize)]
struct StoredResource<'a> {
    #[serde(borrow, default)]
    module: Cow<'a, str>,
    #[serde(borrow)]
    mode: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    type_name: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    /// Absent where the objects name the provider's instances.
    provider: Option<String>,
    #[serde(borrow, default, deserialize_with = "null_as_empty")]
    instances: Vec<StoredObject<'a>>,
}

#[derive(Deserialize)]
struct StoredObject<'a> {
    #[serde(borrow)]
    index_key: Option<&'a RawValue>,
    status: Option<Box<str>>,
    deposed: Option<Box<str>>,
    provider: Option<String>,
    #[serde(default)]
    schema_version: u64,
    attributes: Option<&'a RawValue>,
    attributes_flat: Option<Arc<BTreeMap<String, String>>>,
    sensitive_attributes: Option<&'a RawValue>,
    #[serde(default)]
    identity_schema_version: u64,
    identity: Option<&'a RawValue>,
    private: Option<Box<str>>,
    dependencies: Option<&'a RawValue>,
    #[serde(default)]
    create_before_destroy: bool,
    #[serde(default)]
    skip_destroy: bool,
}

#[derive(Deserialize)]
struct StoredStep<'a> {
    #[serde(rename = "type")]
    kind: StepKind,
    #[serde(borrow)]
    value: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum StepKind {
    GetAttr,
    Index,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

pub(super) fn file(bytes: &[u8]) -> Result<StateFile, Diagnostic> {
    let text = &*sys::disk::decode_text(bytes).map_err(|error| unsupported(format!("It is not text: {error}.")))?;
    let document = match serde_json::from_str::<Document>(text) {
        Ok(document) if document.version == Some(4) => document,
        misread => return other_format(text, misread.err()),
    };
    let mut state = State { checks: document.check_results, ..State::default() };
    for (name, output) in document.outputs {
        let value = typed_value(&output)
            .map_err(|problem| damaged("Invalid output value saved in state", format!("output {name:?}: {problem}")))?;
        state.outputs.insert(name, Output { value, sensitive: output.sensitive });
    }
    let mut reader = ObjectReader::default();
    for resource in document.resources {
        reader.resource(resource, &mut state)?;
    }
    let Document { terraform_version, serial, lineage, .. } = document;
    Ok(StateFile { terraform_version, serial, lineage, state })
}

/// For a document that could not be read as format 4.
fn other_format(text: &str, error: Option<serde_json::Error>) -> Result<StateFile, Diagnostic> {
    let Version { version } = serde_json::from_str(text).map_err(|it| damaged("Unsupported state file format", it))?;
    match (version, error) {
        (Some(1..=3), _) => legacy::file(text),
        (Some(4), Some(error)) => Err(damaged("Invalid state file format", error)),
        (Some(other), _) => Err(unsupported(format!(
            "The state is in format {other}, and Tuff reads formats 1 to 4. Use the release that wrote it."
        ))),
        (None, _) => Err(unsupported("The document has no \"version\", so it is not a state file.".into())),
    }
}

pub(super) fn unsupported(detail: String) -> Diagnostic {
    Diagnostic::error("Unsupported state file format").detail(detail)
}

pub(super) fn damaged(summary: &str, problem: impl Display) -> Diagnostic {
    Diagnostic::error(summary).detail(format!("The state cannot be read: {problem}. Repair it, or restore a backup."))
}

/// Parses each distinct provider and list of dependencies once, and shares the result.
#[derive(Default)]
pub(crate) struct ObjectReader<'a> {
    providers: FxHashMap<String, (AbsProviderConfig, Option<Name>)>,
    lists: FxHashMap<&'a str, Arc<[ConfigResource]>>,
    addresses: FxHashMap<Cow<'a, str>, ConfigResource>,
    buffer: Vec<u8>,
}

impl<'a> ObjectReader<'a> {
    /// Reads an array of the objects of one instance.
    pub(crate) fn instance(&mut self, objects: &'a RawValue) -> Result<Instance, String> {
        let mut instance = Instance::default();
        for stored in parse::<Vec<StoredObject>>(objects)? {
            let (deposed, object) = self.object(stored)?;
            instance.set_object(deposed.as_ref(), Some(Arc::new(object)));
        }
        Ok(instance)
    }

    fn resource(&mut self, stored: StoredResource<'a>, state: &mut State) -> Result<(), Diagnostic> {
        let address = resource_address(&stored)?;
        let provider = self.owner(&stored).map_err(|problem| {
            damaged("Invalid provider configuration address in state", format!("{address}: {problem}"))
        })?;
        let Some(provider) = provider.filter(|_| !stored.instances.is_empty()) else { return Ok(()) };
        let resource =
            state.resources.entry(address.clone()).or_insert(Resource { provider, instances: BTreeMap::new() });
        for object in stored.instances {
            let invalid = |problem| damaged("Invalid resource instance in state", format!("{address}: {problem}"));
            let key = instance_key(object.index_key).map_err(invalid)?;
            let (deposed, object) = self.object(object).map_err(invalid)?;
            let instance = resource.instances.entry(key.clone()).or_default();
            if instance.set_object(deposed.as_ref(), Some(Arc::new(object))).is_some() {
                return Err(damaged("Duplicate resource instance in state", format!("{address}{key} appears twice")));
            }
        }
        Ok(())
    }

    /// The one provider configuration of all the resource's objects. Only a resource without any may have none.
    fn owner(&mut self, stored: &StoredResource<'_>) -> Result<Option<AbsProviderConfig>, String> {
        let mut named = stored.instances.iter().map(|object| object.provider.as_ref().or(stored.provider.as_ref()));
        let Some(first) = named.next().or(stored.provider.as_ref().map(Some)) else { return Ok(None) };
        let mut read = |text: Option<&String>| self.provider(text.ok_or("it names no provider")?).map(|it| it.0);
        let owner = read(first)?;
        for other in named.filter(|&other| other != first) {
            if read(other)? != owner {
                return Err("its objects belong to different provider configurations".into());
            }
        }
        Ok(Some(owner))
    }

    fn provider(&mut self, text: &str) -> Result<(AbsProviderConfig, Option<Name>), String> {
        if let Some(provider) = self.providers.get(text) {
            return Ok(provider.clone());
        }
        let legacy = |error: addrs::ParseError| Ok((legacy_provider(text).ok_or_else(|| error.to_string())?, None));
        let provider = AbsProviderConfig::with_key(text).or_else::<String, _>(legacy)?;
        self.providers.insert(text.to_owned(), provider.clone());
        Ok(provider)
    }

    fn object(&mut self, stored: StoredObject<'a>) -> Result<(Option<DeposedKey>, Object), String> {
        let deposed = match stored.deposed.as_deref() {
            None | Some("") => None,
            Some(key) if key.len() == 8 => Some(DeposedKey(key.into())),
            Some(key) => return Err(format!("the deposed key {key:?} does not have eight characters")),
        };
        let tainted = match stored.status.as_deref() {
            None | Some("") => false,
            Some("tainted") => true,
            Some(status) => return Err(format!("the status {status:?} is unknown")),
        };
        let private = BASE64_STANDARD.decode(stored.private.unwrap_or_default().as_bytes());
        let object = Object {
            tainted,
            schema_version: stored.schema_version,
            attributes: match (stored.attributes, stored.attributes_flat) {
                (Some(json), _) => Attributes::Json(self.compact(json)),
                (None, Some(flat)) => Attributes::Flat(flat),
                (None, None) => Attributes::default(),
            },
            sensitive_paths: stored.sensitive_attributes.map_or(Ok(Vec::new()), paths)?,
            private: private.map_err(|_| "its private data is not base64")?,
            dependencies: stored.dependencies.map_or_else(|| Ok(Arc::default()), |list| self.dependencies(list))?,
            create_before_destroy: stored.create_before_destroy,
            skip_destroy: stored.skip_destroy,
            provider_key: stored.provider.map(|text| self.provider(&text)).transpose()?.and_then(|(_, key)| key),
            identity: stored.identity.map(|json| self.compact(json)),
            identity_schema_version: stored.identity_schema_version,
        };
        Ok((deposed, object))
    }

    /// Indentation is often more than half of a state file.
    fn compact(&mut self, json: &RawValue) -> Arc<[u8]> {
        self.buffer.clear();
        let mut writer = cty::json::Writer::compact(std::mem::take(&mut self.buffer));
        writer.raw(json.get().as_bytes());
        self.buffer = writer.finish();
        self.buffer.as_slice().into()
    }

    fn dependencies(&mut self, json: &'a RawValue) -> Result<Arc<[ConfigResource]>, String> {
        if let Some(list) = self.lists.get(json.get()) {
            return Ok(Arc::clone(list));
        }
        let list: Arc<[_]> =
            parse::<Vec<Text>>(json)?.into_iter().map(|Text(text)| self.dependency(text)).collect::<Result<_, _>>()?;
        self.lists.insert(json.get(), Arc::clone(&list));
        Ok(list)
    }

    fn dependency(&mut self, text: Cow<'a, str>) -> Result<ConfigResource, String> {
        if let Some(address) = self.addresses.get(&text) {
            return Ok(address.clone());
        }
        let address: ConfigResource = text.parse().map_err(|_| format!("its dependency {text:?} is not an address"))?;
        self.addresses.insert(text, address.clone());
        Ok(address)
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T, String> {
    serde_json::from_str(json.get()).map_err(|error| error.to_string())
}

fn resource_address(stored: &StoredResource<'_>) -> Result<AbsResource, Diagnostic> {
    let mode = match &*stored.mode {
        "managed" => ResourceMode::Managed,
        "data" => ResourceMode::Data,
        mode => return Err(damaged("Invalid resource mode in state", format!("the mode {mode:?} is unknown"))),
    };
    let module = (stored.module.parse())
        .map_err(|error| damaged("Invalid module instance address", format!("{:?}: {error}", stored.module)))?;
    Ok(AbsResource { module, resource: addrs::Resource::new(mode, &*stored.type_name, &*stored.name) })
}

/// Terraform 0.12 wrote `provider.aws.west`. Its namespace is `-` until `state replace-provider` gives it one.
pub(super) fn legacy_provider(text: &str) -> Option<AbsProviderConfig> {
    let (module, local) =
        text.strip_prefix("provider.").map(|local| ("", local)).or_else(|| text.rsplit_once(".provider."))?;
    let (name, alias) = local.split_once('.').map_or((local, None), |(name, alias)| (name, Some(alias.into())));
    let name = Provider::normalize_part(name).ok()?;
    let provider = if name == "terraform" {
        Provider::built_in()
    } else {
        Provider::new(addrs::Dialect::Terraform.registry(), "-", &name)
    };
    Some(AbsProviderConfig { module: module.parse::<ModuleInstance>().ok()?.path(), provider, alias })
}

fn instance_key(json: Option<&RawValue>) -> Result<InstanceKey, String> {
    match json {
        None => Ok(InstanceKey::None),
        Some(json) if json.get().starts_with('"') => parse(json).map(|Text(key)| InstanceKey::Str(key.into())),
        Some(json) => {
            parse(json).map(InstanceKey::Int).map_err(|_| "a key is neither a string nor a whole number".into())
        }
    }
}

fn paths(json: &RawValue) -> Result<Vec<Path>, String> {
    if json.get() == "[]" {
        return Ok(Vec::new());
    }
    let step = |step: StoredStep<'_>| match step.kind {
        StepKind::GetAttr => parse(step.value).map(|Text(name)| Step::attr(name)),
        StepKind::Index => Ok(Step::from_key(&typed_value(&parse(step.value)?)?)),
    };
    parse::<Vec<Vec<StoredStep>>>(json)?.into_iter().map(|steps| steps.into_iter().map(step).collect()).collect()
}

fn typed_value(stored: &TypedValue<'_>) -> Result<Value, String> {
    let ty = cty::json::decode_type(stored.ty.get().as_bytes()).map_err(|error| error.to_string())?;
    cty::json::decode(stored.value.get().as_bytes(), &ty).map_err(|error| error.to_string())
}
