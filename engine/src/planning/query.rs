//! `query`: lists existing objects. What the `list` blocks use is planned, from the state as it is, for its values.

use std::ops::ControlFlow;

use addrs::{InstanceKey, ResourceMode};
use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics};
use graph::{NodeId, Outcome};
use provider::{Kind, ListRequest, Listed, Schema};

use super::goal::Goal;
use super::planner::{PlanSettings, Planner};
use crate::blueprint::{Node, ResourceKind, Selection};
use crate::instance::Instance;
use crate::moves::Moved;
use crate::walk::{Ground, Job, Phase, Settings, Walk, WalkKind, mark_sensitive};
use crate::{Found, Generated, PlanOptions, QuerySink, Refresh, Variables, generate};

pub(crate) fn query(
    ground: Ground<'_>,
    moved: &Moved,
    variables: &Variables,
    sink: &dyn QuerySink,
    diags: &mut Diagnostics,
) {
    let blueprint = ground.blueprint;
    let options = PlanOptions { refresh: Refresh::None, ..PlanOptions::default() };
    let plan_settings = PlanSettings { goal: Goal::Query, ..PlanSettings::new(&options) };
    let settings =
        Settings { timestamp: Some(std::time::SystemTime::now()), ..Settings::new(WalkKind::Plan, variables) };
    let walk = Walk::new(ground, settings);
    let lists = blueprint.resources.iter().filter(|it| it.kind == ResourceKind::List).map(|it| it.node);
    let mut planner = Planner::new(&walk, &plan_settings, moved);
    planner.selection = Selection::around(blueprint, lists);
    walk.run(&blueprint.graph, &Query { planner, sink }, None, diags);
}

struct Query<'w> {
    planner: Planner<'w>,
    sink: &'w dyn QuerySink,
}

impl Phase for Query<'_> {
    fn open<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let walk = self.planner.walk;
        let Some(resource) = walk.blueprint.resource_of(node).filter(|it| it.kind == ResourceKind::List) else {
            return self.planner.open(node, jobs, diags);
        };
        for place in walk.expand_resource(resource, diags) {
            jobs.extend(place.1.expansion().positions().map(|position| -> Job<'j> {
                Box::new(move |diags| {
                    let instance = Instance::declared(walk, resource, place, position);
                    instance.attribute(diags, |diags| self.list(&instance, position, diags))
                })
            }));
        }
    }

    fn close(&self, node: NodeId, outcome: Outcome) {
        self.planner.close(node, outcome);
    }
}

impl Query<'_> {
    fn list(&self, instance: &Instance<'_>, position: usize, diags: &mut Diagnostics) -> Option<()> {
        let (walk, resource) = (instance.walk, instance.resource);
        let (config, options) = (instance.evaluate(diags)?, instance.list_options(diags)?);
        let config = mark_sensitive(instance.block(), &config, &[]);
        diags.report(require_known(instance, &config))?;
        instance.validate(&config, diags)?;
        let schema = walk.blueprint.providers[resource.provider].schema.get(Kind::Resource, resource.type_name());
        let (schema, identity) =
            diags.report(schema.and_then(|it| Some((it, it.identity.as_ref()?))).ok_or_else(|| {
                instance
                    .provider_fault("Provider produced invalid list result", "lists a type that it gives no identity")
            }))?;

        let has_config = resource.config?.listing.as_ref()?.has_config;
        let mut results = self.sink.begin(&instance.address, has_config.then_some(&config));
        // Results take memory only if another block refers to them.
        let graph = &walk.blueprint.graph;
        let mut data =
            graph.dependents(resource.node).any(|it| !matches!(graph[it], Node::ModuleEnd(_))).then(Vec::new);
        let (mut total, mut problems, generates) = (0, Diagnostics::new(), self.sink.wants_config());
        let mut take = |Listed { display_name, identity: value, object }| {
            let generated = generates.then(|| {
                let name = generated_name(instance, position, total);
                blocks(instance, schema, &name, (&value, object.as_ref()), &mut problems)
            });
            if problems.has_errors() || walk.host.stop.is_requested() {
                return ControlFlow::Break(());
            }
            let object = object.map(|object| mark_sensitive(&schema.block, &object, &[]));
            let found = Found {
                display_name,
                identity: value,
                identity_version: identity.version,
                object,
                generated: generated.flatten(),
            };
            results.add(&found);
            data.iter_mut().for_each(|data| data.push(element(&found, &schema.ty)));
            total += 1;
            ControlFlow::Continue(())
        };
        let (include_resource, limit) = (generates || options.include_resource.is_true(), options.limit.as_i64()?);
        instance.call(diags, |provider, type_name, reported| {
            provider.list(ListRequest { type_name, config: &config, include_resource, limit }, &mut take, reported);
            Some(())
        });
        diags.extend(problems);
        if walk.host.stop.is_requested() {
            diags.push(
                Diagnostic::error("Operation cancelled").detail("The query was stopped before it had all results."),
            );
        }
        (!diags.has_errors()).then_some(())?;
        results.complete(total);
        instance.publish(&Value::object([("config", config), ("data", Value::tuple(data.unwrap_or_default()))]));
        Some(())
    }
}

fn require_known(instance: &Instance<'_>, config: &Value) -> Result<(), Diagnostic> {
    let Some((name, _)) = config.entries().find(|(_, value)| !value.is_wholly_known()) else { return Ok(()) };
    Err(Diagnostic::error("config is not known").address(&instance.address).detail(format!(
        "{name:?} depends on values that are known only after an apply. Apply the configuration first, or give it another value."
    )))
}

/// A result as references see it.
fn element(found: &Found, object: &Type) -> Value {
    Value::object([
        ("display_name", Value::string(found.display_name.as_str())),
        ("identity", found.identity.clone()),
        ("state", found.object.clone().unwrap_or_else(|| Value::null(object.clone()))),
    ])
}

/// The list's name, the position of its instance if it has keys, and that of the result. More follows where another
/// list could give that name, or the module has such a resource.
fn generated_name(instance: &Instance<'_>, position: usize, result: usize) -> addrs::Resource {
    let own = &instance.address.resource;
    let declared = &instance.walk.blueprint.modules[instance.resource.module].resources;
    let named = |mode, name: &str| addrs::Resource::new(mode, own.type_name.clone(), name);
    let is_keyed = !instance.address.key.is_none();
    let stem = if is_keyed { format!("{}_{position}", own.name) } else { own.name.to_string() };
    let mut name = format!("{stem}_{result}");
    if is_keyed && declared.contains_key(&named(ResourceMode::List, &stem)) {
        name.push_str("_keyed");
    }
    while declared.contains_key(&named(ResourceMode::Managed, &name)) {
        name.push('_');
    }
    named(ResourceMode::Managed, &name)
}

fn blocks(
    instance: &Instance<'_>,
    schema: &Schema,
    address: &addrs::Resource,
    (identity, object): (&Value, Option<&Value>),
    diags: &mut Diagnostics,
) -> Option<Generated> {
    let object = diags.report(object.ok_or_else(|| {
        instance.provider_fault("Provider produced invalid list result", "left out an object that it was asked for")
    }))?;
    let config = instance.describe(&schema.block, object, diags)?;
    let key = diags.report(instance.provider_key())?.map(InstanceKey::Str).unwrap_or_default();
    let provider = instance.resource.config?.provider_config().to_string();
    let resource = generate::resource_block(address, Some(&format!("{provider}{key}")), &schema.block, &config);
    Some(Generated {
        resource: generate::keeping_secrets(resource, &schema.block, object),
        import: generate::import_block(address, &provider, identity),
    })
}
