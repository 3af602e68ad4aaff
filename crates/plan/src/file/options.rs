//! The entry for the options that still matter once a plan is made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{FileError, SavedPlan};
use crate::{Order, Plan, ProviderLimits};

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Options {
    order: Order,
    provider_parallelism: BTreeMap<String, usize>,
    unread_objects: Option<usize>,
}

impl Options {
    /// `None` if all are as usual.
    pub(super) fn of(saved: &SavedPlan) -> Option<Self> {
        let limits = saved.provider_limits.iter().map(|(provider, &limit)| (provider.to_string(), limit));
        let options =
            Self { order: saved.plan.order, provider_parallelism: limits.collect(), unread_objects: saved.plan.unread };
        (options != Self::default()).then_some(options)
    }
}

/// Gives the plan its options back, and returns the providers' limits.
pub(super) fn read(entry: &[u8], plan: &mut Plan) -> Result<ProviderLimits, FileError> {
    let options: Options = serde_json::from_slice(entry).map_err(FileError::malformed)?;
    (plan.order, plan.unread) = (options.order, options.unread_objects);
    let parse = |(provider, limit): (String, usize)| Ok((provider.parse().map_err(FileError::malformed)?, limit));
    options.provider_parallelism.into_iter().map(parse).collect()
}
