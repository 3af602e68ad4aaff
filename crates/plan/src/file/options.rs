//! The entry for the options that still matter once a plan is made.

use std::collections::BTreeMap;

use addrs::Targeting;
use serde::{Deserialize, Serialize};

use super::{FileError, SavedPlan};
use crate::{Order, Plan, ProviderLimits};

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Options {
    order: Order,
    provider_parallelism: BTreeMap<String, usize>,
    unread_objects: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    excluded: Vec<String>,
}

impl Options {
    /// `None` if all are as usual.
    pub(super) fn of(saved: &SavedPlan) -> Option<Self> {
        let limits = saved.provider_limits.iter().map(|(provider, &limit)| (provider.to_string(), limit));
        let Plan { order, unread, targets, .. } = &saved.plan;
        let excluded = targets.addresses().iter().filter(|_| targets.excludes()).map(ToString::to_string).collect();
        let options = Self { order: *order, provider_parallelism: limits.collect(), unread_objects: *unread, excluded };
        (options != Self::default()).then_some(options)
    }
}

/// Gives the plan its options back, and returns the providers' limits.
pub(super) fn read(entry: &[u8], plan: &mut Plan) -> Result<ProviderLimits, FileError> {
    let options: Options = serde_json::from_slice(entry).map_err(FileError::malformed)?;
    (plan.order, plan.unread) = (options.order, options.unread_objects);
    if !options.excluded.is_empty() {
        let addresses = options.excluded.iter().map(|text| text.parse().map_err(FileError::malformed));
        plan.targets = Targeting::AllBut(addresses.collect::<Result<_, _>>()?);
    }
    let parse = |(provider, limit): (String, usize)| Ok((provider.parse().map_err(FileError::malformed)?, limit));
    options.provider_parallelism.into_iter().map(parse).collect()
}
