//! Where an apply reports its changes as they happen.

use addrs::{AbsProviderConfig, AbsResourceInstance, DeposedKey};
use serde::{Deserialize, Serialize};

use crate::{Instance, State};

/// Keeps an apply's results through a crash. It is called from many threads.
///
/// After any error, start no new change, but go on recording the results of those that are under way.
pub trait Sink: Sync {
    /// Gives the refreshed state that the apply starts from. Called once, before anything else.
    fn begin(&self, state: &State) -> Result<(), SinkError>;

    /// Announces a change, just before the provider is asked to make it. After an error, do not make it.
    fn intent(
        &self,
        address: &AbsResourceInstance,
        deposed: Option<&DeposedKey>,
        action: Action,
    ) -> Result<(), SinkError>;

    /// Gives an instance's whole new record, or `None` when it is gone.
    ///
    /// Each intent is answered by one record, also when the change failed. Further records are welcome: one that
    /// marks a new object tainted before its provisioners run, say. Calls for one instance must not overlap.
    fn record(
        &self,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
        instance: Option<&Instance>,
    ) -> Result<Sequence, SinkError>;

    /// Notes how far an action's invocation has come. `number` tells it from the others of this apply. The note that it
    /// has started is durable on return; after an error, do not start it.
    fn invocation(&self, _number: usize, _name: &str, _stage: Stage) -> Result<(), SinkError> {
        Ok(())
    }

    /// Returns once this record and all earlier ones would survive a power cut. Free if they already would.
    fn sync(&self, sequence: Sequence) -> Result<(), SinkError>;
}

/// The position of a record. Later records have greater numbers, and 0 comes before them all.
pub type Sequence = u64;

/// What a provider is asked to do to one object. A replacement is a create and a delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
}

/// How far an invocation has come. State keeps nothing of actions, so after a crash only the journal can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// It follows a change that is about to be made, after which no plan will trigger it.
    Due,
    Started,
    Failed,
    /// It has succeeded, but the same command would invoke it again.
    Ran,
    /// Nothing has to be said of it any more.
    Settled,
}

/// Why state cannot be saved.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SinkError(pub String);

/// Keeps nothing, for state that lives only in memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct NullSink;

impl Sink for NullSink {
    fn begin(&self, _: &State) -> Result<(), SinkError> {
        Ok(())
    }

    fn intent(&self, _: &AbsResourceInstance, _: Option<&DeposedKey>, _: Action) -> Result<(), SinkError> {
        Ok(())
    }

    fn record(
        &self,
        _: &AbsResourceInstance,
        _: &AbsProviderConfig,
        _: Option<&Instance>,
    ) -> Result<Sequence, SinkError> {
        Ok(0)
    }

    fn sync(&self, _: Sequence) -> Result<(), SinkError> {
        Ok(())
    }
}
