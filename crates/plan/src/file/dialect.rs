//! The entry of a plan that was not made in Terraform's dialect.

use std::collections::BTreeMap;

use addrs::Dialect;
use serde::{Deserialize, Serialize};

use super::FileError;
use crate::Plan;

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    name: String,
    ephemeral_resources: BTreeMap<String, String>,
}

impl Entry {
    pub(super) fn of(plan: &Plan) -> Option<Self> {
        let opened = plan.opened.iter().map(|(address, provider)| (address.to_string(), provider.to_string()));
        (plan.dialect != Dialect::default())
            .then(|| Self { name: plan.dialect.to_string(), ephemeral_resources: opened.collect() })
    }
}

pub(super) fn read(entry: &[u8], plan: &mut Plan) -> Result<(), FileError> {
    let Entry { name, ephemeral_resources } = serde_json::from_slice(entry).map_err(FileError::malformed)?;
    plan.dialect = name.parse().map_err(FileError::Malformed)?;
    for (address, provider) in ephemeral_resources {
        plan.opened
            .insert(address.parse().map_err(FileError::malformed)?, provider.parse().map_err(FileError::malformed)?);
    }
    Ok(())
}
