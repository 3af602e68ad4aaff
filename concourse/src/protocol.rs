//! The versions and the metadata that Concourse keeps and shows.

use serde::{Deserialize, Serialize};
use state::StateFile;

/// Every value is a string. `serial` is there even when empty, or versions in a pipeline's history would not match.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Version {
    pub env_name: String,
    pub serial: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub lineage: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub last_modified: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub plan_only: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub plan_checksum: String,
}

impl Version {
    pub(crate) fn named(name: &str) -> Self {
        Self { env_name: name.into(), ..Self::default() }
    }

    pub(crate) fn of_state(name: &str, file: &StateFile) -> Self {
        Self { serial: file.serial.to_string(), lineage: file.lineage.clone(), ..Self::named(name) }
    }

    pub(crate) fn of_plan(name: &str, checksum: String) -> Self {
        Self { plan_only: "true".into(), plan_checksum: checksum, ..Self::named(name) }
    }

    pub(crate) fn is_plan(&self) -> bool {
        self.plan_only == "true"
    }
}

#[derive(Serialize)]
pub(crate) struct Response {
    pub version: Version,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub metadata: Vec<Field>,
}

#[derive(Serialize)]
pub(crate) struct Field {
    pub name: String,
    pub value: String,
}

impl Response {
    pub(crate) fn bare(version: Version) -> Self {
        Self { version, metadata: Vec::new() }
    }

    pub(crate) fn new(version: Version, mut metadata: Vec<Field>, host: &crate::Host) -> Self {
        metadata.push(Field { name: "terraform_version".into(), value: host.version.clone() });
        Self { version, metadata }
    }
}
