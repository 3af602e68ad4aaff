//! The keys by which a host must prove itself.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use russh::Preferred;
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate};

use super::BadArgument;
use crate::saved::key_lines;

/// Each is the host's own key, or that of an authority that signed the host's certificate.
#[derive(Clone)]
pub(crate) struct HostKeys {
    keys: Vec<PublicKey>,
    /// A host shows either a key or a certificate, and we cannot tell which we can check. Attempts take turns.
    asks_for_certificate: Arc<AtomicBool>,
}

impl HostKeys {
    pub(crate) fn parse(text: &str) -> Result<Self, BadArgument> {
        let lines = key_lines(text).filter(|line| !line.starts_with('#'));
        let keys: Result<Vec<_>, _> = lines.map(|line| PublicKey::from_openssh(&line)).collect();
        let cause = "it must be a public key as in a .pub file, such as \"ssh-ed25519 AAAA...\"";
        keys.ok()
            .filter(|keys| !keys.is_empty())
            .map(|keys| Self { keys, asks_for_certificate: Arc::default() })
            .ok_or_else(|| ("host_key", cause.into()))
    }

    /// Asks for the kinds of key that we hold first, since a host has several and shows only one.
    pub(super) fn prefer(&self, preferred: &mut Preferred) {
        let is_held = |algorithm: &Algorithm| {
            self.keys
                .iter()
                .any(|key| key.algorithm() == *algorithm || (key.algorithm().is_rsa() && algorithm.clone().is_rsa()))
        };
        preferred.key.to_mut().sort_by_key(|algorithm| !is_held(algorithm));
        if self.asks_for_certificate.fetch_not(Ordering::Relaxed) {
            preferred.host_key_certificates = Cow::Owned(preferred.key.to_vec());
        }
    }

    pub(super) fn accept(&self, host: &str, shown: &PublicKeyOrCertificate) -> bool {
        match shown {
            PublicKeyOrCertificate::PublicKey { key, .. } => {
                self.keys.iter().any(|own| own.key_data() == key.key_data())
            }
            PublicKeyOrCertificate::Certificate(certificate) => {
                let authorities: Vec<_> = self.keys.iter().map(|key| key.fingerprint(HashAlg::Sha256)).collect();
                let names = certificate.valid_principals();
                let is_vouched_for = certificate.cert_type().is_host()
                    && certificate.validate(&authorities).is_ok()
                    && certificate.critical_options().is_empty()
                    && (names.is_empty() || names.iter().any(|name| name == host));
                is_vouched_for || self.keys.iter().any(|own| own.key_data() == certificate.public_key())
            }
        }
    }
}
