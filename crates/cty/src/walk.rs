//! Visiting and rewriting everything in a value.

use std::convert::Infallible;

use crate::{Path, Step, Type, Value};

impl Value {
    /// What a container holds, each with the step that leads to it; nothing for anything else.
    pub fn children(&self) -> impl ExactSizeIterator<Item = (Step, &Value)> {
        self.values().iter().enumerate().map(|(index, item)| (self.step_at(index), item))
    }

    /// The step to `values()[index]`, which must exist.
    pub(crate) fn step_at(&self, index: usize) -> Step {
        match self.ty() {
            Type::Object(_) => Step::Attr(self.keys()[index].clone()),
            Type::Map(_) => Step::Key(self.keys()[index].clone()),
            Type::Set(_) => Step::Element(self.values()[index].clone()),
            _ => Step::Index(index),
        }
    }

    /// Calls `visit` on the value and, wherever it returns true, on what that value holds.
    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&Path, &'a Value) -> bool) {
        self.walk_from(&mut Path::new(), &mut visit);
    }

    fn walk_from<'a>(&'a self, path: &mut Path, visit: &mut dyn FnMut(&Path, &'a Value) -> bool) {
        if visit(path, self) {
            for (step, item) in self.children() {
                path.push(step);
                item.walk_from(path, visit);
                path.pop();
            }
        }
    }

    /// Rebuilds the value from the leaves up. The elements of a collection must keep one type between them.
    #[must_use]
    pub fn transform(&self, mut change: impl FnMut(&Path, Value) -> Value) -> Value {
        let Ok(value) = self.try_transform(|path, value| Ok::<_, Infallible>(change(path, value)));
        value
    }

    /// Like [`Value::transform`], stopping at the first error.
    fn try_transform<E>(&self, mut change: impl FnMut(&Path, Value) -> Result<Value, E>) -> Result<Value, E> {
        self.transform_from(&mut Path::new(), &mut change)
    }

    fn transform_from<E>(
        &self,
        path: &mut Path,
        change: &mut impl FnMut(&Path, Value) -> Result<Value, E>,
    ) -> Result<Value, E> {
        if self.is_empty() {
            return change(path, self.clone());
        }
        let mut items = Vec::with_capacity(self.len());
        for (step, item) in self.children() {
            path.push(step);
            items.push(item.transform_from(path, change)?);
            path.pop();
        }
        change(path, self.with_values(items))
    }

    /// The value with every unknown replaced by a null of its type and marks.
    #[must_use]
    pub fn unknown_as_null(&self) -> Value {
        if self.is_wholly_known() {
            self.clone()
        } else if self.is_unknown() {
            Value::null(self.ty().clone()).with_marks(self.marks())
        } else {
            self.with_values(self.values().iter().map(Value::unknown_as_null).collect())
        }
    }
}
