//! `azure_vault`: a random key, which a key in Azure's Key Vault or Managed HSM encrypts.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use clouds::settings::{Settings, optional, required};
use clouds::{Error, azure};
use cty::Type;
use lang::schema::{Attribute, Block};
use net::Request;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{KEY_LENGTHS, Kind, Result, Service, number, parse};
use crate::envelope::Bytes;
use crate::gcm::random;

pub(super) const KIND: Kind = Kind { name: "azure_vault", schema, connect };

struct Vault {
    service: azure::Vault,
    key: String,
    length: u32,
    algorithm: String,
}

/// It names the key's version and the algorithm, so that either can change.
#[derive(Serialize, Deserialize)]
struct Stored {
    ciphertext: Bytes,
    iv: Option<Bytes>,
    authentication_tag: Option<Bytes>,
    additional_authenticated_data: Option<Bytes>,
    key_version: String,
    algo: String,
}

/// The bytes are in the base64 of addresses.
#[derive(Deserialize)]
struct Answer {
    /// An address that ends in the key's version.
    kid: String,
    value: String,
    iv: Option<String>,
    tag: Option<String>,
    aad: Option<String>,
}

fn schema() -> Block {
    let block = required(required(azure::schema(), "vault_uri", ""), "vault_key_name", "");
    optional(optional(block, &Type::Bool, "symmetric"), &Type::Number, "symmetric_key_size")
        .attribute("key_length", Attribute::required(Type::Number))
}

fn connect(settings: Settings<'_>) -> Result<Box<dyn Service>> {
    let algorithm = match (settings.is_on("symmetric"), settings.count("symmetric_key_size", &[])?) {
        (false, _) => "RSA-OAEP-256".into(),
        (true, Some(size @ (128 | 192 | 256))) => format!("A{size}GCM"),
        (true, _) => return Err(Error::Failed("With symmetric, symmetric_key_size must be 128, 192 or 256.".into())),
    };
    Ok(Box::new(Vault {
        key: settings.required("vault_key_name")?,
        length: number(settings, "key_length", None, KEY_LENGTHS)?,
        algorithm,
        service: azure::Vault::new(&settings.required("vault_uri")?, azure::Options::signed_in(settings)?)?,
    }))
}

impl Vault {
    /// With no version, the vault takes the latest.
    fn call(&self, version: Option<&str>, action: &str, body: &Value) -> Result<Answer> {
        let url = net::under(&self.service.url, ["keys", &self.key].into_iter().chain(version).chain([action]));
        let reply = self.service.send(Request::post(url).json(body))?;
        Ok(reply.json(&format!("asking the key {:?} to {action}", self.key))?)
    }
}

impl Service for Vault {
    fn issue(&self) -> Result<(Bytes, Value)> {
        let key = Bytes(random(self.length as usize));
        let answer = self.call(None, "encrypt", &json!({ "alg": self.algorithm, "value": encoded(&key) }))?;
        let stored = Stored {
            ciphertext: decoded(answer.value)?,
            iv: answer.iv.map(decoded).transpose()?,
            authentication_tag: answer.tag.map(decoded).transpose()?,
            additional_authenticated_data: answer.aad.map(decoded).transpose()?,
            key_version: answer.kid.rsplit('/').next().unwrap_or_default().into(),
            algo: self.algorithm.clone(),
        };
        Ok((key, json!(stored)))
    }

    fn recover(&self, stored: &[u8]) -> Result<Bytes> {
        let stored: Stored = parse(stored)?;
        let mut body = json!({ "alg": stored.algo, "value": encoded(&stored.ciphertext) });
        let parts =
            [("iv", stored.iv), ("tag", stored.authentication_tag), ("aad", stored.additional_authenticated_data)];
        for (name, part) in parts.into_iter().filter_map(|(name, part)| Some((name, part?))) {
            body[name] = encoded(&part).into();
        }
        decoded(self.call(Some(&stored.key_version), "decrypt", &body)?.value)
    }
}

fn encoded(bytes: &Bytes) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(&bytes.0)
}

fn decoded(text: String) -> Result<Bytes> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('='));
    bytes.map(Bytes).map_err(|_| Error::Failed("The vault's answer is not in base64.".into()))
}
