//! Puts that involve old storage: moving state out of it, or running on a local copy of it.

use backend::DEFAULT_WORKSPACE;
use encryption::Cipher;
use state::StateFile;

use super::operations::{Environment, Failure};
use super::{Put, inputs, names};
use crate::files;
use crate::log::Log;
use crate::outputs::Outputs;
use crate::protocol::{Response, Version};
use crate::storage::{self, MIGRATED, PLAN, STATE, Storage, TAINTED};
use crate::workspaces::Workspaces;
use crate::{Result, error};

/// Makes a workspace of the environment's old state, if it has any. The old file goes last, so no crash loses it.
pub(super) fn migrate(
    storage: &Storage,
    workspaces: &Workspaces,
    name: &str,
    keep_copy: bool,
    log: &Log,
) -> Result<()> {
    let Some(old) = storage.state(name)? else { return Ok(()) };
    let file = StateFile::parse(&old.document)?;
    log.line(format_args!("Moving {name}{} from the old storage into the backend.", old.suffix));
    workspaces.change(name, log, |store| match store.file() {
        // An earlier move got this far.
        Some(stored) if stored.lineage == file.lineage && stored.state.is_same(&file.state) => Ok(()),
        Some(stored) if !stored.state.is_empty() => Err(error(
            "The environment has two states",
            format!(
                "The workspace {name:?} exists already, and the old storage has {name}{}. Remove the wrong one.",
                old.suffix
            ),
        )),
        _ => Ok(store.push(file.clone())?),
    })?;
    if keep_copy {
        storage.put(name, MIGRATED, &old.document)?;
    }
    storage.delete(name, old.suffix)
}

/// A put with `storage` alone.
pub(super) fn run(mut put: Put, storage: &Storage) -> Result<Response> {
    let (request, host, log) = (put.request, put.host, put.log);
    log.line(storage::DEPRECATION);
    let name = &names::choose(request, put.directory, |name| Ok(storage.state(name)?.is_some()))?;
    log.line(format_args!("Environment: {name}"));
    let path = put.private.join("terraform.tfstate");
    let old = storage.state(name)?;
    match &old {
        Some(old) => {
            files::write(&path, &old.document, sys::disk::PRIVATE)?;
            put.variables.add_defaults(&Outputs::read(&old.document, None)?.to_json(), put.private)?;
        }
        None if request.destroy => {
            return Err(error("The environment does not exist", format!("There is no state for {name:?} to destroy.")));
        }
        None => {}
    }
    let (imports, plan) =
        (inputs::imports(request, put.directory)?, put.plan_to_run(name, &Cipher::default(), || storage.plan(name))?);
    let settings = serde_json::json!({ "path": path.to_string_lossy() }).to_string();
    let local = Workspaces::new("local", &settings)?;
    let mut environment = Environment::start(put, &local, &settings, DEFAULT_WORKSPACE, name, plan, imports)?;

    if request.plan_only {
        let (stored, checksum) = environment.plan()?;
        storage.put(name, PLAN, &StateFile::new(stored.0).to_bytes())?;
        return Ok(Response::new(Version::of_plan(name, checksum), Vec::new(), host));
    }
    let check_unchanged = || {
        if storage.state(name)?.map(|now| now.document).as_ref() == old.as_ref().map(|old| &old.document) {
            return Ok(());
        }
        Err(error("Failed to use the old storage", "Another run has stored a state since this one read it."))
    };
    let delete = |suffixes: &[&str]| suffixes.iter().try_for_each(|suffix| storage.delete(name, suffix));
    let remove = || check_unchanged().and_then(|()| delete(&[STATE, TAINTED, PLAN]));
    let upload = |suffix, document: &[u8]| {
        check_unchanged().and_then(|()| storage.put(name, suffix, document)).inspect_err(|_| rescue(document, log))?;
        delete(&[if suffix == STATE { TAINTED } else { STATE }])
    };
    match environment.change() {
        Ok(None) => remove().map(|()| Response::new(Version::named(name), Vec::new(), host)),
        Ok(Some(file)) => {
            let document = file.to_bytes();
            upload(STATE, &document).and_then(|()| delete(&[PLAN]))?;
            let version = storage.state(name)?.map_or_else(|| Version::named(name), |stored| stored.version);
            Ok(Response::new(version, Outputs::read(&document, None)?.shown(), host))
        }
        Err(Failure { mut diags, destroyed: true }) => {
            diags.report(remove());
            Err(diags)
        }
        Err(Failure { mut diags, .. }) => {
            // This takes in the journal of a command that was killed.
            let left = log.attempt(|diags| {
                let left = local.backend.read(DEFAULT_WORKSPACE, &local.encryption.state, diags);
                diags.report(left)
            });
            let before = old.as_ref().and_then(|old| StateFile::parse(&old.document).ok());
            let is_changed = |left: &StateFile| before.is_none_or(|before| !before.state.is_same(&left.state));
            if let Some(left) = diags.report(left).flatten().filter(is_changed) {
                diags.report(upload(TAINTED, &left.to_bytes()));
            }
            Err(diags)
        }
    }
}

/// Concourse keeps a failed build's container for a while, and this is the only other copy.
fn rescue(document: &[u8], log: &Log) {
    match files::write("errored.tfstate".as_ref(), document, sys::disk::PRIVATE) {
        Ok(()) => log.line("The state could not be uploaded. It is in errored.tfstate in the root module: fetch it with fly intercept."),
        Err(failure) => log.line(format_args!("The state could be neither uploaded nor saved. {failure}")),
    }
}
