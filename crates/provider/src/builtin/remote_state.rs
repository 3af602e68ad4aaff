//! The data source `terraform_remote_state`.

use addrs::AbsResourceInstance;
use cty::{Marks, Path, Type, Value};
use lang::schema::{Attribute, Block};
use serde::{Deserialize, Serialize};

use crate::{Object, ProviderDiagnostic, ProviderDiagnostics};

/// Reaches backends for `terraform_remote_state`. `config` is an object or a map, and is empty if it was left out.
pub trait RemoteStateReader: Send + Sync {
    /// Checks the backend's name, and its configuration if that is known, without touching the network.
    fn validate(&self, backend: &str, config: Option<&Value>, diags: &mut ProviderDiagnostics);

    /// The root outputs, marked if sensitive. `None` without an error means that the workspace has no state.
    fn read(
        &self,
        address: &AbsResourceInstance,
        backend: &str,
        config: &Value,
        workspace: &str,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Vec<(String, Value)>>;
}

/// The object's private data, if the other state has sensitive outputs. As in Terraform, references to those are not
/// sensitive, so the value cannot keep their marks.
#[derive(Default, Deserialize, Serialize)]
struct Notes {
    sensitive_outputs: Vec<String>,
}

/// The places in a stored object that must not be drawn, from its private data.
pub fn sensitive_outputs(private: &[u8]) -> Vec<Path> {
    let notes: Notes = serde_json::from_slice(private).unwrap_or_default();
    notes.sensitive_outputs.iter().map(|name| Path::new().attr("outputs").attr(name.as_str())).collect()
}

pub(super) fn block() -> Block {
    let mut block = Block::new()
        .attribute("backend", Attribute::required(Type::String).described("The type of backend, such as `s3`."))
        .attribute("config", Attribute::optional(Type::Dynamic).described("The arguments of its `backend` block."))
        .attribute("defaults", Attribute::optional(Type::Dynamic).described("Values for outputs that the state lacks."))
        .attribute("outputs", Attribute::computed(Type::Dynamic).described("The state's root outputs, as an object."))
        .attribute("workspace", Attribute::optional(Type::String).described("The workspace, if not `default`."));
    block.attributes.values_mut().for_each(|attribute| attribute.description.markdown = true);
    block
}

fn backend_config(config: &Value) -> Value {
    Some(config.member("config")).filter(|value| !value.is_null()).cloned().unwrap_or_else(Value::empty_object)
}

pub(super) fn validate(reader: &dyn RemoteStateReader, config: &Value, diags: &mut ProviderDiagnostics) {
    let mut check_mapping = |name, summary| {
        let value = config.member(name);
        let is_valid = value.is_null() || value.is_unknown() || value.ty().is_mapping();
        if !is_valid {
            let detail = format!("Give {name:?} an object, not a {}.", value.ty().friendly_name());
            diags.push(ProviderDiagnostic::in_attribute(name, summary, detail));
        }
        is_valid
    };
    check_mapping("defaults", "Invalid default values");
    if check_mapping("config", "Invalid backend configuration")
        && let Some(backend) = config.member("backend").as_str()
    {
        reader.validate(backend, Some(backend_config(config)).filter(Value::is_wholly_known).as_ref(), diags);
    }
}

pub(super) fn read(
    reader: &dyn RemoteStateReader,
    address: &AbsResourceInstance,
    config: &Value,
    diags: &mut ProviderDiagnostics,
) -> Option<Object> {
    let backend = config.member("backend").as_str().unwrap_or_default();
    let workspace = config.member("workspace").as_str().unwrap_or("default");
    let Some(outputs) = reader.read(address, backend, &backend_config(config), workspace, diags) else {
        if !diags.has_errors() {
            let detail = format!(
                "The {backend} backend holds no state for the workspace {workspace:?}. Check \"config\" and \
                 \"workspace\", and that the other configuration has been applied."
            );
            diags.push(ProviderDiagnostic::in_attribute("workspace", "Unable to find remote state", detail));
        }
        return None;
    };
    let sensitive = outputs.iter().filter(|(_, value)| value.marks().has(&Marks::SENSITIVE));
    let notes = Notes { sensitive_outputs: sensitive.map(|(name, _)| name.clone()).collect() };
    let private = if notes.sensitive_outputs.is_empty() { Vec::new() } else { serde_json::to_vec(&notes).ok()? };
    let defaults = config.member("defaults").entries().map(|(name, value)| (name.clone(), value.clone()));
    let outputs = outputs.into_iter().map(|(name, value)| (name.into(), value.unmarked_deep()));
    Some(Object { private, ..Object::new(config.with_attr("outputs", Value::object(defaults.chain(outputs)))) })
}
