//! State and outputs as `show -json` and `output -json` give them.

use std::collections::BTreeMap;

use addrs::{AbsResourceInstance, Provider};
use cty::Value;
use diag::Diagnostic;
use state::{Output, State};

use super::Json;
use super::checks::write_checks;
use crate::module_tree::ModuleTree;
use crate::schemas::StoredObject;
use crate::{Printer, Schemas};

/// Prints the state, which the given version of Terraform wrote. After an error nothing has been printed.
pub fn print_state_json(
    printer: &Printer,
    state: &State,
    schemas: &Schemas,
    terraform_version: &str,
) -> Result<(), Diagnostic> {
    let objects = StoredObject::all(state, schemas)?;
    Json::print(printer, |json| {
        json.object(|json| {
            write_state(json, state, &objects, terraform_version);
            write_checks(json, if state.is_empty() { &[] } else { &state.checks });
        });
    });
    Ok(())
}

/// Prints every output with its type, the sensitive ones included.
pub fn print_outputs_json(printer: &Printer, outputs: &BTreeMap<String, Output>) {
    Json::print_indented(printer, |json| {
        json.map(outputs, |json, output| write_output(json, output.sensitive, &output.value));
    });
}

/// An output. Unless its value is wholly known, that and its type are left out.
pub(super) fn write_output(json: &mut Json, sensitive: bool, value: &Value) {
    json.object(|json| {
        json.key("sensitive").literal(sensitive);
        if value.is_wholly_known() {
            json.key("type").type_of(value.ty());
            json.key("value").value(value);
        }
    });
}

/// The members that a state and a plan's prior state have in common.
pub(super) fn write_state(json: &mut Json, state: &State, objects: &[StoredObject], terraform_version: &str) {
    json.key("format_version").string("1.0");
    if state.is_empty() {
        return;
    }
    json.key("terraform_version").string(terraform_version);
    json.key("values").object(|json| write_state_values(json, state, objects));
}

pub(crate) fn write_state_values(json: &mut Json, state: &State, objects: &[StoredObject]) {
    json.map_if_any("outputs", &state.outputs, |json, output| write_output(json, output.sensitive, &output.value));
    let tree = ModuleTree::new(objects, |object| &object.address);
    write_module(json.key("root_module"), "", &tree, &write_object);
}

/// A module and those within it. `members` writes what follows the address of a resource.
pub(super) fn write_module<T>(
    json: &mut Json,
    address: &str,
    module: &ModuleTree<T>,
    members: &impl Fn(&mut Json, &T),
) {
    json.object(|json| {
        json.array_if_any("resources", &module.resources, |json, (address, item)| {
            json.object(|json| {
                json.key("address").string(address);
                members(json, item);
            });
        });
        json.text("address", address);
        json.array_if_any("child_modules", &module.children, |json, (address, child)| {
            write_module(json, address, child, members);
        });
    });
}

/// The members that name an instance by its parts.
pub(super) fn write_address_parts(json: &mut Json, address: &AbsResourceInstance, provider: &Provider) {
    json.key("mode").string(address.resource.mode.as_str());
    json.key("type").string(&address.resource.type_name);
    json.key("name").string(&address.resource.name);
    if !address.key.is_none() {
        json.key("index").instance_key(&address.key);
    }
    json.key("provider_name").string(&provider.to_string());
}

fn write_object(json: &mut Json, stored: &StoredObject) {
    let object = stored.object;
    write_address_parts(json, &stored.address, stored.provider);
    json.key("schema_version").literal(object.schema_version);
    json.key("values").value(&stored.value);
    json.key("sensitive_values").sensitive_parts(&stored.value);
    let mut dependencies: Vec<_> = object.dependencies.iter().map(ToString::to_string).collect();
    dependencies.sort_unstable();
    json.array_if_any("depends_on", &dependencies, |json, address| json.string(address));
    json.flag("tainted", object.tainted);
    json.text("deposed_key", stored.deposed.map_or("", |key| &key.0));
    let identity = object.identity.as_ref().and_then(|identity| cty::json::decode_plain(identity).ok());
    if let Some(identity) = identity.filter(|identity| !identity.is_null()) {
        json.key("identity_schema_version").literal(object.identity_schema_version);
        json.key("identity").value(&identity);
    }
}
