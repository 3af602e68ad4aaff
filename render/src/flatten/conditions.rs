//! Validations, preconditions, postconditions and `check` blocks.

use std::rc::Rc;

use addrs::InstanceKey;
use config::Condition;
use cty::{Marks, Type, Value};
use diag::Diagnostic;
use rustc_hash::FxHashSet;
use syntax::BinaryOperator;

use super::Flattener;
use super::forms::{Setting, Typing};
use super::names::Claim;
use crate::document::Block;
use crate::evaluate::{Module, Scope, Symbol};
use crate::form::Form;

impl<'a> Flattener<'_, 'a> {
    /// The conditions that are not known to hold.
    pub(super) fn conditions(
        &self,
        kind: &str,
        conditions: &[Condition],
        scope: &Scope<'_, 'a>,
        setting: Setting,
    ) -> Vec<Block> {
        let open =
            |condition| Some((condition, self.outcome(condition, scope))).filter(|(_, outcome)| !outcome.is_true());
        conditions
            .iter()
            .filter_map(open)
            .map(|(condition, outcome)| self.condition(kind, condition, &outcome, scope, setting))
            .collect()
    }

    fn outcome(&self, condition: &Condition, scope: &Scope<'_, 'a>) -> Value {
        let value = scope.evaluate(&condition.condition);
        if value.is_unknown() {
            return value;
        }
        cty::convert(&value, &Type::Bool).ok().filter(|outcome| !outcome.is_null()).unwrap_or_else(|| {
            let error = Diagnostic::error("Invalid condition result").detail("The condition must be true or false.");
            self.tree.report(error.at(condition.condition.span()));
            Value::TRUE
        })
    }

    fn condition(
        &self,
        kind: &str,
        condition: &Condition,
        outcome: &Value,
        scope: &Scope<'_, 'a>,
        setting: Setting,
    ) -> Block {
        let mut block = Block::new(kind, &[]);
        let test = match outcome.as_bool() {
            None => self.spell(outcome, Typing::Loose, setting, condition.condition.span()),
            // A condition has to refer to something, even where that cannot change it.
            Some(holds) => {
                let operator = if holds { BinaryOperator::Or } else { BinaryOperator::And };
                let idle = Form::binary(BinaryOperator::Equal, Form::name("path.root"), Form::Text(String::new()));
                Form::binary(operator, Form::word(holds), idle)
            }
        };
        block.set("condition", test);
        let message = &condition.error_message;
        block.set("error_message", self.spell(&scope.evaluate(message), Typing::Loose, setting, message.span()));
        block
    }

    pub(super) fn checks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for module in &self.modules {
            let (scope, declared) = (self.tree.scope(module), &module.config.module);
            for check in declared.checks.values() {
                let name = &self.names.checks[&(module.address.clone(), check.name.clone())];
                let mut block = Block::new("check", &[name]);
                let original = format!("{}.check.{}", module.address, check.name);
                self.describe(&mut block, (!module.address.is_root()).then_some(original), &check.span);
                let data =
                    check.data.as_ref().and_then(|data| self.tree.instances(module, declared.resources.get(data)?));
                block
                    .blocks
                    .extend(data.iter().flat_map(|data| data.blocks.clone()).map(|position| self.resource(position)));
                let assert = |it| self.condition("assert", it, &self.outcome(it, &scope), &scope, Setting::default());
                block.blocks.extend(check.asserts.iter().map(assert));
                blocks.push(block);
            }
        }
        blocks
    }

    /// Finds a place for the conditions of variables and of the outputs of child modules, most of which are gone.
    pub(super) fn carry_module_conditions(&self, variables: &mut [Block], checks: &mut Vec<Block>) {
        let mut check_names = checks.iter().flat_map(|check| check.labels.clone()).collect();
        for module in &self.modules {
            let declared = &module.config.module;
            let validations =
                declared.variables.values().map(|it| (&it.name, &it.validations, "Invalid value for variable"));
            let outputs = declared.outputs.values().filter(|_| module.caller.is_some());
            let preconditions =
                outputs.map(|it| (&it.name, &it.preconditions, "Module output value precondition failed"));
            for (owner, conditions, summary) in validations.chain(preconditions) {
                for condition in conditions {
                    let outcome = self.outcome(condition, &self.tree.scope(module));
                    if outcome.is_false() {
                        self.tree.report(self.failure(summary, condition, module));
                    } else if outcome.is_unknown()
                        && !self.carry_to_variable(module, owner, condition, &outcome, variables)
                    {
                        checks.push(self.carry_to_check(module, owner, condition, &outcome, &mut check_names));
                    }
                }
            }
        }
    }

    fn failure(&self, summary: &str, condition: &Condition, module: &Rc<Module<'a>>) -> Diagnostic {
        let scope = self.tree.scope(module);
        let message = scope.evaluate(&condition.error_message);
        let message =
            message.as_str().filter(|_| !message.marks().has(&Marks::SECRET)).unwrap_or("The condition is false.");
        let mut error = Diagnostic::error(summary).detail(message).at(condition.condition.span());
        error.values = condition.condition.value_notes(&scope);
        error
    }

    /// A variable that stays declared can validate whatever refers to it. Its own conditions stay with it.
    fn carry_to_variable(
        &self,
        module: &Rc<Module<'a>>,
        owner: &str,
        condition: &Condition,
        outcome: &Value,
        variables: &mut [Block],
    ) -> bool {
        let name = |symbol| match symbol {
            Symbol::Variable { name, .. } => Some(name),
            Symbol::Hoisted(position) => Some(self.names.hoisted[position].clone()),
            _ => None,
        };
        let names = self.tree.unknowns_in(outcome).into_iter().filter_map(name);
        let host = names.min_by_key(|name| (module.caller.is_some() || &**name != owner, name.clone()));
        let Some(host) = host.and_then(|name| variables.iter_mut().find(|block| block.labels == [&*name])) else {
            return false;
        };
        let direct = Setting { direct: true, ..Setting::default() };
        host.blocks.push(self.condition("validation", condition, outcome, &self.tree.scope(module), direct));
        true
    }

    fn carry_to_check(
        &self,
        module: &Rc<Module<'a>>,
        owner: &str,
        condition: &Condition,
        outcome: &Value,
        taken: &mut FxHashSet<String>,
    ) -> Block {
        let base =
            Claim { space: (), module: module.address.clone(), name: owner.into(), key: InstanceKey::None }.derived();
        let candidates = (1..).map(|number| if number == 1 { base.clone() } else { format!("{base}_{number}") });
        let name = candidates.into_iter().find(|name| taken.insert(name.clone())).unwrap_or_default();
        self.tree.report(Diagnostic::warning("Condition rendered as a check").at(&condition.span).detail(format!(
            "This condition depends on a resource, and the variable or output that held it is gone. It is now \
             check.{name}, so a failure will be a warning and not an error."
        )));
        let mut block = Block::new("check", &[&name]);
        self.describe(&mut block, None, &condition.span);
        block.blocks.push(self.condition("assert", condition, outcome, &self.tree.scope(module), Setting::default()));
        block
    }
}
