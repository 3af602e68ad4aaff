//! Checks a registry's list of checksums against its OpenPGP signature.

mod curves;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{Signature, SignatureType, SubpacketData};
use pgp::types::{KeyDetails, Timestamp};

use self::curves::AnyCurve;
use crate::error::{Context, Result, fail};

/// Returns the ID of the primary key that signed the document, itself or through a signing subkey.
///
/// As in Terraform, a key's expiry does not count: releases outlive the keys that signed them.
pub(super) fn verify(document: &[u8], signature: &[u8], armors: &[&str]) -> Result<String> {
    let unreadable = || "the signature of the checksums cannot be read".to_owned();
    let (signatures, _) = DetachedSignature::from_reader_many(signature).context(unreadable)?;
    let signatures = signatures.collect::<Result<Vec<_>, _>>().context(unreadable)?;
    let mut cause = "the checksums are not signed by any key that the registry lists for this provider".to_owned();
    for armor in armors {
        let keys = keys(armor);
        if keys.is_empty() {
            cause += ", of which one cannot be read";
        }
        for key in &keys {
            for DetachedSignature { signature } in &signatures {
                match (is_signed_by(key, signature, document), objection(signature)) {
                    (true, None) => return Ok(hex::encode_upper(key.legacy_key_id())),
                    (true, Some(objection)) => cause = format!("the signature of the checksums {objection}"),
                    (false, _) => {}
                }
            }
        }
        if keys.iter().any(curves::lacks_curve) {
            cause += "; Tuff cannot check a key on brainpoolP512r1, so install the provider from a mirror";
        }
    }
    fail!("{cause}")
}

/// Publishers paste their keys, and Terraform minds neither indentation nor the closing lines, as `pgp`'s reader does.
fn keys(armor: &str) -> Vec<SignedPublicKey> {
    let decoded = |block: &str| {
        let lines = block.lines().skip(1).map(str::trim).filter(|line| !line.contains(':'));
        let text: String = lines.take_while(|line| !line.starts_with(['=', '-'])).collect();
        let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok()?;
        Some(Vec::from_iter(SignedPublicKey::from_bytes_many(&bytes[..]).ok()?.flatten()))
    };
    armor.split("-----BEGIN PGP PUBLIC KEY BLOCK").skip(1).filter_map(decoded).flatten().collect()
}

fn is_signed_by(key: &SignedPublicKey, signature: &Signature, document: &[u8]) -> bool {
    let by_subkey = |subkey: &SignedPublicSubKey| {
        signature.verify(&AnyCurve(&subkey.key), document).is_ok() && is_bound(subkey, key)
    };
    key.details.revocation_signatures.is_empty()
        && (signature.verify(&AnyCurve(&key.primary_key), document).is_ok() || key.public_subkeys.iter().any(by_subkey))
}

/// The key and its subkey must each have vouched for the other, and not taken that back.
fn is_bound(subkey: &SignedPublicSubKey, key: &SignedPublicKey) -> bool {
    let (primary, own) = (AnyCurve(&key.primary_key), AnyCurve(&subkey.key));
    let binds = |binding: &Signature| {
        binding.verify_subkey_binding(&primary, &own).is_ok()
            && binding.embedded_signature().is_some_and(|back| back.verify_primary_key_binding(&own, &primary).is_ok())
    };
    subkey.signatures.iter().all(|signature| signature.typ() != Some(SignatureType::SubkeyRevocation))
        && subkey.signatures.iter().any(binds)
}

/// Why a signature that is genuine still does not count.
fn objection(signature: &Signature) -> Option<String> {
    let config = signature.config()?;
    let (now, made) = (Timestamp::now().as_secs(), signature.created().map_or(0, Timestamp::as_secs));
    let lifetime = signature.signature_expiration_time().and_then(|time| time.as_secs());
    let mut critical = config.hashed_subpackets().filter(|packet| packet.is_critical);
    if matches!(config.hash_alg, HashAlgorithm::Md5 | HashAlgorithm::Ripemd160) {
        Some(format!("uses {}, which is too weak; its publisher must sign with SHA-256", config.hash_alg))
    } else if critical.any(|packet| matches!(packet.data, SubpacketData::Notation(_))) {
        Some("has a critical notation, whose meaning is not known".into())
    } else if made > now {
        Some("is dated in the future; check this machine's clock".into())
    } else {
        lifetime.filter(|&lifetime| now - made > lifetime).map(|_| "has expired".into())
    }
}
