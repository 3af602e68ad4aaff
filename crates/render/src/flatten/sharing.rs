//! The residuals that stay local values instead of being written out at each use.
//!
//! There are two reasons to share one: it calls an impure function, and so must be evaluated only once; or it is large,
//! and repeating it could make the output grow exponentially.

use cty::{Type, Value};
use lang::residual::Term;
use rustc_hash::FxHashMap;

use super::Flattener;
use super::forms::{Speller, is_impure};
use crate::document::Block;
use crate::evaluate::ByContainer;
use crate::form::Form;

/// How many nodes an expression may have and still be repeated.
const MAX_REPEATED_SIZE: usize = 60;

#[derive(Default)]
pub(super) struct Sharing {
    candidates: FxHashMap<u32, Candidate>,
    /// The residual that stands for each large container.
    containers: ByContainer<Value>,
}

struct Candidate {
    form: Form,
    volatile: bool,
    /// Whether even a single use would evaluate it several times.
    repeated: bool,
    uses: usize,
    name: Option<String>,
}

impl Flattener<'_, '_> {
    /// Makes an expression a local value however often it is used, and returns its token.
    pub(super) fn share(&self, form: Form) -> u32 {
        let token = self.tree.residuals.add(Type::Dynamic, Term::Variable).token().unwrap_or(u32::MAX);
        let candidate = Candidate { form, volatile: false, repeated: true, uses: 0, name: None };
        self.sharing.borrow_mut().candidates.insert(token, candidate);
        token
    }
}

impl Speller<'_, '_, '_> {
    /// What to spell for an operand. A large table would otherwise be written out for each look-up in it.
    pub(super) fn operand(&self, value: &Value) -> Value {
        let tree = self.flattener.tree;
        if value.values().len() <= MAX_REPEATED_SIZE || self.setting.direct || !tree.is_named(value) {
            return value.clone();
        }
        let containers = &mut self.flattener.sharing.borrow_mut().containers;
        let residual = containers.get(value).cloned().unwrap_or_else(|| {
            let residual = tree.residuals.add(value.ty().clone(), Term::Detached(value.unmarked().clone()));
            containers.insert(value, residual.clone());
            residual
        });
        residual.with_marks(value.marks())
    }

    pub(super) fn shared(&mut self, value: &Value, term: &Term) -> Form {
        let (tree, sharing) = (self.flattener.tree, &self.flattener.sharing);
        let is_named = tree.is_named(value) || matches!(term, Term::Detached(inner) if inner.is_container());
        let is_bare_call = self.loops == 0 && !self.setting.repeated && is_impure(term) && term.operands().is_empty();
        let Some(token) = value.token().filter(|_| !self.setting.direct && (is_named || is_bare_call)) else {
            return self.operation(value, term);
        };
        if !sharing.borrow().candidates.contains_key(&token) {
            let outer = (std::mem::take(&mut self.volatile), std::mem::take(&mut self.loops));
            let mut form = self.operation(value, term);
            let volatile = self.volatile;
            (self.volatile, self.loops) = outer;
            if !volatile && form.size() <= MAX_REPEATED_SIZE {
                return if self.loops == 0 { form } else { self.operation(value, term) };
            }
            sharing
                .borrow_mut()
                .candidates
                .insert(token, Candidate { form, volatile, repeated: false, uses: 0, name: None });
        }
        if let Some(candidate) = sharing.borrow_mut().candidates.get_mut(&token) {
            // Inside a loop, its own loop variables would be named differently if it were written out.
            candidate.repeated |= self.loops > 0 || (candidate.volatile && self.setting.repeated);
        }
        Form::Shared(token)
    }
}

impl Sharing {
    /// Makes it a local value even if it is used once.
    pub(super) fn keep_local(&mut self, token: u32) {
        self.candidates.entry(token).and_modify(|candidate| candidate.repeated = true);
    }

    pub(super) fn form_of(&mut self, token: u32) -> Option<&mut Form> {
        self.candidates.get_mut(&token).map(|candidate| &mut candidate.form)
    }

    /// Replaces each [`Form::Shared`] by its expression or by a local value, and returns the block that declares those.
    pub(super) fn resolve(mut self, blocks: &mut [Block]) -> Option<Block> {
        for block in blocks.iter_mut() {
            block.each_form(&mut |form| self.count(form));
        }
        let mut locals = Block::new("locals", &[]);
        for block in blocks {
            block.each_form(&mut |form| self.replace(form, &mut locals));
        }
        (!locals.is_empty()).then_some(locals)
    }

    fn count(&mut self, form: &mut Form) {
        let Form::Shared(token) = *form else { return form.operands().into_iter().for_each(|inner| self.count(inner)) };
        let Some(candidate) = self.candidates.get_mut(&token) else { return };
        candidate.uses += 1;
        if candidate.uses == 1 {
            let mut inner = candidate.form.clone();
            self.count(&mut inner);
        }
    }

    fn replace(&mut self, form: &mut Form, locals: &mut Block) {
        if let Form::Shared(token) = *form {
            *form = self.use_of(token, locals);
            return;
        }
        form.operands().into_iter().for_each(|inner| self.replace(inner, locals));
        if let Form::Template(parts) = form {
            *form = Form::template(std::mem::take(parts));
        }
    }

    fn use_of(&mut self, token: u32, locals: &mut Block) -> Form {
        let Some(mut candidate) = self.candidates.remove(&token) else { return Form::word("null") };
        if candidate.name.is_none() {
            self.replace(&mut candidate.form, locals);
            if candidate.uses == 1 && !candidate.repeated {
                return candidate.form;
            }
            let name = format!("shared_{}", locals.arguments.len() + 1);
            locals.set(&name, std::mem::replace(&mut candidate.form, Form::Item));
            candidate.name = Some(format!("local.{name}"));
        }
        let reference = Form::Name(candidate.name.clone().unwrap_or_default());
        self.candidates.insert(token, candidate);
        reference
    }
}
