//! The variables that stay declared, and the root module's outputs.

use config::Variable;
use diag::Diagnostic;

use super::Flattener;
use super::forms::{Setting, Typing};
use crate::document::Block;
use crate::evaluate::is_blank;
use crate::form::Form;

impl Flattener<'_, '_> {
    pub(super) fn variables(&self) -> Vec<Block> {
        let (mut blocks, mut left_out) = (Vec::new(), Vec::new());
        for variable in self.tree.root.config.module.variables.values().filter(|it| self.tree.is_open(it)) {
            let mut block = self.variable(&variable.name, variable, None);
            match &variable.default {
                Some(default) if is_blank(default) => {
                    block.set_constant("default", self.spell_constant(default, &variable.span))
                }
                Some(_) => left_out.push(format!("var.{}", variable.name)),
                None => {}
            }
            blocks.push(block);
        }
        for (hoisted, name) in self.tree.hoisted.borrow().iter().zip(&self.names.hoisted) {
            blocks.push(self.variable(name, hoisted.variable, Some(hoisted.original())));
            left_out.push(format!("var.{name} (was {})", hoisted.original()));
        }
        if !left_out.is_empty() {
            self.tree.report(Diagnostic::warning("Secret value left out").detail(format!(
                "The values that the configuration gives these variables are secrets, and are not printed. Set them \
                 when you use the result:\n  {}",
                left_out.join("\n  ")
            )));
        }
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
            let value = self.tree.output(root, output);
            block.set("value", self.spell(&value, Typing::Exact, Setting::default(), output.expr.span()));
            block.set_switch("ephemeral", output.ephemeral);
            block.set_switch("sensitive", output.sensitive);
            block.set_addresses(
                "depends_on",
                self.depends_on(&self.dependencies(root, &output.depends_on, Vec::new()), None),
            );
            block.blocks =
                self.conditions("precondition", &output.preconditions, &self.tree.scope(root), Setting::default());
            block
        };
        root.config.module.outputs.values().map(output).collect()
    }
}
