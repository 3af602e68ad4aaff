//! Checks a registry's list of checksums against its OpenPGP signature.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::types::KeyDetails;

use crate::error::{Context, Result, fail};

/// Returns the ID of the primary key that signed the document, itself or through a signing subkey.
///
/// As in Terraform, a key's expiry does not count: releases outlive the keys that signed them.
pub(super) fn verify<'a>(document: &[u8], signature: &[u8], keys: impl Iterator<Item = &'a str>) -> Result<String> {
    let unreadable = || "the signature of the checksums cannot be read".to_owned();
    let (signatures, _) = DetachedSignature::from_reader_many(signature).context(unreadable)?;
    let signatures = signatures.collect::<Result<Vec<_>, _>>().context(unreadable)?;
    for armor in keys {
        let unreadable = || "a signing key from the registry cannot be read".to_owned();
        for key in SignedPublicKey::from_string_many(armor).context(unreadable)?.0 {
            let key = key.context(unreadable)?;
            if signatures.iter().any(|signature| is_signed_by(&key, signature, document)) {
                return Ok(hex::encode_upper(key.legacy_key_id()));
            }
        }
    }
    fail!("the checksums are not signed by any key that the registry lists for this provider")
}

fn is_signed_by(key: &SignedPublicKey, signature: &DetachedSignature, document: &[u8]) -> bool {
    let by_subkey = || {
        let mut subkeys = key.public_subkeys.iter().filter(|subkey| signature.verify(&subkey.key, document).is_ok());
        subkeys.any(|subkey| {
            let revoked =
                subkey.signatures.iter().any(|s| s.typ() == Some(pgp::packet::SignatureType::SubkeyRevocation));
            !revoked && subkey.verify_bindings(&key.primary_key).is_ok()
        })
    };
    key.details.revocation_signatures.is_empty()
        && (signature.verify(&key.primary_key, document).is_ok() || by_subkey())
}
