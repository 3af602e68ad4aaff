//! The providers that this folder may run: those that are locked and installed, overridden, or run by someone else.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use addrs::{Dialect, Provider};
use config::Config;
use diag::{Diagnostic, Diagnostics, PROGRAM};
use encryption::Encryption;
use engine::{Engine, Host};
use install::{LockFile, NotInstalled};
use provider::{Launcher, PluginLauncher, PluginOptions, PluginSource, Schemas};
use state::State;

use crate::backend::RemoteStates;
use crate::{Shield, Workdir};

/// Dropping it ends every provider process.
pub struct Plugins {
    pub lock: LockFile,
    pub launcher: Arc<PluginLauncher>,
    /// To be shown by the commands that plan or apply.
    pub override_warning: Option<Diagnostic>,
    available: BTreeSet<Provider>,
    /// Those that need no entry in the lock file.
    unlocked: BTreeSet<Provider>,
    remote_states: Arc<RemoteStates>,
    _shield: Shield,
}

impl Workdir<'_> {
    pub fn plugins(&self) -> crate::Result<Plugins> {
        self.attempt(|diags| self.find_plugins(NotInstalled::for_operation, diags))
    }

    /// Checks the installed packages against the lock file, and starts nothing yet. `None` comes with errors.
    pub fn find_plugins(&self, refusal: fn(NotInstalled) -> Diagnostic, diags: &mut Diagnostics) -> Option<Plugins> {
        let before = diags.len();
        let settings = self.user.cli_config();
        let lock = LockFile::read_in(&self.directory, diags);
        let mut sources = diags.report(self.reattached()).filter(|_| !diags.has_errors_since(before))?;
        let mut unlocked: BTreeSet<Provider> = sources.keys().cloned().collect();
        let installed = install::verified_providers(&self.data_dir(), &lock, settings, &unlocked);
        for (provider, found) in diags.report(installed.map_err(refusal))? {
            sources.insert(provider, PluginSource::Executable { path: found.path, digest: found.digest });
        }
        unlocked.extend(settings.dev_overrides.keys().cloned());
        let (directory, cli) = (self.directory.clone(), settings.clone());
        let remote_states = Arc::new(RemoteStates { directory, cli, encryption: OnceLock::new() });
        let options = PluginOptions {
            cache_directory: install::cache_directory(),
            logs: tracing::enabled!(target: "provider", tracing::Level::ERROR),
            provisioner_folders: self.provisioner_folders(),
            remote_state: Some(remote_states.clone()),
            working_directory: Some(self.directory.clone()).filter(|directory| !directory.as_os_str().is_empty()),
        };
        Some(Plugins {
            lock,
            override_warning: settings.dev_override_warning(),
            available: sources.keys().cloned().collect(),
            unlocked,
            launcher: Arc::new(PluginLauncher::new(sources, options)),
            remote_states,
            _shield: self.user.shield(),
        })
    }

    fn provisioner_folders(&self) -> Vec<PathBuf> {
        let platform = install::Platform::current().to_string();
        let beside_program = std::env::current_exe().ok().map(|program| sys::disk::folder_of(&program).to_owned());
        let own = self.options.home.iter().map(|home| home.join(".terraform.d/plugins"));
        let here = [self.base().to_owned(), self.base().join("terraform.d/plugins").join(&platform)];
        here.into_iter().chain(beside_program).chain(own.flat_map(|own| [own.join(&platform), own])).collect()
    }

    /// The providers that someone else runs.
    pub fn reattached(&self) -> Result<BTreeMap<Provider, PluginSource>, Diagnostic> {
        let Some(json) = &self.options.reattach else { return Ok(BTreeMap::new()) };
        let entries = PluginSource::parse_reattach(json)?.into_iter().map(|(name, source)| {
            match Provider::parse(&name, self.dialect()) {
                Ok(provider) => Ok((provider, source)),
                Err(error) => Err(Diagnostic::error("Invalid TF_REATTACH_PROVIDERS")
                    .detail(format!("{name:?} is not a provider's source address: {error}"))),
            }
        });
        entries.collect()
    }
}

impl Plugins {
    /// Says how the states that `terraform_remote_state` reads are encrypted.
    pub fn open_remote_states_with(&self, encryption: Encryption) {
        self.remote_states.encryption.get_or_init(|| encryption);
    }

    /// Fails if the lock file does not satisfy the configuration.
    pub fn check_lock(&self, config: &Config) -> Result<(), Diagnostic> {
        self.lock.check_requirements(&config.requirements(), |provider| self.unlocked.contains(provider))
    }

    /// Fails for each provider that the configuration or the state needs and that is not there.
    pub fn check_available(&self, config: &Config, state: &State) -> Result<(), Diagnostics> {
        let mut missing = needed_providers(config, state);
        missing.retain(|provider| !self.available.contains(provider) && *provider != Provider::built_in());
        let error = |provider: &Provider| {
            Diagnostic::error("Missing required provider").detail(if provider.is_built_in() {
                format!("{provider} is needed, but there is no built-in provider of that name.")
            } else {
                format!("{provider} is needed, but it is not installed. To install it, run:\n  {PROGRAM} init")
            })
        };
        if missing.is_empty() { Ok(()) } else { Err(missing.iter().map(error).collect()) }
    }

    /// As [`inherited`], for work that has no configuration: a provider that is installed keeps its address.
    pub fn inherited<'a>(&self, state: &'a State, dialect: Dialect) -> Cow<'a, State> {
        readdressed(state, dialect, |provider| self.available.contains(provider))
    }

    /// The providers that can be run.
    pub(crate) fn usable(&self) -> BTreeSet<Provider> {
        self.available.iter().cloned().chain([Provider::built_in()]).collect()
    }

    /// The schemas of these providers, which may repeat.
    pub fn schemas<'a>(&self, providers: impl IntoIterator<Item = &'a Provider>) -> Result<Schemas, Diagnostic> {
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

    pub fn engine(&self, config: Arc<Config>, host: Host) -> Engine {
        Engine::new(config, self.launcher.clone(), host)
    }
}

impl Drop for Plugins {
    fn drop(&mut self) {
        self.launcher.shut_down();
    }
}

pub fn needed_providers(config: &Config, state: &State) -> BTreeSet<Provider> {
    config.requirements().into_keys().chain(providers_in(state)).collect()
}

/// The state with its providers at the addresses that they have in the configuration's dialect.
pub fn inherited<'a>(state: &'a State, config: &Config) -> Cow<'a, State> {
    let required = LazyCell::new(|| config.requirements());
    readdressed(state, config.module.dialect, |provider| required.contains_key(provider))
}

/// Borrows a state in which no address changes. `is_meant` tells the providers that keep theirs.
fn readdressed(state: &State, dialect: Dialect, is_meant: impl Fn(&Provider) -> bool) -> Cow<'_, State> {
    let heir = |provider: &Provider| dialect.inherits(provider).filter(|_| !is_meant(provider));
    let mut state = Cow::Borrowed(state);
    if state.resources.values().any(|resource| heir(&resource.provider.provider).is_some()) {
        for provider in state.to_mut().resources.values_mut().map(|resource| &mut resource.provider.provider) {
            *provider = heir(provider).unwrap_or_else(|| provider.clone());
        }
    }
    state
}

pub fn providers_in(state: &State) -> BTreeSet<Provider> {
    state.resources.values().map(|resource| resource.provider.provider.clone()).collect()
}
