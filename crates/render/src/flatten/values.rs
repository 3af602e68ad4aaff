//! The variables that stay declared, and the root module's outputs.

use config::Variable;
use diag::Diagnostic;

use super::Flattener;
use super::awaited::Entry;
use super::forms::{Setting, Typing};
use super::validations::Validations;
use crate::document::Block;
use crate::evaluate::{Mode, Secrecy, is_blank};
use crate::form::Form;

impl Flattener<'_, '_> {
    pub(super) fn variables(&self, mut validations: Validations) -> Vec<Block> {
        let (mut blocks, mut left_out, veiled) = (Vec::new(), Vec::new(), self.veiled.take());
        let declared = self.tree.root.config.module.variables.values();
        for variable in declared.filter(|it| self.tree.is_open(it) || veiled.contains(&it.name)) {
            let mut block = self.variable(&variable.name, variable, None);
            match &variable.default {
                // In place of a value that was given, it would change the result in silence.
                Some(default) if is_blank(default) && !self.tree.is_given(variable) => {
                    block.set_constant("default", self.spell_constant(default, &variable.span))
                }
                None if !veiled.contains(&variable.name) => {}
                _ => left_out.push(format!("var.{}", variable.name)),
            }
            blocks.push(block);
        }
        for (hoisted, name) in self.tree.hoisted.borrow().iter().zip(&self.names.hoisted) {
            blocks.push(self.variable(name, hoisted.variable, Some(hoisted.original())));
            left_out.push(format!("var.{name} (was {})", hoisted.original()));
        }
        if !left_out.is_empty() {
            self.tree.report(Diagnostic::warning("Secret value left out").detail(format!(
                "The values of these variables go where a plan would not show them, so they are not printed there. Set \
                 them when you use the result:\n  {}",
                left_out.join("\n  ")
            )));
        }
        for block in &mut blocks {
            block.blocks = validations.hosted.remove(&*block.labels[0]).unwrap_or_default();
        }
        blocks.extend(validations.gates);
        blocks
    }

    fn variable(&self, name: &str, variable: &Variable, original: Option<String>) -> Block {
        let mut block = Block::new("variable", &[name]);
        self.describe(&mut block, original, &variable.span);
        block.set_text("description", variable.description.as_deref());
        // With no type at all, text from the command line is taken as it is.
        if !variable.constraint.ty.is_dynamic() || !variable.takes_literal_text {
            block.set_static("type", self.spell_type(&variable.constraint));
        }
        block.set_switch("ephemeral", variable.ephemeral);
        block.set_switch("sensitive", variable.sensitive);
        if !variable.nullable {
            block.set_constant("nullable", Form::word(false));
        }
        block.set_text("deprecated", variable.deprecated.as_ref().map(|deprecated| &*deprecated.message));
        block
    }

    pub(super) fn outputs(&self) -> Vec<Block> {
        let root = &self.tree.root;
        let output = |output: &config::Output| {
            let mut block = Block::new("output", &[&output.name]);
            self.describe(&mut block, None, &output.span);
            block.set_text("description", output.description.as_deref());
            if let Some(constraint) = &output.constraint {
                block.set_static("type", self.spell_type(constraint));
            }
            let secrecy = if output.sensitive || output.ephemeral { Secrecy::All } else { Secrecy::None };
            let value_in = |mode| self.tree.output(root, output, mode);
            let value = self.tree.conceal(&value_in(Mode::Shown), secrecy, || value_in(Mode::Veiled));
            block.set("value", self.spell(&value, Typing::Exact, Setting::default(), output.expr.span()));
            block.set_switch("ephemeral", output.ephemeral);
            block.set_switch("sensitive", output.sensitive);
            let awaited = self.awaited(self.named(root, &output.depends_on));
            block.set_addresses("depends_on", awaited.iter().map(Entry::form).collect());
            block.blocks =
                self.conditions("precondition", &output.preconditions, &self.tree.scope(root), Setting::default());
            block
        };
        root.config.module.outputs.values().map(output).collect()
    }
}
