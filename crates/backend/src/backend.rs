//! A configured backend and its workspaces.

use std::path::{Path, PathBuf};

use cty::Value;
use diag::{Diagnostic, Diagnostics};
use encryption::Cipher;
use state::{State, StateFile};

use crate::driver::{Driver, Naming, Slot};
use crate::journals::Journals;
use crate::local::{self, Local, StateFiles};
use crate::options::OpenOptions;
use crate::place::Place;
use crate::remote::{Hosts, NO_HOSTS};
use crate::rescue::Rescues;
use crate::settings::Settings;
use crate::store::Store;
use crate::{codec, inmem, kinds, recovery};

pub const DEFAULT_WORKSPACE: &str = "default";

pub struct Backend {
    kind: &'static str,
    config: Value,
    driver: Box<dyn Driver>,
    data_dir: Option<PathBuf>,
    /// What relative paths start from, and where a state is rescued. Empty for the current folder.
    directory: PathBuf,
    /// The file that is written in place of the workspace's.
    named_file: Option<PathBuf>,
}

impl Backend {
    /// `config` fits the kind's [`crate::schema`], and is wholly known.
    pub fn new(kind: &str, config: Value, directory: &Path) -> Result<Self, Diagnostic> {
        Self::with_hosts(kind, config, directory, NO_HOSTS)
    }

    /// As [`Backend::new`], for a user who has tokens for hosts. Only `remote` and `cloud` ask for one.
    pub fn with_hosts(kind: &str, config: Value, directory: &Path, hosts: Hosts<'_>) -> Result<Self, Diagnostic> {
        let kind = kinds::find(kind)?;
        let driver = (kind.configure)(Settings::new(&config, directory), hosts)
            .map_err(|error| error.diagnostic("Invalid backend configuration"))?;
        Ok(Self { kind: kind.name, config, driver, data_dir: None, directory: directory.into(), named_file: None })
    }

    /// The backend of a configuration that names none: `terraform.tfstate` in the folder.
    pub fn local(directory: &Path) -> Self {
        Self::default_local(directory, false)
    }

    /// As [`Backend::local`], but an empty file is no state even beside a backup: Terraform's migration leaves that.
    pub fn local_after_migration(directory: &Path) -> Self {
        Self::default_local(directory, true)
    }

    fn default_local(directory: &Path, trusts_empty: bool) -> Self {
        let config = (local::KIND.schema)().empty_value();
        let mut driver = Box::new(Local::new(Settings::new(&config, directory), StateFiles::default()));
        driver.trusts_empty = trusts_empty;
        Self { kind: local::KIND.name, config, driver, data_dir: None, directory: directory.into(), named_file: None }
    }

    /// Overrides the files of a local backend, for every workspace. Other backends have no files, and are unchanged.
    #[must_use]
    pub fn with_files(mut self, files: StateFiles) -> Self {
        if self.is_local() {
            let files = files.under(&self.directory);
            self.named_file = files.write.clone().or_else(|| files.read.clone());
            self.driver = Box::new(Local::new(Settings::new(&self.config, &self.directory), files));
        }
        self
    }

    /// Gives the folder, usually `.terraform`, under which the journals of remote state are kept.
    #[must_use]
    pub fn with_data_dir(self, data_dir: &Path) -> Self {
        Self { data_dir: Some(data_dir.into()), ..self }
    }

    pub fn kind(&self) -> &'static str {
        self.kind
    }

    pub fn is_local(&self) -> bool {
        self.kind == local::KIND.name
    }

    /// False for the backend that forgets whatever it is given.
    pub fn keeps_state(&self) -> bool {
        self.kind != inmem::KIND.name
    }

    /// The settings as a JSON object. They may hold credentials.
    pub fn config_json(&self) -> String {
        // A setting that may have any type is written with its type.
        let json = kinds::schema(self.kind).ok().and_then(|it| cty::json::encode(&self.config, it.implied_type()).ok());
        String::from_utf8_lossy(&json.unwrap_or_default()).into()
    }

    pub fn naming(&self) -> Naming<'_> {
        self.driver.naming()
    }

    /// `default`, if it has one, and then the others in order, or `None` if the backend has no workspaces.
    pub fn workspaces(&self) -> Result<Option<Vec<String>>, Diagnostic> {
        let names = self.driver.workspaces().map_err(|error| error.diagnostic("Failed to get existing workspaces"))?;
        Ok(names.map(|mut names| {
            names.retain(|name| name != DEFAULT_WORKSPACE);
            names.sort();
            names.dedup();
            if self.naming() == Naming::Usual {
                names.insert(0, DEFAULT_WORKSPACE.into());
            }
            names
        }))
    }

    /// Does nothing to a workspace that exists.
    pub fn create_workspace(&self, name: &str, cipher: &Cipher, options: &OpenOptions<'_>, diags: &mut Diagnostics) {
        if let Some(made) = self.driver.create_workspace(name) {
            return diags.extend(made.err().map(|error| error.diagnostic("Failed to create workspace")));
        }
        // A local workspace is its folder, which the lock makes. Elsewhere it is its state.
        let options = OpenOptions { lock: options.lock || self.is_local(), ..options.clone() };
        let Some(mut store) = self.open(name, cipher, &options, diags) else { return };
        if store.file().is_none() && !self.is_local() {
            diags.report(store.push(StateFile::new(State::default())));
        }
        store.close(diags);
    }

    /// Deletes the workspace and its state, whatever that holds. Without `force`, a server may still refuse.
    ///
    /// `store` is the workspace's own, so that no run can take the lock before the state has gone.
    pub fn delete_workspace(&self, name: &str, store: &Store, force: bool) -> Result<(), Diagnostic> {
        let summary = "Failed to delete workspace";
        if name == DEFAULT_WORKSPACE {
            return Err(Diagnostic::error(summary).detail("The default workspace always exists."));
        }
        self.driver.delete_workspace(name, store.slot(), force).map_err(|error| error.diagnostic(summary))
    }

    /// Locks and reads a workspace's state. The results in a dead run's journal are stored, with a warning.
    /// An apply is refused while a rescued state holds objects that this one lacks.
    pub fn open(
        &self,
        workspace: &str,
        cipher: &Cipher,
        options: &OpenOptions<'_>,
        diags: &mut Diagnostics,
    ) -> Option<Store> {
        let place = diags.report(self.place(workspace, cipher))?;
        diags.report(place.slot.admit(options.purpose).map_err(|error| error.diagnostic("Failed to load state")))?;
        let store = Store::open(place, |slot| self.journals(slot), options, diags);
        let store = diags.report(store)?;
        let before = diags.len();
        diags.extend(store.review_rescues(options, |lineage| self.has_lineage(lineage)));
        (!diags.has_errors_since(before)).then_some(store)
    }

    /// Reads a workspace's state without locking or writing. It includes the results in a dead run's journal.
    pub fn read(
        &self,
        workspace: &str,
        cipher: &Cipher,
        diags: &mut Diagnostics,
    ) -> Result<Option<StateFile>, Diagnostic> {
        let place = self.place(workspace, cipher)?;
        let stored = place.load()?;
        Ok(recovery::preview(&place, &self.journals(&*place.slot).existing, stored, diags))
    }

    /// Fails if a journal cannot be read, which [`Backend::read`] only warns of.
    pub fn check_journals(&self, workspace: &str, cipher: &Cipher) -> Result<(), Diagnostic> {
        let place = self.place(workspace, cipher)?;
        recovery::check_usable(&place, &self.journals(&*place.slot).existing)
    }

    /// Reads what the backend itself has, as someone in another folder would.
    pub fn read_stored(&self, workspace: &str, cipher: &Cipher) -> Result<Option<StateFile>, Diagnostic> {
        Ok(self.place(workspace, cipher)?.load()?.map(|(file, _)| file))
    }

    /// Releases a lock that another run left.
    pub fn force_unlock(&self, workspace: &str, id: &str) -> Result<(), Diagnostic> {
        self.slot(workspace)?.unlock(id).map_err(|error| error.diagnostic("Failed to unlock state"))
    }

    /// For a migration, which must not take a state that it may not see for none.
    pub fn check_visible(&self, workspace: &str) -> Result<(), Diagnostic> {
        self.slot(workspace)?.check_visible().map_err(|error| error.diagnostic("Error loading state"))
    }

    /// Where a workspace's state is, in words that tell it from every other place.
    pub fn location(&self, workspace: &str) -> Result<String, Diagnostic> {
        Ok(self.slot(workspace)?.location())
    }

    fn place(&self, workspace: &str, cipher: &Cipher) -> Result<Place, Diagnostic> {
        let (mut slot, named_file) = (self.slot(workspace)?, self.named_file.as_deref());
        let rescues = Rescues::new(&self.directory, workspace, self.kind, &slot.location(), named_file, cipher);
        slot.set_cipher(cipher);
        Ok(Place::new(slot, cipher.clone(), rescues))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>, Diagnostic> {
        // The name becomes part of a path or a key, and must not lead to another.
        if matches!(workspace, "" | "." | "..") || workspace.contains(['/', '\0']) {
            return Err(Diagnostic::error("Invalid workspace name")
                .detail(format!("{workspace:?} cannot name a workspace, since it must serve as one part of a path.")));
        }
        self.driver.slot(workspace).map_err(|error| error.diagnostic("Failed to load state"))
    }

    fn journals(&self, slot: &dyn Slot) -> Journals {
        let data_dir = self.data_dir.as_deref().filter(|_| self.keeps_state());
        Journals::of(slot, self.kind, data_dir, &self.directory)
    }

    /// Whether a workspace's stored state has this lineage.
    fn has_lineage(&self, lineage: &str) -> bool {
        let mut names = self.workspaces().ok().flatten().into_iter().flatten();
        let lineage_of = |name: &str| codec::lineage(&self.slot(name).ok()?.get().ok()??);
        names.any(|name| lineage_of(&name).as_deref() == Some(lineage))
    }
}
