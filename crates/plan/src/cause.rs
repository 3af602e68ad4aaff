//! What lies behind a replacement. It holds names only, and never a value.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// By the address of the instance that is replaced. One that was not traced has no entry.
pub type Causes = BTreeMap<String, Vec<Cause>>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cause {
    pub event: Upstream,
    /// A resource instance or one of its attributes, or a variable.
    pub name: String,
    /// The same without instance keys.
    pub block: String,
}

/// What has happened to it, or is going to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Upstream {
    Replaced,
    Created,
    Updated,
    Removed,
    Imported,
    /// Outside, since the last run.
    Drifted,
    /// A data source gives something else than it did.
    Read,
    /// A data source or an ephemeral resource has to wait for the apply.
    Unread,
    /// No state has a variable's former value, so this says only that the argument is made from it.
    Variable,
}
