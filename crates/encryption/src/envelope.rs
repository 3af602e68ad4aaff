//! The stored form: one line of JSON around the cipher text.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::OpenError;

const VERSION: &str = "v0";

/// Bytes, which JSON has in base64. They may be a key, so they cannot be printed.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
        let Text(text) = Text::deserialize(deserializer)?;
        BASE64_STANDARD.decode(&*text).map(Self).map_err(|_| D::Error::custom("not base64"))
    }
}

/// What each key provider needs to find its key again, as JSON, under the provider's address or alias.
pub(crate) type Meta = BTreeMap<String, Bytes>;

/// What a state shows of itself in the clear, for the servers that put its versions in order. A plan shows neither.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub serial: Option<u64>,
    pub lineage: Option<String>,
}

impl Stamp {
    /// `None` unless the bytes are sealed.
    pub fn on(stored: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Outside {
            serial: Option<u64>,
            lineage: Option<String>,
            encryption_version: Option<IgnoredAny>,
        }
        let Outside { serial, lineage, encryption_version } = serde_json::from_str(&object_in(stored)?).ok()?;
        encryption_version.map(|_| Self { serial, lineage })
    }
}

/// No name is under the cipher, so one that is unknown may be a known one that has been changed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Envelope {
    #[serde(skip_serializing_if = "Option::is_none")]
    serial: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<String>,
    pub meta: Meta,
    pub encrypted_data: Bytes,
    encryption_version: String,
}

impl Envelope {
    pub(crate) fn wrap(Stamp { serial, lineage }: Stamp, meta: Meta, data: Vec<u8>) -> Vec<u8> {
        let envelope = Self { serial, lineage, meta, encrypted_data: Bytes(data), encryption_version: VERSION.into() };
        serde_json::to_vec(&envelope).expect("an envelope has only string keys")
    }

    /// `None` for plain text.
    pub(crate) fn find(stored: &[u8]) -> Result<Option<Self>, OpenError> {
        #[derive(Deserialize)]
        struct Marks {
            encrypted_data: Option<IgnoredAny>,
            encryption_version: Option<String>,
        }
        let Some(text) = object_in(stored) else { return Ok(None) };
        // The parser's own message may quote the text.
        let damaged = |error: serde_json::Error| OpenError::Damaged { line: error.line(), column: error.column() };
        match serde_json::from_str(&text).map_err(damaged)? {
            Marks { encrypted_data: None, encryption_version: None } => Ok(None),
            Marks { encryption_version: Some(version), .. } if version != VERSION => Err(OpenError::Version(version)),
            Marks { .. } => serde_json::from_str(&text).map(Some).map_err(damaged),
        }
    }

    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { serial: self.serial, lineage: self.lineage.clone() }
    }
}

/// Whether what begins with this byte may be JSON, in any encoding that an editor saves, and so may be sealed.
pub fn may_be_json(first: u8) -> bool {
    matches!(first, b'{' | b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xfe | 0xff)
}

/// The text, if it begins as an object does.
fn object_in(stored: &[u8]) -> Option<Cow<'_, str>> {
    stored.first().filter(|first| may_be_json(**first))?;
    sys::disk::decode_text(stored).ok().filter(|text| text.trim_start().starts_with('{'))
}
