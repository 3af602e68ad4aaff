//! State: what exists, its file format, and the journal that keeps an apply's results through a crash.

mod checks;
mod object;
mod sink;
mod state;

pub use checks::{CheckKind, CheckObject, CheckResult, CheckStatus};
pub use object::{Attributes, Instance, Object};
pub use sink::{Action, NullSink, Sequence, Sink, SinkError};
pub use state::{Output, Resource, State};
