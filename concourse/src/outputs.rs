//! The outputs in a state document, for a build's page and for later steps.

use std::collections::BTreeMap;

use cty::Value;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::protocol::Field;
use crate::{Result, error};

#[derive(Default)]
pub(crate) struct Outputs(BTreeMap<String, Output>);

struct Output {
    value: Value,
    sensitive: bool,
}

/// Format 4 has only the root module's outputs. Old storage can still hold format 3, which has every module's.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    outputs: Option<BTreeMap<String, Stored>>,
    modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Module {
    path: Vec<String>,
    outputs: Option<BTreeMap<String, Stored>>,
}

#[derive(Deserialize)]
struct Stored {
    value: Box<RawValue>,
    #[serde(default)]
    sensitive: bool,
}

impl Outputs {
    /// The outputs of the root module, or of the one with this dotted name.
    pub(crate) fn read(document: &[u8], module: Option<&str>) -> Result<Self> {
        let unreadable = || error("Failed to read the outputs", "The stored file is not a state file.");
        let document: Document = serde_json::from_slice(document).map_err(|_| unreadable())?;
        let path: Vec<_> = ["root"].into_iter().chain(module.iter().flat_map(|name| name.split('.'))).collect();
        let (stored, module) = match document.modules.into_iter().find(|module| module.path == path) {
            Some(found) => (found.outputs, None),
            None => (document.outputs, module),
        };
        let outputs = stored.into_iter().flatten().map(|(name, Stored { value, sensitive })| {
            let value = cty::json::decode_plain(value.get().as_bytes()).map_err(|_| unreadable())?;
            Ok((name, Output { value, sensitive }))
        });
        let outputs = Self(outputs.collect::<Result<_>>()?);
        match module {
            Some(name) => outputs.exported(name),
            None => Ok(outputs),
        }
    }

    /// A module's outputs, where the root passes them on whole.
    fn exported(&self, name: &str) -> Result<Self> {
        let Some(&Output { ref value, sensitive }) = self.0.get(name).filter(|output| output.value.ty().is_mapping())
        else {
            return Err(error(
                "Module outputs are not in the state",
                format!(
                    "Since Terraform 0.12, state keeps only the root module's outputs. For output_module to work, add \
                     this to the root module and apply it:\n  output {name:?} {{ value = module.{name} }}"
                ),
            ));
        };
        Ok(Self(
            value
                .entries()
                .map(|(name, value)| (name.to_string(), Output { value: value.clone(), sensitive }))
                .collect(),
        ))
    }

    /// For the build's page.
    pub(crate) fn shown(&self) -> Vec<Field> {
        let field = |(name, output): (&String, &Output)| {
            let value = match output.value.as_str() {
                _ if output.sensitive => "<sensitive>".to_owned(),
                Some(text) => text.to_owned(),
                None => json(&output.value),
            };
            Field { name: name.clone(), value }
        };
        self.0.iter().map(field).collect()
    }

    /// One JSON object, with sensitive values in the clear.
    pub(crate) fn to_json(&self) -> String {
        json(&Value::object(self.0.iter().map(|(name, output)| (name.as_str(), output.value.clone()))))
    }
}

/// What was decoded from JSON can always be encoded.
fn json(value: &Value) -> String {
    cty::json::encode_plain(value).unwrap_or_default()
}
