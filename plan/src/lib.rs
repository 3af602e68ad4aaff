//! Plans and their file format.

mod change;
mod plan;

pub use change::{Action, Change, Importing, OutputChange, Reason};
pub use plan::{Mode, Plan, RelevantAttribute};
