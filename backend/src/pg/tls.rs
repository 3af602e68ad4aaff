//! TLS to PostgreSQL, whose `sslmode` can ask for less than full verification.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::driver::{Error, Result};
use crate::settings::read_file;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verification {
    None,
    Authority,
    AuthorityAndName,
}

/// `authorities` is a PEM file, and `identity` those of a certificate and its key.
pub(super) fn connector(
    verification: Verification,
    authorities: Option<String>,
    identity: Option<(String, String)>,
) -> Result<MakeRustlsConnect> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let chain = if verification == Verification::None {
        None
    } else {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match authorities.filter(|path| path != "system") {
            Some(path) => certificates("sslrootcert", &path)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        Some(WebPkiServerVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build().map_err(failed)?)
    };
    let verifier = Verifier { verification, chain, algorithms: provider.signature_verification_algorithms };
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(failed)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(match identity {
        None => builder.with_no_client_auth(),
        Some((certificate, key)) => {
            let key = PrivateKeyDer::from_pem_slice(read_file("sslkey", &key)?.as_bytes()).map_err(failed)?;
            builder.with_client_auth_cert(certificates("sslcert", &certificate)?, key).map_err(failed)?
        }
    }))
}

fn certificates(name: &str, path: &str) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(read_file(name, path)?.as_bytes()).map(|item| item.map_err(failed)).collect()
}

fn failed(error: impl std::error::Error) -> Error {
    Error::caused("setting up TLS for PostgreSQL", &error)
}

#[derive(Debug)]
struct Verifier {
    verification: Verification,
    chain: Option<Arc<WebPkiServerVerifier>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(chain) = &self.chain else { return Ok(ServerCertVerified::assertion()) };
        match chain.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain is sound.
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if self.verification == Verification::Authority => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
