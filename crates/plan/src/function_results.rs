//! What the functions that read a file or ask a provider gave while planning, as digests.
//!
//! A file may hold a secret that nothing else in the plan shows. So a saved plan has only salted digests, and for a
//! result that is short enough to guess, one that is slow to compute.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// The SHA-256 of a call or of its result.
pub type Digest = [u8; 32];

/// scrypt's cost, as a power of two. The most takes 32 MiB and about a tenth of a second.
const COSTS: std::ops::RangeInclusive<u8> = 6..=15;
/// The cost that all of a plan's short results share, so that having many does not slow it.
const BUDGET: u32 = 17;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionResults(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    /// In the process that made the plan.
    Plain(BTreeMap<Digest, FunctionResult>),
    Salted(Salted),
    /// Version 1 of the file has the first eight bytes of each call's digest, and the first of its result's.
    Cut(BTreeMap<u64, u8>),
}

impl Default for Form {
    fn default() -> Self {
        Self::Plain(BTreeMap::new())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionResult {
    pub digest: Digest,
    /// It is, or is made from, a text of the length of a password or a token.
    pub is_short: bool,
    /// It came from a provider, and not from a file.
    pub is_provided: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Salted {
    salt: String,
    cost: u8,
    /// Each of these maps the digest of a call to that of its result.
    long: BTreeMap<String, String>,
    short: BTreeMap<String, String>,
}

impl From<BTreeMap<Digest, FunctionResult>> for FunctionResults {
    fn from(results: BTreeMap<Digest, FunctionResult>) -> Self {
        Self(Form::Plain(results))
    }
}

impl FunctionResults {
    pub(crate) fn cut(results: BTreeMap<u64, u8>) -> Self {
        Self(Form::Cut(results))
    }

    /// `None` for a cost that no release writes.
    pub(crate) fn from_salted(salted: Salted) -> Option<Self> {
        COSTS.contains(&salted.cost).then_some(Self(Form::Salted(salted)))
    }

    /// Whether a call gives what it gave for the plan, if the plan made it. A call that has failed has no result.
    pub fn agree(&self, call: &Digest, result: Option<&Digest>) -> Option<bool> {
        match &self.0 {
            Form::Plain(results) => results.get(call).map(|noted| Some(&noted.digest) == result),
            Form::Cut(results) => {
                let noted = results.get(&u64::from_le_bytes(*call.first_chunk()?))?;
                Some(result.is_some_and(|result| result[0] == *noted))
            }
            Form::Salted(salted) => {
                let key = salted.quick(&[call]);
                let is_short = salted.short.contains_key(&key);
                let noted = salted.short.get(&key).or_else(|| salted.long.get(&key))?;
                Some(result.is_some_and(|result| *noted == salted.result(call, result, is_short)))
            }
        }
    }

    /// What a file holds of them: in the place of version 1, or in an entry of their own.
    pub(crate) fn stored(&self) -> (BTreeMap<u64, u8>, Option<Salted>) {
        match &self.0 {
            Form::Cut(results) => (results.clone(), None),
            Form::Salted(salted) => (BTreeMap::new(), Some(salted.clone())),
            Form::Plain(results) => (BTreeMap::new(), (!results.is_empty()).then(|| Salted::new(results))),
        }
    }
}

impl Salted {
    fn new(results: &BTreeMap<Digest, FunctionResult>) -> Self {
        // A call's own digest has to be quick, and a provider's function may have been given a short file's text. Such
        // a function must give the same result for the same arguments anyway, so its calls are then left out.
        let has_short_file = results.values().any(|result| result.is_short && !result.is_provided);
        let kept = results.iter().filter(|(_, result)| !(has_short_file && result.is_provided));
        let shares = kept.clone().filter(|(_, result)| result.is_short).count().next_power_of_two().ilog2();
        let cost = (BUDGET.saturating_sub(shares) as u8).clamp(*COSTS.start(), *COSTS.end());
        let salt = hex::encode(rand::random::<[u8; 16]>());
        let mut salted = Self { salt, cost, long: BTreeMap::new(), short: BTreeMap::new() };
        for (call, result) in kept {
            let (key, digest) = (salted.quick(&[call]), salted.result(call, &result.digest, result.is_short));
            if result.is_short { &mut salted.short } else { &mut salted.long }.insert(key, digest);
        }
        salted
    }

    fn quick(&self, digests: &[&Digest]) -> String {
        let hash = digests.iter().fold(Sha256::new_with_prefix(&self.salt), Sha256::chain_update).finalize();
        hex::encode(&hash[..16])
    }

    fn result(&self, call: &Digest, result: &Digest, is_short: bool) -> String {
        let quick = self.quick(&[call, result]);
        if !is_short {
            return quick;
        }
        let (mut slow, cost) = ([0; 16], scrypt::Params::new(self.cost, 8, 1).expect("the cost is one of COSTS"));
        scrypt::scrypt(quick.as_bytes(), self.salt.as_bytes(), &cost, &mut slow).expect("16 bytes is a valid length");
        hex::encode(slow)
    }
}
