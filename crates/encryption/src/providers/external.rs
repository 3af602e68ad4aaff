//! `external`: a program gives the key, and whatever it needs to give it again.

use clouds::Error;
use cty::Type;
use lang::schema::{Attribute, Block};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Kind, Result, Service, parse};
use crate::envelope::Bytes;
use crate::program::Program;

pub(super) const KIND: Kind = Kind {
    name: "external",
    schema: || Block::new().attribute("command", Attribute::required(Type::list(Type::String))),
    connect: |settings| Ok(Box::new(Program::new(settings, "command").map_err(Error::Failed)?)),
};

const MAGIC: &str = "OpenTofu-External-Key-Provider";

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    #[serde(default)]
    external_data: Value,
}

#[derive(Deserialize)]
struct Answer {
    keys: Pair,
    meta: Option<Stored>,
}

#[derive(Deserialize)]
struct Pair {
    encryption_key: Option<Bytes>,
    decryption_key: Option<Bytes>,
}

impl Service for Program {
    fn issue(&self) -> Result<(Bytes, Value)> {
        let Answer { keys, meta } = self.ask(MAGIC, &Stored::default()).map_err(Error::Failed)?;
        Ok((given(keys.encryption_key, "encryption_key")?, json!(meta.unwrap_or_default())))
    }

    fn recover(&self, stored: &[u8]) -> Result<Bytes> {
        let Answer { keys, .. } = self.ask(MAGIC, &parse::<Stored>(stored)?).map_err(Error::Failed)?;
        given(keys.decryption_key, "decryption_key")
    }

    fn blank(&self) -> Option<&'static [u8]> {
        Some(b"{}")
    }
}

fn given(key: Option<Bytes>, name: &str) -> Result<Bytes> {
    key.filter(|key| !key.0.is_empty()).ok_or_else(|| Error::Failed(format!("The program gave no {name}.")))
}
