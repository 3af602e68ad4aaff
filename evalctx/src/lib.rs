//! The values and the directories of each module instance.
//!
//! Every value is written once, by the node that owns it, and read only by nodes that wait for that one. So slots
//! need no lock, and a reader never sees one change.

mod context;
mod expansion;
mod instances;
mod plan_root;
mod temp;

pub use context::{CallValues, EvalContext, Shape};
pub use expansion::{Expansion, MAX_INSTANCES, Presence, Repetition};
pub use instances::ResourceValues;
pub use plan_root::PlanRoot;
pub use temp::TempRoot;
