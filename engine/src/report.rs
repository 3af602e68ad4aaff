//! What the engine tells of a walk as a whole.

use std::collections::BTreeMap;
use std::time::Duration;

use addrs::{AbsActionInstance, AbsResourceInstance, DeposedKey, Provider};
use plan::Action;

#[derive(Debug)]
pub enum Report {
    /// A walk begins, and is going to read or change this many objects, if that is known.
    Begun(Activity, Option<usize>),
    /// One of those reads or changes starts, or ends in any way.
    Started,
    Ended,
    /// Only if the sink wants it.
    Timed(Timings),
    Unfinished(Unfinished),
}

/// An apply that has failed or was stopped.
#[derive(Debug, Default)]
pub struct Unfinished {
    /// Each step of the plan, in the order of the changes.
    pub steps: Vec<AppliedStep>,
    pub invocations: Vec<(AbsActionInstance, Fate)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Planning,
    Applying,
}

/// Where a walk's time went.
#[derive(Debug)]
pub struct Timings {
    pub activity: Activity,
    pub elapsed: Duration,
    /// The pieces of work that had to follow each other, and together took longest.
    pub chain: Vec<(String, Duration)>,
    /// The number of each provider's operations, and the sum of their times.
    pub providers: BTreeMap<Provider, (usize, Duration)>,
}

/// A replacement is two steps.
#[derive(Debug)]
pub struct AppliedStep {
    pub address: AbsResourceInstance,
    pub deposed: Option<DeposedKey>,
    /// `Create`, `Read`, `Update` or `Delete`.
    pub action: Action,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Done,
    Failed,
    NeverStarted,
}
