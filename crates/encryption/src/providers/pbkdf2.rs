//! `pbkdf2`: a key that is derived from a passphrase, or from another provider's key, with a new salt for each run.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use aws_lc_rs::pbkdf2::{self, PBKDF2_HMAC_SHA256, PBKDF2_HMAC_SHA512};
use clouds::settings::{Settings, optional};
use cty::Type;
use lang::schema::Block;
use serde::{Deserialize, Serialize};

use super::{KEY_LENGTHS, number, parse};
use crate::envelope::Bytes;
use crate::gcm::random;
use crate::keys::Keys;

const SHORTEST_PASSPHRASE: usize = 16;
/// The upper limit holds for what is stored too, so that a damaged file cannot keep a run busy for an hour.
const ITERATIONS: RangeInclusive<u32> = 200_000..=100_000_000;

/// Reading goes by the one that is stored, so these settings can change at any time.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Derivation {
    salt: Bytes,
    iterations: u32,
    hash_function: Hash,
    key_length: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Hash {
    Sha256,
    Sha512,
}

impl Derivation {
    pub(crate) const KIND: &str = "pbkdf2";

    pub(crate) fn schema() -> Block {
        let block =
            optional(optional(Block::new(), &Type::String, "passphrase hash_function"), &Type::Dynamic, "chain");
        optional(block, &Type::Number, "iterations key_length salt_length")
    }

    /// With the secret that it derives from.
    pub(crate) fn new(settings: Settings<'_>, chain: Option<Keys>) -> Result<(Self, Keys), String> {
        let secret = match (settings.text("passphrase").map(|text| Bytes(text.into())), chain) {
            (Some(passphrase), None) => {
                check_length(&passphrase.0).map(|()| Keys::Given(passphrase.clone(), passphrase))?
            }
            (None, Some(chain)) => chain,
            _ => return Err("Set either passphrase or chain.".into()),
        };
        let number = |name, usual, range| number(settings, name, Some(usual), range).map_err(|error| error.to_string());
        let derivation = Self {
            salt: Bytes(random(number("salt_length", 32, KEY_LENGTHS)? as usize)),
            iterations: number("iterations", 600_000, ITERATIONS)?,
            hash_function: match settings.text("hash_function").as_deref() {
                None | Some("sha512") => Hash::Sha512,
                Some("sha256") => Hash::Sha256,
                Some(_) => return Err("hash_function must be sha256 or sha512.".into()),
            },
            key_length: number("key_length", 32, KEY_LENGTHS)?,
        };
        Ok((derivation, secret))
    }

    pub(crate) fn issue(&self, secret: &[u8]) -> Result<(Bytes, serde_json::Value), String> {
        check_length(secret)?;
        Ok((self.derive(secret)?, serde_json::json!(self)))
    }

    pub(crate) fn recover(stored: &[u8], secret: &[u8]) -> Result<Bytes, String> {
        parse::<Self>(stored).map_err(|error| error.to_string())?.derive(secret)
    }

    fn derive(&self, secret: &[u8]) -> Result<Bytes, String> {
        let iterations = NonZeroU32::new(self.iterations)
            .filter(|iterations| iterations.get() <= *ITERATIONS.end() && KEY_LENGTHS.contains(&self.key_length))
            .ok_or("The stored number of iterations, or length of the key, is out of range.")?;
        let algorithm = match self.hash_function {
            Hash::Sha256 => PBKDF2_HMAC_SHA256,
            Hash::Sha512 => PBKDF2_HMAC_SHA512,
        };
        let mut key = vec![0; self.key_length as usize];
        pbkdf2::derive(algorithm, iterations, &self.salt.0, secret, &mut key);
        Ok(Bytes(key))
    }
}

fn check_length(secret: &[u8]) -> Result<(), String> {
    if secret.len() < SHORTEST_PASSPHRASE {
        return Err(format!("The passphrase, or the chain's key, must have at least {SHORTEST_PASSPHRASE} bytes."));
    }
    Ok(())
}
