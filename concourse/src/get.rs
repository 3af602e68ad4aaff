//! `in`: writes an environment's name and outputs, and on request its state or its plan, for later steps.

use std::path::Path;

use state::StateFile;

use crate::files;
use crate::log::Log;
use crate::outputs::Outputs;
use crate::protocol::{Response, Version};
use crate::storage::{self, Storage};
use crate::stored_plan::{self, StoredPlan};
use crate::workspaces::Workspaces;
use crate::{Host, Request, Result, encrypted, error, invalid};

pub(crate) fn run(request: &Request, directory: &Path, host: &Host, log: &Log) -> Result<Response> {
    let given = request.version.as_ref().ok_or_else(|| invalid("A get needs a version with an env_name."))?;
    std::fs::create_dir_all(directory).map_err(|cause| files::failure("write", directory, cause))?;
    files::write(&directory.join("name"), &given.env_name, sys::disk::PUBLIC)?;
    if request.destroy {
        return Ok(Response::bare(given.clone()));
    }
    if request.storage.is_some() {
        log.line(storage::DEPRECATION);
    }
    if given.is_plan() {
        write_plan(request, given, directory)?;
        if request.storage.is_none()
            && let Err(failure) = write_state(request, &given.env_name, directory)
        {
            log.line(format_args!("No metadata file is written for this plan. {failure}"));
        }
        return Ok(Response::bare(given.clone()));
    }
    if request.output_planfile {
        log.line("No plan.json is written, because this version is not a plan's.");
    }
    let (version, outputs) = write_state(request, &given.env_name, directory)?;
    Ok(Response::new(version, outputs.shown(), host))
}

fn write_state(request: &Request, name: &str, directory: &Path) -> Result<(Version, Outputs)> {
    let Some((version, document)) = find_state(request, name)? else {
        let detail = format!(
            "There is no state for {name:?}. After a put that destroys it, set `get_params: {{action: destroy}}`."
        );
        return Err(error("The environment does not exist", detail));
    };
    let outputs = Outputs::read(&document, request.output_module.as_deref())?;
    files::write(&directory.join("metadata"), outputs.to_json() + "\n", sys::disk::PUBLIC)?;
    if request.output_statefile {
        let cipher = encrypted::from_environment()?.state;
        let document =
            if cipher.seals() { backend::state_bytes(&cipher, &StateFile::parse(&document)?)? } else { document };
        files::write(&directory.join("terraform.tfstate"), document, sys::disk::PUBLIC)?;
    }
    Ok((version, outputs))
}

fn find_state(request: &Request, name: &str) -> Result<Option<(Version, Vec<u8>)>> {
    if request.storage.is_none()
        && let Some(file) = Workspaces::of(request)?.environment(name)?
    {
        return Ok(Some((Version::of_state(name, &file), file.to_bytes())));
    }
    let Some(settings) = request.storage.as_ref().or(request.migrated_from_storage.as_ref()) else { return Ok(None) };
    Ok(Storage::new(settings)?.state(name)?.map(|old| (old.version, old.document)))
}

fn write_plan(request: &Request, given: &Version, directory: &Path) -> Result<()> {
    let checksum = Some(given.plan_checksum.as_str()).filter(|checksum| !checksum.is_empty());
    if let Some(checksum) = checksum {
        files::write(&directory.join("plan_checksum"), checksum, sys::disk::PUBLIC)?;
    }
    if !request.output_planfile {
        return Ok(());
    }
    let stored: Option<StoredPlan> = match &request.storage {
        Some(settings) => Storage::new(settings)?.plan(&given.env_name)?,
        None => Workspaces::of(request)?.plan(&given.env_name)?,
    };
    let stored = stored.ok_or_else(|| stored_plan::missing(&given.env_name))?;
    let passphrase = request.plan_passphrase.as_deref();
    // Whoever reviews this version must not be shown a later plan.
    stored.file(passphrase, checksum)?;
    let json = encrypted::open(&encrypted::from_environment()?.plan, &stored.json(passphrase)?)?;
    files::write(&directory.join("plan.json"), json, sys::disk::PRIVATE)
}
