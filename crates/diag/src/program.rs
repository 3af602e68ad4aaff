//! The name by which the user runs Tuff, for the commands that messages suggest.

use std::fmt;
use std::sync::OnceLock;

/// Shows as `terraform`, unless it has been told another of Tuff's names.
pub static PROGRAM: Program = Program(OnceLock::new());

pub struct Program(OnceLock<&'static str>);

impl Program {
    /// Any other name, such as a version manager's `terraform-1.15`, is not what the user types.
    pub fn is_called(&self, name: &str) {
        if let Some(name) = ["tuff", "tofu"].into_iter().find(|known| *known == name) {
            self.0.get_or_init(|| name);
        }
    }

    pub fn name(&self) -> &'static str {
        self.0.get().unwrap_or(&"terraform")
    }
}

impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
