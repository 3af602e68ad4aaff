//! A provisioner that someone has installed by hand, as `terraform-provisioner-NAME` or `…_vVERSION`.

use std::path::PathBuf;
use std::sync::Arc;

use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics};
use lang::schema::Block;
use parking_lot::Mutex;

use super::role::Role;
use super::{Connection, Executable, Target, shape, start_failure};
use crate::wire::{self, Empty, Method, Protocol};
use crate::{PluginOptions, ProviderDiagnostic};

/// One process serves every run. It is started again when it is needed after [`ProvisionerPlugin::shut_down`].
pub struct ProvisionerPlugin {
    executable: Executable,
    connection: Mutex<Option<Arc<Connection>>>,
    schema: Arc<Block>,
}

impl ProvisionerPlugin {
    /// `None` if no folder has one of this name.
    pub(crate) fn load(name: &str, options: &PluginOptions) -> Option<Result<Self, Diagnostic>> {
        let (path, working_directory) = (find(name, &options.provisioner_folders)?, options.working_directory.clone());
        let executable = Executable { path, type_name: name.into(), working_directory, logs: options.logs };
        let mut plugin = Self { executable, connection: Mutex::default(), schema: Arc::new(Block::new()) };
        Some(plugin.fetch_schema().map(|schema| {
            plugin.schema = schema;
            plugin
        }))
    }

    pub fn schema(&self) -> &Arc<Block> {
        &self.schema
    }

    pub fn validate(&self, config: &Value) -> Diagnostics {
        let answer = shape::encode(config, self.schema.implied_type()).and_then(|config| {
            let request = wire::ProvisionRequest { config: Some(config), connection: None };
            self.connection()?.call::<wire::DiagnosticsResponse>(Method::ValidateProvisionerConfig, request)
        });
        answer.map_or_else(Into::into, |answer| relayed(answer.diagnostics).collect())
    }

    /// `output` is given each line. The first error that the plugin reports is the run's.
    pub fn run(
        &self,
        config: &Value,
        connection: Option<&Value>,
        output: &mut dyn FnMut(&str),
    ) -> Result<(), Diagnostic> {
        // Plugins know a connection as a map of texts.
        let texts = Type::map(Type::String);
        let connection = connection.and_then(|it| cty::convert(&it.unmarked_deep(), &texts).ok());
        let request = wire::ProvisionRequest {
            config: Some(shape::encode(config, self.schema.implied_type())?),
            connection: Some(shape::encode(&connection.unwrap_or_else(|| Value::null(texts.clone())), &texts)?),
        };
        let mut failure = None;
        for event in self.connection()?.stream::<wire::ProvisionEvent>(Method::ProvisionResource, request) {
            let event = event?;
            String::from_utf8_lossy(&event.output).lines().for_each(&mut *output);
            failure = failure.or_else(|| relayed(event.diagnostics).find(Diagnostic::is_error));
        }
        failure.map_or(Ok(()), Err)
    }

    /// Asks it to end its runs, without waiting.
    pub fn stop(&self) {
        self.connection.lock().iter().for_each(Connection::stop);
    }

    pub(crate) fn shut_down(&self) {
        if let Some(connection) = self.connection.lock().take() {
            connection.close();
            connection.wait_until_closed();
        }
    }

    fn fetch_schema(&self) -> Result<Arc<Block>, Diagnostic> {
        let answer: wire::ProvisionerSchemaResponse =
            self.connection()?.call(Method::GetProvisionerSchema, Empty {})?;
        let failure = |cause: String| start_failure(self.role(), &format!("it gave no schema: {cause}"));
        if let Some(error) = relayed(answer.diagnostics).find(Diagnostic::is_error) {
            return Err(failure(error.to_string()));
        }
        Ok(crate::schema::decode::schema(Protocol::V5, &answer.schema, None).map_err(failure)?.block)
    }

    fn connection(&self) -> Result<Arc<Connection>, Diagnostic> {
        let open = || Connection::open(self.role(), Target::Spawn(self.executable.clone()));
        Ok(Arc::clone(match &mut *self.connection.lock() {
            Some(connection) => connection,
            none => none.insert(open().map_err(|cause| start_failure(self.role(), &format!("{cause}.")))?),
        }))
    }

    fn role(&self) -> Role {
        Role::Provisioner(Arc::clone(&self.executable.type_name))
    }
}

impl Drop for ProvisionerPlugin {
    fn drop(&mut self) {
        self.shut_down();
    }
}

fn relayed(messages: Vec<wire::Diagnostic>) -> impl Iterator<Item = Diagnostic> {
    messages.into_iter().map(|message| ProviderDiagnostic::from(message).diagnostic)
}

/// The highest version, and among equals that of the first folder.
fn find(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let stem = format!("terraform-provisioner-{name}");
    let version = |path: &PathBuf| -> Option<Vec<u64>> {
        let rest = path.file_name()?.to_str()?.strip_prefix(&stem)?;
        let numbers = if rest.is_empty() { "0" } else { rest.strip_prefix("_v")?.split(['_', '-']).next()? };
        numbers.split('.').map(|number| number.parse().ok()).collect()
    };
    let files = folders.iter().rev().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
    files.filter(|path| version(path).is_some() && path.is_file()).max_by_key(version)
}
