//! Holds functions that read the outside world to the results that they gave while planning.
//!
//! The plan that was approved rests on those results, so a file that has changed since must stop the apply.

use std::collections::BTreeMap;

use cty::{Marks, Type, Value};
use parking_lot::Mutex;
use plan::FunctionResults;
use sha2::{Digest, Sha256};

#[derive(Default)]
pub(crate) struct Witness(Mutex<BTreeMap<u64, u32>>);

impl Witness {
    pub(crate) fn recall(&self, results: &FunctionResults) {
        self.0.lock().extend(results);
    }

    pub(crate) fn results(&self) -> FunctionResults {
        self.0.lock().clone()
    }

    /// While planning, notes the result. Otherwise says whether it is the one that was noted, if any was.
    pub(super) fn observe(&self, planning: bool, function: &str, arguments: &[Value], result: &Value) -> Option<bool> {
        let call = Value::tuple([Value::string(function)].into_iter().chain(arguments.iter().cloned()));
        // Not even a digest of a secret belongs in a plan.
        if call.contains_mark(&Marks::SECRET) {
            return None;
        }
        // A file may hold a secret that is marked only later. One byte notices a change, and confirms no guess.
        let (call, result) = (digest(&call)?, u32::from(digest(result)? as u8));
        let mut results = self.0.lock();
        if planning {
            results.insert(call, result);
        }
        results.get(&call).map(|noted| *noted == result)
    }
}

fn digest(value: &Value) -> Option<u64> {
    let bytes = cty::json::encode(&value.unmarked_deep(), &Type::Dynamic).ok()?;
    Sha256::digest(bytes).first_chunk().copied().map(u64::from_le_bytes)
}
