//! `gcp_kms`: a random key, which Google's Cloud KMS encrypts.

use clouds::google;
use clouds::settings::{Settings, optional, required};
use cty::Type;
use lang::schema::{Attribute, Block};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{KEY_LENGTHS, Kind, Result, Service, in_base64, number, parse};
use crate::envelope::Bytes;
use crate::gcm::random;

pub(super) const KIND: Kind = Kind { name: "gcp_kms", schema, connect };

struct Kms {
    service: google::Kms,
    key: String,
    length: u32,
    associated: Option<String>,
}

/// Also the service's answer.
#[derive(Serialize, Deserialize)]
struct Stored {
    ciphertext: Bytes,
}

#[derive(Deserialize)]
struct Opened {
    plaintext: Bytes,
}

fn schema() -> Block {
    optional(required(google::schema(), "kms_encryption_key", ""), &Type::String, "additional_authenticated_data")
        .attribute("key_length", Attribute::required(Type::Number))
}

fn connect(settings: Settings<'_>) -> Result<Box<dyn Service>> {
    Ok(Box::new(Kms {
        key: settings.required("kms_encryption_key")?,
        length: number(settings, "key_length", None, KEY_LENGTHS)?,
        associated: in_base64(settings, "additional_authenticated_data")?,
        service: google::Kms::new(google::Options::read(settings, &["GOOGLE_CREDENTIALS"]))?,
    }))
}

impl Kms {
    fn call<T: DeserializeOwned>(&self, action: &str, mut body: Value) -> Result<T> {
        if let Some(associated) = &self.associated {
            body["additionalAuthenticatedData"] = associated.as_str().into();
        }
        Ok(self.service.call(&self.key, action, &body)?.json(&format!("asking {} to {action}", self.key))?)
    }
}

impl Service for Kms {
    fn issue(&self) -> Result<(Bytes, Value)> {
        let key = Bytes(random(self.length as usize));
        let stored: Stored = self.call("encrypt", json!({ "plaintext": key }))?;
        Ok((key, json!(stored)))
    }

    fn recover(&self, stored: &[u8]) -> Result<Bytes> {
        let Opened { plaintext } = self.call("decrypt", json!(parse::<Stored>(stored)?))?;
        Ok(plaintext)
    }
}
