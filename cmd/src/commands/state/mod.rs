//! `terraform state`, and what its subcommands share.

pub(super) mod identities;
pub(super) mod list;
pub(super) mod mv;
pub(super) mod pull;
pub(super) mod push;
pub(super) mod replace_provider;
pub(super) mod rm;
pub(super) mod show;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use ::state::{State, StateFile};
use addrs::{AbsResource, AbsResourceInstance, InstanceKey, Target};
use backend::{Backend, Purpose, StateFiles, Store};
use config::Module;
use workdir::Workdir;

use crate::command::{Command, Failure};
use crate::context::Context;
use crate::flags::{Args, Flag};

pub(super) static COMMAND: Command = Command {
    name: "state",
    synopsis: "Read and edit the state",
    description: "These commands read the state, and edit it without touching infrastructure. Each edit of a local \
                  state leaves a dated backup beside it.",
    plain_usage: true,
    ..Command::DEFAULT
};

const READ_FLAGS: &[Flag] = &[Flag::text("state", "FILE", "Read this state file instead of the workspace's state.")];

const EDIT_FLAGS: &[Flag] = &[
    Flag::text("state", "FILE", "Edit this state file instead of the workspace's state."),
    Flag::text("backup", "FILE", "Keep the previous local state here instead of in a dated file."),
];

const DRY_RUN: &[Flag] = &[Flag::switch("dry-run", "Only say what would be done.")];

fn no_state() -> Failure {
    Failure::Plain(
        "No state file was found!\n\nThis workspace has no state yet. Run the command where the configuration was \
         applied, select another workspace, or name a file with -state."
            .into(),
    )
}

fn read(cx: &Context, args: &Args) -> Result<StateFile, Failure> {
    let workdir = cx.workdir(args);
    read_plainly(&workdir, &*workdir.load_settings()?)?.ok_or_else(no_state)
}

/// For the commands in which Terraform gives an unreadable state no headline.
pub(super) fn read_plainly(workdir: &Workdir<'_>, root: &Module) -> Result<Option<StateFile>, Failure> {
    let file = workdir.read(&workdir.backend_to_read(root)?, &workdir.workspace()?);
    file.map_err(|diags| Failure::plain("Failed to load state", &diags))
}

/// The backend whose state a command edits. `-state` names a local file whatever backend is configured.
fn edited_backend(workdir: &Workdir<'_>, args: &Args) -> Result<Backend, Failure> {
    let config = workdir.load_config_alone()?;
    let backend = match args.text("state") {
        Some(_) => workdir.local_backend(),
        None => workdir.recorded_backend(Some(&config.module))?,
    };
    with_backup(workdir, backend, args.text("state"), args.text("backup"))
}

/// A run of edits must not overwrite the one backup from before them all, so each has its own.
fn with_backup(
    workdir: &Workdir<'_>,
    backend: Backend,
    file: Option<&str>,
    backup: Option<&str>,
) -> Result<Backend, Failure> {
    let backup = backup.filter(|backup| *backup != "-");
    if !backend.is_local() {
        return if backup.is_some() { Err(workdir::not_local(&backend, "backup").into()) } else { Ok(backend) };
    }
    let path =
        file.map_or_else(|| backend.location(&workdir.workspace()?).map_err(Failure::from), |file| Ok(file.into()))?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let unused = || (now..).map(|time| PathBuf::from(format!("{path}.{time}.backup"))).find(|path| !path.exists());
    let backup = backup.map(PathBuf::from).or_else(unused);
    Ok(backend.with_files(StateFiles { read: file.map(PathBuf::from), write: None, backup }))
}

/// Locks a state that must exist.
fn lock(workdir: &Workdir<'_>, backend: &Backend, operation: &'static str) -> Result<Store, Failure> {
    let store = workdir.lock(backend, &workdir.workspace()?, Purpose::Other(operation))?;
    if store.file().is_some() { Ok(store) } else { Err(no_state()) }
}

/// The instances that the address selects, in order.
fn matching(state: &State, target: &Target) -> Vec<AbsResourceInstance> {
    Finder::new(state).matching(target)
}

/// Looks up any number of addresses, each in a time that depends on what it selects.
struct Finder<'a> {
    state: &'a State,
    /// In an order that keeps each module's descendants next to it, which the state's own does not.
    by_module: OnceCell<Vec<&'a AbsResource>>,
}

impl<'a> Finder<'a> {
    fn new(state: &'a State) -> Self {
        Self { state, by_module: OnceCell::new() }
    }

    fn matching(&self, target: &Target) -> Vec<AbsResourceInstance> {
        let resources = match target {
            Target::Module(_) => self.resources_under(target),
            Target::Resource(resource) => vec![resource],
            Target::Instance(instance) => {
                return self.state.instance(instance).map(|_| instance.clone()).into_iter().collect();
            }
        };
        let found = resources.into_iter().filter_map(|address| self.state.resources.get_key_value(address));
        found.flat_map(|(address, found)| found.instances.keys().map(|key| address.instance(key.clone()))).collect()
    }

    fn resources_under(&self, target: &Target) -> Vec<&'a AbsResource> {
        let all = self.by_module.get_or_init(|| {
            let mut all: Vec<_> = self.state.resources.keys().collect();
            all.sort_by_key(|address| address.module.steps());
            all
        });
        let start = all.partition_point(|address| address.module.steps() < target.module().steps());
        let is_under = |address: &&AbsResource| target.contains(&address.instance(InstanceKey::None));
        let mut found: Vec<_> = all[start..].iter().copied().take_while(is_under).collect();
        found.sort();
        found
    }
}
