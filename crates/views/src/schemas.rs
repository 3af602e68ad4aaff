//! Finding the schemas that give shape to plans and state, and decoding state with them.

use addrs::{AbsResourceInstance, DeposedKey, Provider, Resource};
use cty::{Marks, Value};
use diag::{Diagnostic, PROGRAM};
use provider::{Schema, Schemas};
use state::{Object, State};

pub(crate) fn resource_schema<'a>(
    schemas: &'a Schemas,
    provider: &Provider,
    resource: &Resource,
) -> Result<&'a Schema, Diagnostic> {
    let schema = schemas.get(provider).and_then(|schema| schema.get(resource.mode.into(), &resource.type_name));
    schema.map(|schema| &**schema).ok_or_else(|| {
        Diagnostic::error("Missing resource schema").detail(format!(
            "{resource} cannot be shown, because the installed {provider} has no schema for it. \
             Install a version of the provider that has, with \"{PROGRAM} init\"."
        ))
    })
}

/// An object in state, with its attributes decoded and marked where they are sensitive.
pub(crate) struct StoredObject<'a> {
    pub address: AbsResourceInstance,
    pub deposed: Option<&'a DeposedKey>,
    pub provider: &'a Provider,
    pub schema: &'a Schema,
    pub object: &'a Object,
    pub value: Value,
}

impl<'a> StoredObject<'a> {
    /// Every object in the state, in order of address.
    pub(crate) fn all(state: &'a State, schemas: &'a Schemas) -> Result<Vec<Self>, Diagnostic> {
        let mut all = Vec::new();
        for (address, resource, instance) in state.instances() {
            for (deposed, object) in instance.objects() {
                all.push(Self::decode(address.clone(), deposed, &resource.provider.provider, object, schemas)?);
            }
        }
        Ok(all)
    }

    pub(crate) fn decode(
        address: AbsResourceInstance,
        deposed: Option<&'a DeposedKey>,
        provider: &'a Provider,
        object: &'a Object,
        schemas: &'a Schemas,
    ) -> Result<Self, Diagnostic> {
        let schema = resource_schema(schemas, provider, &address.resource)?;
        let unreadable = |cause: String| {
            Diagnostic::error("Failed to decode resource from state").detail(format!(
                "{address} cannot be shown: {cause}. \
                 Run \"{PROGRAM} apply -refresh-only\" to bring it up to the installed provider's schema."
            ))
        };
        if object.schema_version != schema.version {
            let (stored, current) = (object.schema_version, schema.version);
            return Err(unreadable(format!("it has schema version {stored}, and the provider has {current}")));
        }
        let value = object.attributes.decode(&schema.ty).map_err(|error| unreadable(error.to_string()))?;
        let by_schema = schema.block.sensitive_paths(&value);
        let value =
            value.mark_paths(&by_schema, &Marks::SENSITIVE).mark_paths(&object.sensitive_paths, &Marks::SENSITIVE);
        Ok(Self { address, deposed, provider, schema, object, value })
    }
}
