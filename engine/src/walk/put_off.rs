//! The instances that their providers have deferred.

use std::collections::BTreeMap;

use addrs::AbsResourceInstance;
use parking_lot::Mutex;
use plan::DeferralReason;
use provider::Deferred;
use rustc_hash::FxHashMap;

use crate::blueprint::ResourceId;

type Reasons = BTreeMap<AbsResourceInstance, DeferralReason>;

#[derive(Default)]
pub(crate) struct PutOff(Mutex<FxHashMap<ResourceId, Reasons>>);

impl PutOff {
    pub(crate) fn add(&self, resource: ResourceId, address: &AbsResourceInstance, answer: Deferred) {
        let reason = match answer {
            Deferred::Unexplained => DeferralReason::Unknown,
            Deferred::ResourceConfigUnknown => DeferralReason::ResourceConfigUnknown,
            Deferred::ProviderConfigUnknown => DeferralReason::ProviderConfigUnknown,
            Deferred::AbsentPrereq => DeferralReason::AbsentPrereq,
        };
        self.0.lock().entry(resource).or_default().insert(address.clone(), reason);
    }

    pub(crate) fn has(&self, resource: ResourceId) -> bool {
        self.0.lock().contains_key(&resource)
    }

    pub(crate) fn take(&self, resource: ResourceId) -> Reasons {
        self.0.lock().remove(&resource).unwrap_or_default()
    }
}
