//! Signed requests to one AWS service.

use std::sync::Arc;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    self, PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode,
};
use aws_sigv4::sign::v4::SigningParams;
use net::{Client, Reply, Request};
use url::Url;

use super::Session;
use crate::error::{Error, Result};

pub struct Service {
    name: &'static str,
    session: Arc<Session>,
    pub region: String,
    pub url: Url,
    /// Whether the address is the user's, and so may be that of an imitation.
    pub is_custom: bool,
}

impl Service {
    /// `name` is such as `s3` or `dynamodb`.
    pub fn new(name: &'static str, session: &Arc<Session>) -> Result<Self> {
        let (region, custom) = (session.setup.region()?, session.setup.custom_endpoint(name)?);
        let is_custom = custom.is_some();
        let url = custom.map_or_else(|| session.setup.usual_endpoint(name, &region), Ok)?;
        Ok(Self { name, session: Arc::clone(session), region, url, is_custom })
    }

    pub fn send(&self, request: Request) -> Result<Reply> {
        Ok(self.client().send(&self.signed(request)?)?)
    }

    /// For sending with [`Service::client`] in some other way.
    pub fn signed(&self, request: Request) -> Result<Request> {
        sign(request, self.session.credentials()?, &self.region, self.name)
    }

    pub fn client(&self) -> &Client {
        &self.session.setup.client
    }
}

/// Adds a signature of version 4.
pub fn sign(request: Request, credentials: Credentials, region: &str, service: &str) -> Result<Request> {
    let failed = |error: &dyn std::error::Error| Error::caused("signing a request to AWS", error);
    let mut settings = SigningSettings::default();
    if service == "s3" {
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    let identity = credentials.into();
    let parameters = SigningParams::builder().identity(&identity).region(region).name(service);
    let parameters = parameters.time(SystemTime::now()).settings(settings).build().map_err(|error| failed(&error))?;
    let body = SignableBody::Bytes(&request.body);
    let signed = SignableRequest::new(request.method.as_str(), request.address(), request.all_headers(), body)
        .and_then(|signable| http_request::sign(signable, &parameters.into()))
        .map_err(|error| failed(&error))?;
    Ok(signed.output().headers().fold(request, |request, (name, value)| request.secret_header(name, value)))
}
