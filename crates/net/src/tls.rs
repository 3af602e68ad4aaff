//! Deciding which TLS servers to trust.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use rustls::ClientConfig;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    AlertDescription, CertificateError, DigitallySignedStruct, Error, InconsistentKeys, RootCertStore, SignatureScheme,
};

use crate::tidy_pem;

/// What is checked about a server's certificate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Verification {
    Nothing,
    Authority,
    #[default]
    AuthorityAndName,
}

#[derive(Debug, Default)]
pub enum Authorities {
    /// The system's, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
    #[default]
    System,
    /// Only these, in PEM.
    Only(String),
    /// Only those in the files of this folder.
    Folder(PathBuf),
}

impl Verification {
    pub fn unless(is_skipped: bool) -> Self {
        if is_skipped { Self::Nothing } else { Self::AuthorityAndName }
    }
}

#[derive(Default)]
pub struct Options {
    pub verification: Verification,
    pub authorities: Authorities,
    /// The client's certificate and its key, in PEM.
    pub identity: Option<(String, String)>,
    /// The name that the server must have, in place of the one in its address.
    pub server_name: Option<String>,
}

/// The system's certificates are read at the first handshake, so plain HTTP costs nothing and needs none.
pub fn client_config(options: &Options) -> Result<ClientConfig, crate::Error> {
    configure(options).map_err(|error| crate::Error::lasting(format!("setting up TLS: {error}")))
}

/// Signs a text with an RSA key in PEM, as a JSON Web Token's `RS256` asks.
pub fn sign_rs256(key: &str, text: &str) -> Result<Vec<u8>, Error> {
    let key = crypto::aws_lc_rs::sign::any_supported_type(&private_key("the key", key)?)?;
    let signer = key.choose_scheme(&[SignatureScheme::RSA_PKCS1_SHA256]);
    signer.ok_or_else(|| Error::General("the key is not an RSA key".into()))?.sign(text.as_bytes())
}

fn configure(options: &Options) -> Result<ClientConfig, Error> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let verifier = Verifier {
        verification: options.verification,
        given: match &options.authorities {
            Authorities::System => Vec::new(),
            Authorities::Only(pem) => certificates("the certificate authority", pem)?,
            Authorities::Folder(folder) => rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs,
        },
        trusts_system: matches!(options.authorities, Authorities::System),
        trusted: OnceLock::new(),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(Arc::clone(&provider)).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let Some((certificate, key)) = &options.identity else { return Ok(builder.with_no_client_auth()) };
    let key = provider.key_provider.load_private_key(private_key("the client's private key", key)?)?;
    let identity = CertifiedKey::new(certificates("the client's certificate", certificate)?, key);
    match identity.keys_match() {
        Err(mismatch @ Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => Err(mismatch),
        // A certificate that rustls cannot read, as of version 1, is for the server to judge.
        _ => Ok(builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))),
    }
}

/// What to do about a failure that may be due to cryptography which Terraform still accepts.
pub(crate) fn remedy(error: &Error) -> Option<&'static str> {
    match error {
        Error::AlertReceived(AlertDescription::HandshakeFailure | AlertDescription::InsufficientSecurity) => Some(
            "If the server has only CBC ciphers, enable ECDHE with AES-GCM or ChaCha20 there. It may also want a \
             client certificate",
        ),
        Error::InvalidCertificate(CertificateError::BadSignature) => {
            Some("If the server's RSA key has fewer than 2,048 bits, give it a longer one")
        }
        _ if objection(error) == Some(&webpki::Error::UnsupportedCertVersion) => {
            Some("An X.509 certificate of version 1 cannot be checked. Issue it again as version 3")
        }
        _ => None,
    }
}

fn objection(error: &Error) -> Option<&webpki::Error> {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else { return None };
    other.0.downcast_ref()
}

fn private_key(what: &str, pem: &str) -> Result<PrivateKeyDer<'static>, Error> {
    PrivateKeyDer::from_pem_slice(tidy_pem(pem).as_bytes()).map_err(|_| not_pem(what))
}

fn certificates(what: &str, pem: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(tidy_pem(pem).as_bytes()).collect();
    all.ok().filter(|all| !all.is_empty()).ok_or_else(|| not_pem(what))
}

fn not_pem(what: &str) -> Error {
    Error::General(format!("{what} is not in PEM form"))
}

#[derive(Debug)]
struct Verifier {
    verification: Verification,
    given: Vec<CertificateDer<'static>>,
    trusts_system: bool,
    trusted: OnceLock<(Vec<CertificateDer<'static>>, RootCertStore)>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Where any certificate will do, having its key proves nothing. So then old certificates and short keys work.
    fn signed(
        &self,
        verify: impl FnOnce(&WebPkiSupportedAlgorithms) -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self.verification {
            Verification::Nothing => Ok(HandshakeSignatureValid::assertion()),
            Verification::Authority | Verification::AuthorityAndName => verify(&self.algorithms),
        }
    }

    fn trusted(&self) -> &(Vec<CertificateDer<'static>>, RootCertStore) {
        self.trusted.get_or_init(|| {
            let mut all = self.given.clone();
            if self.trusts_system {
                all.extend(rustls_native_certs::load_native_certs().certs);
                // The library passes over what follows a byte order mark.
                let named = sys::env::path("SSL_CERT_FILE").and_then(|path| sys::disk::read_text(path).ok());
                all.extend(named.and_then(|pem| certificates("SSL_CERT_FILE", &pem).ok()).unwrap_or_default());
            }
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(all.iter().cloned());
            (all, roots)
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.verification == Verification::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let ((trusted, roots), parsed) = (self.trusted(), ParsedCertificate::try_from(certificate)?);
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all) {
            // Go accepts a server whose own certificate is trusted, whoever issued it, and though it is an authority's.
            // These objections come only after the certificate's dates have been checked.
            Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) if trusted.contains(certificate) => {}
            Err(error)
                if objection(&error) == Some(&webpki::Error::CaUsedAsEndEntity) && trusted.contains(certificate) => {}
            verdict => verdict?,
        }
        if self.verification == Verification::AuthorityAndName {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signed(|algorithms| crypto::verify_tls12_signature(message, certificate, signature, algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.signed(|algorithms| crypto::verify_tls13_signature(message, certificate, signature, algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
