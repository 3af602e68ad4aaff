//! The order of a plan's changes, which a plan checks and an apply follows.

mod cycle;
mod export;
mod gates;
mod instances;
mod invocations;
mod lanes;
mod leeway;
mod order;
mod rules;
#[cfg(test)]
mod tests;

pub(crate) use export::{export_apply, export_destroy};
pub(crate) use lanes::{Lane, Lanes};
pub(crate) use order::{Schedule, Step, check_order, puts};
