//! Validates, plans and applies a configuration.
//!
//! The engine never prints and never reads the environment: it is told of its host, and it emits events.

mod engine;
mod event;
mod options;
mod stop;

pub use engine::{Engine, ObjectGraph};
pub use event::{EphemeralStep, Event, EventSink, NoEvents};
pub use options::{ApplyOptions, Host, Inspector, PlanOptions, VariableSource, VariableValue, Variables};
pub use stop::Stop;
