//! Deciding which TLS servers to trust.

use std::sync::{Arc, OnceLock};

pub use rustls::ClientConfig;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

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
    /// The system's and these, in PEM.
    Also(String),
    /// Only these, in PEM.
    Only(String),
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
            Authorities::Also(pem) | Authorities::Only(pem) => certificates("the certificate authority", pem)?,
        },
        trusts_system: !matches!(options.authorities, Authorities::Only(_)),
        trusted: OnceLock::new(),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let Some((certificate, key)) = &options.identity else { return Ok(builder.with_no_client_auth()) };
    let key = private_key("the client's private key", key)?;
    builder.with_client_auth_cert(certificates("the client's certificate", certificate)?, key)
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
            // Go accepts a server whose own certificate is a trusted authority, and `openssl req -x509` makes those.
            // This objection comes only after the certificate's dates have been checked.
            Err(Error::InvalidCertificate(CertificateError::Other(objection)))
                if objection.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
                    && trusted.contains(certificate) => {}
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
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
