//! Takes a key and its certificate out of a PKCS #12 file (RFC 7292).
//!
//! `p12-keystore` would bring nineteen crates, and two more ASN.1 parsers among them. The file's MAC is not checked: a
//! wrong password shows in the padding, and a damaged key signs nothing that is accepted.

use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit};
use der::asn1::{AnyRef, ObjectIdentifier};
use der::{Decode, Encode, Reader, SliceReader};
use sha1::{Digest, Sha1};

use crate::error::{Error, Result, invalid};

const DATA: &str = "1.2.840.113549.1.7.1";
const KEY_BAG: &str = "1.2.840.113549.1.12.10.1.1";
const SHROUDED_KEY_BAG: &str = "1.2.840.113549.1.12.10.1.2";
const CERTIFICATE_BAG: &str = "1.2.840.113549.1.12.10.1.3";
const PBES2: &str = "1.2.840.113549.1.5.13";
const TRIPLE_DES: &str = "1.2.840.113549.1.12.1.3";
const RC2_40: &str = "1.2.840.113549.1.12.1.6";
const MAX_ROUNDS: u32 = 10_000_000;

/// Both in DER, and the key as PKCS #8.
pub(super) struct Contents {
    pub key: Vec<u8>,
    pub certificate: Vec<u8>,
}

pub(super) fn open(archive: &[u8], password: &str) -> Result<Contents> {
    let [_version, contents] = fields(AnyRef::from_der(archive)?)?;
    let (mut key, mut certificates) = (None, Vec::new());
    for safe in items(AnyRef::from_der(&content(contents, password)?)?)? {
        for bag in items(AnyRef::from_der(&content(safe, password)?)?)? {
            let [kind, tagged] = fields(bag)?;
            let [value] = fields(tagged)?;
            match &*name(kind)? {
                KEY_BAG => key = Some(value.to_der()?),
                SHROUDED_KEY_BAG => {
                    let [algorithm, encrypted] = fields(value)?;
                    key = Some(decrypt(algorithm, encrypted.value(), password)?);
                }
                CERTIFICATE_BAG => {
                    let [_kind, tagged] = fields(value)?;
                    certificates.push(fields::<1>(tagged)?[0].value().to_vec());
                }
                _ => {}
            }
        }
    }
    let key = key.ok_or_else(|| unusable("has no private key"))?;
    // The file may have the authorities' certificates too, in any order.
    let modulus = modulus(&key).map_err(|_| unusable("has a key that is not an RSA key"))?;
    let is_own = |certificate: &Vec<u8>| (0..certificate.len()).any(|at| certificate[at..].starts_with(modulus));
    let certificate =
        certificates.into_iter().find(is_own).ok_or_else(|| unusable("has no certificate for its key"))?;
    Ok(Contents { key, certificate })
}

fn modulus(key: &[u8]) -> Result<&[u8]> {
    let [_version, _algorithm, wrapped] = fields(AnyRef::from_der(key)?)?;
    let [_version, modulus] = fields(AnyRef::from_der(wrapped.value())?)?;
    Ok(modulus.value())
}

/// What a `ContentInfo` holds, whether plain or encrypted.
fn content(info: AnyRef<'_>, password: &str) -> Result<Vec<u8>> {
    let [kind, tagged] = fields(info)?;
    let [value] = fields(tagged)?;
    if name(kind)? == DATA {
        return Ok(value.value().to_vec());
    }
    let [_version, inner] = fields(value)?;
    let [_kind, algorithm, encrypted] = fields(inner)?;
    decrypt(algorithm, encrypted.value(), password)
}

fn decrypt(algorithm: AnyRef<'_>, encrypted: &[u8], password: &str) -> Result<Vec<u8>> {
    let unsupported = |what: &dyn std::fmt::Display| {
        unusable(&format!("is encrypted in a way that Tuff lacks ({what}). Export it again with OpenSSL 3's defaults"))
    };
    let [kind, parameters] = fields(algorithm)?;
    let plain = match &*name(kind)? {
        PBES2 => {
            let scheme = algorithm.decode_as::<pkcs5::EncryptionScheme>().map_err(|error| unsupported(&error))?;
            match scheme.decrypt(password, encrypted) {
                Err(error @ pkcs5::Error::UnsupportedAlgorithm { .. }) => return Err(unsupported(&error)),
                outcome => outcome.ok(),
            }
        }
        TRIPLE_DES => older::<des::TdesEde3>(parameters, 24, encrypted, password)?,
        RC2_40 => older::<rc2::Rc2>(parameters, 5, encrypted, password)?,
        other => return Err(unsupported(&other)),
    };
    let plain = plain.filter(|plain| AnyRef::from_der(plain).is_ok());
    plain.ok_or_else(|| invalid("client_certificate_password", "does not open the client certificate"))
}

/// The schemes of PKCS #12 itself, which Windows and the providers' own guide still use.
fn older<C: KeyInit + BlockCipherDecrypt>(
    parameters: AnyRef<'_>,
    key_length: usize,
    encrypted: &[u8],
    password: &str,
) -> Result<Option<Vec<u8>>> {
    let [salt, rounds] = fields(parameters)?;
    let rounds: u32 = rounds.decode_as()?;
    if rounds > MAX_ROUNDS {
        return Err(unusable(&format!("asks for more than the limit of {MAX_ROUNDS} rounds")));
    }
    let derive = |purpose, length| derive(password, salt.value(), rounds, purpose, length);
    let (cipher, mut buffer) =
        (cbc::Decryptor::<C>::new_from_slices(&derive(1, key_length), &derive(2, 8)), encrypted.to_vec());
    Ok(cipher.ok().and_then(|cipher| Some(cipher.decrypt_padded::<Pkcs7>(&mut buffer).ok()?.to_vec())))
}

/// Appendix B.2 of the RFC, with SHA-1.
fn derive(password: &str, salt: &[u8], rounds: u32, purpose: u8, length: usize) -> Vec<u8> {
    const BLOCK: usize = 64;
    let filled = |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().cycle().take(bytes.len().next_multiple_of(BLOCK)));
    let password = Vec::from_iter(password.encode_utf16().chain([0]).flat_map(u16::to_be_bytes));
    let (mut input, mut derived) = ([filled(salt), filled(&password)].concat(), Vec::new());
    while derived.len() < length {
        let first = Sha1::new().chain_update([purpose; BLOCK]).chain_update(&input).finalize();
        let digest = (1..rounds).fold(first, |digest, _| Sha1::digest(digest));
        for block in input.chunks_mut(BLOCK) {
            let mut carry = 1;
            for (byte, added) in block.iter_mut().zip(filled(&digest)).rev() {
                [carry, *byte] = (u16::from(*byte) + u16::from(added) + u16::from(carry)).to_be_bytes();
            }
        }
        derived.extend(digest);
    }
    derived.truncate(length);
    derived
}

fn items(sequence: AnyRef<'_>) -> Result<Vec<AnyRef<'_>>> {
    let (mut reader, mut items) = (SliceReader::new(sequence.value())?, Vec::new());
    while !reader.is_finished() {
        items.push(reader.decode()?);
    }
    Ok(items)
}

/// The first items of a sequence, or what an explicit tag wraps.
fn fields<const N: usize>(sequence: AnyRef<'_>) -> Result<[AnyRef<'_>; N]> {
    items(sequence)?.first_chunk().copied().ok_or_else(malformed)
}

fn name(identifier: AnyRef<'_>) -> Result<String> {
    Ok(identifier.decode_as::<ObjectIdentifier>()?.to_string())
}

fn unusable(problem: &str) -> Error {
    invalid("client_certificate", problem)
}

fn malformed() -> Error {
    unusable("must be a PKCS #12 file, such as \"openssl pkcs12 -export\" writes")
}

impl From<der::Error> for Error {
    fn from(_: der::Error) -> Self {
        malformed()
    }
}
