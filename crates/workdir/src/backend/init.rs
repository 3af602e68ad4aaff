//! The backend's part of `init`: settling which backend the folder uses, and which workspace.

use addrs::Dialect;
use backend::{Backend, CLOUD, DEFAULT_WORKSPACE, Naming, Purpose};
use config::Module;
use cty::Value;
use diag::{Diagnostic, PROGRAM};

use super::declared;
use super::migrate::Migration;
use super::record::Record;
use crate::{Notice, Result, Workdir, is_workspace_name};

/// What `init` is told about the backend.
pub struct BackendRequest<'a> {
    /// Each `-backend-config`: `NAME=VALUE`, or a file of settings.
    pub additions: Vec<&'a str>,
    /// The previous backend is forgotten, and keeps its state.
    pub reconfigure: bool,
    /// The state may be copied from the previous backend.
    pub migrate: bool,
    /// Every question about copying is answered with yes.
    pub force_copy: bool,
}

impl BackendRequest<'_> {
    fn asks_to_copy(&self) -> bool {
        self.migrate || self.force_copy
    }
}

impl Workdir<'_> {
    /// Sets up the backend that the module asks for, moving state there if the user agrees.
    pub fn initialize_backend(&self, module: &Module, request: &BackendRequest<'_>) -> Result<Backend> {
        let record = if request.reconfigure { None } else { Record::read(self)? };
        let block = declared(module)?;
        let is_implied = block.is_none() && record.is_none();
        let has_additions = request.additions.iter().any(|addition| !addition.is_empty());
        let backend = match block {
            Some(_) if has_additions && module.cloud.is_some() => {
                let detail = "-backend-config does not apply to a cloud block. Complete that with TF_CLOUD_HOSTNAME, \
                              TF_CLOUD_ORGANIZATION, TF_CLOUD_PROJECT and TF_WORKSPACE.";
                return Err(Diagnostic::error("Invalid command-line option").detail(detail).into());
            }
            Some(block) => set_up(self, request, module, block, record)?,
            None if !has_additions => unset(self, request, record)?,
            None => {
                let detail = "-backend-config says where the state is, but the configuration has no backend block for it \
                          to complete, so the state in this folder would be used instead. Add one, such as backend \
                          \"s3\" {}, to the terraform block, or leave the option out.";
                return Err(Diagnostic::error("Missing backend configuration").detail(detail).into());
            }
        };
        settle_workspace(self, &backend, is_implied)?;
        Ok(backend)
    }
}

fn set_up(
    workdir: &Workdir<'_>,
    request: &BackendRequest<'_>,
    root: &Module,
    block: &config::Backend,
    record: Option<Record>,
) -> Result<Backend> {
    let (kind, additions) = (&*block.type_name, &request.additions);
    let written = workdir.read_settings(root, block, |reader, diags| reader.written(diags))?;
    let config =
        workdir.read_settings(root, block, |reader, diags| reader.complete(written.clone(), additions, diags))?;
    let is_kept = |record: &&Record| {
        if additions.is_empty() { record.is_current(kind, &written) } else { record.describes(kind, &config) }
    };
    if let Some(record) = record.as_ref().filter(is_kept) {
        let backend = workdir.saved_backend(kind, record.config.get())?;
        // A guess must not cost the other program its record.
        let dialects = if workdir.options.dialect.is_guess() { &Dialect::ALL[..] } else { &[workdir.dialect()] };
        if !record.has_hash(kind, &written, dialects) {
            Record::write(workdir, Some((&backend, &written)))?;
        }
        return Ok(backend);
    }
    let is_first = record.is_none();
    // As in Terraform, a move to `cloud` is offered without an option, and a changed cloud block only chooses anew.
    let previous = match record {
        Some(record) if kind != CLOUD || request.asks_to_copy() => Some(previous(workdir, request, &record)?),
        Some(record) if record.kind != CLOUD => Some(workdir.saved_backend(&record.kind, record.config.get())?),
        _ => None,
    };
    let backend = workdir.configure_backend(kind, ask_for_required(workdir, kind, config)?)?;
    match previous {
        Some(previous) => Migration { workdir, request, from: &previous, to: &backend }.run(false)?,
        None if is_first => adopt(workdir, request, &backend)?,
        None => {}
    }
    // A backend that cannot be reached is not recorded, so that mending its settings needs no -reconfigure.
    backend.workspaces()?;
    Record::write(workdir, Some((&backend, &written)))?;
    workdir.user.notify(Notice::BackendSet(kind));
    Ok(backend)
}

fn unset(workdir: &Workdir<'_>, request: &BackendRequest<'_>, record: Option<Record>) -> Result<Backend> {
    if let Some(record) = record {
        let previous = previous(workdir, request, &record)?;
        Migration { workdir, request, from: &previous, to: &Backend::local_after_migration(&workdir.directory) }
            .run(false)?;
        Record::write(workdir, None)?;
        workdir.user.notify(Notice::BackendUnset(&record.kind));
    } else if !matches!(Record::read(workdir), Ok(None)) {
        Record::write(workdir, None)?;
    }
    Ok(workdir.local_backend())
}

/// The recorded backend, if the user has asked for its state to be copied.
fn previous(workdir: &Workdir<'_>, request: &BackendRequest<'_>, record: &Record) -> Result<Backend> {
    if request.asks_to_copy() {
        return workdir.saved_backend(&record.kind, record.config.get());
    }
    Err(Diagnostic::error("Backend configuration changed")
        .detail(format!(
            "This folder was set up with other settings, for the {:?} backend, and its state may be there. Run \
             \"{PROGRAM} init -migrate-state\" to copy the state, or \"{PROGRAM} init -reconfigure\" to leave it behind.",
            record.kind,
        ))
        .into())
}

/// Offers to move the folder's own state into its first backend.
fn adopt(workdir: &Workdir<'_>, request: &BackendRequest<'_>, backend: &Backend) -> Result<()> {
    Migration { workdir, request, from: &Backend::local_after_migration(&workdir.directory), to: backend }
        .run(backend.keeps_state())?;
    // Terraform's migration leaves an emptied file, so one is suspect only if the state is not in the backend.
    let cipher = workdir.encryption(DEFAULT_WORKSPACE)?.state;
    if let Err(mut emptied) = workdir.local_backend().read_stored(DEFAULT_WORKSPACE, &cipher)
        && matches!(backend.read_stored(DEFAULT_WORKSPACE, &cipher), Ok(None))
    {
        emptied.severity = diag::Severity::Warning;
        workdir.user.note(emptied.into());
    }
    Ok(())
}

fn ask_for_required(workdir: &Workdir<'_>, kind: &str, mut config: Value) -> Result<Value> {
    let schema = backend::schema(kind)?;
    for (name, attribute) in
        schema.attributes.iter().filter(|(_, attribute)| attribute.required && workdir.user.can_answer())
    {
        if config.get_attr(name).is_none_or(Value::is_null) {
            let answer = workdir.ask(name, &attribute.description.text).map_err(|error| {
                Diagnostic::error(format!("Error asking for input to configure backend {kind:?}: {name}: {error}"))
                    .detail("Set it in the backend block, or with -backend-config.")
            })?;
            config = config.with_attr(name, Value::string(answer));
        }
    }
    Ok(config)
}

/// Makes sure that the selected workspace is one that the backend has. Where no backend is named, it is simply made.
fn settle_workspace(workdir: &Workdir<'_>, backend: &Backend, is_implied: bool) -> Result<()> {
    let current = workdir.workspace()?;
    match backend.naming() {
        Naming::Usual if current == DEFAULT_WORKSPACE => return Ok(()),
        Naming::Only(name) => {
            workdir.create_workspace(backend, name, Purpose::Other("init"))?;
            return if current == name { Ok(()) } else { workdir.select_workspace(name) };
        }
        Naming::Usual | Naming::Explicit { .. } => {}
    }
    let Some(names) = backend.workspaces()?.filter(|names| !names.contains(&current)) else { return Ok(()) };
    if is_implied || (workdir.options.workspace.is_some() && names.len() == 1) {
        return workdir.create_workspace(backend, &current, Purpose::Other("init"));
    }
    let missing = || {
        Diagnostic::error(format!("Currently selected workspace {current:?} does not exist"))
            .detail(format!("The backend has these: {}. Select one of them, or create this one.", names.join(", ")))
    };
    let chosen = match names.as_slice() {
        [] => &first_workspace(workdir, backend)?,
        [only] => only,
        _ if !workdir.user.can_answer() => return Err(missing().into()),
        _ => {
            let menu: String = (1..).zip(&names).map(|(number, name)| format!("{number}. {name}\n")).collect();
            let question = format!("The currently selected workspace ({current}) does not exist.");
            let answer =
                workdir.ask(&question, &format!("Enter the number of the one to use.\n\n{menu}")).unwrap_or_default();
            answer.parse().ok().and_then(|number: usize| names.get(number.checked_sub(1)?)).ok_or_else(missing)?
        }
    };
    workdir.select_workspace(chosen)
}

/// For a backend that has none, not even `default`.
fn first_workspace(workdir: &Workdir<'_>, backend: &Backend) -> Result<String> {
    let ask = || workdir.ask("No workspaces found.", "None has the tags. Enter a name to create one that does.").ok();
    let answer = (backend.kind() == CLOUD && workdir.user.can_answer()).then(ask).flatten();
    let name = answer.filter(|name| is_workspace_name(name)).ok_or_else(|| {
        Diagnostic::error("No existing workspaces.")
            .detail(format!("Make one with \"{PROGRAM} workspace new NAME\", or correct the workspaces block."))
    })?;
    workdir.create_workspace(backend, &name, Purpose::Other("init"))?;
    Ok(name)
}
