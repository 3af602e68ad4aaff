//! The rules between configuration, prior state, plan and result, as pure functions of unmarked values.

use cty::{Path, Value};
use lang::schema::Block;

/// A broken rule. It displays as `.path: message`, and shows no value of a sensitive or write-only attribute.
#[derive(Clone, Debug)]
pub struct Violation {
    pub path: Path,
    pub message: String,
}

impl std::fmt::Display for Violation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// The configuration, with the prior values of the computed attributes that it leaves out, and no write-only value.
pub fn proposed_new_state(_block: &Block, _prior: &Value, _config: &Value) -> Value {
    todo!()
}

/// What is known of a data source, or an ephemeral resource, that cannot be read yet.
pub fn planned_data_source(_block: &Block, _config: &Value) -> Value {
    todo!()
}

/// Checks that a plan keeps to the configuration, or to the prior state. Tolerate violations of a legacy provider.
pub fn check_plan(_block: &Block, _prior: &Value, _config: &Value, _planned: &Value) -> Vec<Violation> {
    todo!()
}

/// Checks that a later plan, or a result, keeps all that was known in `planned`.
pub fn check_compatible(_block: &Block, _planned: &Value, _actual: &Value) -> Vec<Violation> {
    todo!()
}

/// The same, for values without a schema. No value is shown.
pub fn check_value_compatible(_planned: &Value, _actual: &Value) -> Vec<Violation> {
    todo!()
}

/// Finds the write-only attributes that are not null.
pub fn check_write_only(_block: &Block, _value: &Value) -> Vec<Violation> {
    todo!()
}

/// Makes every write-only attribute null.
pub fn without_write_only(_block: &Block, _value: &Value) -> Value {
    todo!()
}

/// Gives absent and unknown nested blocks the form that a configuration would have. For read and upgraded objects.
pub fn normalize(_block: &Block, _value: &Value) -> Value {
    todo!()
}
