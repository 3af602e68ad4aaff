//! The rules between configuration, prior state, plan and result, as pure functions of unmarked values.

mod candidates;
mod compatible;
mod normalize;
mod propose;
mod valid;

use std::fmt;

use cty::{Path, Step, Value};

pub use compatible::check_compatible;
pub use normalize::normalize;
pub use propose::{planned_data_source, proposed_new_state};
pub use valid::{check_plan, check_write_only};

/// A broken rule. It displays as `.path: message`, and never shows a value, since any may be secret.
#[derive(Clone, Debug)]
pub struct Violation {
    pub path: Path,
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            write!(f, "the object {}", self.message)
        } else {
            write!(f, "{}: {}", self.path, self.message)
        }
    }
}

/// Collects violations on the way through a value.
#[derive(Default)]
struct Report {
    path: Path,
    violations: Vec<Violation>,
}

impl Report {
    fn of(check: impl FnOnce(&mut Self)) -> Vec<Violation> {
        let mut report = Self::default();
        check(&mut report);
        report.violations
    }

    fn add(&mut self, message: impl Into<String>) {
        self.violations.push(Violation { path: self.path.clone(), message: message.into() });
    }

    fn inside(&mut self, step: Step, check: impl FnOnce(&mut Self)) {
        self.path.push(step);
        check(self);
        self.path.pop();
    }

    /// Whether the two hold the same indexes or keys; if not, says so.
    fn same_members(&mut self, expected: &Value, actual: &Value, source: &str) -> bool {
        if expected.len() != actual.len() {
            self.add(format!("has {} elements, where {source} has {}", actual.len(), expected.len()));
        } else if expected.keys() != actual.keys() {
            self.add(format!("has other keys than in {source}"));
        } else {
            return true;
        }
        false
    }
}

/// An unknown object as an object of unknown attributes, which is how Terraform proposes an unknown element.
fn spread(value: &Value) -> Option<Value> {
    let ty = value.ty().as_object().filter(|_| value.is_unknown())?;
    Some(Value::object_of(ty, ty.types().iter().cloned().map(Value::unknown).collect()))
}

static NULL: Value = Value::NULL;

#[cfg(test)]
mod tests;
