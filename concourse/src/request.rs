//! The JSON object on standard input, with `source` and `params` merged.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::protocol::Version;
use crate::storage::StorageSettings;
use crate::{Result, fields, invalid};

/// Values stay as text, so that no number loses a digit.
pub(crate) type Object = BTreeMap<String, Box<RawValue>>;

#[derive(Deserialize)]
struct Envelope {
    source: Option<Object>,
    params: Option<Object>,
    version: Option<Version>,
}

#[derive(Deserialize)]
pub(crate) struct ModuleOverride {
    pub src: PathBuf,
    pub dst: PathBuf,
}

/// The fields have the names and the meanings that docs/concourse.md gives.
pub struct Request {
    pub(crate) version: Option<Version>,
    pub(crate) backend_type: Option<String>,
    pub(crate) backend_config: Option<Object>,
    pub(crate) source_env_name: Option<String>,
    pub(crate) params_env_name: Option<String>,
    pub(crate) env_name_file: Option<PathBuf>,
    pub(crate) generate_random_name: bool,
    pub(crate) terraform_source: Option<PathBuf>,
    pub(crate) destroy: bool,
    pub(crate) vars: Object,
    pub(crate) var_files: Vec<PathBuf>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) private_key: Option<String>,
    pub(crate) delete_on_failure: bool,
    pub(crate) plan_only: bool,
    pub(crate) plan_run: bool,
    pub(crate) plan_checksum: Option<String>,
    pub(crate) plan_checksum_file: Option<PathBuf>,
    pub(crate) plan_passphrase: Option<String>,
    pub(crate) import_files: Vec<PathBuf>,
    pub(crate) override_files: Vec<PathBuf>,
    pub(crate) module_override_files: Vec<ModuleOverride>,
    pub(crate) plugin_dir: Option<String>,
    pub(crate) parallelism: Option<i64>,
    pub(crate) lock_timeout: Option<String>,
    pub(crate) output_statefile: bool,
    pub(crate) output_planfile: bool,
    pub(crate) output_module: Option<String>,
    pub(crate) storage: Option<StorageSettings>,
    pub(crate) migrated_from_storage: Option<StorageSettings>,
}

/// `source` or `params`.
struct Section {
    name: &'static str,
    fields: Object,
}

impl Section {
    /// An empty value counts as none. An error never quotes the value, which may be a credential.
    fn get<T: DeserializeOwned>(&self, field: &str, kind: &str) -> Result<Option<T>> {
        let given = self.fields.get(field).filter(|value| !matches!(value.get(), "null" | "\"\""));
        let value = given.map(|value| serde_json::from_str(value.get())).transpose();
        value.map_err(|_| invalid(format!("{}.{field} must be {kind}.", self.name)))
    }

    fn text<T: DeserializeOwned>(&self, field: &str) -> Result<Option<T>> {
        self.get(field, "a string")
    }

    fn flag(&self, field: &str) -> Result<bool> {
        Ok(self.get(field, "true or false")?.unwrap_or(false))
    }

    fn storage(&self, field: &str) -> Result<Option<StorageSettings>> {
        let is_given = self.get::<Object>(field, "a map")?.is_some_and(|settings| !settings.is_empty());
        if is_given { self.get(field, "a map of strings, with true or false for use_signing_*") } else { Ok(None) }
    }
}

struct Sections {
    source: Section,
    params: Section,
}

impl Sections {
    fn either<T: DeserializeOwned>(&self, field: &str, kind: &str) -> Result<Option<T>> {
        Ok(self.params.get(field, kind)?.or(self.source.get(field, kind)?))
    }

    fn text<T: DeserializeOwned>(&self, field: &str) -> Result<Option<T>> {
        self.either(field, "a string")
    }

    fn paths(&self, field: &str) -> Result<Vec<PathBuf>> {
        Ok(self.either(field, "a list of paths")?.unwrap_or_default())
    }

    fn flag(&self, field: &str) -> Result<bool> {
        Ok(self.params.flag(field)? | self.source.flag(field)?)
    }

    fn merged<T: DeserializeOwned>(&self, field: &str, kind: &str) -> Result<BTreeMap<String, T>> {
        let maps: [Option<BTreeMap<String, T>>; 2] = [self.source.get(field, kind)?, self.params.get(field, kind)?];
        Ok(maps.into_iter().flatten().flatten().collect())
    }
}

/// Pipelines spell out the ordinary step with words of their own, such as `apply` or `create`, so those must pass.
/// One that was meant to destroy, or only to plan, must not apply.
fn is_destroy(params: &Section) -> Result<bool> {
    let Some(action) = params.text::<String>("action")? else { return Ok(false) };
    let word = action.trim().to_lowercase();
    let remedy = match word.as_str() {
        _ if action == "destroy" => return Ok(true),
        "plan" | "plan_only" if params.flag("plan_only")? => return Ok(false),
        "plan" | "plan_only" => "To store a plan, set `plan_only: true`.",
        _ if word == "delete" || diag::suggest(&word, ["destroy"]).is_some() => "To destroy, set `action: destroy`.",
        _ => return Ok(false),
    };
    Err(invalid(format!("params.action cannot be {action:?}. {remedy} To apply, leave it out.")))
}

impl Request {
    pub fn parse(input: &[u8]) -> Result<Self> {
        let input = sys::disk::decode_text(input)
            .map_err(|cause| invalid(format!("Standard input cannot be read: {cause}.")))?;
        let envelope: Envelope = serde_json::from_str(&input).map_err(|problem| {
            invalid(format!(
                "Standard input must be a JSON object in which source, params and version are objects. It goes wrong \
                 at line {}, column {}.",
                problem.line(),
                problem.column()
            ))
        })?;
        let section = |name, fields: Option<Object>| Section { name, fields: fields.unwrap_or_default() };
        let both = Sections { source: section("source", envelope.source), params: section("params", envelope.params) };
        let Sections { source, params } = &both;
        fields::check(&source.fields, &params.fields)?;
        let positive = |section: &Section| {
            Ok::<_, diag::Diagnostics>(section.get("parallelism", "a whole number")?.filter(|&n: &i64| n > 0))
        };
        let env = both.merged::<Option<String>>("env", "a map of strings; quote numbers and truth values")?;
        let request = Self {
            version: envelope.version.filter(|version| !version.env_name.is_empty()),
            backend_type: both.text("backend_type")?,
            backend_config: both.either("backend_config", "a map")?,
            source_env_name: source.text("env_name")?,
            params_env_name: params.text("env_name")?,
            env_name_file: params.text("env_name_file")?,
            generate_random_name: params.flag("generate_random_name")?,
            terraform_source: both.text("terraform_source")?,
            destroy: is_destroy(params)?,
            vars: both.merged("vars", "a map")?,
            var_files: both.paths("var_files")?,
            env: env.into_iter().map(|(name, value)| (name, value.unwrap_or_default())).collect(),
            private_key: both.text("private_key")?,
            delete_on_failure: both.flag("delete_on_failure")?,
            plan_only: params.flag("plan_only")?,
            plan_run: both.flag("plan_run")?,
            plan_checksum: params.text("plan_checksum")?,
            plan_checksum_file: params.text("plan_checksum_file")?,
            plan_passphrase: both.text("plan_passphrase")?,
            import_files: both.paths("import_files")?,
            override_files: both.paths("override_files")?,
            module_override_files: both
                .either("module_override_files", "a list of maps with src and dst")?
                .unwrap_or_default(),
            plugin_dir: both.text("plugin_dir")?,
            parallelism: positive(params)?.or(positive(source)?),
            lock_timeout: both.text("lock_timeout")?,
            output_statefile: params.flag("output_statefile")?,
            output_planfile: params.flag("output_planfile")?,
            output_module: params.text("output_module")?,
            storage: source.storage("storage")?,
            migrated_from_storage: source.storage("migrated_from_storage")?,
        };
        request.check().map(|()| request)
    }

    fn check(&self) -> Result<()> {
        let is_unusable =
            |(name, value): &(&String, &String)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0');
        if let Some((name, _)) = self.env.iter().find(is_unusable) {
            return Err(invalid(format!("In env, {name:?} cannot be made an environment variable.")));
        }
        if self.storage.is_some() && (self.backend_type.is_some() || self.migrated_from_storage.is_some()) {
            return Err(invalid(
                "source.storage cannot be combined with backend_type or migrated_from_storage. To move to a backend, \
                 rename storage to migrated_from_storage.",
            ));
        }
        Ok(())
    }

    /// What to add to this process's environment, for the backend and for every command. Each entry is valid there.
    pub fn environment(&self) -> impl Iterator<Item = (&String, &String)> {
        self.env.iter().filter(|(name, _)| !name.starts_with("TF_VAR_"))
    }
}
