//! Cycle reports and a concurrent walk of a dependency graph. Nothing here knows of Terraform.

mod dag;
mod outline;
mod walk;

pub use dag::{Graph, NodeId, reach};
pub use outline::Outline;
pub use walk::{Outcome, STACK_SIZE, Visitor, walk};
