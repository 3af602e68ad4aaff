//! A folder's backend: finding it, setting it up, and working on state through it.

mod init;
mod migrate;
mod naming;
mod record;
mod remote_state;
mod settings;
mod shape;
mod state_files;
mod store;

use backend::{Backend, Host};
use config::Module;
use diag::{Diagnostic, PROGRAM};
use install::CliConfig;

pub use self::init::BackendRequest;
use self::record::Record;
pub(crate) use self::remote_state::RemoteStates;
pub use self::settings::check_backend_type;
use self::settings::declared;
pub(crate) use self::state_files::with_state_options;
pub use self::state_files::{StateOptions, not_local};
use crate::{Result, Workdir};

impl Workdir<'_> {
    /// The initialised backend, with the options about state files applied.
    pub fn backend(&self, root: &Module) -> Result<Backend> {
        Ok(with_state_options(self.recorded_backend(Some(root))?, &self.options.state_files)?)
    }

    /// For work that only reads, `-state` may name an existing file whatever backend is configured.
    pub fn backend_to_read(&self, root: &Module) -> Result<Backend> {
        let files = &self.options.state_files;
        match files.get("state").filter(|file| self.directory.join(file).exists()) {
            Some(_) => Ok(with_state_options(self.local_backend(), files)?),
            None => self.backend(root),
        }
    }

    /// The backend of a configuration that names none.
    pub fn local_backend(&self) -> Backend {
        Backend::local(&self.directory)
    }

    /// The backend that `init` recorded. Given the root module, this checks that the module still asks for that one.
    pub fn recorded_backend(&self, module: Option<&Module>) -> Result<Backend> {
        let record = Record::read(self)?;
        if let Some(module) = module {
            let reason = match (declared(module)?, &record) {
                (None, None) => None,
                (None, Some(record)) => {
                    Some(format!("The {:?} backend has been removed from the configuration", record.kind))
                }
                (Some(block), None) => {
                    Some(format!("The {:?} backend has not been set up in this folder", block.type_name))
                }
                (Some(block), Some(record)) => {
                    let written = self.read_settings(module, block, |reader, diags| reader.written(diags))?;
                    (!record.is_current(&block.type_name, &written)).then(|| "The backend block has changed".into())
                }
            };
            if let Some(reason) = reason {
                return Err(Diagnostic::error("Backend initialization required, please run \"terraform init\"")
                    .detail(format!(
                        "{reason}, so it is not certain where the state is. Run \"{PROGRAM} init\". If the backend has \
                     changed, add -migrate-state to copy the state to the new one, or -reconfigure to leave it behind."
                    ))
                    .into());
            }
        }
        record.map_or_else(|| Ok(self.local_backend()), |record| self.saved_backend(&record.kind, record.config.get()))
    }

    /// The host of the module's `remote` backend or `cloud` block, as `init` is about to set it up. Mistakes are left to that.
    pub fn remote_host(&self, module: &Module, additions: &[&str]) -> Option<String> {
        let block = declared(module).ok()??;
        let kind = &*block.type_name;
        // Other kinds are not evaluated, since that might ask for variables.
        backend::remote_host(kind, &cty::Value::empty_object())?;
        let written = self.read_settings(module, block, |reader, diags| reader.written(diags)).ok()?;
        let config = match Record::read(self).ok()?.filter(|it| additions.is_empty() && it.is_current(kind, &written)) {
            Some(record) => settings::decode(kind, record.config.get()).ok()?,
            None => {
                self.read_settings(module, block, |reader, diags| reader.complete(written, additions, diags)).ok()?
            }
        };
        backend::remote_host(kind, &config)
    }

    /// The backend with the [`Backend::kind`] and [`Backend::config_json`] that were stored, as in a saved plan.
    pub(crate) fn saved_backend(&self, kind: &str, config_json: &str) -> Result<Backend> {
        self.configure_backend(kind, settings::decode(kind, config_json)?)
    }

    fn configure_backend(&self, kind: &str, config: cty::Value) -> Result<Backend> {
        let hosts = |name: &str| host(self.user.cli_config(), name);
        Ok(Backend::with_hosts(kind, config, &self.directory, &hosts)?.with_data_dir(&self.data_dir()))
    }
}

fn host(cli: &CliConfig, name: &str) -> std::result::Result<Host, String> {
    let known = name
        .parse()
        .and_then(|name| Ok(Host { token: cli.credentials.token(&name)?, services: cli.hosts.get(&name).cloned() }));
    known.map_err(|error: install::Error| error.to_string())
}
