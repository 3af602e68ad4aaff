//! The validate phase: each block once, with unknown values for all that comes from outside.

use addrs::InstanceKey;
use config::Repetition;
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::ResourceValues;
use graph::NodeId;

use crate::action::ActionInstance;
use crate::blueprint::{Node, Resource, ResourceKind};
use crate::instance::Instance;
use crate::walk::{Ground, Job, Phase, Place, Settings, Walk, WalkKind};

/// Returns whether the configuration is valid.
pub(crate) fn validate(ground: Ground<'_>, diags: &mut Diagnostics) -> bool {
    let variables = crate::Variables::new();
    let walk = Walk::new(ground, Settings::new(WalkKind::Validate, &variables));
    walk.run(&ground.blueprint.graph, &Validate(&walk), None, diags)
}

struct Validate<'w>(&'w Walk<'w>);

impl Phase for Validate<'_> {
    fn open<'w>(&'w self, node: NodeId, jobs: &mut Vec<Job<'w>>, diags: &mut Diagnostics) {
        let walk = self.0;
        walk.may_open(node, diags);
        if let Node::Action(id) = walk.blueprint.graph[node] {
            let action = &walk.blueprint.actions[id];
            if diags.has_errors() {
                return ActionInstance::validate(walk, action, false, diags);
            }
            return jobs.push(Box::new(move |diags| {
                ActionInstance::validate(walk, action, true, diags);
                Some(())
            }));
        }
        match walk.blueprint.resource_of(node) {
            // The provider is not asked about a block that does not even fit its schema.
            Some(resource) if diags.has_errors() => {
                diags.in_instance(&resource.address.module, |diags| self.resource(resource, false, diags));
            }
            Some(resource) => jobs.push(Box::new(move |diags| {
                diags.in_instance(&resource.address.module, |diags| self.resource(resource, true, diags));
                Some(())
            })),
            None => walk.open(node, jobs, diags),
        }
    }
}

impl Validate<'_> {
    fn resource(&self, resource: &Resource<'_>, ask_provider: bool, diags: &mut Diagnostics) {
        let walk = self.0;
        crate::walk::validate_imports(walk, resource, diags);
        let (Some(config), Some(_), [member]) = (resource.config, &resource.body, walk.members(resource.module)) else {
            return;
        };
        let context = &*member.context;
        let repetition = walk.placeholder(&config.repetition, Place { module: resource.module, context }, diags);
        let address = addrs::AbsResource { module: context.address.clone(), resource: config.address.clone() };
        let instance = Instance::new(walk, resource, address.instance(InstanceKey::None), context, repetition);
        let (scope, value) = (instance.scope(), any_object(resource));
        let whole = match config.repetition {
            Repetition::Single => value.clone(),
            Repetition::Enabled(_) => Value::unknown(value.ty().clone()).with_marks(value.marks()),
            Repetition::Count(_) | Repetition::ForEach(_) => Value::DYNAMIC.with_marks(value.marks()),
        };
        _ = context.resources[resource.slot].set(ResourceValues::opaque(whole));

        scope.check_depends_on(&config.depends_on, diags);
        scope.check_declared(config.lifecycle.replace_triggered_by.iter().flat_map(|it| it.expr.references()), diags);
        check_ignore_changes(resource, &config.lifecycle, diags);
        instance.ignoring(diags);
        instance.validate_protection(diags);
        let ask_provider = diags.report(instance.provider_key()).is_some() && ask_provider;
        if let Some(arguments) = instance.evaluate(diags).filter(|_| ask_provider) {
            instance.validate(&arguments, diags);
        }
        instance.check_preconditions(diags);
        instance.check_postconditions(&value, diags);
        let scope = scope.with_self(&value);
        for provisioner in &resource.provisioners {
            let before = diags.len();
            if let Some((arguments, connection)) = provisioner.evaluate(&scope, diags).filter(|_| ask_provider) {
                let problems = provisioner.kind.validate(&arguments, connection.as_ref());
                // Terraform gives these no place in the source, so the address has to lead to them.
                diags.extend(problems.into_iter().map(|problem| problem.address(&resource.address)));
            }
            // As in Terraform, only the first faulty provisioner is reported.
            if diags.has_errors_since(before) {
                break;
            }
        }
    }
}

/// An object of unknown attributes, which can carry the marks that an unknown object could not.
fn any_object(resource: &Resource<'_>) -> Value {
    if resource.kind == ResourceKind::List {
        return Value::DYNAMIC;
    }
    let attributes = resource.schema.ty.as_object().into_iter().flat_map(|ty| ty.iter());
    let value = Value::object(attributes.map(|(name, ty)| (name.clone(), Value::unknown(ty.clone()))));
    resource.with_deprecations(&value).with_marks(&if resource.is_ephemeral() { Marks::EPHEMERAL } else { Marks::NONE })
}

fn check_ignore_changes(resource: &Resource<'_>, lifecycle: &config::Lifecycle, diags: &mut Diagnostics) {
    let block = &resource.schema.block;
    for steps in lifecycle.ignore_changes.iter().filter_map(|entry| entry.path(Some(block))) {
        let attribute = block.attribute_at(&crate::instance::path_of(steps));
        if diags.report(block.validate_traversal(steps)).is_some()
            && attribute.is_some_and(|it| !it.optional && !it.required)
        {
            let detail =
                "Only the provider sets this attribute, so no change to it can be ignored. Remove it from the list.";
            let block = resource.config.map(|config| &config.type_span);
            diags.push(Diagnostic::warning("Redundant ignore_changes element").detail(detail).at(block));
        }
    }
}
