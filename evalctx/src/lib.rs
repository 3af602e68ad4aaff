//! The values and the temporary directory of each module instance.
//!
//! Every value is written once, by the node that owns it, and read only by nodes that wait for that one. So slots
//! need no lock, and a reader never sees one change.

mod context;
mod expansion;
mod instances;
mod temp;

pub use context::{CallValues, EvalContext, Shape};
pub use expansion::{Expansion, MAX_INSTANCES, Repetition};
pub use instances::ResourceValues;
pub use temp::TempRoot;
