//! Runs the tests of a module: `.tftest.hcl` files and their JSON form.
//!
//! Each run is an operation of the engine on a state that exists only in memory. Nothing here prints.

mod file;
mod mock;
mod result;
mod run;
mod suite;
mod validate;

pub use file::{Run, TestFile};
pub use result::{Event, FileResult, RunResult, Shown, Status};
pub use run::{Globals, Runner};
pub use suite::{ModuleResolver, Suite};
