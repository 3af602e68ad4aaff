//! The flat configuration, before it is written in either syntax.

use crate::form::Form;

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub comments: Vec<String>,
    /// Comments for linters, which only native syntax has.
    pub suppressions: Suppressed,
    /// Written first, and apart from the rest, like `count`.
    pub leading: Vec<Argument>,
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Block>,
    /// Whether a provider or provisioner defines the block, rather than the language.
    pub foreign: bool,
    /// What JSON must spell out as null, where the block stands for an element of an attribute.
    pub absent: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Suppressed {
    pub above: Vec<String>,
    pub inside: Vec<String>,
    /// The lines above each argument that has any.
    pub arguments: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub name: String,
    pub form: Form,
    pub reading: Reading,
}

/// How an argument is read, which decides how JSON spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// Evaluated, so that strings are templates.
    Value,
    /// Evaluated without references, so that strings are plain text.
    Constant,
    /// Not evaluated: an address, a keyword or a type, or a list of them.
    Static,
}

impl Block {
    pub(crate) fn new(kind: &str, labels: &[&str]) -> Self {
        Self {
            kind: kind.to_owned(),
            labels: labels.iter().map(|&label| label.to_owned()).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn set(&mut self, name: &str, form: Form) {
        self.arguments.push(Argument { name: name.to_owned(), form, reading: Reading::Value });
    }

    pub(crate) fn set_constant(&mut self, name: &str, form: Form) {
        self.arguments.push(Argument { name: name.to_owned(), form, reading: Reading::Constant });
    }

    pub(crate) fn set_static(&mut self, name: &str, form: Form) {
        self.arguments.push(Argument { name: name.to_owned(), form, reading: Reading::Static });
    }

    pub(crate) fn set_text(&mut self, name: &str, text: Option<&str>) {
        if let Some(text) = text {
            self.set_constant(name, Form::Text(text.to_owned()));
        }
    }

    /// Sets a switch that is off by default.
    pub(crate) fn set_switch(&mut self, name: &str, on: bool) {
        if on {
            self.set_constant(name, Form::word(true));
        }
    }

    /// Sets a list of addresses, unless it is empty.
    pub(crate) fn set_addresses(&mut self, name: &str, addresses: Vec<Form>) {
        if !addresses.is_empty() {
            self.set_static(name, Form::Tuple(addresses));
        }
    }

    /// Makes the arguments that are set so far the leading ones.
    pub(crate) fn end_leading(&mut self) {
        self.leading.append(&mut self.arguments);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.leading.is_empty() && self.arguments.is_empty() && self.blocks.is_empty()
    }

    /// The type of block that this is or, as a `dynamic` one, generates.
    pub(crate) fn generated_kind(&self) -> &str {
        self.labels.first().filter(|_| self.kind == "dynamic").unwrap_or(&self.kind)
    }

    /// Visits every argument's expression at any depth, in the order in which they are written.
    pub(crate) fn each_form(&mut self, visit: &mut dyn FnMut(&mut Form)) {
        self.leading.iter_mut().chain(&mut self.arguments).for_each(|argument| visit(&mut argument.form));
        self.blocks.iter_mut().for_each(|block| block.each_form(visit));
    }
}
