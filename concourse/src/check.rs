//! `check`: the current version of one environment.

use crate::protocol::Version;
use crate::storage::Storage;
use crate::workspaces::{Workspaces, normalize};
use crate::{Request, Result};

pub(crate) fn run(request: &Request) -> Result<Vec<Version>> {
    let given = request.version.as_ref();
    let name = request.source_env_name.as_deref().map(normalize).transpose()?;
    if let Some(settings) = &request.storage {
        return from_storage(&Storage::new(settings)?, name.as_deref(), given);
    }
    let name = name.or_else(|| given.map(|version| version.env_name.clone()));
    let workspaces = Workspaces::of(request)?;
    if let Some(name) = &name
        && let Some(file) = workspaces.environment(name)?
    {
        let is_later = |given: &Version| {
            given.lineage == file.lineage && given.serial.parse().is_ok_and(|serial: u64| serial > file.serial)
        };
        return Ok(if given.is_some_and(is_later) { Vec::new() } else { vec![Version::of_state(name, &file)] });
    }
    match &request.migrated_from_storage {
        Some(settings) => from_storage(&Storage::new(settings)?, name.as_deref(), given),
        None => Ok(Vec::new()),
    }
}

fn from_storage(storage: &Storage, name: Option<&str>, given: Option<&Version>) -> Result<Vec<Version>> {
    let time = |version: &Version| chrono::DateTime::parse_from_rfc3339(&version.last_modified).ok();
    let versions = storage.versions()?.into_iter().filter(|version| name.is_none_or(|name| name == version.env_name));
    Ok(Vec::from_iter(versions.max_by_key(time).filter(|newest| time(newest) >= given.and_then(time))))
}
