//! The variables and the imports of a put.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use addrs::{AbsResourceInstance, Name};
use cty::Value;
use functions::YamlDialect;

use crate::files;
use crate::request::Object;
use crate::{Request, Result, invalid};

const BUILD_VARIABLES: [&str; 6] =
    ["BUILD_ID", "BUILD_NAME", "BUILD_JOB_NAME", "BUILD_PIPELINE_NAME", "BUILD_TEAM_NAME", "ATC_EXTERNAL_URL"];

/// What goes to a command for the root module's variables.
#[derive(Clone, Default)]
pub(super) struct Variables {
    /// `-var-file` options, weakest first.
    pub options: Vec<OsString>,
    pub environment: Vec<(String, String)>,
}

impl Variables {
    pub(super) fn read(request: &Request, directory: &Path, private: &Path) -> Result<Self> {
        let mut variables = Self::default();
        variables
            .add_json(&serde_json::to_string(&request.vars).unwrap_or_default(), &private.join("vars.tfvars.json"))?;
        for (index, path) in request.var_files.iter().map(|path| directory.join(path)).enumerate() {
            if path.extension().is_some_and(|extension| extension == "tfvars") {
                files::read(&path)?;
                variables.options.push(option(&path));
            } else {
                let json = cty::json::encode_plain(&read_map(&path, YamlDialect::Version11)?);
                let copy = format!("{index}-{}.tfvars.json", path.file_stem().unwrap_or_default().display());
                variables
                    .add_json(&json.map_err(|cause| files::failure("read", &path, cause))?, &private.join(copy))?;
            }
        }
        let given = request.env.iter().filter(|(name, _)| name.starts_with("TF_VAR_"));
        variables.environment.extend(given.map(|(name, value)| (name.clone(), value.clone())));
        for name in BUILD_VARIABLES {
            variables
                .environment
                .push((format!("TF_VAR_{}", name.to_lowercase()), sys::env::text(name).unwrap_or_default()));
        }
        Ok(variables)
    }

    fn add_json(&mut self, json: &str, path: &Path) -> Result<()> {
        self.options.push(option(path));
        files::write(path, json, sys::disk::PRIVATE)
    }

    /// Adds values that every file and `vars` overrule.
    pub(super) fn add_defaults(&mut self, json: &str, private: &Path) -> Result<()> {
        self.add_json(json, &private.join("outputs.tfvars.json"))?;
        self.options.rotate_right(1);
        Ok(())
    }

    /// A plan has its variables in it, except the ephemeral ones. Those may come from `vars` and `env`.
    pub(super) fn only(&self, names: &BTreeSet<Name>, vars: &Object, private: &Path) -> Result<Self> {
        let environment =
            self.environment.iter().filter(|(name, _)| names.contains(name.trim_start_matches("TF_VAR_")));
        let mut variables = Self { options: Vec::new(), environment: environment.cloned().collect() };
        let vars: BTreeMap<_, _> = vars.iter().filter(|(name, _)| names.contains(name.as_str())).collect();
        if !vars.is_empty() {
            variables
                .add_json(&serde_json::to_string(&vars).unwrap_or_default(), &private.join("ephemeral.tfvars.json"))?;
        }
        Ok(variables)
    }
}

fn option(path: &Path) -> OsString {
    let mut option = OsString::from("-var-file=");
    option.push(path);
    option
}

/// The id for each address. Later files win.
pub(super) fn imports(request: &Request, directory: &Path) -> Result<BTreeMap<AbsResourceInstance, String>> {
    let mut imports = BTreeMap::new();
    for path in request.import_files.iter().map(|path| directory.join(path)) {
        // An id such as 012345678901 must not pass through a number.
        for (address, id) in read_map(&path, YamlDialect::Version11AsText)?.entries() {
            let wrong = |what| invalid(format!("In {}, {address:?} {what}.", path.display()));
            let id = cty::convert(id, &cty::Type::String).ok().and_then(|id| id.as_str().map(str::to_owned));
            let id = id.filter(|id| !id.is_empty()).ok_or_else(|| wrong("has no string for its id"))?;
            imports.insert(address.parse().map_err(|_| wrong("is not the address of a resource instance"))?, id);
        }
    }
    Ok(imports)
}

/// A file of JSON or YAML that holds a map, or nothing.
fn read_map(path: &Path, dialect: YamlDialect) -> Result<Value> {
    let text = files::read(path)?;
    let value = match cty::json::decode_plain(text.as_bytes()) {
        Ok(value) => value,
        Err(_) => functions::decode_yaml(&text, dialect)
            .map_err(|cause| files::failure("read", path, format!("it is not YAML: {}", cause.message)))?,
    };
    match value {
        _ if value.is_null() || value.as_str() == Some("") => Ok(Value::empty_object()),
        _ if value.ty().is_mapping() => Ok(value),
        _ => Err(files::failure("read", path, "it must hold a map, or be HCL with a name that ends in .tfvars")),
    }
}
