//! Holds functions that read the outside world to the results that they gave while planning.
//!
//! The plan that was approved rests on those results, so a file that has changed since must stop the apply.

use std::collections::BTreeMap;

use cty::{Marks, Type, Value};
use functions::Error;
use lang::{Reading, Source};
use parking_lot::Mutex;
use plan::{Digest, FunctionResult, FunctionResults};
use rustc_hash::FxHashMap;
use sha2::{Digest as _, Sha256};

/// The most bytes of a text that could be a password or a token, with little around it.
const SHORT: u64 = 256;

#[derive(Default)]
pub(crate) struct Witness {
    noted: Mutex<BTreeMap<Digest, FunctionResult>>,
    planned: FunctionResults,
    /// Comparing may be slow, and every instance may make the same call.
    compared: Mutex<FxHashMap<(Digest, Option<Digest>), bool>>,
}

impl Witness {
    pub(crate) fn recall(planned: &FunctionResults) -> Self {
        Self { planned: planned.clone(), ..Self::default() }
    }

    pub(crate) fn results(&self) -> FunctionResults {
        self.noted.lock().clone().into()
    }

    pub(super) fn note(&self, reading: &Reading<'_>, functions: &functions::Context<'_>) {
        let Ok(result) = reading.outcome else { return };
        let Some((call, digest)) = call_digest(reading).zip(digest(result)) else { return };
        let length = match reading.source {
            Source::File => file_size(reading, functions),
            Source::Listing => None,
            Source::Provider => result.as_str().map(|text| text.len() as u64),
        };
        let (is_short, is_provided) =
            (length.is_some_and(|length| length <= SHORT), reading.source == Source::Provider);
        self.noted.lock().insert(call, FunctionResult { digest, is_short, is_provided });
    }

    pub(super) fn compare(&self, reading: &Reading<'_>) -> Result<(), Error> {
        let Some(call) = call_digest(reading) else { return Ok(()) };
        let result = reading.outcome.as_ref().ok().and_then(digest);
        // The lock is held throughout, so that instances do not all work out the same slow digest at once.
        let agrees = *self
            .compared
            .lock()
            .entry((call, result))
            .or_insert_with(|| self.planned.agree(&call, result.as_ref()) != Some(false));
        match reading.outcome {
            _ if agrees => Ok(()),
            Ok(_) => Err(Error::new("its result is not the one that the plan was made with, so plan again")),
            Err(error) => {
                Err(Error { message: format!("it worked for the plan, but now {}", error.message), ..*error })
            }
        }
    }
}

/// Not even a digest of an ephemeral value belongs in a plan, and nothing that is planned rests on one.
fn call_digest(reading: &Reading<'_>) -> Option<Digest> {
    let call = Value::tuple([Value::string(reading.function)].into_iter().chain(reading.arguments.iter().cloned()));
    Some(&call).filter(|call| !call.contains_mark(&Marks::EPHEMERAL)).and_then(digest)
}

/// A function that hashes a file gives a result of one length for all, so the file has to be asked.
fn file_size(reading: &Reading<'_>, functions: &functions::Context<'_>) -> Option<u64> {
    let path = functions.resolve(reading.arguments.first()?.as_str()?).ok()?;
    Some(path.metadata().ok()?.len())
}

fn digest(value: &Value) -> Option<Digest> {
    let bytes = cty::json::encode(&value.unmarked_deep(), &Type::Dynamic).ok()?;
    Some(Sha256::digest(bytes).into())
}
