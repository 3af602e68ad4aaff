//! The tree of modules.

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{AbsProviderConfig, ConfigResource, ModulePath, Name, Provider};
use diag::{Diagnostics, Span};
use lang::{Attribute, BodySchema, Expr};

use crate::{
    Constraints, Manifest, ManifestEntry, Module, ModuleCall, ModuleSource, PassedProvider, ProviderConfig,
    ProviderReference, Resource, Snapshot, Version,
};

/// A module in its place in the tree. Calls of one directory share their [`Module`].
#[derive(Clone, Debug)]
pub struct Config {
    pub path: ModulePath,
    pub module: Arc<Module>,
    /// As `path.module` shows it.
    pub directory: String,
    /// One for each of the module's calls, unless loading failed.
    pub children: BTreeMap<Name, Config>,
    /// `None` for the root, like `call_span`.
    pub source: Option<ModuleSource>,
    /// It lies in a package that was downloaded, for its own call or for one above it.
    pub is_fetched: bool,
    /// Of a module from a registry.
    pub version: Option<Version>,
    pub call_span: Option<Span>,
}

/// Each provider that is needed, with the constraints on its version. It includes the built-in one where that is used.
pub type Requirements = BTreeMap<Provider, Constraints>;

impl Config {
    /// A root module with no children yet.
    pub fn root(module: Arc<Module>, directory: impl Into<String>) -> Self {
        let (path, directory, children) = (ModulePath::root(), directory.into(), BTreeMap::new());
        Self { path, module, directory, children, source: None, is_fetched: false, version: None, call_span: None }
    }

    /// The module at a path that is relative to this one.
    pub fn descendant(&self, path: &ModulePath) -> Option<&Config> {
        path.names().iter().try_fold(self, |config, name| config.children.get(name))
    }

    pub fn resource(&self, address: &ConfigResource) -> Option<&Resource> {
        self.descendant(&address.module)?.module.resources.get(&address.resource)
    }

    /// This module and all below it, each before its children.
    pub fn walk(&self) -> impl Iterator<Item = &Config> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(next.children.values().rev());
            Some(next)
        })
    }

    /// The arguments that a call gives this module. Loading has reported any that are unknown or missing.
    pub fn arguments(&self, call: &ModuleCall, diags: &mut Diagnostics) -> Vec<Attribute> {
        let names = |required: bool| -> Vec<&str> {
            let variables = self.module.variables.values();
            variables
                .filter(|variable| variable.default.is_none() == required)
                .map(|variable| &*variable.name)
                .collect()
        };
        call.body
            .content(&BodySchema { required: &names(true), optional: &names(false), blocks: &[] }, diags)
            .attributes
    }

    /// Follows the provider configuration that a module of this tree names outwards, through inheritance and
    /// `providers` arguments, as far as it goes. The result may name a block that does not exist.
    pub fn resolve_provider(&self, path: &ModulePath, provider: &Provider, alias: Option<Name>) -> AbsProviderConfig {
        match self.inherited(path, provider, alias.as_deref()) {
            Some((parent, passed)) => {
                self.resolve_provider(parent, provider, passed.and_then(|it| it.address.alias.clone()))
            }
            None => AbsProviderConfig { module: path.clone(), provider: provider.clone(), alias },
        }
    }

    /// The key that a `providers` argument on that way chooses an instance by, and the module that it is given to.
    pub fn passed_key(
        &self,
        path: &ModulePath,
        provider: &Provider,
        alias: Option<&str>,
    ) -> Option<(ModulePath, &Expr)> {
        let (parent, passed) = self.inherited(path, provider, alias)?;
        match passed.and_then(|it| it.key.as_ref()) {
            Some(key) => Some((path.clone(), key)),
            None => self.passed_key(parent, provider, passed.and_then(|it| it.address.alias.as_deref())),
        }
    }

    /// The caller that a module has a configuration from, with its name there unless it is the default one.
    fn inherited(
        &self,
        path: &ModulePath,
        provider: &Provider,
        alias: Option<&str>,
    ) -> Option<(&ModulePath, Option<&ProviderReference>)> {
        let (parent, name) = (self.descendant(&path.parent()?)?, path.names().last()?);
        let (call, child) = (parent.module.calls.get(name)?, parent.children.get(name)?);
        let is_meant =
            |passed: &PassedProvider| child.module.provider(&passed.in_child.address.local_name) == *provider;
        let (passed, block) = (call.providers.find(alias, is_meant), child.module.provider_config(provider, alias));
        let takes_passed = passed.is_some() && block.is_none_or(ProviderConfig::is_empty);
        (takes_passed || (alias.is_none() && block.is_none())).then(|| (&parent.path, passed.map(|it| &it.in_parent)))
    }

    /// What this module and all below it need.
    pub fn requirements(&self) -> Requirements {
        let mut requirements = Requirements::new();
        self.walk().for_each(|config| config.add_requirements(&mut requirements));
        requirements
    }

    /// What this module itself needs.
    pub fn own_requirements(&self) -> Requirements {
        let mut requirements = Requirements::new();
        self.add_requirements(&mut requirements);
        requirements
    }

    fn add_requirements(&self, requirements: &mut Requirements) {
        let module = &self.module;
        let required = module.required_providers.values().map(|required| (&required.provider, &required.constraints));
        let configured = module.provider_configs.iter().map(|config| (&config.provider, &config.constraints));
        for (provider, constraints) in required.chain(configured) {
            requirements.entry(provider.clone()).or_default().extend(constraints);
        }
        let without_block =
            module.imports.iter().filter(|it| self.path.is_root() && self.resource(&it.to.resource).is_none());
        let used = module.resources.values().map(|resource| &resource.provider);
        let used = used.chain(module.actions.values().map(|action| &action.provider));
        for provider in used.chain(without_block.map(|import| &import.provider)) {
            requirements.entry(provider.clone()).or_default();
        }
    }

    /// Where each module of the tree was found.
    pub fn manifest(&self) -> Manifest {
        let entry = |config: &Config| ManifestEntry {
            source: config.source.as_ref().map(ModuleSource::to_string).unwrap_or_default(),
            version: config.version.clone(),
            directory: config.directory.clone(),
        };
        Manifest { entries: self.walk().map(|config| (Manifest::key(&config.path), entry(config))).collect() }
    }

    /// All that is needed to load this tree again, without the disk.
    pub fn snapshot(&self) -> Snapshot {
        let files = self.walk().flat_map(|config| config.module.files.iter().cloned()).collect();
        Snapshot { files, manifest: self.manifest() }
    }
}
