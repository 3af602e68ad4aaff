//! Proves an AWS identity with a signed call of GetCallerIdentity, which Google makes in Tuff's place.

use std::time::Duration;

use net::{Client, Method, Request, Retries};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use sys::env;

use super::text;
use crate::aws::{self, Credentials, Issued};
use crate::error::{Error, Result, parse_url};

/// The addresses are those of the instance's metadata service, which is asked for what the environment lacks.
#[derive(Deserialize)]
pub(in crate::google) struct Source {
    pub(super) environment_id: String,
    #[serde(default)]
    region_url: String,
    #[serde(default)]
    url: String,
    imdsv2_session_token_url: Option<String>,
    regional_cred_verification_url: Option<String>,
}

impl Source {
    pub(super) fn token(&self, audience: &str) -> Result<String> {
        let region = env::first(&["AWS_REGION", "AWS_DEFAULT_REGION"]).map_or_else(|| self.region(), Ok)?;
        let credentials = aws::environment_keys().map_or_else(|| self.credentials(), Ok)?;
        let usual = "https://sts.{region}.amazonaws.com?Action=GetCallerIdentity&Version=2011-06-15";
        let address = self.regional_cred_verification_url.as_deref().unwrap_or(usual).replace("{region}", &region);
        let url = parse_url("credential_source.regional_cred_verification_url", &address)?;
        let host = net::host_and_port(&url).to_owned();
        let request = Request::post(url).headers([("host", &*host), ("x-goog-cloud-target-resource", audience)]);
        let request = aws::sign(request, credentials, &region, "sts")?;
        let headers = request.all_headers().filter(|(name, _)| *name != "user-agent");
        let headers = Vec::from_iter(headers.map(|(key, value)| json!({ "key": key, "value": value })));
        let call = json!({ "url": address, "method": "POST", "headers": headers });
        Ok(utf8_percent_encode(&call.to_string(), NON_ALPHANUMERIC).to_string())
    }

    /// The service gives the zone, such as `us-east-1a`.
    fn region(&self) -> Result<String> {
        let mut zone = self.ask("credential_source.region_url", &self.region_url)?;
        zone.pop();
        Ok(zone)
    }

    fn credentials(&self) -> Result<Credentials> {
        let role = self.ask("credential_source.url", &self.url)?;
        let issued =
            serde_json::from_str::<Issued>(&self.ask("credential_source.url", &format!("{}/{role}", self.url))?);
        issued.map(Into::into).map_err(|_| Error::Failed("The metadata service gave no keys for its role.".into()))
    }

    fn ask(&self, setting: &str, address: &str) -> Result<String> {
        let client = Client::direct(Retries::default(), Duration::from_secs(5))?;
        let mut request = Request::get(parse_url(setting, address)?);
        if let Some(address) = &self.imdsv2_session_token_url {
            let session = Request::new(Method::PUT, parse_url("credential_source.imdsv2_session_token_url", address)?);
            let token = text(&client, session.header("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300"))?;
            request = request.secret_header("X-Aws-Ec2-Metadata-Token", token);
        }
        text(&client, request)
    }
}
