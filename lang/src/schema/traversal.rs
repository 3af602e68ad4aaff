//! Checking the steps of a reference against a schema, before there is a value.

use diag::Diagnostic;
use syntax::Step;

use super::Block;

impl Block {
    /// Refuses steps that no value of this block could have.
    pub fn validate_traversal(&self, _steps: &[Step]) -> Result<(), Diagnostic> {
        todo!()
    }
}
