//! Evaluates `import` blocks: what is to be imported, and into which instances.

use std::cell::Cell;

use addrs::{AbsResourceInstance, InstanceKey, ModuleStep};
use config::{Import, ImportIdentifier};
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::Repetition;
use lang::Expr;
use plan::Importing;

use super::{Place, Scope, Sought, Tracer, Walk, instance_key};
use crate::blueprint::{ADD_BLOCK, Resource, no_target};

/// Reports the mistakes in a resource's `import` blocks that show without the values that come from outside.
pub(crate) fn validate_imports(walk: &Walk<'_>, resource: &Resource<'_>, diags: &mut Diagnostics) {
    for &(module, import) in &resource.imports {
        let can_generate = resource.address.module.is_root() && import.to.key.is_none();
        if resource.config.is_none() && import.for_each.is_none() && !can_generate {
            diags.push(no_target(&resource.address, ADD_BLOCK).at(&import.to.span));
        } else if let [member] = walk.members(module) {
            ImportBlock::new(walk, resource, import, Place { module, context: &member.context }).evaluate(diags);
        }
    }
}

/// One `import` block, in one instance of its module.
pub(crate) struct ImportBlock<'a> {
    walk: &'a Walk<'a>,
    resource: &'a Resource<'a>,
    import: &'a Import,
    place: Place<'a>,
    tracer: Tracer<'a>,
    is_deferred: Cell<bool>,
}

impl<'a> ImportBlock<'a> {
    pub(crate) fn new(walk: &'a Walk<'a>, resource: &'a Resource<'a>, import: &'a Import, place: Place<'a>) -> Self {
        Self {
            walk,
            resource,
            import,
            place,
            tracer: Tracer::new(walk, Sought::Unknown),
            is_deferred: Cell::new(false),
        }
    }

    /// Whether evaluating it has passed over something that a later round may know.
    pub(crate) fn is_deferred(&self) -> bool {
        self.is_deferred.get()
    }

    pub(crate) fn evaluate(&self, diags: &mut Diagnostics) -> Vec<(AbsResourceInstance, Importing)> {
        let outer = self.walk.scope(self.place.module, self.place.context);
        let repetitions = self.repetitions(&outer, diags).unwrap_or_default();
        let one = |repetition| {
            let scope = outer.repeated(repetition);
            let address = self.address(&scope, diags).and_then(|address| diags.report(self.check_target(address)));
            let is_one_of_many = self.import.for_each.is_some() || !self.place.context.address.is_root();
            let name = address.as_ref().filter(|_| is_one_of_many).map(ToString::to_string);
            address.zip(diags.in_instance(&name.unwrap_or_default(), |diags| self.identify(&scope, repetition, diags)))
        };
        repetitions.iter().filter_map(one).collect()
    }

    /// Validation passes over what it cannot know, and leaves that to the plan.
    fn value(&self, expr: &Expr, scope: &Scope<'_>, diags: &mut Diagnostics) -> Option<Value> {
        let value = scope.evaluate(expr, diags)?;
        let is_passed_over =
            !value.is_wholly_known() && (self.walk.settings.kind.validates() || self.walk.put_off.is_some());
        self.is_deferred.update(|before| before || is_passed_over);
        (!is_passed_over).then_some(value)
    }

    /// What the expression waits for, if its value is not known.
    fn awaited(&self, expr: &'a Expr, value: &Value, repetition: &Repetition) -> String {
        if value.is_wholly_known() {
            return String::new();
        }
        let (tracer, place) = (&self.tracer, self.place);
        tracer.awaited(
            place,
            &tracer.instance(place, self.resource.node, self.import.for_each.as_ref(), repetition.clone()),
            expr,
        )
    }

    fn repetitions(&self, scope: &Scope<'_>, diags: &mut Diagnostics) -> Option<Vec<Repetition>> {
        let Some(expr) = &self.import.for_each else { return Some(vec![Repetition::None]) };
        let value = self.value(expr, scope, diags)?;
        // The elements of a set become keys, which are shown.
        let has_bad_keys = value.ty().is_set() && (value.is_sensitive() || !value.is_wholly_known());
        if !(value.is_container() || value.is_null()) || value.marks().is_ephemeral() || has_bad_keys {
            let detail = "for_each of an import takes a collection that is known when planning, and is neither \
                          ephemeral nor a sensitive set.";
            let awaited = self.awaited(expr, &value, &Repetition::None);
            diags.push(
                Diagnostic::error("Invalid for_each argument").detail(format!("{detail}{awaited}")).at(expr.span()),
            );
            return None;
        }
        let each = |(step, element): (cty::Step, &Value)| Repetition::Each {
            key: step.to_value(),
            value: Some(element.clone().with_marks(value.marks())),
        };
        Some(value.children().map(each).collect())
    }

    fn address(&self, scope: &Scope<'_>, diags: &mut Diagnostics) -> Option<AbsResourceInstance> {
        let mut key = |expr: &Option<Expr>| {
            let Some(expr) = expr else { return Some(InstanceKey::None) };
            let value = self.value(expr, scope, diags)?;
            diags.report(instance_key(&value).filter(|_| !value.contains_mark(&Marks::SECRET)).ok_or_else(|| {
                let detail = "A key in an import's address must be a known string or whole number, and not secret.";
                Diagnostic::error("Invalid index value").detail(detail).at(expr.span())
            }))
        };
        let to = &self.import.to;
        let steps = to.resource.module.names().iter().zip(&to.module_keys);
        let below = steps.map(|(name, expr)| Some(ModuleStep { name: name.clone(), key: key(expr)? }));
        let module =
            self.place.context.address.steps().iter().cloned().map(Some).chain(below).collect::<Option<_>>()?;
        Some(AbsResourceInstance { module, resource: to.resource.resource.clone(), key: key(&to.key)? })
    }

    /// Refuses an address whose kind of key is not the resource's.
    fn check_target(&self, address: AbsResourceInstance) -> Result<AbsResourceInstance, Diagnostic> {
        let resource = &self.resource.address;
        let detail = match (self.resource.repetition(), &address.key) {
            _ if self.resource.config.is_none() && self.import.for_each.is_some() => {
                format!("The configuration declares no {resource} to import into. {ADD_BLOCK}")
            }
            (config::Repetition::Single | config::Repetition::Enabled(_), InstanceKey::None)
            | (config::Repetition::Count(_), InstanceKey::Int(_))
            | (config::Repetition::ForEach(_), InstanceKey::Str(_)) => return Ok(address),
            (config::Repetition::Single | config::Repetition::Enabled(_), _) => {
                format!("{resource} has neither count nor for_each, so leave out the key.")
            }
            (config::Repetition::Count(_), _) => format!("{resource} has count, so give a number in brackets."),
            (config::Repetition::ForEach(_), _) => format!("{resource} has for_each, so give a string in brackets."),
        };
        Err(Diagnostic::error("Invalid import 'to' expression").detail(detail).at(&self.import.to.span))
    }

    fn identify(&self, scope: &Scope<'_>, repetition: &Repetition, diags: &mut Diagnostics) -> Option<Importing> {
        let expr = self.import.identifier.expr();
        let value = self.value(expr, scope, diags)?;
        let is_id = matches!(self.import.identifier, ImportIdentifier::Id(_));
        let name = if is_id { "id" } else { "identity" };
        let error = |summary: &str, cause: &str| {
            Diagnostic::error(summary).detail(format!("This {name} cannot be used: {cause}.")).at(expr.span())
        };
        let invalid = |cause: &str| error(&format!("Invalid import {name} argument"), cause);
        diags.report(if let Some(cause) = unusable(&value) {
            let mut error = invalid(cause);
            error.detail += &self.awaited(expr, &value, repetition);
            Err(error)
        } else if is_id {
            match cty::convert(&value, &Type::String).ok().as_ref().and_then(Value::as_str) {
                Some("") => Err(invalid("it is empty")),
                Some(id) => Ok(Importing::Id(id.to_owned())),
                None => Err(error("Incorrect value type", "it must be a string")),
            }
        } else if let Some(schema) = &self.resource.schema.identity {
            let identity = schema.block.coerce(&value.unmarked_deep());
            identity.map(Importing::Identity).map_err(|cause| invalid(&cause.with_path()))
        } else {
            let cause = format!("{} has no identity, so import it by id", self.resource.type_name());
            Err(error("Incorrect value type", &cause))
        })
    }
}

/// Why a value can identify no object, whatever its type.
fn unusable(value: &Value) -> Option<&'static str> {
    if value.contains_mark(&Marks::TEMP) && !value.is_wholly_known() {
        Some("it depends on path.temp, which is not known until apply")
    } else if !value.is_wholly_known() {
        Some("it is not known until apply")
    } else if value.is_null() {
        Some("it is null")
    } else {
        value.contains_mark(&Marks::EPHEMERAL).then_some("it is ephemeral, and a plan stores it")
    }
}
