//! Finds the resource attributes that a value comes from.
//!
//! A walk keeps no such record, since nearly no value is ever asked about. So the expression is evaluated again, and
//! with it the locals, variables and outputs behind it, while each attribute of interest bears a mark that names it.

mod awaited;
mod sources;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use addrs::{AbsResourceInstance, InstanceKey, Name};
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::{EvalContext, Repetition};
use graph::NodeId;
use lang::{Expr, MissingFunction, ProviderFunction, Reference, Resolved, Subject};
use rustc_hash::FxHashMap;
use state::State;

pub(crate) use self::sources::differs;
use super::Walk;
use crate::blueprint::{ModuleId, Node, ROOT};

/// A longer chain of named values is not followed to its end.
const MAX_DEPTH: usize = 400;
/// Marks keep the lowest numbers, and an attribute says more than a variable does.
const FIRST_VARIABLE: u32 = 1 << 31;

/// The attributes of interest.
#[derive(Clone, Copy)]
pub(crate) enum Sought<'s> {
    Unknown,
    /// Those that differ from what this state holds, and the root module's variables.
    Changed(&'s State),
}

#[derive(Clone)]
pub(crate) enum Origin {
    /// Without an attribute, the instance has left its resource.
    Instance(AbsResourceInstance, Option<cty::Str>),
    Variable(Name),
}

/// One instance of a module.
#[derive(Clone, Copy)]
pub(crate) struct Place<'w> {
    pub module: ModuleId,
    pub context: &'w EvalContext,
}

pub(crate) struct Tracer<'w> {
    walk: &'w Walk<'w>,
    sought: Sought<'w>,
    /// By number.
    origins: RefCell<Vec<Origin>>,
    told: RefCell<awaited::Told>,
    /// By the module instance's address in memory. A call's outputs go by its end, and its `for_each` by its start.
    values: RefCell<FxHashMap<(*const EvalContext, NodeId, Part), Value>>,
    depth: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Value,
    ForEach,
    Departed,
}

/// What gives a named value its value.
struct Definition<'w> {
    pub place: Place<'w>,
    pub expr: &'w Expr,
    pub instance: Repeated<'w>,
}

/// The block whose instance an expression is evaluated for.
#[derive(Clone, Default)]
pub(crate) struct Repeated<'w> {
    repetition: Repetition,
    for_each: Option<&'w Expr>,
}

impl<'w> Tracer<'w> {
    pub(crate) fn new(walk: &'w Walk<'w>, sought: Sought<'w>) -> Self {
        Self {
            walk,
            sought,
            origins: RefCell::default(),
            told: RefCell::default(),
            values: RefCell::default(),
            depth: Cell::new(0),
        }
    }

    pub(crate) fn origin(&self, number: u32) -> Option<Origin> {
        match number.checked_sub(FIRST_VARIABLE) {
            Some(index) => {
                let mut variables = self.walk.blueprint.modules[ROOT].variables.iter();
                variables.find(|(_, slot)| slot.index == index as usize).map(|(name, _)| Origin::Variable(name.clone()))
            }
            None => self.origins.borrow().get(number as usize).cloned(),
        }
    }

    pub(crate) fn scope<'t>(&'t self, place: Place<'w>, instance: &'t Repeated<'w>) -> impl lang::Scope + use<'t, 'w> {
        Tracing {
            tracer: self,
            place,
            inner: self.walk.scope(place.module, place.context).repeated(&instance.repetition),
        }
    }

    /// The walk has reported whatever is wrong with the expression.
    pub(crate) fn evaluate(&self, place: Place<'w>, instance: &Repeated<'w>, expr: &Expr) -> Value {
        let scope = self.scope(place, instance);
        let value = expr.evaluate(&scope, &mut Diagnostics::new());
        if value.is_known() || value.contains_mark(&Marks::ORIGIN) {
            return value;
        }
        // A few operations give an unknown that keeps no mark.
        let marks_of = |reference: &Reference| {
            let (Resolved::Whole(whole)
            | Resolved::Instance(whole)
            | Resolved::Output(whole)
            | Resolved::Indexed(whole)) = lang::Scope::resolve(&scope, reference).ok()?;
            Some(whole.marks_at(&reference.path()).only(&(Marks::ORIGIN | Marks::SECRET)))
        };
        expr.references().filter_map(marks_of).fold(value, |value, marks| value.with_marks(&marks))
    }

    /// One instance of the resource or the call with this node, with the marks that its `each.value` has.
    pub(crate) fn instance(
        &self,
        place: Place<'w>,
        node: NodeId,
        for_each: Option<&'w Expr>,
        mut repetition: Repetition,
    ) -> Repeated<'w> {
        let Some(expr) = for_each.filter(|_| matches!(repetition, Repetition::Each { .. })) else {
            return Repeated { repetition, for_each: None };
        };
        let all =
            self.remembered(place, node, Part::ForEach, || Some(self.evaluate(place, &Repeated::default(), expr)));
        if let (Some(all), Repetition::Each { key, value }) = (all, &mut repetition)
            && let Some(element) = key.as_str().filter(|_| all.ty().is_mapping()).and_then(|key| all.get_key(key))
        {
            *value = Some(element.clone().with_marks(all.marks()));
        }
        Repeated { repetition, for_each: Some(expr) }
    }

    fn remembered(
        &self,
        place: Place<'w>,
        node: NodeId,
        part: Part,
        work: impl FnOnce() -> Option<Value>,
    ) -> Option<Value> {
        let key = (std::ptr::from_ref(place.context), node, part);
        if let Some(value) = self.values.borrow().get(&key) {
            return Some(value.clone());
        }
        let depth = Some(self.depth.get()).filter(|&depth| depth < MAX_DEPTH)?;
        self.depth.set(depth + 1);
        let value = work();
        self.depth.set(depth);
        self.values.borrow_mut().extend(value.clone().map(|value| (key, value)));
        value
    }

    fn definition(&self, place: Place<'w>, node: NodeId) -> Option<Definition<'w>> {
        let blueprint = self.walk.blueprint;
        let own = |expr| Some(Definition { place, expr, instance: Repeated::default() });
        match blueprint.graph[node] {
            Node::Local(_, local) => own(&local.expr),
            Node::Output(_, output) => own(&output.expr),
            Node::Variable(module, variable) => {
                let (call, address) = (blueprint.modules[module].call.as_ref()?, &place.context.address);
                let caller = Place { module: call.parent, context: self.walk.context_of(&address.parent()?)? };
                let expansion = &caller.context.calls[call.slot].get()?.expansion;
                let repetition = expansion.repetition(expansion.position(&address.steps().last()?.key)?);
                let instance =
                    self.instance(caller, blueprint.modules[module].start, call.config.repetition.expr(), repetition);
                Some(Definition { place: caller, expr: &call.arguments.get(&variable.name)?.expr, instance })
            }
            _ => None,
        }
    }

    /// A local, a variable or an output, if the walk has worked it out.
    fn named(&self, place: Place<'w>, node: NodeId) -> Option<Value> {
        let (module, context) = (&self.walk.blueprint.modules[place.module], place.context);
        let traced = || self.definition(place, node).map(|it| self.evaluate(it.place, &it.instance, it.expr));
        self.remembered(place, node, Part::Value, || match self.walk.blueprint.graph[node] {
            Node::Local(_, local) => context.locals[module.locals[&local.name].index].get().and_then(|_| traced()),
            Node::Output(_, output) => context.outputs[module.outputs[&output.name].index]
                .get()
                .and_then(|_| traced())
                .map(|it| it.with_marks(&output.marks())),
            Node::Variable(ROOT, variable) if matches!(self.sought, Sought::Changed(_)) => {
                let index = module.variables[&variable.name].index;
                Some(context.variables[index].get()?.clone().with_marks(&Marks::origin(FIRST_VARIABLE + index as u32)))
            }
            Node::Variable(_, variable) => {
                Some(variable.final_value(Some(&traced()?)).ok()?.with_marks(&variable.marks()))
            }
            _ => None,
        })
    }

    /// The instances of a call.
    fn called(&self, place: Place<'w>, name: &Name) -> Option<(ModuleId, &'w evalctx::CallValues)> {
        let modules = &self.walk.blueprint.modules;
        let child = *modules[place.module].children.get(name)?;
        Some((child, place.context.calls[modules[child].call.as_ref()?.slot].get()?))
    }

    fn call(&self, place: Place<'w>, name: &Name, key: &InstanceKey, output: Option<&Name>) -> Option<Resolved> {
        let (module, values) = self.called(place, name)?;
        let child = &self.walk.blueprint.modules[module];
        if let Some((position, name)) = values.expansion.position(key).zip(output) {
            let place = Place { module, context: &values.instances[position] };
            return self.named(place, child.outputs.get(name)?.node).map(Resolved::Output);
        }
        let outputs = |context: &'w Arc<EvalContext>| {
            Value::object(child.outputs.iter().map(|(name, slot)| {
                let traced = self.named(Place { module, context }, slot.node);
                (name.clone(), traced.or_else(|| context.outputs[slot.index].get().cloned()).unwrap_or(Value::DYNAMIC))
            }))
        };
        let whole = || Some(values.expansion.collect(values.instances.iter().map(outputs)));
        self.remembered(place, child.end, Part::Value, whole).map(Resolved::Whole)
    }
}

struct Tracing<'t, 'w> {
    tracer: &'t Tracer<'w>,
    place: Place<'w>,
    inner: super::Scope<'t>,
}

impl lang::Scope for Tracing<'_, '_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let (tracer, place) = (self.tracer, self.place);
        let blueprint = tracer.walk.blueprint;
        let module = &blueprint.modules[place.module];
        let named = |slot: Option<&crate::blueprint::Slot>| tracer.named(place, slot?.node).map(Resolved::Whole);
        let traced = match &reference.subject {
            Subject::Variable(name) => named(module.variables.get(name)),
            Subject::Local(name) => named(module.locals.get(name)),
            Subject::Module { call, key, output } => tracer.call(place, call, key, output.as_ref()),
            Subject::Resource { resource, key } => module.resources.get(resource).and_then(|&id| {
                let (resource, is_of_all) = (&blueprint.resources[id], key.is_none() && !reference.by_own_key);
                let departed = if is_of_all { tracer.departed(place, resource) } else { Marks::NONE };
                Some(Resolved::Whole(tracer.resource(place, resource)?.with_marks(&departed)))
            }),
            _ => None,
        };
        traced.map_or_else(|| self.inner.resolve(reference), Ok)
    }

    fn functions(&self) -> functions::Context<'_> {
        self.inner.functions()
    }

    fn provider_function(&self, provider: &str, name: &str) -> Result<Arc<dyn ProviderFunction>, MissingFunction> {
        self.inner.provider_function(provider, name)
    }
}
