//! Moves objects in the state.

use std::collections::BTreeSet;

use addrs::{AbsResource, AbsResourceInstance, InstanceKey, ModuleInstance, ResourceMode};
use config::Repetition;
use diag::{Diagnostic, Diagnostics, PROGRAM};
use provider::{MoveRequest, ProviderDiagnostics};
use rustc_hash::FxHashSet;
use state::State;

use super::pattern::{Pattern, steps_of};
use super::tree::Tree;
use super::{Moved, Statement, Statements};
use crate::blueprint::{Blueprint, Resource};
use crate::walk::{Processes, Record, encode, mark_sensitive, raw_state};

struct Mover<'a> {
    blueprint: &'a Blueprint<'a>,
    processes: &'a Processes<'a>,
    moved: Moved,
    /// Every module instance that has had an object.
    modules: Tree<ModuleInstance>,
    /// The moves whose destination was taken.
    blocked: BTreeSet<String>,
}

impl Statements<'_> {
    pub(crate) fn apply(
        &self,
        blueprint: &Blueprint<'_>,
        state: &State,
        processes: &Processes<'_>,
        diags: &mut Diagnostics,
    ) -> Option<Moved> {
        let _span = tracing::debug_span!("moves").entered();
        let moved = Moved::unmoved(state.clone());
        let mut mover = Mover { blueprint, processes, moved, modules: Tree::default(), blocked: BTreeSet::new() };
        let implied = self.implied_for_modules(blueprint);
        if !self.0.is_empty() || !implied.is_empty() {
            state.resources.keys().for_each(|address| mover.note_module(&address.module));
        }
        for statement in &self.0 {
            mover.execute(statement, diags)?;
        }
        let named = self.0.iter().flat_map(|it| [&it.from, &it.to]).filter(|end| end.key().is_some());
        mover.follow_count(state, &named.filter_map(|end| end.config_resource()).collect());
        for statement in &implied {
            mover.execute(statement, diags)?;
        }
        let Moved { state: after, origins, departed } = &mut mover.moved;
        after.follow_moves(origins.iter().map(|(to, from)| (from, to)));
        for from in origins.values() {
            if let Some((stored, objects)) = state.resources.get(&from.containing()).zip(state.instance(from)) {
                departed.set_instance(from, &stored.provider, objects.clone());
            }
        }
        if !mover.blocked.is_empty() {
            diags.push(Diagnostic::warning("Unresolved resource instance address changes").detail(format!(
                "These moves were not made, because their destinations already have objects:{}\n\nWhat stays behind \
                 will be destroyed. To keep it, sort out the addresses with \"{PROGRAM} state mv\" or \"{PROGRAM} state rm\".",
                mover.blocked.iter().map(|line| format!("\n  - {line}")).collect::<String>(),
            )));
        }
        Some(mover.moved)
    }
}

fn resources_in<'s>(
    resources: &'s std::collections::BTreeMap<AbsResource, state::Resource>,
    module: &ModuleInstance,
) -> impl Iterator<Item = (&'s AbsResource, &'s state::Resource)> + use<'s> {
    let first = AbsResource { module: module.clone(), resource: addrs::Resource::new(ResourceMode::Data, "", "") };
    resources.range(&first..).take_while(move |(address, _)| address.module == first.module)
}

impl Mover<'_> {
    fn note_module(&mut self, module: &ModuleInstance) {
        let noted = self.modules.entry(&steps_of(module));
        if noted.is_empty() {
            noted.push(module.clone());
        }
    }

    fn sources(&self, from: &Pattern) -> Vec<(&AbsResource, &state::Resource)> {
        let resources = &self.moved.state.resources;
        let Some((resource, _)) = &from.resource else {
            let modules = self.modules.overlapping(&from.calls).into_iter().flat_map(Tree::all);
            return modules.flat_map(|module| resources_in(resources, module)).collect();
        };
        let address = |module: &ModuleInstance| AbsResource { module: module.clone(), resource: resource.clone() };
        self.modules.at(&from.calls).filter_map(|module| resources.get_key_value(&address(module))).collect()
    }

    fn execute(&mut self, Statement { from, to, .. }: &Statement<'_>, diags: &mut Diagnostics) -> Option<()> {
        let resources = &self.moved.state.resources;
        let is_module = from.resource.is_none();
        let mut moves = Vec::new();
        for (address, stored) in self.sources(from) {
            let keys: Vec<_> = match from.key() {
                Some(key) => stored.instances.get_key_value(key).map(|(key, _)| key).into_iter().collect(),
                None => stored.instances.keys().collect(),
            };
            for source in keys.into_iter().map(|key| address.instance(key.clone())) {
                let destination = to.destination(from, &source);
                // A module or a resource moves whole, or not at all.
                let is_taken = match (is_module, from.key()) {
                    (true, _) => resources_in(resources, &destination.module).next().is_some(),
                    (false, None) => resources.contains_key(&destination.containing()),
                    (false, Some(_)) => self.moved.state.instance(&destination).is_some(),
                };
                moves.push((source, destination, is_taken));
            }
        }
        for (source, destination, is_taken) in moves {
            if is_taken {
                self.blocked.insert(format!("{source} to {destination}"));
            } else {
                self.note_module(&destination.module);
                self.convert(&source, &destination, diags)?;
                self.relocate(source, destination);
            }
        }
        Some(())
    }

    fn relocate(&mut self, source: AbsResourceInstance, destination: AbsResourceInstance) {
        if self.moved.state.move_instance(&source, &destination) {
            let origin = self.moved.origins.remove(&source).unwrap_or(source);
            self.moved.origins.insert(destination, origin);
        }
    }

    /// A resource that gains `count` keeps its object as instance 0, and the reverse, unless a block says otherwise.
    /// As in Terraform, that does not go for a resource that has only just been moved to its address.
    fn follow_count(&mut self, original: &State, named: &FxHashSet<addrs::ConfigResource>) {
        let mut moves = Vec::new();
        for (address, stored) in &self.moved.state.resources {
            let block = address.config();
            let config = self.blueprint.resource_at(&block).and_then(|resource| resource.config);
            let (from, to) = match config.map(|config| &config.repetition) {
                Some(Repetition::Count(_)) => (InstanceKey::None, InstanceKey::Int(0)),
                Some(Repetition::Single | Repetition::Enabled(_)) => (InstanceKey::Int(0), InstanceKey::None),
                _ => continue,
            };
            if stored.instances.contains_key(&from)
                && !named.contains(&block)
                && original.resources.contains_key(address)
            {
                moves.push((address.instance(from), address.instance(to)));
            }
        }
        for (source, destination) in moves {
            match self.moved.state.instance(&destination) {
                Some(_) => _ = self.blocked.insert(format!("{source} to {destination}")),
                None => self.relocate(source, destination),
            }
        }
    }

    /// Has the destination's provider translate the objects, where they move to another type or provider.
    fn convert(
        &mut self,
        source: &AbsResourceInstance,
        destination: &AbsResourceInstance,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let stored = self.moved.state.resources.get(&source.containing())?;
        let changes_type = source.resource.type_name != destination.resource.type_name;
        let Some(resource) = self.blueprint.resource_at(&destination.config()).filter(|it| it.config.is_some()) else {
            let detail = format!(
                "{source} can change its type only by moving to a declared resource, and {destination} is not one."
            );
            return diags.report(if changes_type {
                Err(Diagnostic::error("Invalid move target").detail(detail))
            } else {
                Ok(())
            });
        };
        let provider = &self.blueprint.providers[resource.provider].address;
        if !changes_type && stored.provider.provider == provider.provider {
            return Some(());
        }
        let mut converted = state::Instance::default();
        for (deposed, object) in stored.instances.get(&source.key)?.objects() {
            let record = self.translate((source, &stored.provider.provider), object, resource, diags)?;
            converted.set_object(deposed, diags.report(encode(resource, &record, object.provider_key.clone()))?);
        }
        self.moved.state.remove_instance(source);
        self.moved.state.set_instance(destination, provider, converted);
        let origin = self.moved.origins.remove(source).unwrap_or_else(|| source.clone());
        self.moved.origins.insert(destination.clone(), origin);
        Some(())
    }

    fn translate(
        &self,
        (source, source_provider): (&AbsResourceInstance, &addrs::Provider),
        stored: &state::Object,
        resource: &Resource<'_>,
        diags: &mut Diagnostics,
    ) -> Option<Record> {
        let provider = &self.blueprint.providers[resource.provider];
        let name = provider.address.provider.short();
        if !provider.schema.capabilities.move_resource_state {
            let detail =
                format!("The provider {name} cannot take over {source}. Remove that from state and import it instead.");
            diags.push(Diagnostic::error("Unsupported `moved` across resource types").detail(detail));
            return None;
        }
        if let state::Attributes::Json(json) = &stored.attributes
            && let Ok(value) = cty::json::decode_plain(json)
        {
            lang::remember_secrets(&value.mark_paths(&stored.sensitive_paths, &cty::Marks::SENSITIVE));
        }
        let request = MoveRequest {
            source_provider,
            source_type: &source.resource.type_name,
            source_version: stored.schema_version,
            source_state: raw_state(stored),
            source_private: &stored.private,
            source_identity: stored.identity.as_deref(),
            source_identity_version: stored.identity_schema_version,
            target_type: resource.type_name(),
        };
        let mut reported = ProviderDiagnostics::new();
        let object = diags.report(self.processes.any(&provider.address.provider))?.move_state(request, &mut reported);
        let object = object.filter(|_| !reported.has_errors());
        diags.extend(reported.into_iter().map(|reported| reported.diagnostic));
        let mut object = object?;
        if object.value.is_null() || !object.value.is_wholly_known() {
            let detail = format!(
                "The provider {name} turned {source} into a null or unknown object. This is a bug in the provider."
            );
            diags.push(Diagnostic::error("Provider returned invalid value").detail(detail));
            return None;
        }
        object.value = mark_sensitive(&resource.schema.block, &object.value, &[]);
        Some(Record::like(stored, object))
    }
}
