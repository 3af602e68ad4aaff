//! A plan as it waits between `plan_only` and `plan_run`, in the outputs of a state with no resources.
//!
//! | Output | Holds |
//! | --- | --- |
//! | `tuff_stored_plan` | `format_version`, which is 1, and whether the others are `encrypted` |
//! | `plan_content` | The plan file, in base64 |
//! | `plan_content_json` | Its JSON form, gzipped and in base64 |
//!
//! Where plans are encrypted, each content is first sealed as a plan is. With a passphrase, each content is an age file before it becomes base64.

use std::io::Read;

use age::secrecy::SecretString;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cty::Value;
use flate2::read::{GzDecoder, GzEncoder};
use sha2::{Digest, Sha256};
use state::{Output, State};

use crate::{Result, error};

const HEADER: &str = "tuff_stored_plan";
const FILE: &str = "plan_content";
const JSON: &str = "plan_content_json";
const VERSION: i64 = 1;
/// 2^17 rounds of scrypt take 128 MiB. The default depends on the machine's speed, and the reader may be slower.
const WORK_FACTOR: u8 = 17;

pub(crate) fn checksum(file: &[u8]) -> String {
    hex::encode(Sha256::digest(file))
}

pub(crate) struct StoredPlan(pub State);

impl StoredPlan {
    pub(crate) fn seal(file: &[u8], json: &[u8], passphrase: Option<&str>) -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| error("Failed to store the plan", format!("{cause}."));
        let mut gzipped = Vec::new();
        GzEncoder::new(json, flate2::Compression::default())
            .read_to_end(&mut gzipped)
            .map_err(|cause| failed(&cause))?;
        let header = Value::object([
            ("format_version", Value::number(VERSION)),
            ("encrypted", Value::bool(passphrase.is_some())),
        ]);
        let mut state = State::default();
        state.outputs.insert(HEADER.into(), Output { value: header, sensitive: false });
        for (name, content) in [(FILE, file), (JSON, &gzipped)] {
            let text = match passphrase {
                None => STANDARD.encode(content),
                Some(passphrase) => {
                    let mut recipient = age::scrypt::Recipient::new(SecretString::from(passphrase));
                    recipient.set_work_factor(WORK_FACTOR);
                    STANDARD.encode(age::encrypt(&recipient, content).map_err(|cause| failed(&cause))?)
                }
            };
            state.outputs.insert(name.into(), Output { value: Value::string(text), sensitive: true });
        }
        Ok(Self(state))
    }

    /// Whether a state is a stored plan and nothing else: ours, or one that the original resource wrote.
    pub(crate) fn is_plan(state: &State) -> bool {
        state.outputs.contains_key(FILE)
            && state.outputs.keys().all(|name| [HEADER, FILE, JSON].contains(&name.as_str()))
            && state.resources.values().all(|resource| &*resource.provider.provider.type_name == "stateful")
    }

    /// The plan file, which must have the `expected` checksum if one is given.
    pub(crate) fn file(&self, passphrase: Option<&str>, expected: Option<&str>) -> Result<Vec<u8>> {
        let file = self.open(FILE, passphrase)?;
        let found = checksum(&file);
        match expected.filter(|expected| !expected.eq_ignore_ascii_case(&found)) {
            None => Ok(file),
            Some(expected) => Err(error(
                "The stored plan is not the expected one",
                format!(
                    "Its checksum is {found}, not {expected:?}. A later plan_only may have replaced it; review that one."
                ),
            )),
        }
    }

    pub(crate) fn json(&self, passphrase: Option<&str>) -> Result<Vec<u8>> {
        let mut json = Vec::new();
        GzDecoder::new(&*self.open(JSON, passphrase)?)
            .read_to_end(&mut json)
            .map_err(|_| unusable("It is damaged."))?;
        Ok(json)
    }

    fn open(&self, name: &str, passphrase: Option<&str>) -> Result<Vec<u8>> {
        let output = |name| self.0.outputs.get(name).map(|output| &output.value);
        let header = |name| output(HEADER).and_then(|header| header.get_attr(name));
        if header("format_version").is_some_and(|version| version.as_i64() != Some(VERSION)) {
            return Err(unusable("A later release of Tuff stored it. Use that release, or run plan_only again."));
        }
        let content = output(name).and_then(|text| STANDARD.decode(text.as_str()?).ok());
        let content = content.ok_or_else(|| unusable("It is damaged. Run plan_only again."))?;
        match (header("encrypted").is_some_and(Value::is_true), passphrase) {
            (false, None) => Ok(content),
            (true, None) => Err(unusable("It is encrypted. Set plan_passphrase.")),
            // Otherwise whoever can write to the backend could put a plan there without knowing the passphrase.
            (false, Some(_)) => {
                Err(unusable("plan_passphrase is set, but the plan is not encrypted. Run plan_only again."))
            }
            (true, Some(passphrase)) => {
                let mut identity = age::scrypt::Identity::new(SecretString::from(passphrase));
                identity.set_max_work_factor(WORK_FACTOR);
                age::decrypt(&identity, &content)
                    .map_err(|_| unusable("plan_passphrase is wrong, or the plan was altered."))
            }
        }
    }
}

fn unusable(detail: &str) -> diag::Diagnostics {
    error("The stored plan cannot be used", detail)
}

pub(crate) fn missing(name: &str) -> diag::Diagnostics {
    error(
        "No plan is stored",
        format!("There is no plan for {name:?}. A put with plan_only stores one, and any apply removes it."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read() {
        let fixtures = [
            (include_str!("../../testdata/formats/concourse-plan-1.tfstate"), None),
            (include_str!("../../testdata/formats/concourse-plan-1-encrypted.tfstate"), Some("passphrase")),
        ];
        for (text, passphrase) in fixtures {
            let plan = StoredPlan(state::StateFile::parse(text.as_bytes()).unwrap().state);
            assert!(StoredPlan::is_plan(&plan.0));
            assert_eq!(plan.file(passphrase, Some(&checksum(b"a plan"))).unwrap(), b"a plan");
            assert_eq!(plan.json(passphrase).unwrap(), b"{}");
        }
    }
}
