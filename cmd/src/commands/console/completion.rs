//! What Tab offers: the module's names, the attributes of their values, and functions.

use cty::Marks;
use diag::{Diagnostics, SourceFile};
use lang::{Expr, Scope};
use rustyline::completion::Completer;

pub(super) struct Completion<'a> {
    /// Each as far as it can be evaluated, such as `var.size`.
    names: Vec<String>,
    scope: &'a dyn Scope,
}

impl<'a> Completion<'a> {
    pub(super) fn new(module: &config::Module, scope: &'a dyn Scope) -> Self {
        let fixed = ["path.cwd", "path.module", "path.plan", "path.root", "path.temp", "terraform.workspace"];
        let mut names: Vec<_> = fixed.map(String::from).into();
        names.extend(module.variables.keys().map(|name| format!("var.{name}")));
        names.extend(module.locals.keys().map(|name| format!("local.{name}")));
        names.extend(module.calls.keys().map(|name| format!("module.{name}")));
        names.extend(module.resources.keys().map(ToString::to_string));
        names.extend(functions::all().iter().map(|function| format!("{}(", function.name)));
        Self { names, scope }
    }

    /// The words that this may become, each as far as its next dot.
    fn candidates(&self, word: &str) -> Vec<String> {
        let next_part = |name: &String| {
            let rest = name.strip_prefix(word)?;
            Some(format!("{word}{}", rest.split_inclusive('.').next().unwrap_or_default()))
        };
        let mut found: Vec<_> = self.names.iter().chain(&self.attributes(word)).filter_map(next_part).collect();
        found.sort();
        found.dedup();
        found
    }

    /// Those of what stands before the word's last dot. The keys of a secret are secret too.
    fn attributes(&self, word: &str) -> Vec<String> {
        let Some((owner, _)) = word.rsplit_once('.') else { return Vec::new() };
        let mut diags = Diagnostics::new();
        let value = Expr::native(syntax::parse_expression(&SourceFile::new("", owner), &mut diags))
            .evaluate(self.scope, &mut diags);
        if diags.has_errors() || value.marks().has(&Marks::SECRET) {
            return Vec::new();
        }
        let names = value.ty().as_object().map_or(value.keys(), |object| object.names());
        names.iter().filter(|name| syntax::is_identifier(name)).map(|name| format!("{owner}.{name}")).collect()
    }
}

/// Where the reference that ends the text starts. It may have keys in brackets.
fn word_start(text: &str) -> usize {
    let mut depth = 0_usize;
    let is_outside = |&(_, character): &(usize, char)| {
        match character {
            ']' => depth += 1,
            '[' if depth > 0 => depth -= 1,
            _ => return depth == 0 && !(character.is_alphanumeric() || "_-.".contains(character)),
        }
        false
    };
    text.char_indices().rev().find(is_outside).map_or(0, |(at, character)| at + character.len_utf8())
}

impl Completer for Completion<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = word_start(&line[..cursor]);
        // Typed ahead, a tab that follows no word is indentation.
        Ok((start, if start == cursor { vec!["\t".to_owned()] } else { self.candidates(&line[start..cursor]) }))
    }
}

impl rustyline::Helper for Completion<'_> {}
impl rustyline::highlight::Highlighter for Completion<'_> {}
impl rustyline::validate::Validator for Completion<'_> {}
impl rustyline::hint::Hinter for Completion<'_> {
    type Hint = String;
}
