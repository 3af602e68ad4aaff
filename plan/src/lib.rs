//! Plans and their file format.

mod change;
mod file;
mod plan;

pub use change::{Action, Change, Importing, OutputChange, Reason};
pub use file::{Attachments, FileError, Origin, SavedPlan};
pub use plan::{FunctionResults, KnownOutputs, Mode, Plan, RelevantAttribute};
