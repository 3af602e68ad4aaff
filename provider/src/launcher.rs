//! Finding a provider's schema and starting instances of it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use diag::Diagnostic;

use crate::builtin::RemoteStateReader;
use crate::{Provider, ProviderSchema};

pub trait Launcher: Send + Sync {
    /// Cheap after the first call.
    fn schema(&self, provider: &addrs::Provider) -> Result<Arc<ProviderSchema>, Diagnostic>;

    /// An unconfigured instance that nobody else holds.
    fn start(&self, provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic>;

    /// Says, without blocking, that `start` will be called: makes sure that one spare instance is on its way.
    fn prestart(&self, _provider: &addrs::Provider) {}

    /// Ends every instance and waits for its process to go.
    fn shut_down(&self) {}
}

/// Where a plugin comes from.
#[derive(Clone, Debug)]
pub enum PluginSource {
    Executable {
        path: PathBuf,
        /// The verified hash of the package, which keys the schema cache. A development override has none.
        digest: Option<String>,
    },
    /// A server that someone else runs, and which is never stopped.
    Reattach { protocol: u32, network: String, address: String },
}

impl PluginSource {
    /// Reads the value of `TF_REATTACH_PROVIDERS`. The keys are provider source addresses, as written.
    pub fn parse_reattach(_json: &str) -> Result<Vec<(String, PluginSource)>, Diagnostic> {
        todo!()
    }
}

#[derive(Clone, Default)]
pub struct PluginOptions {
    /// Where schemas are cached; nowhere if `None`.
    pub cache_directory: Option<PathBuf>,
    /// The plugins' working directory, if it is not ours.
    pub working_directory: Option<PathBuf>,
    /// Leaves the plugins' logging on, and passes it to `tracing` under the target `provider`.
    pub logs: bool,
    pub remote_state: Option<Arc<dyn RemoteStateReader>>,
}

/// Serves the built-in provider and the given plugins. Dropping it shuts it down.
pub struct PluginLauncher {}

impl PluginLauncher {
    /// Starts nothing yet.
    pub fn new(_plugins: impl IntoIterator<Item = (addrs::Provider, PluginSource)>, _options: PluginOptions) -> Self {
        let _: HashMap<(), ()>;
        todo!()
    }

    /// For a forced exit: kills every plugin of this process at once, and removes the sockets.
    pub fn kill_all() {
        todo!()
    }
}

impl Launcher for PluginLauncher {
    fn schema(&self, _provider: &addrs::Provider) -> Result<Arc<ProviderSchema>, Diagnostic> {
        todo!()
    }

    fn start(&self, _provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        todo!()
    }
}
