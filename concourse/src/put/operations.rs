//! The commands that a put runs on an initialised root module.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use addrs::{AbsResourceInstance, ResourceMode};
use backend::DEFAULT_WORKSPACE;
use diag::Diagnostics;
use encryption::{Cipher, Stamp};
use plan::SavedPlan;
use state::{State, StateFile};

use super::Put;
use super::inputs::Variables;
use super::source::DATA_DIR;
use crate::activity::Activity;
use crate::encrypted::{plan_bytes, read_plan};
use crate::files;
use crate::stored_plan::{self, StoredPlan};
use crate::terraform::Invocation;
use crate::workspaces::Workspaces;
use crate::{Result, error, invalid};

pub(super) type Imports = BTreeMap<AbsResourceInstance, String>;

pub(super) struct Environment<'a> {
    put: Put<'a>,
    workspaces: &'a Workspaces,
    workspace: &'a str,
    /// The stored plan to apply, if there is to be one.
    plan: Option<SavedPlan>,
    imports: Imports,
}

pub(super) struct Failure {
    pub diags: Diagnostics,
    /// Whether `delete_on_failure` has left nothing of the environment.
    pub destroyed: bool,
}

impl From<Diagnostics> for Failure {
    fn from(diags: Diagnostics) -> Self {
        Self { diags, destroyed: false }
    }
}

fn words(words: &[&str]) -> Vec<OsString> {
    words.iter().map(OsString::from).collect()
}

impl<'a> Environment<'a> {
    /// Runs init with the backend's `settings`, and makes the workspace if it is new. `name` is for `var.env_name`.
    pub(super) fn start(
        mut put: Put<'a>,
        workspaces: &'a Workspaces,
        settings: &str,
        workspace: &'a str,
        name: &str,
        plan: Option<SavedPlan>,
        imports: Imports,
    ) -> Result<Self> {
        put.variables.environment.push(("TF_VAR_env_name".into(), name.into()));
        put.source.impose_backend(workspaces.backend.kind(), put.private)?;
        if let Some(plan) = &plan {
            if plan.origin.workspace != workspace {
                return Err(error(
                    "The stored plan cannot be used",
                    format!("It was made for {:?}.", plan.origin.workspace),
                ));
            }
            put.source.use_lock_file(&plan.attachments.lock_file)?;
            put.terraform.environment.push(("TUFF_DIALECT".into(), plan.plan.dialect.to_string().into()));
        }
        let settings_file = put.private.join("backend.json");
        files::write(&settings_file, settings, sys::disk::PRIVATE)?;
        let mut init = words(&["init", "-input=false", "-backend-config"]);
        init.push(settings_file.into());
        init.extend(put.request.plugin_dir.iter().map(|folder| format!("-plugin-dir={folder}").into()));
        init.extend(put.variables.options.iter().cloned());
        // Init installs what the workspace's state needs too, so it must be given the workspace if there is one.
        let exists = workspaces.exists(workspace)?;
        let mut environment = put.variables.environment.clone();
        environment.push(("TF_WORKSPACE".into(), if exists { workspace } else { DEFAULT_WORKSPACE }.into()));
        put.terraform.run(&Invocation {
            arguments: init,
            environment: environment.clone(),
            ..Invocation::default()
        })?;
        if !exists {
            environment.pop();
            let arguments = words(&["workspace", "select", "-or-create", "--", workspace]);
            put.terraform.run(&Invocation { arguments, environment, ..Invocation::default() })?;
        }
        put.terraform.environment.push(("TF_WORKSPACE".into(), workspace.into()));
        Ok(Self { put, workspaces, workspace, plan, imports })
    }

    /// A command with the put's options and these variables. Operands can be added after it.
    fn command(&self, start: &[&str], variables: &Variables) -> Invocation<'static> {
        let request = self.put.request;
        let mut arguments = words(start);
        arguments.push("-input=false".into());
        arguments.extend(request.lock_timeout.iter().map(|timeout| format!("-lock-timeout={timeout}").into()));
        arguments.extend(request.parallelism.iter().map(|number| format!("-parallelism={number}").into()));
        arguments.extend(variables.options.iter().cloned());
        Invocation { arguments, environment: variables.environment.clone(), ..Invocation::default() }
    }

    /// As [`Self::command`], for one that changes objects and so has to tell which.
    fn changing(&self, start: &[&str], variables: &Variables) -> Invocation<'static> {
        let mut command = self.command(start, variables);
        command.arguments.extend(["-json-into".into(), self.events_file().into()]);
        command
    }

    fn plan_cipher(&self) -> &Cipher {
        &self.workspaces.encryption.plan
    }

    fn events_file(&self) -> PathBuf {
        self.put.private.join("events.jsonl")
    }

    fn state(&self) -> Result<StateFile> {
        let empty = || StateFile { lineage: String::new(), serial: 0, ..StateFile::new(State::default()) };
        Ok(self.workspaces.read(self.workspace)?.unwrap_or_else(empty))
    }

    fn pending_imports(&self) -> Result<Vec<(&AbsResourceInstance, &String)>> {
        let state = if self.imports.is_empty() { State::default() } else { self.state()?.state };
        let (done, pending): (Vec<_>, _) =
            self.imports.iter().partition(|(address, _)| state.instance(address).is_some());
        done.iter().for_each(|(address, _)| {
            self.put.log.line(format_args!("Skipping the import of {address}, which is in the state."))
        });
        Ok(pending)
    }

    /// Makes a plan to store, and its checksum. Imports become part of the plan, so the state does not change.
    pub(super) fn plan(&mut self) -> Result<(StoredPlan, String)> {
        let request = self.put.request;
        let block =
            |(address, id): (_, &String)| format!("import {{\n  to = {address}\n  id = {}\n}}\n", syntax::quote(id));
        let blocks: String = self.pending_imports()?.into_iter().map(block).collect();
        if request.destroy && !blocks.is_empty() {
            return Err(invalid(
                "A plan to destroy cannot import. Apply the imports first, or leave out import_files.",
            ));
        } else if !blocks.is_empty() {
            self.put.source.add_imports(&blocks)?;
        }
        let mut plan = self.make_plan(&words(if request.destroy { &["-destroy"] } else { &[] }))?;
        let show = Invocation {
            arguments: words(&["show", "-json", "-"]),
            input: &plan_bytes(self.plan_cipher(), &plan)?,
            capture: true,
            ..Invocation::default()
        };
        let json = self.plan_cipher().seal(self.put.terraform.run(&show)?, Stamp::default())?;
        // The backend's credentials are not stored. The put that applies the plan has its own, which may be newer.
        plan.origin.backend_config.clear();
        let file = plan_bytes(self.plan_cipher(), &plan)?;
        Ok((StoredPlan::seal(&file, &json, request.plan_passphrase.as_deref())?, stored_plan::checksum(&file)))
    }

    fn make_plan(&self, options: &[OsString]) -> Result<SavedPlan> {
        let mut command = self.command(&["plan", "-out=-"], &self.put.variables);
        command.arguments.extend_from_slice(options);
        read_plan(self.plan_cipher(), &self.put.terraform.run(&Invocation { capture: true, ..command })?)
    }

    fn apply_plan(&self, mut plan: SavedPlan) -> Result<()> {
        plan.origin.backend = self.workspaces.backend.kind().into();
        plan.origin.backend_config = self.workspaces.backend.config_json();
        let variables =
            self.put.variables.only(&plan.plan.apply_time_variables, &self.put.request.vars, self.put.private)?;
        let mut command = self.changing(&["apply"], &variables);
        command.arguments.push("-".into());
        self.put.terraform.run(&Invocation { input: &plan_bytes(self.plan_cipher(), &plan)?, ..command }).map(drop)
    }

    fn apply_directly(&self, verb: &str) -> Result<()> {
        self.put.terraform.run(&self.changing(&[verb, "-auto-approve"], &self.put.variables)).map(drop)
    }

    fn import(&self) -> Result<()> {
        self.pending_imports()?.into_iter().try_for_each(|(address, id)| {
            let mut command = self.command(&["import"], &self.put.variables);
            command.arguments.extend(words(&["--", &address.to_string(), id]));
            self.put.terraform.run(&command).map(drop)
        })
    }

    /// Applies or destroys. Returns the new state, or `None` if the environment is destroyed and is to be removed.
    pub(super) fn change(&mut self) -> Result<Option<StateFile>, Failure> {
        let (request, plan) = (self.put.request, self.plan.take());
        if plan.is_none() {
            self.import()?;
        }
        let before = if request.delete_on_failure { self.state()?.state } else { State::default() };
        let outcome = match plan {
            Some(plan) => self.apply_plan(plan),
            None => self.apply_directly(if request.destroy { "destroy" } else { "apply" }),
        };
        match outcome {
            Ok(()) if request.destroy => self.check_destroyed().map(|()| None).map_err(Failure::from),
            Ok(()) => Ok(Some(self.state()?)),
            Err(mut diags) => {
                diags.report(self.store_journal());
                let activity = Activity::read(&self.events_file());
                let cleans_up = request.delete_on_failure && !request.destroy && !self.put.terraform.is_aborted();
                if cleans_up && !activity.began {
                    self.put.log.line("The apply changed nothing, so delete_on_failure destroys nothing.");
                }
                let destroyed =
                    cleans_up && activity.began && diags.report(self.undo(&before, &activity)) == Some(true);
                Err(Failure { diags, destroyed })
            }
        }
    }

    /// A command that was killed, as for want of memory, leaves a journal, and no later build has this folder.
    fn store_journal(&self) -> Result<()> {
        let data_dir = self.put.private.join(DATA_DIR);
        let mut files = std::fs::read_dir(&data_dir).into_iter().flatten().flatten();
        if files.any(|file| file.path().extension().is_some_and(|extension| extension == "journal")) {
            Workspaces::of(self.put.request)?.recover(self.workspace, &data_dir, self.put.log)?;
        }
        Ok(())
    }

    /// A destroy that `TF_CLI_ARGS` narrowed with `-target` must not cost the rest of the state.
    fn check_destroyed(&self) -> Result<()> {
        match managed(&self.state()?.state).next() {
            None => Ok(()),
            Some(address) => Err(error(
                "The environment is not empty",
                format!("It is kept, because its state still has {address}."),
            )),
        }
    }

    /// Destroys what a failed apply made, and nothing that was there before. Returns whether that was everything.
    fn undo(&self, before: &State, activity: &Activity) -> Result<bool> {
        let is_new = |address: &AbsResourceInstance| {
            before.instance(address).is_none() && activity.creating.contains(&address.to_string())
        };
        let (made, older): (Vec<_>, Vec<_>) = managed(&self.state()?.state).partition(is_new);
        if older.is_empty() && managed(before).next().is_none() {
            self.put.log.line("The apply failed, so delete_on_failure destroys the environment that it made.");
            self.apply_directly("destroy")?;
            return self.check_destroyed().map(|()| true);
        }
        self.put.log.line(format_args!(
            "The apply failed, so delete_on_failure destroys the {} new objects, and keeps the others.",
            made.len()
        ));
        if made.is_empty() {
            return Ok(false);
        }
        let targets = made.iter().map(|address| OsString::from(format!("-target={address}")));
        let plan = self.make_plan(&Vec::from_iter(targets.chain(["-destroy".into()])))?;
        let is_loss =
            |change: &&plan::Change| !change.is_empty() && is_managed(&change.address) && !is_new(&change.address);
        if let Some(change) = plan.plan.changes.iter().find(is_loss) {
            let detail = format!(
                "That would also destroy {}, which is older than this build. Nothing was destroyed.",
                change.address
            );
            return Err(error("The new objects cannot be destroyed alone", detail));
        }
        self.apply_plan(plan).map(|()| false)
    }
}

fn is_managed(address: &AbsResourceInstance) -> bool {
    address.resource.mode == ResourceMode::Managed
}

fn managed(state: &State) -> impl Iterator<Item = AbsResourceInstance> {
    state.instances().map(|(address, ..)| address).filter(is_managed)
}
