//! Objects that are written out.

use cty::{Marks, Type, Value};
use diag::Diagnostic;
use rustc_hash::FxHashSet;

use super::Evaluator;
use crate::expr::program::{Node, Record};
use crate::residual::Term;

impl Evaluator<'_> {
    pub(super) fn record(&mut self, record: &Record) -> Value {
        let mut values = vec![Value::NULL; record.values.len()];
        for (position, node) in &record.values {
            values[*position] = self.eval(node);
        }
        if let Some(ty) = record.usual_type.get() {
            return Value::object_of(ty, values);
        }
        let object = Value::object_of(&record.names, values);
        if let Some(ty) = object.ty().as_object().filter(|_| object.is_wholly_known()) {
            record.usual_type.get_or_init(|| ty.clone());
        }
        object
    }

    pub(super) fn object(&mut self, items: &[(Node, Node)], json: bool) -> Value {
        let mut written = Vec::with_capacity(items.len());
        let mut entries = Vec::with_capacity(items.len());
        let mut seen = FxHashSet::default();
        let mut marks = Marks::NONE;
        let summary = |native| if json { "Invalid object key expression" } else { native };
        for (key_node, value_node) in items {
            let (key, value) = (self.eval(key_node), self.eval(value_node));
            marks |= key.marks();
            let fault = match cty::convert(&key, &Type::String) {
                _ if key.is_null() => Some((summary("Null value as key"), "A key cannot be null.")),
                Err(_) => Some((summary("Incorrect key type"), "A key must be a string, a number or a bool.")),
                Ok(name) => match name.as_shared_str() {
                    Some(name) if json && !seen.insert(name.clone()) => {
                        Some(("Duplicate object attribute", "This object already has this key. Remove one of the two."))
                    }
                    name => {
                        entries.extend(name.map(|name| (name.clone(), value.clone())));
                        None
                    }
                },
            };
            if let Some((summary, detail)) = fault {
                self.fail(&key_node.span, || Diagnostic::error(summary).detail(detail).at(&key_node.span));
            }
            written.push((key, value));
        }
        if entries.len() == items.len() {
            return Value::object(entries).with_marks(&marks);
        }
        self.or_residual(Value::DYNAMIC.with_marks(&super::lasting(&marks)), || Term::Object(written))
    }
}
