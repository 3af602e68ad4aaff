//! The values that have names, each worked out once in each mode.

use std::rc::Rc;

use addrs::{ModuleInstance, Name};
use cty::Value;
use diag::Span;
use lang::Expr;
use rustc_hash::FxHashSet;

use super::{Module, Tree};

/// The ways to evaluate. They differ in what stays open, and never in what the result means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// Fills in all that can be known.
    Shown,
    /// Names the variables that were given values, and reads no files.
    Veiled,
    /// Also takes the chosen arm of a conditional whose type is not known. That is enough to decide keys, lengths and
    /// conditions, and is never written.
    Outline,
}

impl Mode {
    pub(crate) const COUNT: usize = 3;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Named {
    Variable(Name),
    Local(Name),
    Output(Name),
    /// All outputs of all instances of a call.
    Call(Name),
    /// A `count` or a `for_each`, by the address of its expression.
    Repetition(usize),
}

impl Named {
    fn repetition(expr: &Expr) -> Self {
        Self::Repetition(std::ptr::from_ref(expr).addr())
    }
}

/// The values that make an impure call and are needed veiled. Showing them as well would make the call twice.
pub(crate) type AlwaysVeiled = FxHashSet<(ModuleInstance, Named)>;

impl<'a> Tree<'a> {
    pub(super) fn named_value(
        &self,
        module: &Module,
        (named, mode): (Named, Mode),
        span: &Span,
        compute: &dyn Fn(Mode) -> Value,
    ) -> Value {
        let place = || (module.address.clone(), named.clone());
        let is_always_veiled = !self.always_veiled.is_empty() && self.always_veiled.contains(&place());
        let mode = if is_always_veiled && mode == Mode::Shown { Mode::Veiled } else { mode };
        let work_out = || {
            if mode != Mode::Veiled || is_always_veiled {
                return compute(mode);
            }
            let shown = self.named_value(module, (named.clone(), Mode::Shown), span, compute);
            let first_token = self.residuals.next_token();
            let veiled = compute(mode);
            let traits = self.traits(&veiled);
            if traits.veils() && traits.last_impure >= Some(first_token) {
                self.called_twice.borrow_mut().insert(place());
            }
            if traits.veils() { veiled } else { shown }
        };
        let noted = || {
            let value = work_out();
            self.note_named(&value);
            value
        };
        self.demand(&module.values, (named.clone(), mode), span, noted).unwrap_or(Value::DYNAMIC)
    }

    /// The value of a block's `count` or `for_each`.
    pub(crate) fn repetition(&self, module: &Rc<Module<'a>>, expr: &Expr, mode: Mode) -> Value {
        let compute = |mode| self.scope(module).in_mode(mode).evaluate(expr);
        self.named_value(module, (Named::repetition(expr), mode), expr.span(), &compute)
    }

    /// Whether `each.value` has been used where secrets go.
    pub(crate) fn has_veiled_repetition(&self, module: &Module, expr: &Expr) -> bool {
        module.values.borrow().contains_key(&(Named::repetition(expr), Mode::Veiled))
    }

    /// Whether the value has had a name, and so can have one again without changing what fails.
    pub(crate) fn is_named(&self, value: &Value) -> bool {
        match value.token() {
            Some(token) => self.named_residuals.borrow().contains(&token),
            None => value.is_wholly_known() || self.named_containers.borrow().get(value).is_some(),
        }
    }

    fn note_named(&self, value: &Value) {
        if !self.is_named(value) {
            self.named_residuals.borrow_mut().extend(value.token());
            self.named_containers.borrow_mut().insert(value, ());
            value.values().iter().for_each(|inner| self.note_named(inner));
        }
    }
}
