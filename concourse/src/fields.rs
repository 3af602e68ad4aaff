//! Fields that would be passed over, though they were surely meant to count.
//!
//! Pipelines keep notes and YAML anchors among a resource's fields, so a field that resembles none is no error.

use crate::request::Object;
use crate::{Result, invalid};

const ANYWHERE: &[&str] = &[
    "backend_type",
    "backend_config",
    "env_name",
    "terraform_source",
    "vars",
    "var_files",
    "env",
    "private_key",
    "delete_on_failure",
    "plan_run",
    "plan_passphrase",
    "import_files",
    "override_files",
    "module_override_files",
    "plugin_dir",
    "parallelism",
    "lock_timeout",
];
/// They only add to what a get writes, so in `source` they do no harm.
const FOR_A_GET: &[&str] = &["output_statefile", "output_planfile", "output_module"];
const PARAMS_ONLY: &[&str] =
    &["action", "plan_only", "env_name_file", "generate_random_name", "plan_checksum", "plan_checksum_file"];
const SOURCE_ONLY: &[&str] = &["storage", "migrated_from_storage"];

const OF_STORAGE: &[&str] = &[
    "driver",
    "bucket",
    "bucket_path",
    "access_key_id",
    "secret_access_key",
    "region_name",
    "endpoint",
    "use_signing_v2",
    "use_signing_v4",
    "server_side_encryption",
    "sse_kms_key_id",
];

/// Switches of other tools, and what does their work here. Passing over one would apply.
const FOREIGN: &[(&str, &str)] =
    &[("plan", "plan_only: true"), ("dry_run", "plan_only: true"), ("destroy", "action: destroy")];

pub(crate) fn check(source: &Object, params: &Object) -> Result<()> {
    let real = [ANYWHERE, FOR_A_GET, PARAMS_ONLY, SOURCE_ONLY].concat();
    for (place, fields, misplaced, other) in
        [("source", source, PARAMS_ONLY, "params"), ("params", params, SOURCE_ONLY, "source")]
    {
        check_spelling(place, fields, &real)?;
        let is_set = |name: &&&str| {
            fields.get(**name).is_some_and(|value| !matches!(value.get(), "null" | "false" | "\"\"" | "{}"))
        };
        if let Some(name) = misplaced.iter().find(is_set) {
            return Err(invalid(format!("{place}.{name} would have no effect. Move it to {other}.")));
        }
        let is_on = |(name, _): &&(&str, &str)| fields.get(*name).is_some_and(|value| value.get() == "true");
        if let Some((name, remedy)) = FOREIGN.iter().find(is_on) {
            return Err(invalid(format!("{place}.{name} would have no effect. Set `{remedy}` in params.")));
        }
    }
    SOURCE_ONLY.iter().try_for_each(|name| {
        let settings = source.get(*name).and_then(|settings| serde_json::from_str(settings.get()).ok());
        check_spelling(&format!("source.{name}"), &settings.unwrap_or_default(), OF_STORAGE)
    })
}

fn check_spelling(place: &str, fields: &Object, real: &[&str]) -> Result<()> {
    let mut unknown = fields.keys().filter(|name| !real.contains(&name.as_str()));
    unknown.try_for_each(|name| match meant(name, real) {
        Some(meant) => {
            Err(invalid(format!("{place} has no field {name:?}. Did you mean {meant:?}? If not, rename or remove it.")))
        }
        None => Ok(()),
    })
}

/// The field that differs only by case, punctuation, the order of its words, or one letter (two, if it is long).
fn meant<'a>(given: &str, real: &[&'a str]) -> Option<&'a str> {
    let given = given.to_lowercase();
    let mut given_words = words(&given);
    let given_letters = given_words.concat();
    given_words.sort_unstable();
    let distance = |name: &'a str| {
        let mut words = words(name);
        let letters = words.concat();
        let allowed = if letters.len() < 8 { 1 } else { 2 };
        words.sort_unstable();
        let slips = if words == given_words { 0 } else { strsim::osa_distance(&given_letters, &letters) };
        (slips <= allowed).then_some((slips, name))
    };
    real.iter().copied().filter_map(distance).min().map(|(_, name)| name)
}

fn words(name: &str) -> Vec<&str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

#[test]
fn slips_are_told_from_other_words() {
    let real = [ANYWHERE, FOR_A_GET, PARAMS_ONLY, SOURCE_ONLY].concat();
    for given in ["plan-only", "planOnly", "PLAN_ONLY", "plan_only ", "only_plan", "paln_only", "pln_onl"] {
        assert_eq!(meant(given, &real), Some("plan_only"), "{given}");
    }
    for (given, name) in [("var", "vars"), ("envs", "env"), ("acton", "action"), ("vars_file", "var_files")] {
        assert_eq!(meant(given, &real), Some(name));
    }
    for given in ["owner", "tags", "args", "stage", "dev", "option", "region", "team_name", "public_key", "_", ""] {
        assert_eq!(meant(given, &real), None, "{given}");
    }
}
