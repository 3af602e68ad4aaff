//! The results of conditions, as state and plans keep them.

use serde::{Deserialize, Serialize};

/// The results for one block that has conditions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    #[serde(rename = "object_kind")]
    pub kind: CheckKind,
    /// The block's address without instance keys: `module.a.output.b`.
    #[serde(rename = "config_addr")]
    pub address: String,
    pub status: CheckStatus,
    /// Empty when the block has no instances, or they are not known.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub objects: Vec<CheckObject>,
}

/// The result for one instance of a block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckObject {
    /// The instance's address: `module.a[0].output.b`.
    #[serde(rename = "object_addr")]
    pub address: String,
    pub status: CheckStatus,
    #[serde(rename = "failure_messages", default, deserialize_with = "null_as_empty")]
    pub messages: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckKind {
    Resource,
    Output,
    Check,
    #[serde(rename = "var")]
    Variable,
}

/// Ordered so that the status of several conditions is the greatest of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Pass,
    Unknown,
    Fail,
    Error,
}

impl CheckKind {
    /// The kind's name in a state file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Resource => "resource",
            Self::Output => "output",
            Self::Check => "check",
            Self::Variable => "var",
        }
    }
}

impl CheckStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
            Self::Error => "error",
        }
    }
}

/// Go writes an empty list or map as `null`.
pub(crate) fn null_as_empty<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
