//! Preconditions, postconditions and `check` blocks.

use config::Condition;
use cty::{Type, Value};
use diag::Diagnostic;
use syntax::BinaryOperator;

use super::Flattener;
use super::forms::{Setting, Typing};
use crate::document::Block;
use crate::evaluate::Scope;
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

    pub(super) fn outcome(&self, condition: &Condition, scope: &Scope<'_, 'a>) -> Value {
        let value = scope.decided(&condition.condition);
        if value.is_unknown() {
            return scope.concealed(&condition.condition);
        }
        cty::convert(&value, &Type::Bool).ok().filter(|outcome| !outcome.is_null()).unwrap_or_else(|| {
            let error = Diagnostic::error("Invalid condition result").detail("The condition must be true or false.");
            self.tree.report(error.at(condition.condition.span()));
            Value::TRUE
        })
    }

    pub(super) fn condition(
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
        block.set("error_message", self.spell(&scope.concealed(message), Typing::Loose, setting, message.span()));
        block
    }

    /// `resources` has the blocks of all resources, by position.
    pub(super) fn checks(&self, resources: &[Block]) -> Vec<Block> {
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
                block.blocks.extend(
                    data.iter().flat_map(|data| data.blocks.clone()).map(|position| resources[position].clone()),
                );
                let assert = |it| self.condition("assert", it, &self.outcome(it, &scope), &scope, Setting::default());
                block.blocks.extend(check.asserts.iter().map(assert));
                blocks.push(block);
            }
        }
        blocks
    }
}
