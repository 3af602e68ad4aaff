//! What references mean in one module instance.

use std::sync::Arc;

use addrs::{InstanceKey, Name};
use cty::{Marks, Type, Value};
use diag::Diagnostic;
use evalctx::{EvalContext, Expansion, Repetition};
use graph::NodeId;
use lang::{Memo, MissingFunction, PathKind, ProviderFunction, Reading, Reference, Resolved, StepKind, Subject};
use plan::Order;

use super::{Walk, WalkKind, instance_key};
use crate::blueprint::{Module, ModuleId, ROOT, Resource, ResourceKind, Slot};

#[derive(Clone, Copy)]
pub(crate) struct Scope<'w> {
    pub(crate) walk: &'w Walk<'w>,
    pub(crate) module: &'w Module<'w>,
    context: &'w EvalContext,
    repetition: &'w Repetition,
    /// What is being worked out, where the order of the walk matters to it.
    node: Option<NodeId>,
    this: Option<&'w Value>,
    /// The variable that is being validated.
    variable: Option<(&'w Name, &'w Value)>,
    /// What is evaluated here is not part of the plan, and may differ in the apply, as a rotated token does.
    transient: bool,
    /// Beside `self`, an expression names its own resource, whose value is still growing and must not be cached.
    pub(crate) names_itself: bool,
}

impl Walk<'_> {
    pub(crate) fn scope<'w>(&'w self, module: ModuleId, context: &'w EvalContext) -> Scope<'w> {
        let module = &self.blueprint.modules[module];
        Scope {
            walk: self,
            module,
            context,
            repetition: &Repetition::None,
            node: None,
            this: None,
            variable: None,
            transient: false,
            names_itself: false,
        }
    }
}

impl<'w> Scope<'w> {
    pub(crate) fn repeated(self, repetition: &'w Repetition) -> Self {
        Self { repetition, ..self }
    }

    pub(crate) fn of(self, node: NodeId) -> Self {
        Self { node: Some(node), ..self }
    }

    pub(crate) fn with_self(self, value: &'w Value) -> Self {
        Self { this: Some(value), ..self }
    }

    pub(crate) fn with_variable(self, name: &'w Name, value: &'w Value) -> Self {
        Self { variable: Some((name, value)), ..self }
    }

    pub(crate) fn transient(self, transient: bool) -> Self {
        Self { transient, ..self }
    }

    fn kind(&self) -> WalkKind {
        self.walk.settings.kind
    }

    fn variable(&self, name: &Name) -> Option<Value> {
        let slot = *self.module.variables.get(name)?;
        match self.variable {
            Some((own, value)) if own == name => Some(value.clone()),
            _ => Some(filled(&self.context.variables, slot)),
        }
    }

    fn resource(
        &self,
        address: &addrs::Resource,
        key: &InstanceKey,
        reference: &Reference,
    ) -> Result<Resolved, Diagnostic> {
        let Some(&id) = self.module.resources.get(address) else { return Err(self.undefined(&reference.subject)) };
        let resource = &self.walk.blueprint.resources[id];
        if self.kind().checks_references() {
            check_key(resource, key, reference)?;
            check_steps(resource, reference)?;
        }
        let Some(values) = self.context.resources.get(resource.slot).and_then(|slot| slot.get()) else {
            return Ok(Resolved::Whole(Value::DYNAMIC));
        };
        if let Some(own) = self.own_instance(reference, values.expansion(), |key| values.instance(key).cloned()) {
            return Ok(own);
        }
        Ok(match values.instance(key).filter(|_| !key.is_none()) {
            Some(instance) => Resolved::Instance(instance.clone()),
            None => Resolved::Whole(values.whole()),
        })
    }

    /// Where the order is by instance, the other instances may still be on their way. Gathering them for each reference
    /// would be quadratic, so one by the instance's own key is given that instance alone.
    fn own_instance(
        &self,
        reference: &Reference,
        expansion: &Expansion,
        value: impl FnOnce(&InstanceKey) -> Option<Value>,
    ) -> Option<Resolved> {
        self.walk.settings.planned.filter(|plan| reference.by_own_key && plan.order == Order::Instances)?;
        let key = match (self.repetition, expansion) {
            (Repetition::Count { index: key }, Expansion::Count(_))
            | (Repetition::Each { key, .. }, Expansion::ForEach(_)) => instance_key(key)?,
            _ => return None,
        };
        match expansion.position(&key) {
            Some(_) => value(&key).map(Resolved::Indexed),
            // The index fails all the same.
            None => Some(Resolved::Whole(expansion.collect(std::iter::empty()))),
        }
    }

    fn undefined(&self, subject: &Subject) -> Diagnostic {
        self.module.config.module.undefined(subject)
    }

    fn call(&self, name: &Name, key: &InstanceKey, output: Option<&Name>, reference: &Reference) -> Option<Resolved> {
        let child = &self.walk.blueprint.modules[*self.module.children.get(name)?];
        if self.kind().validates() {
            return Some(Resolved::Whole(
                child.placeholder.get_or_init(|| super::values::placeholder_outputs(child)).clone(),
            ));
        }
        let values = child.call.as_ref().and_then(|call| self.context.calls.get(call.slot)?.get());
        let Some(values) = values else { return Some(Resolved::Whole(Value::DYNAMIC)) };
        let instance = values.expansion.position(key).map(|position| &values.instances[position]);
        if let Some((instance, &slot)) = instance.zip(output.and_then(|name| child.outputs.get(name))) {
            return Some(Resolved::Output(filled(&instance.outputs, slot)));
        }
        let outputs = |instance: &Arc<EvalContext>| {
            let values = instance.outputs.iter().map(|slot| slot.get().cloned().unwrap_or(Value::DYNAMIC));
            Value::object(child.config.module.outputs.keys().cloned().zip(values))
        };
        let outputs_of = |key: &InstanceKey| Some(outputs(&values.instances[values.expansion.position(key)?]));
        if let Some(own) = self.own_instance(reference, &values.expansion, outputs_of) {
            return Some(own);
        }
        let build = || {
            let whole = values.expansion.collect(values.instances.iter().map(outputs));
            // Terraform gives a list or a map where the module has no outputs.
            match values.expansion {
                Expansion::Count(_) if child.outputs.is_empty() => {
                    Value::list(Type::empty_object(), whole.values().to_vec())
                }
                Expansion::ForEach(_) if child.outputs.is_empty() => Value::map(
                    Type::empty_object(),
                    whole.keys().iter().map(|key| (key.clone(), Value::empty_object())),
                ),
                _ => whole,
            }
        };
        // A reference with a key that does not exist gets here having waited for one output only.
        let is_complete = || values.instances.iter().flat_map(|it| &it.outputs).all(|slot| slot.get().is_some());
        Some(Resolved::Whole(match values.whole.get().is_some() || is_complete() {
            true => values.whole.get_or_init(build).clone(),
            false => build(),
        }))
    }

    fn path(&self, kind: PathKind) -> Result<Value, Diagnostic> {
        Ok(match kind {
            PathKind::Module => Value::string(self.module.config.directory.as_str()),
            PathKind::Root => Value::string(self.walk.blueprint.modules[ROOT].config.directory.as_str()),
            PathKind::Cwd => Value::string(&*self.walk.host.original_directory.to_string_lossy()),
            PathKind::Plan if self.kind().validates() => Value::unknown_not_null(Type::String),
            PathKind::Plan if self.kind().has_path_plan() => self.context.plan(self.walk.plan_root)?,
            PathKind::Plan => Value::string(self.walk.plan_root.path_of(&self.context.address)),
            PathKind::Temp if self.kind().applies() => self.context.temp(&self.walk.temp)?,
            PathKind::Temp => Value::unknown_not_null(Type::String).with_marks(&Marks::TEMP),
        })
    }

    fn simple(&self, subject: &Subject) -> Result<Value, Diagnostic> {
        let value = match subject {
            Subject::Variable(name) => self.variable(name),
            Subject::Local(name) => self.module.locals.get(name).map(|&slot| filled(&self.context.locals, slot)),
            Subject::Path(kind) => Some(self.path(*kind)?),
            Subject::Workspace => Some(Value::string(self.walk.host.workspace.as_str())),
            Subject::Applying => Some(Value::bool(self.kind().applies()).with_marks(&Marks::EPHEMERAL)),
            Subject::SelfObject => self.this.cloned(),
            _ => self.repetition.value(subject).cloned(),
        };
        value.ok_or_else(|| self.undefined(subject))
    }
}

impl lang::Scope for Scope<'_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        if let Some(name) = reference.subject.output().filter(|_| self.walk.stand_ins().is_some())
            && let Some(&slot) = self.module.outputs.get(name)
        {
            return Ok(Resolved::Whole(filled(&self.context.outputs, slot)));
        }
        let resolved = match &reference.subject {
            Subject::Resource { resource, key } => self.resource(resource, key, reference),
            Subject::Module { call, key, output } => {
                self.call(call, key, output.as_ref(), reference).ok_or_else(|| self.undefined(&reference.subject))
            }
            Subject::SelfObject if self.this.is_some_and(|this| asks_for_count(this.ty(), reference)) => {
                Err(count_attribute(reference))
            }
            other => self.simple(other).map(Resolved::Whole),
        };
        resolved.map_err(|error| if error.subject.is_some() { error } else { error.at(&reference.span) })
    }

    fn second_mistake(&self, reference: &Reference) -> Option<Diagnostic> {
        let Subject::Resource { resource, key } = &reference.subject else { return None };
        let resource = &self.walk.blueprint.resources[*self.module.resources.get(resource)?];
        check_key(resource, key, reference).err().and(check_steps(resource, reference).err())
    }

    fn functions(&self) -> functions::Context<'_> {
        self.walk.functions
    }

    fn provider_function(&self, provider: &str, name: &str) -> Result<Arc<dyn ProviderFunction>, MissingFunction> {
        let required = self.module.config.module.required_providers.get(provider).ok_or(MissingFunction::Provider)?;
        self.walk.processes.function(&required.provider, name)
    }

    fn witness(&self, reading: &Reading<'_>) -> Result<(), functions::Error> {
        let is_planned = !self.transient && self.this.is_none();
        match self.kind() {
            kind if kind.plans() && is_planned => self.walk.witness.note(reading, &self.walk.functions),
            kind if kind.applies() && is_planned => self.walk.witness.compare(reading)?,
            _ => {}
        }
        self.node.map_or(Ok(()), |node| self.walk.check_writers(node, &self.context.address, reading))
    }

    fn memo(&self) -> Option<&Memo> {
        let is_growing = self.this.is_some() && self.names_itself;
        (!is_growing && !matches!(self.repetition, Repetition::None)).then_some(&self.context.memo)
    }
}

/// A value that the walk has not worked out, because it failed or was not needed, is unknown.
fn filled(slots: &[std::sync::OnceLock<Value>], slot: Slot) -> Value {
    slots.get(slot.index).and_then(|slot| slot.get()).cloned().unwrap_or(Value::DYNAMIC)
}

/// Refuses a reference that fits no instance of the resource, even where no instance is known.
fn check_key(resource: &Resource<'_>, key: &InstanceKey, reference: &Reference) -> Result<(), Diagnostic> {
    let address = &resource.address.resource;
    let is_repeated = resource.repetition().has_keys();
    let takes_attribute = matches!(reference.remaining.first().map(|step| &step.kind), Some(StepKind::Attribute(_)));
    if !is_repeated && !key.is_none() {
        let detail = format!("{address} has neither count nor for_each, so leave out the key.");
        return Err(Diagnostic::error("Unexpected resource instance key").detail(detail));
    }
    if is_repeated && key.is_none() && takes_attribute {
        let detail = format!(
            "{address} has several instances. Choose one with a key in brackets, or all with a splat or a for."
        );
        return Err(Diagnostic::error("Missing resource instance key").detail(detail));
    }
    Ok(())
}

/// Refuses the steps after the key, where the schema has no such thing.
fn check_steps(resource: &Resource<'_>, reference: &Reference) -> Result<(), Diagnostic> {
    match resource.body {
        _ if resource.kind == ResourceKind::List => check_list_step(reference),
        Some(_) if asks_for_count(&resource.schema.ty, reference) => Err(count_attribute(reference)),
        Some(_) => resource.schema.block.validate_traversal(&reference.remaining),
        None => Ok(()),
    }
}

fn check_list_step(reference: &Reference) -> Result<(), Diagnostic> {
    match reference.remaining.first().map(|step| &step.kind) {
        Some(StepKind::Attribute(name)) if !matches!(&**name, "data" | "config") => {
            let detail = "A list has its results in data, each with display_name, identity and state.";
            Err(Diagnostic::error("Invalid list resource traversal").detail(detail))
        }
        _ => Ok(()),
    }
}

fn asks_for_count(object: &Type, reference: &Reference) -> bool {
    let first = reference.remaining.first().map(|step| &step.kind);
    matches!(first, Some(StepKind::Attribute(name)) if &**name == "count" && object.attribute(name).is_none())
}

fn count_attribute(reference: &Reference) -> Diagnostic {
    let detail = "A resource has had no count attribute since Terraform 0.12. To count its instances, call length \
                  on it, as in length(TYPE.NAME).";
    Diagnostic::error("Invalid resource count attribute").detail(detail).at(&reference.span)
}
