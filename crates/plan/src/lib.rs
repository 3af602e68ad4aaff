//! Plans and their file format.

mod cause;
mod change;
mod deferral;
mod file;
mod files;
mod function_results;
mod invocation;
mod plan;

pub use cause::{Cause, Causes, Upstream};
pub use change::{Action, Change, Importing, OutputChange, Reason};
pub use deferral::{Deferral, DeferralReason, DeferredWork};
pub use file::{Attachments, FileError, Origin, SavedPlan};
pub use files::{Directory, Entry, PlanFiles, ScanError};
pub use function_results::{Digest, FunctionResult, FunctionResults};
pub use invocation::{Invocation, Trigger};
pub use plan::{KnownOutputs, Mode, Opened, Order, Plan, ProviderLimits, RelevantAttribute};
