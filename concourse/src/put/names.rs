//! The choice of an environment's name.

use std::path::Path;

use petname::Petnames;

use crate::workspaces::normalize;
use crate::{Request, Result, error, files, invalid};

const DRAWS: usize = 10;

pub(super) fn choose(request: &Request, directory: &Path, is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
    // The three ways of keeping state have always ranked these differently, and pipelines depend on it.
    let outranked = match (&request.storage, &request.migrated_from_storage) {
        (Some(_), _) => request.env_name_file.is_some() || request.params_env_name.is_some(),
        (_, Some(_)) => false,
        _ => request.env_name_file.is_some(),
    };
    if request.generate_random_name && !outranked {
        return random(is_taken);
    }
    if let Some(file) = &request.env_name_file {
        return normalize(&files::read(&directory.join(file))?);
    }
    let name = request.params_env_name.as_ref().or(request.source_env_name.as_ref());
    normalize(name.ok_or_else(|| invalid("A put needs one of env_name, env_name_file and generate_random_name."))?)
}

fn random(is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
    for name in Petnames::small().namer(2, "-").iter(&mut rand::rng()).take(DRAWS) {
        if !is_taken(&name)? {
            return Ok(name);
        }
    }
    Err(error(
        "Failed to make up a name",
        format!("{DRAWS} random names in a row were taken. Destroy unused environments."),
    ))
}
