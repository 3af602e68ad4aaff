//! Signed requests to one AWS service.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode,
    sign,
};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::{Method, RequestBuilder};
use url::Url;

use super::setup::Setup;
use crate::driver::{Error, Result};
use crate::web::{Reply, Web};

pub(super) struct Service {
    name: &'static str,
    pub web: Web,
    pub region: String,
    pub url: Url,
    /// Whether the address is the user's, and so may be that of an imitation.
    pub is_custom: bool,
}

impl Service {
    /// `name` is `s3`, `dynamodb` or `sts`.
    pub(super) fn new(name: &'static str, setup: &Setup) -> Result<Self> {
        let own_region = setup.settings().text("sts_region").filter(|_| name == "sts");
        let region = own_region.map_or_else(|| setup.region(), Ok)?;
        let custom = setup.custom_endpoint(name)?;
        let is_custom = custom.is_some();
        let url = custom.map_or_else(|| setup.usual_endpoint(name, &region), Ok)?;
        Ok(Self { name, web: setup.web.clone(), region, url, is_custom })
    }

    pub(super) fn post(&self, credentials: Option<Credentials>, headers: &[(&str, &str)], body: &str) -> Result<Reply> {
        let root = net::under(&self.url, [""]);
        self.web.send(self.request(credentials, Method::POST, &root, headers, body.as_bytes())?)
    }

    pub(super) fn request(
        &self,
        credentials: Option<Credentials>,
        method: Method,
        url: &Url,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<RequestBuilder> {
        let mut request = self.web.request(method.clone(), url.clone());
        if !body.is_empty() {
            request = request.body(body.to_vec());
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let Some(credentials) = credentials else { return Ok(request) };
        let failed = |error: &dyn std::error::Error| Error::caused("signing a request to AWS", error);
        let identity = credentials.into();
        let parameters = (SigningParams::builder().identity(&identity).region(&self.region).name(self.name))
            .time(SystemTime::now())
            .settings(self.signing())
            .build()
            .map_err(|error| failed(&error))?;
        let signed =
            SignableRequest::new(method.as_str(), url.as_str(), headers.iter().copied(), SignableBody::Bytes(body))
                .and_then(|signable| sign(signable, &parameters.into()))
                .map_err(|error| failed(&error))?;
        Ok(signed.output().headers().fold(request, |request, (name, value)| request.header(name, value)))
    }

    fn signing(&self) -> SigningSettings {
        let mut settings = SigningSettings::default();
        if self.name == "s3" {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        settings
    }
}
