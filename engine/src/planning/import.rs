//! `import` blocks and the `import` command.

use std::collections::{BTreeMap, BTreeSet};

use addrs::{AbsResourceInstance, InstanceKey, ModuleStep};
use config::{Import, ImportIdentifier};
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::Repetition;
use lang::Expr;
use plan::{Importing, Mode};
use provider::{ImportTarget, contract};
use state::State;

use super::planner::{Planner, Scheme};
use super::triggers::instance_key;
use crate::blueprint::{Blueprint, ROOT, Resource};
use crate::moves::Moved;
use crate::walk::{Instance, Job, Processes, Record, Scope, Settings, Stage, Walk};
use crate::{Event, Host, Variables};

fn no_target(address: &dyn std::fmt::Display, remedy: &str) -> Diagnostic {
    Diagnostic::error("Configuration for import target does not exist")
        .detail(format!("The configuration declares no {address} to import into. {remedy}"))
}

/// Refuses imports that have no resource block, unless one can be generated.
pub(super) fn check_targets(blueprint: &Blueprint<'_>, generate: bool, diags: &mut Diagnostics) {
    for resource in blueprint.resources.iter().filter(|resource| resource.config.is_none()) {
        for import in &resource.imports {
            let can_generate =
                resource.address.module.is_root() && import.to.key.is_none() && import.for_each.is_none();
            let remedy = match can_generate {
                true if generate => continue,
                true => "Add a resource block, or have one written with -generate-config-out=FILE.",
                false => "Add a resource block. One can be generated only for a single resource in the root module.",
            };
            diags.push(no_target(&resource.address, remedy).at(&import.to.span));
        }
    }
}

/// What is to be imported into the instances of one resource.
#[derive(Default)]
pub(super) struct Imports(BTreeMap<AbsResourceInstance, Box<Importing>>);

impl Imports {
    pub(super) fn evaluate(planner: &Planner<'_>, resource: &Resource<'_>, diags: &mut Diagnostics) -> Self {
        let mut imports = Self::default();
        if let Some((address, id)) = planner.scheme.import.filter(|(address, _)| address.config() == resource.address) {
            imports.0.insert(address.clone(), Box::new(Importing::Id(id.to_owned())));
        }
        let root = planner.walk.scope(ROOT, planner.walk.root());
        for import in resource.imports.iter().filter(|_| planner.scheme.mode == Mode::Normal) {
            for repetition in repetitions(import, &root, diags).unwrap_or_default() {
                let scope = root.repeated(&repetition);
                let Some((address, importing)) =
                    address(import, &scope, diags).zip(identify(import, resource, &scope, diags))
                else {
                    continue;
                };
                if imports.0.insert(address.clone(), Box::new(importing)).is_some() {
                    let error = Diagnostic::error(format!("Duplicate import configuration for \"{address}\""));
                    diags.push(error.detail("An instance can be imported only once.").at(&import.to.span));
                }
            }
        }
        imports
    }

    pub(super) fn take(&mut self, address: &AbsResourceInstance) -> Option<Box<Importing>> {
        self.0.remove(address)
    }

    /// Deals with the imports that no declared instance has taken. Returns those whose blocks will be generated.
    pub(super) fn open_undeclared<'j>(
        self,
        planner: &'j Planner<'j>,
        resource: &'j Resource<'j>,
        jobs: &mut Vec<Job<'j>>,
        diags: &mut Diagnostics,
    ) -> BTreeSet<AbsResourceInstance> {
        if resource.config.is_some() {
            diags.extend(self.0.keys().map(|address| no_target(address, "Check its keys against count and for_each.")));
            return BTreeSet::new();
        }
        let generated = self.0.keys().cloned().collect();
        for (address, import) in self.0 {
            let instance = Instance::stored(planner.walk, resource, address, None);
            jobs.push(Box::new(move |diags| _ = planner.plan_generated(instance, &import, diags)));
        }
        generated
    }
}

fn repetitions(import: &Import, scope: &Scope<'_>, diags: &mut Diagnostics) -> Option<Vec<Repetition>> {
    let Some(expr) = &import.for_each else { return Some(vec![Repetition::None]) };
    let value = scope.evaluate(expr, diags)?;
    if !value.is_container() || value.marks().has(&Marks::SECRET) || (value.ty().is_set() && !value.is_wholly_known()) {
        let detail = "for_each of an import takes a collection that is known when planning, and neither null, sensitive nor ephemeral.";
        diags.push(Diagnostic::error("Invalid for_each argument").detail(detail).at(expr.span()));
        return None;
    }
    Some(
        value
            .children()
            .map(|(step, value)| Repetition::Each { key: step.to_value(), value: Some(value.clone()) })
            .collect(),
    )
}

fn address(import: &Import, scope: &Scope<'_>, diags: &mut Diagnostics) -> Option<AbsResourceInstance> {
    let mut key = |expr: &Option<Expr>| {
        let Some(expr) = expr else { return Some(InstanceKey::None) };
        let value = scope.evaluate(expr, diags)?;
        diags.report(instance_key(&value).filter(|_| !value.contains_mark(&Marks::SECRET)).ok_or_else(|| {
            let detail = "A key in an import's address must be a known string or whole number, and not secret.";
            Diagnostic::error("Invalid index value").detail(detail).at(expr.span())
        }))
    };
    let to = &import.to;
    let steps = to.resource.module.names().iter().zip(&to.module_keys);
    let module =
        steps.map(|(name, expr)| Some(ModuleStep { name: name.clone(), key: key(expr)? })).collect::<Option<_>>()?;
    Some(AbsResourceInstance { module, resource: to.resource.resource.clone(), key: key(&to.key)? })
}

fn identify(import: &Import, resource: &Resource<'_>, scope: &Scope<'_>, diags: &mut Diagnostics) -> Option<Importing> {
    let expr = import.identifier.expr();
    let value = scope.evaluate(expr, diags)?;
    let is_id = matches!(import.identifier, ImportIdentifier::Id(_));
    let name = if is_id { "id" } else { "identity" };
    let importing = if value.contains_mark(&Marks::TEMP) && !value.is_wholly_known() {
        Err("it depends on path.temp, which is not known until apply".to_owned())
    } else if !value.is_wholly_known() {
        Err("it is not known until apply".to_owned())
    } else if value.is_null() {
        Err("it is null".to_owned())
    } else if value.contains_mark(&Marks::EPHEMERAL) {
        Err("it is ephemeral, and a plan stores it".to_owned())
    } else if is_id {
        let id = cty::convert(&value, &Type::String).ok();
        let id = id.as_ref().and_then(Value::as_str).filter(|id| !id.is_empty());
        id.map(|id| Importing::Id(id.to_owned())).ok_or_else(|| "it must be a string, and not empty".to_owned())
    } else if let Some(schema) = &resource.schema.identity {
        schema.block.coerce(&value.unmarked_deep()).map(Importing::Identity).map_err(|error| error.with_path())
    } else {
        Err(format!("{} has no identity, so import it by id", resource.type_name()))
    };
    diags.report(importing.map_err(|cause| {
        Diagnostic::error(format!("Invalid import {name} argument"))
            .detail(format!("This {name} cannot be used: {cause}."))
            .at(expr.span())
    }))
}

impl Instance<'_> {
    /// Finds and reads an existing object.
    pub(super) fn import(&self, importing: &Importing, diags: &mut Diagnostics) -> Option<Record> {
        let target = match importing {
            Importing::Id(id) => ImportTarget::Id(id),
            Importing::Identity(identity) => ImportTarget::Identity(identity),
        };
        self.emit(Event::ImportStart { importing });
        let mut reported = Diagnostics::new();
        let found =
            self.call(&mut reported, |provider, type_name, reported| provider.import(type_name, target, reported));
        // The fault is not in the resource's block.
        diags.extend(reported.into_iter().map(|diagnostic| diagnostic.at(None)));
        let (ours, others): (Vec<_>, Vec<_>) =
            found?.into_iter().partition(|it| it.type_name == self.resource.type_name());
        if ours.len() != 1 {
            let (summary, count) = match ours.len() {
                0 => ("Import returned no resources", "no object"),
                _ => ("Multiple import states not supported", "several objects"),
            };
            let detail = format!("The provider found {count} for {}. Give an id that names exactly one.", self.address);
            diags.push(Diagnostic::error(summary).detail(detail));
            return None;
        }
        if !others.is_empty() {
            let detail = format!(
                "The provider also found objects of other types for {}. Import each of those by itself.",
                self.address
            );
            diags.push(Diagnostic::warning("Multiple import states not supported").detail(detail));
        }
        let found = ours.into_iter().next().map(|imported| imported.object).filter(|object| !object.value.is_null());
        if let Some(found) = found {
            self.refuse(
                "Provider produced invalid object",
                contract::check_write_only(self.block(), &found.value),
                diags,
            )?;
            let object = self.refresh(&found, diags)?;
            if !object.value.is_null() {
                return Some(Record::new(object));
            }
        }
        diags.push(Diagnostic::error("Cannot import non-existent remote object").detail(format!(
            "The provider found nothing to import into {}. Check the id, and the provider's account and region.",
            self.address,
        )));
        None
    }
}

impl Planner<'_> {
    /// Writes a block for an imported object, and plans against it as if the user had written it.
    fn plan_generated(&self, instance: Instance<'_>, import: &Importing, diags: &mut Diagnostics) -> Option<()> {
        let is_new = self.moved.state.object(&instance.address, None).is_none();
        let record = if is_new { instance.import(import, diags)? } else { self.load(&instance, diags)? };
        let (resource, value) = (instance.resource, &record.object.value);
        let value = match self.walk.blueprint.providers[resource.provider].schema.capabilities.generate_resource_config
        {
            true => instance
                .call(diags, |provider, type_name, reported| provider.generate_config(type_name, value, reported))?,
            false => crate::generate::config_from_state(instance.block(), value),
        };
        let reference = resource.imports.iter().find_map(|import| import.provider_reference.as_ref());
        let provider = reference.map(|reference| reference.address.to_string());
        let text =
            crate::generate::resource_block(&resource.address.resource, provider.as_deref(), instance.block(), &value);

        let file = syntax::parse_native(&resource.address.to_string(), text.as_bytes(), diags);
        let blocks = lang::Body::native(file).untyped_content(diags).blocks;
        let meta_arguments = lang::BodySchema { required: &[], optional: &["provider"], blocks: &[] };
        let body = blocks.first()?.body.partial_content(&meta_arguments, diags).1.bind(&resource.schema.block, diags);
        let instance = instance.with_body(&body);
        let unplanned =
            self.new_change(&instance, plan::Action::NoOp, record.object.value.clone(), record.object.value.clone());
        if !diags.has_errors() {
            self.plan_from(&instance, record, is_new.then_some(import), diags);
        }
        // A block that the provider refuses is still a start for the user.
        self.attach_generated(&instance, text, unplanned);
        Some(())
    }
}

/// Returns the state with one more object in it.
pub(crate) fn import_one(
    blueprint: &Blueprint<'_>,
    (host, processes): (&Host, &Processes<'_>),
    (state, variables): (&State, &Variables),
    (address, id): (&AbsResourceInstance, &str),
    diags: &mut Diagnostics,
) -> Option<State> {
    if blueprint.resource_at(&address.config()).is_none_or(|resource| resource.config.is_none()) {
        diags.push(no_target(address, "Add a resource block for it first."));
        return None;
    }
    if state.object(address, None).is_some() {
        let detail = format!(
            "{address} already has an object. To import another, first remove that one with \"terraform state rm\"."
        );
        diags.push(Diagnostic::error("Resource already managed by Terraform").detail(detail));
        return None;
    }
    let scheme =
        Scheme { mode: Mode::RefreshOnly, skip_refresh: true, import: Some((address, id)), ..Scheme::default() };
    let walk =
        Walk::new(blueprint, host, processes, Settings { lenient: true, ..Settings::new(Stage::Plan, variables) });
    let moved = Moved::unmoved(state.clone());
    let planner = Planner::new(&walk, &scheme, &moved);
    walk.run(&blueprint.graph, &planner, None, diags).then_some(())?;
    let mut plan = super::empty_plan(blueprint, &crate::PlanOptions::default());
    planner.finish(&mut plan, diags);
    Some(plan.prior_state)
}
