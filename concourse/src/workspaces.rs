//! Environments as the workspaces of a backend, each with room for a plan in the workspace `NAME-plan`.

use std::path::Path;
use std::time::Duration;

use backend::{Backend, DEFAULT_WORKSPACE, OpenOptions, Purpose, Store};
use diag::Diagnostics;
use encryption::Encryption;
use state::StateFile;

use crate::log::Log;
use crate::stored_plan::StoredPlan;
use crate::{Request, Result, encrypted, error, invalid};

const PURPOSE: Purpose = Purpose::Other("concourse");

pub(crate) struct Workspaces {
    pub backend: Backend,
    pub encryption: Encryption,
}

/// A name as a workspace has it: trimmed, with hyphens for spaces.
pub(crate) fn normalize(name: &str) -> Result<String> {
    let name = name.trim().replace(' ', "-");
    if name.is_empty() || name.contains(|c: char| c == '/' || c.is_control()) {
        return Err(invalid(format!("{name:?} cannot name an environment: it must be one word, with no slash.")));
    }
    Ok(name)
}

impl Workspaces {
    pub(crate) fn of(request: &Request) -> Result<Self> {
        match (&request.backend_type, &request.backend_config) {
            (Some(kind), Some(settings)) => Self::new(kind, &serde_json::to_string(settings).unwrap_or_default()),
            _ => Err(invalid("Both source.backend_type and source.backend_config are required.")),
        }
    }

    pub(crate) fn new(kind: &str, settings: &str) -> Result<Self> {
        let unsuitable =
            |problem: String| invalid(format!("backend_config does not suit the {kind:?} backend: {problem}."));
        let settings =
            cty::json::decode_plain(settings.as_bytes()).map_err(|problem| unsuitable(problem.with_path()))?;
        let settings = backend::coerce(&backend::schema(kind)?, &settings).map_err(unsuitable)?;
        Ok(Self { backend: Backend::new(kind, settings, Path::new(""))?, encryption: encrypted::from_environment()? })
    }

    /// A backend without workspaces has the default one alone.
    pub(crate) fn names(&self) -> Result<Vec<String>> {
        Ok(self.backend.workspaces()?.unwrap_or_else(|| vec![DEFAULT_WORKSPACE.into()]))
    }

    pub(crate) fn exists(&self, name: &str) -> Result<bool> {
        Ok(self.names()?.iter().any(|other| other == name))
    }

    /// `None` if there is no such workspace, or it has no state yet.
    pub(crate) fn read(&self, name: &str) -> Result<Option<StateFile>> {
        if self.exists(name)? { Ok(self.backend.read_stored(name, &self.encryption.state)?) } else { Ok(None) }
    }

    /// As [`Self::read`], where a workspace that holds a plan is no environment.
    pub(crate) fn environment(&self, name: &str) -> Result<Option<StateFile>> {
        Ok(self.read(name)?.filter(|file| !StoredPlan::is_plan(&file.state)))
    }

    /// Works on a workspace under its lock. Another build holds these locks only for a moment, so they are waited for.
    pub(crate) fn change(&self, name: &str, log: &Log, work: impl FnOnce(&mut Store) -> Result<()>) -> Result<()> {
        let options = OpenOptions { lock_timeout: Duration::from_secs(30), ..OpenOptions::new(PURPOSE) };
        log.attempt(|diags| {
            let mut store = self.backend.open(name, &self.encryption.state, &options, diags)?;
            diags.report(work(&mut store));
            store.close(diags);
            Some(())
        })
    }

    /// Stores the results in a dead command's journal. It takes no lock, since that command may have left its own.
    pub(crate) fn recover(self, name: &str, data_dir: &Path, log: &Log) -> Result<()> {
        let options = OpenOptions { lock: false, ..OpenOptions::new(PURPOSE) };
        log.attempt(|diags| {
            self.backend.with_data_dir(data_dir).open(name, &self.encryption.state, &options, diags).map(drop)
        })
    }

    pub(crate) fn delete(&self, name: &str, log: &Log) -> Result<()> {
        if name == DEFAULT_WORKSPACE {
            return Ok(());
        }
        self.change(name, log, |store| Ok(self.backend.delete_workspace(name, store, true)?))
    }

    pub(crate) fn plan(&self, name: &str) -> Result<Option<StoredPlan>> {
        Ok(self.read(&plan_workspace(name))?.map(|file| file.state).filter(StoredPlan::is_plan).map(StoredPlan))
    }

    /// Fails if a plan could be stored only by overwriting an environment.
    pub(crate) fn check_room_for_plan(&self, name: &str) -> Result<()> {
        if self.backend.workspaces()?.is_none() {
            let kind = self.backend.kind();
            return Err(error(NO_ROOM, format!("A plan is kept in a workspace, and the {kind:?} backend has none.")));
        }
        self.environment(&plan_workspace(name))?.map_or(Ok(()), |_| Err(occupied(name)))
    }

    pub(crate) fn store_plan(&self, name: &str, plan: StoredPlan, log: &Log) -> Result<()> {
        self.change(&plan_workspace(name), log, |store| {
            if !store.state().is_empty() && !StoredPlan::is_plan(store.state()) {
                return Err(occupied(name));
            }
            let file = match store.file() {
                Some(earlier) => earlier.successor(plan.0),
                None => StateFile::new(plan.0),
            };
            Ok(store.push(file)?)
        })
    }

    /// Leaves the workspace alone unless it holds a plan.
    pub(crate) fn delete_plan(&self, name: &str, log: &Log) -> Result<()> {
        self.plan(name)?.map_or(Ok(()), |_| self.delete(&plan_workspace(name), log))
    }
}

const NO_ROOM: &str = "The plan cannot be stored";

fn plan_workspace(name: &str) -> String {
    format!("{name}-plan")
}

fn occupied(name: &str) -> Diagnostics {
    error(
        NO_ROOM,
        format!(
            "It belongs in the workspace {:?}, which is an environment. Rename one of the two.",
            plan_workspace(name)
        ),
    )
}
