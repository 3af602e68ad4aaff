//! The order of a plan's changes, which a plan checks and an apply follows.

mod export;
mod order;

pub(crate) use export::{export_apply, export_destroy};
pub(crate) use order::{Schedule, Step, check_order, puts};
