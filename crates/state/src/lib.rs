//! State: what exists, its file format, and the journal that keeps an apply's results through a crash.

mod checks;
mod dependencies;
mod file;
mod flat;
mod journal;
mod lacking;
mod object;
mod recorder;
mod sink;
mod state;

pub use checks::{CheckKind, CheckObject, CheckResult, CheckStatus};
pub use file::{Document, Fingerprint, StateFile};
pub use journal::{JournalKey, Outcome, Recovery, Unwrap, recover};
pub use object::{Attributes, Instance, Object};
pub use recorder::{Put, Recorder, RecorderOptions, Refusal, Snapshot};
pub use sink::{Action, NullSink, Sequence, Sink, SinkError, Stage};
pub use state::{Output, Resource, State};
