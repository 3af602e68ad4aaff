//! Runs the tests of a module: `.tftest.hcl` files and their JSON form.
//!
//! Each run is an operation of the engine on a state of the test's own. Nothing here prints.

mod file;
mod mock;
mod record;
mod result;
mod run;
mod suite;
mod validate;

pub use file::{Run, TestFile};
use record::Record;
pub use record::{Abandoned, Records};
pub use result::{Event, FileResult, RunResult, Shown, Status};
pub use run::{Globals, Runner};
pub use suite::{ModuleResolver, Suite};
