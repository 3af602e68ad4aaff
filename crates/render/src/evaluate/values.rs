//! Local values, outputs, and the instances of resources and module calls.

use std::ops::Range;
use std::rc::Rc;

use addrs::{InstanceKey, Name};
use config::{Local, ModuleCall, Output, Resource};
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Span};
use evalctx::{Expansion, Repetition};
use lang::Resolved;
use rustc_hash::FxHashMap;

use super::{Caller, FlatResource, Mode, Module, Named, Symbol, Tree};

/// What became of one resource in one module instance.
pub(crate) struct Instances {
    /// Positions in [`Tree::resources`].
    pub blocks: Range<usize>,
    /// `None` where the one block keeps `count`, `for_each` or `enabled`.
    pub expansion: Option<Expansion>,
    pub value: Value,
}

pub(crate) struct Call<'a> {
    pub expansion: Expansion,
    pub instances: Vec<Rc<Module<'a>>>,
}

impl<'a> Tree<'a> {
    pub(super) fn local(&self, module: &Rc<Module<'a>>, local: &Local, mode: Mode) -> Value {
        let compute = |mode| self.scope(module).in_mode(mode).evaluate(&local.expr);
        self.named_value(module, (Named::Local(local.name.clone()), mode), &local.span, &compute)
    }

    pub(crate) fn output(&self, module: &Rc<Module<'a>>, output: &Output, mode: Mode) -> Value {
        self.named_value(module, (Named::Output(output.name.clone()), mode), &output.span, &|mode| {
            let value = self.scope(module).in_mode(mode).evaluate(&output.expr);
            // The root module's outputs keep their own type and flags.
            if module.caller.is_none() {
                return value;
            }
            let converted =
                output.constraint.as_ref().map_or(Ok(value.clone()), |to| self.residuals.convert(&value, to));
            let value = converted.unwrap_or_else(|error| {
                let detail = format!("The value does not fit the output's type: {error}.");
                self.report(Diagnostic::error("Invalid output value").detail(detail).at(output.expr.span()));
                Value::DYNAMIC
            });
            if output.sensitive { value.with_marks(&Marks::SENSITIVE) } else { value }
        })
    }

    /// The instances, or the residual that decides them.
    pub(crate) fn expansion(
        &self,
        module: &Rc<Module<'a>>,
        repetition: &config::Repetition,
        block: &Span,
    ) -> Result<Expansion, Value> {
        let (check, expr): (fn(&Value, &Span) -> _, _) = match repetition {
            config::Repetition::Single if self.admit(1, block) => return Ok(Expansion::Single),
            config::Repetition::Single => return Err(Value::DYNAMIC),
            config::Repetition::Count(expr) => (Expansion::of_count, expr),
            config::Repetition::ForEach(expr) => (Expansion::of_for_each, expr),
            config::Repetition::Enabled(expr) => (Expansion::of_enabled, expr),
        };
        let shown = self.repetition(module, expr, Mode::Shown);
        let value = self.decided(&shown, || self.repetition(module, expr, Mode::Outline));
        match self.reporting(|diags| diags.report(check(&value, expr.span()))) {
            Some(Some(expansion)) if self.admit(expansion.positions().len(), expr.span()) => Ok(expansion),
            Some(None) => Err(value),
            _ => Err(Value::DYNAMIC),
        }
    }

    /// What `count` and `each` mean in a block that keeps its `count` or `for_each`.
    pub(crate) fn open_repetition(&self, repetition: &config::Repetition) -> Repetition {
        match repetition {
            config::Repetition::Single | config::Repetition::Enabled(_) => Repetition::None,
            config::Repetition::Count(_) => Repetition::Count { index: self.plain_symbol(Type::Number, "count.index") },
            config::Repetition::ForEach(_) => Repetition::Each {
                key: self.plain_symbol(Type::String, "each.key"),
                value: Some(self.plain_symbol(Type::Dynamic, "each.value")),
            },
        }
    }

    pub(crate) fn instances(&self, module: &Rc<Module<'a>>, config: &'a Resource) -> Option<Rc<Instances>> {
        self.demand(&module.resources, config.address.clone(), &config.span, || {
            let expansion = self.expansion(module, &config.repetition, &config.span);
            let first = self.resources.borrow().len();
            let add = |key, repetition, is_repeated| {
                let mut resources = self.resources.borrow_mut();
                resources.push(Rc::new(FlatResource { module: module.clone(), config, key, repetition, is_repeated }));
                self.add_symbol(Type::Dynamic, Symbol::Resource(resources.len() - 1))
            };
            let value = match &expansion {
                Ok(all) => {
                    all.collect(all.positions().map(|position| add(all.key(position), all.repetition(position), false)))
                }
                Err(_) => add(InstanceKey::None, self.open_repetition(&config.repetition), true),
            };
            Rc::new(Instances { blocks: first..self.resources.borrow().len(), expansion: expansion.ok(), value })
        })
    }

    pub(crate) fn call(&self, module: &Rc<Module<'a>>, call: &'a ModuleCall) -> Option<Rc<Call<'a>>> {
        let config = module.config.children.get(&call.name)?;
        let compute = || {
            let expansion = self
                .expansion(module, &call.repetition, &call.span)
                .inspect_err(|value| self.refuse_call(call, value))
                .ok()?;
            let arguments = self.reporting(|diags| config.arguments(call, diags));
            let arguments: Rc<FxHashMap<_, _>> =
                Rc::new(arguments.into_iter().map(|it| (it.name.text, it.expr)).collect());
            let instance = |position| {
                let repetition = expansion.repetition(position);
                let caller = Caller { module: module.clone(), call, arguments: arguments.clone(), repetition };
                Module::new(config, module.address.child(call.name.clone(), expansion.key(position)), Some(caller))
            };
            Some(Rc::new(Call { instances: expansion.positions().map(instance).collect(), expansion }))
        };
        self.demand(&module.calls, call.name.clone(), &call.span, compute).flatten()
    }

    fn refuse_call(&self, call: &ModuleCall, value: &Value) {
        let describe = |symbol| match symbol {
            Symbol::Resource(position) => self.resources.borrow()[position].original().to_string(),
            Symbol::Variable { name, .. } | Symbol::Veiled(name) => format!("var.{name}"),
            Symbol::Directory(name, ..) => name.into(),
            Symbol::Hoisted(position) => self.hoisted.borrow()[position].original(),
            Symbol::Plain(text) => text,
        };
        let mut missing: Vec<_> = self.unknowns_in(value).into_iter().map(describe).collect();
        missing.sort();
        missing.dedup();
        // With nothing missing, the value is unknown because of an error.
        let Some(expr) = call.repetition.expr().filter(|_| !missing.is_empty()) else { return };
        self.report(Diagnostic::error("Cannot expand module call").at(expr.span()).detail(format!(
            "The instances of module.{} depend on {}, which rendering cannot know. Give a variable its value with -var, \
             unless it is sensitive or ephemeral; otherwise take the instances from something that is known.",
            call.name,
            missing.join(", ")
        )));
    }

    /// A reference to one output needs no other, so two calls may feed each other.
    pub(super) fn call_value(
        &self,
        module: &Rc<Module<'a>>,
        config: &'a ModuleCall,
        (key, output): (&InstanceKey, Option<&Name>),
        mode: Mode,
    ) -> Resolved {
        let Some(call) = self.call(module, config) else { return Resolved::Whole(Value::DYNAMIC) };
        if let Some(instance) = call.expansion.position(key).map(|position| &call.instances[position])
            && let Some(output) = output.and_then(|name| instance.config.module.outputs.get(name))
        {
            return Resolved::Output(self.output(instance, output, mode));
        }
        let outputs = |instance: &Rc<Module<'a>>, mode| {
            Value::object(
                instance.config.module.outputs.iter().map(|(name, it)| (name.clone(), self.output(instance, it, mode))),
            )
        };
        let all = |mode| call.expansion.collect(call.instances.iter().map(|instance| outputs(instance, mode)));
        Resolved::Whole(self.named_value(module, (Named::Call(config.name.clone()), mode), &config.span, &all))
    }
}
