//! Validates, plans and applies a configuration.
//!
//! The engine never prints and never reads the environment: it is told of its host, and it emits events.

mod action;
mod applying;
mod blueprint;
mod destroy_files;
mod disposal;
mod engine;
mod event;
mod generate;
mod inspect;
mod instance;
mod moves;
mod options;
mod parallelism;
mod planning;
mod query;
mod report;
mod rounds;
mod schedule;
mod slips;
mod stand_ins;
mod stop;
mod validate;
mod walk;

pub use blueprint::{GraphNode, ObjectGraph};
pub use disposal::dispose;
pub use engine::Engine;
pub use event::{ActionProgress, EphemeralStep, Event, EventSink, NoEvents};
pub use graph::STACK_SIZE;
pub use options::{ApplyOptions, Host, Inspector, PlanOptions, Refresh, VariableSource, VariableValue, Variables};
pub use parallelism::Parallelism;
pub use planning::EarlierRounds;
pub use query::{Found, Generated, QuerySink, Results};
pub use report::{Activity, AppliedStep, Fate, Report, Timings, Unfinished};
pub use rounds::Rounds;
pub use slips::{Hint, Slip, slips_in_plan, slips_in_state};
pub use stand_ins::{StandIns, Supplied};
pub use stop::Stop;
pub use walk::error_message;
