//! The providers that this folder may run: those that are locked and installed, overridden, or run by someone else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use addrs::Provider;
use config::Config;
use diag::{Diagnostic, Diagnostics};
use engine::{Engine, EventSink, Host};
use install::{LockFile, NotInstalled};
use provider::{Launcher, PluginLauncher, PluginOptions, PluginSource};
use state::State;
use views::Schemas;

use crate::backend::RemoteStates;
use crate::cli_config;
use crate::command::Failure;
use crate::context::{Context, path_setting, setting};
use crate::flags::Args;
use crate::signals::{self, Watch};

/// Dropping it ends every provider process. Until then, a signal only requests a stop.
pub(crate) struct Plugins {
    pub lock: LockFile,
    pub launcher: Arc<PluginLauncher>,
    /// To be shown by the commands that plan or apply.
    pub override_warning: Option<Diagnostic>,
    available: BTreeSet<Provider>,
    /// Those that need no entry in the lock file.
    unlocked: BTreeSet<Provider>,
    _watch: Watch,
}

impl Plugins {
    /// Checks the installed packages against the lock file, and starts nothing yet. `None` comes with errors.
    pub(crate) fn find(cx: &Context, refusal: fn(NotInstalled) -> Diagnostic, diags: &mut Diagnostics) -> Option<Self> {
        let before = diags.len();
        let settings = cli_config::load(cx);
        let lock = LockFile::read(diags);
        let mut sources = diags.report(reattached()).filter(|_| !diags.has_errors_since(before))?;
        let mut unlocked: BTreeSet<Provider> = sources.keys().cloned().collect();
        let installed = install::verified_providers(&cx.data_dir, &lock, settings, &unlocked);
        for (provider, found) in diags.report(installed.map_err(refusal))? {
            sources.insert(provider, PluginSource::Executable { path: found.path, digest: found.digest });
        }
        unlocked.extend(settings.dev_overrides.keys().cloned());
        let options = PluginOptions {
            cache_directory: install::cache_directory(),
            logs: tracing::enabled!(target: "provider", tracing::Level::ERROR),
            remote_state: Some(Arc::new(RemoteStates)),
            ..PluginOptions::default()
        };
        Some(Self {
            lock,
            override_warning: settings.dev_override_warning(),
            available: sources.keys().cloned().collect(),
            unlocked,
            launcher: Arc::new(PluginLauncher::new(sources, options)),
            _watch: signals::watch(),
        })
    }

    /// Fails if the lock file does not satisfy the configuration.
    pub(crate) fn check_lock(&self, config: &Config) -> Result<(), Diagnostic> {
        self.lock.check_requirements(&config.requirements(), |provider| self.unlocked.contains(provider))
    }

    /// Fails for each provider that the configuration or the state needs and that is not there.
    pub(crate) fn check_available(&self, config: &Config, state: &State) -> Result<(), Diagnostics> {
        let mut missing = needed_providers(config, state);
        missing.retain(|provider| !self.available.contains(provider) && *provider != Provider::built_in());
        let error = |provider: &Provider| {
            Diagnostic::error("Missing required provider").detail(if provider.is_built_in() {
                format!("{provider} is needed, but there is no built-in provider of that name.")
            } else {
                format!("{provider} is needed, but it is not installed. To install it, run:\n  terraform init")
            })
        };
        if missing.is_empty() { Ok(()) } else { Err(missing.iter().map(error).collect()) }
    }

    /// The schemas of these providers, which may repeat.
    pub(crate) fn schemas<'a>(&self, providers: impl IntoIterator<Item = &'a Provider>) -> Result<Schemas, Diagnostic> {
        let mut schemas = Schemas::new();
        for provider in providers {
            if !schemas.contains_key(provider) {
                let schema = self.launcher.schema(provider).map_err(|mut error| {
                    error.summary = "Failed to load plugin schemas".into();
                    error
                })?;
                schemas.insert(provider.clone(), schema);
            }
        }
        Ok(schemas)
    }

    pub(crate) fn engine(&self, config: Arc<Config>, host: Host) -> Engine {
        Engine::new(config, self.launcher.clone(), host)
    }
}

impl Drop for Plugins {
    fn drop(&mut self) {
        self.launcher.shut_down();
    }
}

pub(crate) fn needed_providers(config: &Config, state: &State) -> BTreeSet<Provider> {
    config.requirements().into_keys().chain(providers_in(state)).collect()
}

pub(crate) fn providers_in(state: &State) -> BTreeSet<Provider> {
    state.resources.values().map(|resource| resource.provider.provider.clone()).collect()
}

/// The providers in `TF_REATTACH_PROVIDERS`.
pub(crate) fn reattached() -> Result<BTreeMap<Provider, PluginSource>, Diagnostic> {
    let Some(json) = setting("TF_REATTACH_PROVIDERS") else { return Ok(BTreeMap::new()) };
    let entries = PluginSource::parse_reattach(&json)?.into_iter().map(|(name, source)| match name.parse() {
        Ok(provider) => Ok((provider, source)),
        Err(error) => Err(Diagnostic::error("Invalid TF_REATTACH_PROVIDERS")
            .detail(format!("{name:?} is not a provider's source address: {error}"))),
    });
    entries.collect()
}

impl Context {
    pub(crate) fn plugins(&self) -> Result<Plugins, Failure> {
        self.attempt(|diags| Plugins::find(self, NotInstalled::for_operation, diags))
    }

    /// The engine's surroundings. It honours `-parallelism`, and is stopped by signals.
    pub(crate) fn host(&self, args: &Args, events: Arc<dyn EventSink>) -> Result<Host, Failure> {
        let working_directory = std::env::current_dir()
            .map_err(|error| Failure::Plain(format!("The current folder cannot be used: {error}")))?;
        let temp_directory =
            path_setting("TF_TEMP_DIR").or_else(|| path_setting("TMPDIR")).unwrap_or_else(|| "/tmp".into());
        let usual = Host::new(working_directory, self.original_dir.join(temp_directory));
        let parallelism = match args.integer("parallelism").filter(|&given| given != 0) {
            None => usual.parallelism,
            Some(given) => usize::try_from(given).map_err(|_| {
                Diagnostic::error("Invalid parallelism value").detail(format!("It must be positive, and is {given}."))
            })?,
        };
        Ok(Host {
            original_directory: self.original_dir.clone(),
            home: path_setting("HOME"),
            workspace: self.workspace()?,
            parallelism: sys::process::room_for_jobs(parallelism),
            events,
            stop: signals::stop(),
            ..usual
        })
    }
}
