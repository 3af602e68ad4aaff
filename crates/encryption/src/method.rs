//! The methods that encrypt: `aes_gcm` and `external`.

use base64::prelude::{BASE64_STANDARD, Engine};
use diag::secrets::{self, Voice};
use diag::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

use crate::envelope::{Bytes, Meta};
use crate::gcm::Gcm;
use crate::keys::Keys;
use crate::program::Program;

const MAGIC: &str = "OpenTofu-External-Encryption-Method";

pub(crate) struct Method {
    pub address: String,
    pub span: Span,
    pub keys: Option<Keys>,
    pub algorithm: Algorithm,
}

pub(crate) enum Algorithm {
    AesGcm { aad: Vec<u8> },
    External { encrypt: Program, decrypt: Program },
}

#[derive(Serialize, Deserialize)]
struct Message {
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    key: Option<Bytes>,
    payload: Bytes,
}

impl Method {
    /// Whether it relies on no program and no service.
    pub(crate) fn is_self_contained(&self) -> bool {
        matches!(self.algorithm, Algorithm::AesGcm { .. }) && self.keys.as_ref().is_none_or(Keys::is_self_contained)
    }

    pub(crate) fn encrypt(&self, plain: Vec<u8>) -> Result<(Meta, Vec<u8>), Diagnostic> {
        let (key, meta) = self.keys.as_ref().map(Keys::to_encrypt).transpose()?.unzip();
        let Self { address, span, .. } = self;
        let data = match &self.algorithm {
            Algorithm::AesGcm { aad } => gcm(key).map_err(|cause| invalid(address, span, &cause))?.seal(plain, aad),
            Algorithm::External { encrypt, .. } => ask(encrypt, key, plain).map_err(|cause| {
                Diagnostic::error("Failed to encrypt").detail(format!("{address}: {cause}")).voice(Voice::Relayed)
            })?,
        };
        Ok((meta.unwrap_or_default(), data))
    }

    pub(crate) fn decrypt(&self, meta: &Meta, data: &[u8]) -> Result<Vec<u8>, String> {
        let key = self.keys.as_ref().map(|keys| keys.to_decrypt(meta)).transpose()?;
        match &self.algorithm {
            Algorithm::AesGcm { aad } => gcm(key)?
                .open(data, aad)
                .ok_or_else(|| "The key or the associated data is wrong, or a byte has been changed.".into()),
            Algorithm::External { decrypt, .. } => ask(decrypt, key, data.into()),
        }
    }
}

pub(crate) fn invalid(address: &str, span: &Span, cause: &str) -> Diagnostic {
    Diagnostic::error("Invalid method configuration").detail(format!("{address}, at {span}: {cause}"))
}

fn gcm(key: Option<Bytes>) -> Result<Gcm, String> {
    let Bytes(key) = key.unwrap_or_default();
    Gcm::new(&key).ok_or_else(|| format!("AES-GCM needs a key of 16, 24 or 32 bytes, and this one has {}.", key.len()))
}

fn ask(program: &Program, key: Option<Bytes>, payload: Vec<u8>) -> Result<Vec<u8>, String> {
    // A program that fails may quote what it was sent.
    key.iter().for_each(|key| secrets::remember(&BASE64_STANDARD.encode(&key.0)));
    let answer: Message = program.ask(MAGIC, &Message { key, payload: Bytes(payload) })?;
    Some(answer.payload.0).filter(|payload| !payload.is_empty()).ok_or_else(|| "Its payload is empty.".into())
}
