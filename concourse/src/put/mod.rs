//! `out`: plans, applies or destroys one environment.

mod agent;
mod inputs;
mod legacy;
mod names;
mod operations;
mod source;

use std::path::Path;

use encryption::Cipher;
use plan::SavedPlan;

use self::agent::Agent;
use self::inputs::Variables;
use self::operations::{Environment, Failure};
use self::source::Source;
use crate::log::Log;
use crate::outputs::Outputs;
use crate::protocol::{Response, Version};
use crate::storage::Storage;
use crate::stored_plan::{self, StoredPlan};
use crate::terraform::Terraform;
use crate::workspaces::Workspaces;
use crate::{Host, Request, Result, encrypted, error, files, invalid};

/// What every kind of put works with.
struct Put<'a> {
    request: &'a Request,
    host: &'a Host<'a>,
    log: &'a Log<'a>,
    /// The folder of the step's inputs.
    directory: &'a Path,
    private: &'a Path,
    terraform: Terraform<'a>,
    source: Source,
    variables: Variables,
}

pub(crate) fn run(request: &Request, directory: &Path, host: &Host, log: &Log) -> Result<Response> {
    check_fields(request)?;
    let directory = &std::path::absolute(directory).map_err(|cause| files::failure("read", directory, cause))?;
    let mut terraform = Terraform::new(host.executable.clone(), log)?;
    let folder = sys::disk::private_temp_folder("tuff-put-");
    let folder = folder.map_err(|cause| files::failure("write", &std::env::temp_dir(), cause))?;
    let private = folder.path();
    let variables = Variables::read(request, directory, private)?;
    let agent = request.private_key.as_ref().map(|key| Agent::start(key, private)).transpose()?;
    terraform.environment.extend(agent.iter().map(|agent| ("SSH_AUTH_SOCK".into(), agent.socket.clone().into())));

    let mut source = Source::enter(request, directory)?;
    request.override_files.iter().try_for_each(|file| source.place(&directory.join(file), None))?;
    for given in &request.module_override_files {
        if request.storage.is_some() {
            log.line(format_args!("Warning: with source.storage, the module override {:?} is not used.", given.src));
        } else {
            source.place(&directory.join(&given.src), Some(&directory.join(&given.dst)))?;
        }
    }
    encrypted::check(request)?;
    let put = Put { request, host, log, directory, private, terraform, source, variables };
    match &request.storage {
        Some(settings) => legacy::run(put, &Storage::new(settings)?),
        None => put.on_backend(),
    }
}

fn check_fields(request: &Request) -> Result<()> {
    let holds_to_checksum = request.plan_checksum.is_some() || request.plan_checksum_file.is_some();
    if request.backend_type.as_deref() == Some("local") {
        Err(invalid("The local backend would lose the state with the build's container. Choose another backend_type."))
    } else if holds_to_checksum && !request.runs_plan() {
        Err(invalid("plan_checksum and plan_checksum_file are for a put that applies a stored plan, with plan_run."))
    } else if request
        .module_override_files
        .iter()
        .any(|given| given.src.as_os_str().is_empty() || given.dst.as_os_str().is_empty())
    {
        Err(invalid("Each of module_override_files needs both src and dst."))
    } else {
        Ok(())
    }
}

impl Request {
    /// `plan_run` may be set in `source`, for every put but the one that plans.
    fn runs_plan(&self) -> bool {
        self.plan_run && !self.plan_only
    }
}

impl<'a> Put<'a> {
    fn on_backend(self) -> Result<Response> {
        let (request, host, log) = (self.request, self.host, self.log);
        let workspaces = Workspaces::of(request)?;
        let storage = request.migrated_from_storage.as_ref().map(Storage::new).transpose()?;
        let is_stored =
            |name: &str| storage.as_ref().map_or(Ok(false), |storage| storage.state(name).map(|old| old.is_some()));
        let name = names::choose(request, self.directory, |name| Ok(workspaces.exists(name)? || is_stored(name)?))?;
        log.line(format_args!("Environment: {name}"));
        if workspaces.read(&name)?.is_some_and(|file| StoredPlan::is_plan(&file.state)) {
            return Err(error(
                "The name is taken",
                format!("The workspace {name:?} holds another environment's plan."),
            ));
        }
        let imports = inputs::imports(request, self.directory)?;
        let plan = self.plan_to_run(&name, &workspaces.encryption.plan, || workspaces.plan(&name))?;
        if request.plan_only {
            workspaces.check_room_for_plan(&name)?;
        }
        if let Some(storage) = &storage {
            legacy::migrate(storage, &workspaces, &name, !request.destroy || request.plan_only, log)?;
        }
        if request.destroy && !workspaces.exists(&name)? {
            return Err(error("The environment does not exist", format!("There is no workspace {name:?} to destroy.")));
        }
        let settings = serde_json::to_string(&request.backend_config).unwrap_or_default();
        let mut environment = Environment::start(self, &workspaces, &settings, &name, &name, plan, imports)?;

        if request.plan_only {
            let (stored, checksum) = environment.plan()?;
            workspaces.store_plan(&name, stored, log)?;
            return Ok(Response::new(Version::of_plan(&name, checksum), Vec::new(), host));
        }
        let remove = || workspaces.delete(&name, log).and_then(|()| workspaces.delete_plan(&name, log));
        match environment.change() {
            Ok(None) => remove().map(|()| Response::new(Version::named(&name), Vec::new(), host)),
            Ok(Some(file)) => {
                workspaces.delete_plan(&name, log)?;
                Ok(Response::new(Version::of_state(&name, &file), Outputs::read(&file.to_bytes(), None)?.shown(), host))
            }
            Err(Failure { mut diags, destroyed }) => {
                diags.report(if destroyed { remove() } else { Ok(()) });
                Err(diags)
            }
        }
    }

    /// The stored plan, if this put is to apply one, once it has passed every check that needs no provider.
    fn plan_to_run(
        &self,
        name: &str,
        cipher: &Cipher,
        fetch: impl FnOnce() -> Result<Option<StoredPlan>>,
    ) -> Result<Option<SavedPlan>> {
        let request = self.request;
        if !request.runs_plan() {
            return Ok(None);
        }
        let from_file =
            request.plan_checksum_file.as_ref().map(|file| files::read(&self.directory.join(file))).transpose()?;
        let expected = from_file.as_deref().or(request.plan_checksum.as_deref()).map(str::trim);
        // A destroy ignores `plan_run`, unless the stored plan is the one for that destroy or a checksum demands one.
        let plain_destroy = request.destroy && expected.is_none();
        let stored = match fetch()? {
            None if plain_destroy => return Ok(None),
            stored => stored.ok_or_else(|| stored_plan::missing(name))?,
        };
        let plan = encrypted::read_plan(cipher, &stored.file(request.plan_passphrase.as_deref(), expected)?)?;
        match plan.plan.mode {
            plan::Mode::Destroy => Ok(Some(plan)),
            _ if plain_destroy => Ok(None),
            _ if request.destroy => Err(invalid("action is destroy, but the stored plan is not a plan to destroy.")),
            _ => Ok(Some(plan)),
        }
    }
}
