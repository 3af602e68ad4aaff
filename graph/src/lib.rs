//! Cycle reports and a concurrent walk of a dependency graph. Nothing here knows of Terraform.

mod backlog;
mod dag;
mod outline;
mod walk;

pub use dag::{Graph, NodeId, reach};
pub use outline::Outline;
pub use walk::{Limits, Outcome, STACK_SIZE, Visitor, walk};
