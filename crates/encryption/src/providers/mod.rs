//! The key providers. `pbkdf2` derives its key, and each of the others asks a service.

mod aws_kms;
mod azure_vault;
mod external;
mod gcp_kms;
mod openbao;
mod pbkdf2;

use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine};
use clouds::Error;
use clouds::settings::Settings;
use lang::schema::Block;
use serde::de::DeserializeOwned;

pub(crate) use self::pbkdf2::Derivation;
use crate::envelope::Bytes;

type Result<T, E = Error> = std::result::Result<T, E>;

/// In bytes.
const KEY_LENGTHS: RangeInclusive<u32> = 1..=1024;

pub(crate) trait Service: Send + Sync {
    /// A new key, and what is to be stored so that the service can give it again.
    fn issue(&self) -> Result<(Bytes, serde_json::Value)>;

    fn recover(&self, stored: &[u8]) -> Result<Bytes>;

    /// What to recover from where nothing is stored, if the service may know its key all the same.
    fn blank(&self) -> Option<&'static [u8]> {
        None
    }
}

pub(crate) type Connect = fn(Settings<'_>) -> Result<Box<dyn Service>>;

pub(crate) struct Kind {
    pub name: &'static str,
    pub schema: fn() -> Block,
    pub connect: Connect,
}

pub(crate) const SERVICES: &[Kind] = &[aws_kms::KIND, azure_vault::KIND, external::KIND, gcp_kms::KIND, openbao::KIND];

fn parse<T: DeserializeOwned>(stored: &[u8]) -> Result<T> {
    serde_json::from_slice(stored).map_err(|_| Error::Failed("What is stored of its key is damaged.".into()))
}

/// A whole number in this range, with `usual` in place of none.
fn number(settings: Settings<'_>, name: &str, usual: Option<u32>, range: RangeInclusive<u32>) -> Result<u32> {
    let number = settings.count(name, &[]).ok().and_then(|given| given.or(usual));
    number.filter(|number| range.contains(number)).ok_or_else(|| {
        Error::Failed(format!("{name} must be a whole number from {} to {}.", range.start(), range.end()))
    })
}

/// A setting that is passed on in base64, as it was given.
fn in_base64(settings: Settings<'_>, name: &str) -> Result<Option<String>> {
    match settings.text(name) {
        Some(text) if BASE64_STANDARD.decode(&text).is_err() => {
            Err(Error::Failed(format!("{name} must be in base64.")))
        }
        text => Ok(text),
    }
}
