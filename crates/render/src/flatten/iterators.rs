//! The iterators of the `dynamic` blocks around an expression, in whichever mode that is evaluated.

use std::cell::OnceCell;

use cty::{Str, Value};
use diag::Diagnostics;
use lang::{Dynamic, Expr};

use crate::evaluate::{Mode, Scope};

/// Outermost first.
#[derive(Default)]
pub(super) struct Iterators(Vec<Loop>);

struct Loop {
    name: Str,
    for_each: Expr,
    /// By mode.
    collections: [OnceCell<Value>; Mode::COUNT],
    /// The collection in a mode that knows its keys or, where the block stays, the iterator's symbol.
    shape: Value,
    index: usize,
}

impl Iterators {
    /// `collection` is the value of `for_each` in `mode`.
    pub(super) fn enter(&mut self, dynamic: &Dynamic, (mode, collection): (Mode, &Value), shape: Value) {
        let collections: [OnceCell<Value>; Mode::COUNT] = Default::default();
        collections[mode as usize].get_or_init(|| collection.clone());
        let (name, for_each) = (dynamic.iterator.clone(), dynamic.for_each.clone());
        self.0.push(Loop { name, for_each, collections, shape, index: 0 });
    }

    pub(super) fn go_to(&mut self, index: usize) {
        self.0.last_mut().into_iter().for_each(|innermost| innermost.index = index);
    }

    /// Returns whether the iterator may have been used where secrets go.
    pub(super) fn leave(&mut self) -> bool {
        self.0.pop().is_some_and(|left| left.collections[Mode::Veiled as usize].get().is_some())
    }

    pub(super) fn values(&self, scope: &Scope) -> Vec<(Str, Value)> {
        let mut values = Vec::with_capacity(self.0.len());
        for Loop { name, for_each, collections, shape, index } in &self.0 {
            // Its mistakes were reported when the block was entered.
            let evaluate = || for_each.evaluate_with(scope, &values, &mut Diagnostics::new());
            let collection = collections[scope.mode as usize].get_or_init(evaluate);
            let iterator = if shape.is_unknown() {
                shape.clone()
            } else {
                let value = scope.tree.member(collection, shape, *index).without_marks(collection.marks());
                let key = if shape.ty().is_set() { value.clone() } else { lang::key_at(shape, *index) };
                Value::object([("key", key), ("value", value)])
            };
            values.push((name.clone(), iterator));
        }
        values
    }

    /// The value of an expression whose mistakes have been reported in another mode.
    pub(super) fn evaluate_again(&self, expr: &Expr, scope: &Scope, mode: Mode) -> Value {
        let scope = scope.in_mode(mode);
        expr.evaluate_with(&scope, &self.values(&scope), &mut Diagnostics::new())
    }
}
