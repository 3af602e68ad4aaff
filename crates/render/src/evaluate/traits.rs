//! What a value is made of, worked out once for each residual and each container.

use std::ops::BitOr;

use cty::{Marks, Value};
use functions::Purity;
use lang::residual::Term;
use rustc_hash::FxHashMap;

use super::{Symbol, Tree, is_blank};

#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// It names a variable in place of the value that was given.
    pub veils_variable: bool,
    /// It has a call in place of what a file holds.
    pub veils_file: bool,
    /// It has something known that a plan would hide.
    pub has_secret: bool,
    /// The token of the latest impure call in it.
    pub last_impure: Option<u32>,
    /// It has something known, or an iterator that may stand for that.
    has_content: bool,
}

impl Traits {
    pub(crate) fn veils(self) -> bool {
        self.veils_variable || self.veils_file
    }
}

impl BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            veils_variable: self.veils_variable || other.veils_variable,
            veils_file: self.veils_file || other.veils_file,
            has_secret: self.has_secret || other.has_secret,
            last_impure: self.last_impure.max(other.last_impure),
            has_content: self.has_content || other.has_content,
        }
    }
}

#[derive(Default)]
pub(super) struct Survey {
    /// By token.
    residuals: Vec<Traits>,
    containers: ByContainer<Traits>,
}

/// What has been found out about containers, which are told apart by their place in memory.
pub(crate) struct ByContainer<T>(FxHashMap<usize, (Value, T)>);

impl<T> Default for ByContainer<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T> ByContainer<T> {
    pub(crate) fn get(&self, container: &Value) -> Option<&T> {
        self.0.get(&container.values().as_ptr().addr()).map(|(_, found)| found)
    }

    /// The container is held, so that no other can take its place. Empty values have no place of their own.
    pub(crate) fn insert(&mut self, container: &Value, found: T) {
        if !container.values().is_empty() {
            self.0.insert(container.values().as_ptr().addr(), (container.clone(), found));
        }
    }
}

impl Survey {
    fn of(&mut self, value: &Value) -> Traits {
        let mut traits = if value.is_wholly_known() {
            let has_content = !is_blank(value);
            Traits { has_content, has_secret: has_content && value.contains_mark(&Marks::SECRET), ..Traits::default() }
        } else if value.is_unknown() {
            value.token().and_then(|token| self.residuals.get(token as usize).copied()).unwrap_or_default()
        } else if let Some(&traits) = self.containers.get(value) {
            traits
        } else {
            let traits = value.values().iter().fold(Traits::default(), |all, member| all | self.of(member));
            self.containers.insert(value, traits);
            traits
        };
        traits.has_secret |= traits.has_content && value.marks().has(&Marks::SECRET);
        traits
    }
}

impl Tree<'_> {
    pub(crate) fn traits(&self, value: &Value) -> Traits {
        let mut survey = self.survey.borrow_mut();
        // An operand is older than its term, so going through them in order needs no recursion.
        while let Some(term) = self.residuals.term_at(survey.residuals.len() as u32) {
            let mut traits =
                term.operands().into_iter().fold(Traits::default(), |all, operand| all | survey.of(operand));
            match &*term {
                Term::Symbol(number) => match self.symbol(*number) {
                    Symbol::Veiled(_) => traits.veils_variable = true,
                    symbol => traits.has_content = matches!(symbol, Symbol::Plain(_)),
                },
                Term::Call { name, .. } => match functions::lookup(name).map(|function| function.purity) {
                    Some(Purity::ReadsFiles | Purity::ReadsFolders) => traits.veils_file = true,
                    Some(Purity::Impure) => {
                        traits.last_impure = Some(survey.residuals.len() as u32);
                        // A plan shows neither the result nor the password.
                        traits.has_secret |= &**name == "bcrypt";
                    }
                    _ => {}
                },
                _ => {}
            }
            survey.residuals.push(traits);
        }
        survey.of(value)
    }
}
