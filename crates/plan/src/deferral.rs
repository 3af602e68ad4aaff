//! Work that a plan puts off until a later one. It holds names only, and never a value.

use addrs::Target;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferral {
    /// What it is about: a call or a resource whose instances are not known, or one instance.
    #[serde(serialize_with = "write_target", deserialize_with = "read_target")]
    pub target: Target,
    /// The same for people, with `[*]` for each key that is not known.
    pub address: String,
    /// As much of `address` as names the module instance.
    pub module: String,
    /// Empty for a module call.
    pub provider: String,
    pub work: DeferredWork,
    pub reason: DeferralReason,
    /// Whether it is deferred for its own sake, and not because something else is.
    pub is_cause: bool,
    /// The attributes that its keys are made from, where those are the cause.
    pub awaited: Vec<String>,
}

/// What a later plan is going to consider, which may then turn out to be no change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeferredWork {
    /// Finding the instances of a module call.
    Expand,
    Open,
    Read,
    Create,
    Update,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeferralReason {
    InstanceCountUnknown,
    ResourceConfigUnknown,
    ProviderConfigUnknown,
    AbsentPrereq,
    DeferredPrereq,
    /// The provider gave none.
    Unknown,
}

impl Deferral {
    /// Whether only a delete waits, so that the rest of the block, and what refers to that, goes ahead.
    pub fn is_held_delete(&self) -> bool {
        self.work == DeferredWork::Delete && self.reason == DeferralReason::DeferredPrereq
    }

    /// The address of its block, without keys.
    pub fn block(&self) -> String {
        self.target.instance().map_or_else(|| self.target.module().path().to_string(), |it| it.config().to_string())
    }

    /// Why it waits, as a clause.
    pub fn explanation(&self) -> String {
        match self.reason {
            DeferralReason::InstanceCountUnknown if !self.awaited.is_empty() => {
                return format!("its instances depend on {}", self.awaited.join(", "));
            }
            DeferralReason::InstanceCountUnknown if self.is_cause => {
                "its instances depend on a value that only an apply gives"
            }
            DeferralReason::InstanceCountUnknown => "its instances are not known yet",
            DeferralReason::ResourceConfigUnknown => "some of its arguments, or of its import's, are not known yet",
            DeferralReason::ProviderConfigUnknown => "its provider's configuration is not known yet",
            DeferralReason::AbsentPrereq => "its provider needs something that does not exist yet",
            DeferralReason::DeferredPrereq if self.is_held_delete() => "it is destroyed only after what is deferred",
            DeferralReason::DeferredPrereq => "it has to wait for what is deferred",
            DeferralReason::Unknown => "its provider has asked for that",
        }
        .to_owned()
    }
}

fn write_target<S: Serializer>(target: &Target, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(target)
}

fn read_target<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Target, D::Error> {
    let address = String::deserialize(deserializer)?;
    address.parse().map_err(serde::de::Error::custom)
}
