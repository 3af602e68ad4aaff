//! The ECDSA keys that Terraform accepts and `pgp` does not: those on Brainpool's curves, and those on secp256k1 when a
//! signature has the higher of its two forms.

use std::io::Write;

use ecdsa::elliptic_curve::sec1::{FromSec1Point, ModulusSize, ToSec1Point};
use ecdsa::elliptic_curve::{AffinePoint, CurveArithmetic, FieldBytes, FieldBytesSize};
use ecdsa::signature::hazmat::PrehashVerifier;
use ecdsa::{EcdsaCurve, Signature};
use pgp::composed::SignedPublicKey;
use pgp::crypto::ecc_curve::ECCCurve;
use pgp::crypto::hash::HashAlgorithm;
use pgp::crypto::public_key::PublicKeyAlgorithm;
use pgp::errors::Result;
use pgp::ser::Serialize;
use pgp::types::{
    Fingerprint, KeyDetails, KeyId, KeyVersion, Mpi, PublicParams, SignatureBytes, Timestamp, VerifyingKey,
};

#[derive(Debug)]
pub(super) struct AnyCurve<'a, K>(pub &'a K);

/// No crate has the largest of Brainpool's curves.
pub(super) fn lacks_curve(key: &SignedPublicKey) -> bool {
    matches!(key.public_params(), PublicParams::ECDSA(params) if params.curve() == ECCCurve::BrainpoolP512r1)
}

impl<K: VerifyingKey> VerifyingKey for AnyCurve<'_, K> {
    fn verify(&self, hash: HashAlgorithm, digest: &[u8], signature: &SignatureBytes) -> Result<()> {
        let PublicParams::ECDSA(params) = self.public_params() else { return self.0.verify(hash, digest, signature) };
        let check = match params.curve() {
            ECCCurve::BrainpoolP256r1 => check::<bp256::BrainpoolP256r1>,
            ECCCurve::BrainpoolP384r1 => check::<bp384::BrainpoolP384r1>,
            ECCCurve::Secp256k1 => check::<k256::Secp256k1>,
            _ => return self.0.verify(hash, digest, signature),
        };
        // The point follows the curve's identifier, which has its length in one byte, and its own length in two.
        let encoded = params.to_bytes()?;
        let point = encoded.get(3 + params.curve().oid().len()..).unwrap_or_default();
        check(point, digest, signature.try_into()?).ok_or_else(|| std::io::Error::other("wrong signature").into())
    }
}

fn check<C>(point: &[u8], digest: &[u8], numbers: &[Mpi]) -> Option<()>
where
    C: EcdsaCurve + CurveArithmetic,
    AffinePoint<C>: FromSec1Point<C> + ToSec1Point<C>,
    FieldBytesSize<C>: ModulusSize,
{
    let padded = |number: &Mpi| {
        let (mut field, bytes) = (FieldBytes::<C>::default(), number.as_ref());
        let start = field.len().checked_sub(bytes.len())?;
        field[start..].copy_from_slice(bytes);
        Some(field)
    };
    let [r, s] = numbers else { return None };
    let signature = Signature::<C>::from_scalars(padded(r)?, padded(s)?).ok()?.normalize_s();
    ecdsa::VerifyingKey::<C>::from_sec1_bytes(point).ok()?.verify_prehash(digest, &signature).ok()
}

impl<K: KeyDetails> KeyDetails for AnyCurve<'_, K> {
    fn version(&self) -> KeyVersion {
        self.0.version()
    }

    fn legacy_key_id(&self) -> KeyId {
        self.0.legacy_key_id()
    }

    fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }

    fn algorithm(&self) -> PublicKeyAlgorithm {
        self.0.algorithm()
    }

    fn created_at(&self) -> Timestamp {
        self.0.created_at()
    }

    fn legacy_v3_expiration_days(&self) -> Option<u16> {
        self.0.legacy_v3_expiration_days()
    }

    fn public_params(&self) -> &PublicParams {
        self.0.public_params()
    }
}

impl<K: Serialize> Serialize for AnyCurve<'_, K> {
    fn to_writer<W: Write>(&self, writer: &mut W) -> Result<()> {
        self.0.to_writer(writer)
    }

    fn write_len(&self) -> usize {
        self.0.write_len()
    }
}
