//! Finding a provider's schema and starting instances of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use diag::{Diagnostic, PROGRAM};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::builtin::{self, BuiltIn, RemoteStateReader};
use crate::plugin::{self, Address, Connection, Executable, Plugin, Target, start_failure};
use crate::schema::cache::Cache;
use crate::{Provider, ProviderSchema, ProvisionerPlugin};

/// The schema of every provider that a plan or state uses.
pub type Schemas = BTreeMap<addrs::Provider, Arc<ProviderSchema>>;

pub trait Launcher: Send + Sync {
    /// Cheap after the first call.
    fn schema(&self, provider: &addrs::Provider) -> Result<Arc<ProviderSchema>, Diagnostic>;

    /// An unconfigured instance that nobody else holds.
    fn start(&self, provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic>;

    /// Says, without blocking, that `start` will be called: makes sure that one spare instance is on its way.
    fn prestart(&self, _provider: &addrs::Provider) {}

    /// `None` if no provisioner plugin of this name is installed.
    fn provisioner(&self, name: &str) -> Option<Result<Arc<ProvisionerPlugin>, Diagnostic>>;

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
    pub fn parse_reattach(json: &str) -> Result<Vec<(String, PluginSource)>, Diagnostic> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Server {
            #[serde(default)]
            protocol_version: u32,
            addr: Listener,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Listener {
            network: String,
            string: String,
        }
        let servers: BTreeMap<String, Server> = serde_json::from_str(json).map_err(|error| {
            Diagnostic::error("Invalid format for TF_REATTACH_PROVIDERS")
                .detail(format!("Set it to exactly what the provider printed in debug mode, or unset it: {error}."))
        })?;
        let source = |Server { protocol_version, addr }| {
            // SDKs from before protocol 6 leave the version out.
            let protocol = if protocol_version == 0 { 5 } else { protocol_version };
            Self::Reattach { protocol, network: addr.network, address: addr.string }
        };
        Ok(servers.into_iter().map(|(name, server)| (name, source(server))).collect())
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
    /// Where provisioner plugins are looked for.
    pub provisioner_folders: Vec<PathBuf>,
    pub remote_state: Option<Arc<dyn RemoteStateReader>>,
}

/// Serves the built-in provider and the given plugins. Dropping it shuts it down.
pub struct PluginLauncher {
    plugins: FxHashMap<addrs::Provider, Slot>,
    options: PluginOptions,
    connections: Mutex<Vec<Arc<Connection>>>,
    provisioners: Mutex<FxHashMap<String, Arc<ProvisionerPlugin>>>,
}

struct Slot {
    source: PluginSource,
    schema: OnceLock<Result<Arc<ProviderSchema>, Diagnostic>>,
    /// An instance that has been started and not yet handed out.
    spare: Mutex<Option<Spare>>,
}

struct Spare {
    connection: Arc<Connection>,
    gave_schema: bool,
}

impl PluginLauncher {
    /// Starts nothing yet.
    pub fn new(plugins: impl IntoIterator<Item = (addrs::Provider, PluginSource)>, options: PluginOptions) -> Self {
        let slot = |source| Slot { source, schema: OnceLock::new(), spare: Mutex::default() };
        let plugins = plugins.into_iter().map(|(provider, source)| (provider, slot(source))).collect();
        Self { plugins, options, connections: Mutex::default(), provisioners: Mutex::default() }
    }

    /// For a forced exit: kills every plugin of this process at once, and removes the sockets.
    pub fn kill_all() {
        plugin::kill_all();
    }

    fn slot(&self, provider: &addrs::Provider) -> Result<&Slot, Diagnostic> {
        self.plugins.get(provider).ok_or_else(|| {
            Diagnostic::error("Missing required provider").detail(format!(
                "The provider {provider} is needed, but is not installed. Run \"{PROGRAM} init\" to install it."
            ))
        })
    }

    fn open(&self, provider: &addrs::Provider, source: &PluginSource) -> Result<Spare, Diagnostic> {
        let failure = |cause| start_failure(provider, &format!("{cause}."));
        let target = match source {
            PluginSource::Executable { path, .. } => Target::Spawn(Executable {
                path: path.clone(),
                type_name: (*provider.type_name).into(),
                working_directory: self.options.working_directory.clone(),
                logs: self.options.logs,
            }),
            PluginSource::Reattach { protocol, network, address } => {
                Target::Attach(Address::new(*protocol, network, address).map_err(failure)?)
            }
        };
        let connection = Connection::open(provider, target).map_err(failure)?;
        let mut connections = self.connections.lock();
        connections.retain(|connection| !connection.is_closed());
        connections.push(Arc::clone(&connection));
        Ok(Spare { connection, gave_schema: false })
    }

    /// The spare instance, which is started if there is none.
    fn with_spare<T>(&self, provider: &addrs::Provider, act: impl FnOnce(&mut Spare) -> T) -> Result<T, Diagnostic> {
        let slot = self.slot(provider)?;
        let mut spare = slot.spare.lock();
        Ok(act(match &mut *spare {
            Some(spare) => spare,
            empty => empty.insert(self.open(provider, &slot.source)?),
        }))
    }

    fn load_schema(&self, provider: &addrs::Provider, slot: &Slot) -> Result<ProviderSchema, Diagnostic> {
        let cache = self.options.cache_directory.as_deref().map(Cache::new);
        let entry = match (&cache, &slot.source) {
            // A small provider answers in a few milliseconds, and may be a script or build its schema from files.
            (Some(cache), PluginSource::Executable { path, digest: Some(digest) }) if plugin::is_large(path) => {
                Some(cache.entry(provider, digest, &plugin::environment()))
            }
            _ => None,
        };
        if let Some(schema) = entry.as_ref().and_then(|entry| entry.load()) {
            return Ok(schema);
        }
        // Nobody takes the spare meanwhile, since `start` first waits for the schema.
        let connection = self.with_spare(provider, |spare| {
            spare.gave_schema = true;
            Arc::clone(&spare.connection)
        })?;
        let schema = Plugin::fetch_schema(provider, &connection)?;
        entry.inspect(|entry| entry.store(&schema));
        cache.inspect(Cache::prune);
        Ok(schema)
    }
}

impl Launcher for PluginLauncher {
    fn schema(&self, provider: &addrs::Provider) -> Result<Arc<ProviderSchema>, Diagnostic> {
        if builtin::is_built_in(provider) {
            return Ok(builtin::schema());
        }
        let slot = self.slot(provider)?;
        slot.schema.get_or_init(|| self.load_schema(provider, slot).map(Arc::new)).clone()
    }

    fn start(&self, provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        if builtin::is_built_in(provider) {
            return Ok(Arc::new(BuiltIn::new(self.options.remote_state.clone())));
        }
        self.prestart(provider);
        let schema = self.schema(provider)?;
        let slot = self.slot(provider)?;
        let spare = slot.spare.lock().take();
        let Spare { connection, gave_schema } = spare.map_or_else(|| self.open(provider, &slot.source), Ok)?;
        let plugin = Plugin::new(Arc::clone(&connection), Arc::clone(&schema));
        if gave_schema || schema.capabilities.get_provider_schema_optional {
            connection.ready().map_err(|cause| start_failure(provider, &cause))?;
        } else {
            // Such a provider sets itself up while it answers.
            Plugin::fetch_schema(provider, &connection)?;
        }
        Ok(Arc::new(plugin))
    }

    fn prestart(&self, provider: &addrs::Provider) {
        // A failure is met again, and reported, by `start`.
        if self.plugins.contains_key(provider) {
            let _ = self.with_spare(provider, |_| ());
        }
    }

    fn provisioner(&self, name: &str) -> Option<Result<Arc<ProvisionerPlugin>, Diagnostic>> {
        let mut loaded = self.provisioners.lock();
        if let Some(plugin) = loaded.get(name) {
            return Some(Ok(Arc::clone(plugin)));
        }
        let plugin = ProvisionerPlugin::load(name, &self.options)?.map(Arc::new);
        Some(plugin.inspect(|plugin| drop(loaded.insert(name.into(), Arc::clone(plugin)))))
    }

    fn shut_down(&self) {
        self.provisioners.lock().values().for_each(|plugin| plugin.shut_down());
        self.plugins.values().for_each(|slot| *slot.spare.lock() = None);
        let connections = std::mem::take(&mut *self.connections.lock());
        connections.iter().for_each(|connection| connection.close());
        connections.iter().for_each(|connection| connection.wait_until_closed());
    }
}

impl Drop for PluginLauncher {
    fn drop(&mut self) {
        self.shut_down();
    }
}
