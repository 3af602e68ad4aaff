//! Makes the nodes: for all that the configuration declares, and for what is left in the state.

use std::sync::OnceLock;

use addrs::{AbsProviderConfig, ConfigResource, LocalProviderConfig, ModulePath, Name};
use config::{Config, RemovedTarget};
use diag::{Diagnostic, Diagnostics};
use evalctx::Shape;
use provider::Launcher;
use rustc_hash::FxHashMap;
use state::State;

use super::{Blueprint, Call, Extent, Module, ModuleId, Node, ProviderId, ROOT, Resource, ResourceId, Slot};

pub(crate) const ADD_BLOCK: &str =
    "Add a resource block. One can be generated only for a single resource in the root module.";

pub(crate) fn no_target(address: &dyn std::fmt::Display, remedy: &str) -> Diagnostic {
    Diagnostic::error("Configuration for import target does not exist")
        .detail(format!("The configuration declares no {address} to import into. {remedy}"))
}

impl<'c> Blueprint<'c> {
    pub(super) fn declare(
        &mut self,
        root: &'c Config,
        extent: Extent<'_>,
        launcher: &dyn Launcher,
        diags: &mut Diagnostics,
    ) {
        let before = diags.len();
        self.declare_module(root, None);
        if diags.report(self.check_passed_providers()).is_none() {
            return;
        }
        for module in 0..self.modules.len() {
            let config = self.modules[module].config;
            for resource in config.module.resources.values() {
                let address = ConfigResource { module: config.path.clone(), resource: resource.address.clone() };
                let provider = self.resolve_provider(module, &resource.provider, resource.provider_config().alias);
                if let Some(provider) = diags.report(self.provider_for(&provider, &address, launcher)) {
                    self.declare_resource(address, Some((module, resource)), provider, launcher);
                }
            }
        }
        self.declare_repeated_providers(launcher, diags);
        self.declare_actions(launcher, diags);
        if diags.has_errors_since(before) {
            return;
        }
        if let Some(state) = extent.state {
            self.declare_orphans(state, launcher, diags);
        }
        if !extent.imported {
            self.declare_imports(launcher, diags);
        }
        self.attach_removed(launcher);
    }

    fn declare_module(&mut self, config: &'c Config, call: Option<(ModuleId, usize, &'c config::ModuleCall)>) {
        let id = self.modules.len();
        let declared = &*config.module;
        let (start, end) = (self.add(Node::ModuleStart(id)), self.add(Node::ModuleEnd(id)));
        let reports_deprecations = call.is_none_or(|(parent, _, call)| {
            self.modules[parent].reports_deprecations && !call.ignore_nested_deprecations
        });
        let call = call.map(|(parent, slot, call)| {
            let mut problems = Diagnostics::new();
            let arguments = config.arguments(call, &mut problems);
            self.note(start, problems);
            let arguments = arguments.into_iter().map(|argument| (argument.name.text.clone(), argument)).collect();
            Call { config: call, parent, slot, arguments }
        });
        let module = Module {
            config,
            call,
            start,
            end,
            variables: self.slots(declared.variables.iter().map(|(name, item)| (name, Node::Variable(id, item)))),
            locals: self.slots(declared.locals.iter().map(|(name, item)| (name, Node::Local(id, item)))),
            outputs: self.slots(declared.outputs.iter().map(|(name, item)| (name, Node::Output(id, item)))),
            resources: FxHashMap::default(),
            actions: FxHashMap::default(),
            children: FxHashMap::default(),
            shape: Shape {
                variables: declared.variables.len(),
                locals: declared.locals.len(),
                outputs: declared.outputs.len(),
                resources: declared.resources.len(),
                calls: declared.calls.len(),
            },
            reports_deprecations,
            placeholder: OnceLock::new(),
        };
        self.modules.push(module);
        for check in declared.checks.values() {
            self.add(Node::Check(id, check));
        }
        for (slot, (name, call)) in declared.calls.iter().enumerate() {
            if let Some(child) = config.children.get(name) {
                let next = self.modules.len();
                self.modules[id].children.insert(name.clone(), next);
                self.declare_module(child, Some((id, slot, call)));
            }
        }
    }

    fn slots(&mut self, nodes: impl Iterator<Item = (&'c Name, Node<'c>)>) -> FxHashMap<Name, Slot> {
        nodes.enumerate().map(|(index, (name, node))| (name.clone(), Slot { index, node: self.add(node) })).collect()
    }

    fn declare_resource(
        &mut self,
        address: ConfigResource,
        declared: Option<(ModuleId, &'c config::Resource)>,
        provider: ProviderId,
        launcher: &dyn Launcher,
    ) -> ResourceId {
        let id = self.resources.len();
        let node = self.add(Node::Resource(id));
        let module = declared.map_or_else(|| self.nearest_module(&address.module), |(module, _)| module);
        let mut problems = Diagnostics::new();
        let config = declared.map(|(_, config)| config);
        let mut resource =
            Resource::new(id, node, address.clone(), config, &self.providers[provider], launcher, &mut problems);
        (resource.module, resource.provider) = (module, provider);
        if let Some(config) = config {
            if self.providers[provider].for_each().is_some() {
                let alias = config.provider_config().alias;
                resource.provider_key =
                    self.provider_key(module, (&config.provider, alias.as_deref()), config.provider_key());
            }
            resource.slot = self.modules[module].resources.len();
            self.modules[module].resources.insert(address.resource.clone(), id);
        }
        if self.modules[module].config.path == address.module {
            resource.read_provider_meta(&self.modules[module].config.module, &self.providers[provider], &mut problems);
        }
        self.note(node, problems);
        self.resource_ids.insert(address, id);
        self.resources.push(resource);
        id
    }

    /// The module at this path, or else the innermost one around it that is still in the configuration.
    pub(super) fn nearest_module(&self, path: &ModulePath) -> ModuleId {
        let inward = |module: ModuleId, name| self.modules[module].children.get(name).copied().ok_or(module);
        path.names().iter().try_fold(ROOT, inward).unwrap_or_else(|nearest| nearest)
    }

    pub(crate) fn module_at(&self, path: &ModulePath) -> Option<ModuleId> {
        Some(self.nearest_module(path)).filter(|&nearest| self.modules[nearest].config.path == *path)
    }

    /// Whether every managed resource in the state has a node.
    pub(crate) fn covers(&self, state: &State) -> bool {
        !state.resources.keys().any(|address| self.is_orphan(&address.config()))
    }

    /// A data source that has left the configuration is dropped, which takes neither a node nor a provider.
    fn is_orphan(&self, address: &ConfigResource) -> bool {
        address.resource.mode == addrs::ResourceMode::Managed && !self.resource_ids.contains_key(address)
    }

    fn declare_orphans(&mut self, state: &State, launcher: &dyn Launcher, diags: &mut Diagnostics) {
        for (address, stored) in &state.resources {
            let address = address.config();
            if !self.is_orphan(&address) {
                continue;
            }
            let AbsProviderConfig { module, provider, alias } = &stored.provider;
            let provider = match self.module_at(module) {
                Some(module) => self.resolve_provider(module, provider, alias.clone()),
                None => stored.provider.clone(),
            };
            if let Some(provider) = diags.report(self.provider_for(&provider, &address, launcher)) {
                self.declare_resource(address, None, provider, launcher);
            }
        }
    }

    fn declare_imports(&mut self, launcher: &dyn Launcher, diags: &mut Diagnostics) {
        for import in &self.modules[ROOT].config.module.imports {
            let address = &import.to.resource;
            let id = self.resource_ids.get(address).copied().or_else(|| {
                let local = import.provider_reference.as_ref().map(|reference| &reference.address);
                let alias = local.and_then(|LocalProviderConfig { alias, .. }| alias.clone());
                let provider = self.resolve_provider(ROOT, &import.provider, alias);
                let provider = diags.report(self.provider_for(&provider, address, launcher))?;
                Some(self.declare_resource(address.clone(), None, provider, launcher))
            });
            if let Some(id) = id {
                self.resources[id].imports.push((ROOT, import));
            }
        }
        for module in ROOT + 1..self.modules.len() {
            let config = self.modules[module].config;
            for import in &config.module.imports {
                let ConfigResource { module: below, resource } = &import.to.resource;
                let path = config.path.names().iter().chain(below.names()).cloned().collect();
                let address = ConfigResource { module: path, resource: resource.clone() };
                match self.resource_ids.get(&address).filter(|&&id| self.resources[id].config.is_some()) {
                    Some(&id) => self.resources[id].imports.push((module, import)),
                    None => self.note(self.modules[module].start, no_target(&address, ADD_BLOCK).at(&import.to.span)),
                }
            }
        }
    }

    fn attach_removed(&mut self, launcher: &dyn Launcher) {
        // In this order, the resources within any one module lie together.
        let mut by_module = Vec::new();
        for module in 0..self.modules.len() {
            let config = self.modules[module].config;
            let within = |path: &ModulePath| config.path.names().iter().chain(path.names()).cloned().collect();
            for removed in &config.module.removed {
                let (kind, still_declared, covered) = match &removed.from {
                    RemovedTarget::Resource(address) => {
                        let absolute = ConfigResource { module: within(&address.module), ..address.clone() };
                        let covered = self.resource_ids.get(&absolute).copied().into_iter().collect();
                        ("resource", config.resource(address).map(|resource| &resource.span), covered)
                    }
                    RemovedTarget::Module(path) => {
                        let absolute: ModulePath = within(path);
                        let path_of = |id: &ResourceId| &self.resources[*id].address.module;
                        if by_module.is_empty() {
                            by_module.extend(0..self.resources.len());
                            by_module.sort_by_key(|id| path_of(id).names());
                        }
                        let from = &by_module[by_module.partition_point(|id| path_of(id).names() < absolute.names())..];
                        let covered: Vec<_> =
                            from.iter().copied().take_while(|id| absolute.contains(path_of(id))).collect();
                        ("module", config.descendant(path).and_then(|child| child.call_span.as_ref()), covered)
                    }
                };
                if let Some(span) = still_declared {
                    let detail = format!(
                        "The removed block at {} says that this {kind} is gone. Delete one of the two blocks.",
                        removed.span
                    );
                    self.not_removed
                        .push(Diagnostic::error(format!("Removed {kind} still exists")).detail(detail).at(span));
                    continue;
                }
                for id in covered {
                    let mut problems = Diagnostics::new();
                    self.resources[id].apply_removed(module, removed, launcher, &mut problems);
                    self.note(self.resources[id].node, problems);
                }
            }
        }
    }
}
