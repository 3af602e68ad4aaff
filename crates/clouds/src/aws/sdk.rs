//! The sources of credentials that the AWS SDK speaks to. Its requests go through the backend's own client.

use std::time::Duration;

use aws_config::credential_process::CredentialProcessProvider;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_config::{BehaviorVersion, Region, imds};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use url::Url;

use super::profiles::Section;
use super::setup::Setup;
use crate::driver::{Error, Result};
use crate::settings::{invalid, variable};
use crate::web::{Web, block_on};

pub(super) const SSO_KEYS: [&str; 3] = ["sso_session", "sso_start_url", "sso_account_id"];
pub(super) const CONTAINER_VARIABLES: &[&str] =
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];

const SSO_PATH: &str = "/federation/credentials";

pub(super) fn process(command: &str) -> Result<Credentials> {
    provide("running credential_process", CredentialProcessProvider::new(command.into()))
}

pub(super) fn sso(setup: &Setup, profile: &Section) -> Result<Credentials> {
    let name = profile.get("sso_session");
    let session = name.map_or(Ok(profile), |name| setup.profiles.section("sso-session", name))?;
    let needed = |section: &Section, key: &str| {
        section
            .get(key)
            .map(String::from)
            .ok_or_else(|| Error::Failed(format!("The profile's SSO settings lack {key}.")))
    };
    let config = Connector { sso: setup.custom_endpoint("sso")?, ..Connector::new(&setup.web) }.config();
    let mut builder = (SsoCredentialsProvider::builder().configure(&config))
        .start_url(needed(session, "sso_start_url")?)
        .region(Region::new(needed(session, "sso_region")?))
        .account_id(needed(profile, "sso_account_id")?)
        .role_name(needed(profile, "sso_role_name")?);
    builder.set_session_name(name.map(String::from));
    provide("signing in with SSO", builder.build())
}

pub(super) fn container(setup: &Setup) -> Result<Credentials> {
    let is_remote = variable(CONTAINER_VARIABLES).is_some_and(|address| address.starts_with("https:"));
    let web = if is_remote { setup.web.clone() } else { Web::direct()? };
    let provider = EcsCredentialsProvider::builder().configure(&Connector::new(&web).config()).build();
    provide("asking for the container's role", provider)
}

pub(super) fn instance(setup: &Setup) -> Result<Credentials> {
    let (settings, profile) = (setup.settings(), setup.profiles.current());
    if settings.is_on("skip_metadata_api_check") {
        return Err(Error::Failed("No keys were found, and skip_metadata_api_check rules out the instance.".into()));
    }
    let config = Connector::new(&Web::direct()?).config();
    let given = |name, variables| settings.text_or(name, variables).or(profile.get(name).map(String::from));
    let mut client = imds::Client::builder().configure(&config);
    if let Some(url) =
        given("ec2_metadata_service_endpoint", &["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_URL"])
    {
        client = client.endpoint(url).map_err(|_| invalid("ec2_metadata_service_endpoint", "is not an address"))?;
    }
    if let Some(mode) = given("ec2_metadata_service_endpoint_mode", &["AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"]) {
        let mode = mode.parse().map_err(|_| invalid("ec2_metadata_service_endpoint_mode", "must be IPv4 or IPv6"))?;
        client = client.endpoint_mode(mode);
    }
    let provider = ImdsCredentialsProvider::builder().configure(&config).imds_client(client.build()).build();
    provide("asking for the instance's role", provider)
}

fn provide(doing: &str, provider: impl ProvideCredentials) -> Result<Credentials> {
    block_on(async { provider.provide_credentials().await.map_err(|error| Error::caused(doing, &error)) })
}

#[derive(Clone, Debug)]
struct Connector {
    client: reqwest::Client,
    /// The SDK takes this address only from the environment. Its request is not signed, so it can be readdressed.
    sso: Option<Url>,
    timeout: Option<Duration>,
}

impl Connector {
    fn new(web: &Web) -> Self {
        Self { client: web.client.clone(), sso: None, timeout: None }
    }

    fn config(self) -> ProviderConfig {
        ProviderConfig::without_region().with_behavior_version(Some(BehaviorVersion::latest())).with_http_client(self)
    }

    async fn send(self, request: HttpRequest) -> Result<HttpResponse, Box<dyn std::error::Error + Send + Sync>> {
        let request = request.try_into_http1x()?.map(|body| body.bytes().unwrap_or_default().to_vec());
        let mut request = reqwest::Request::try_from(request)?;
        if let Some(endpoint) = self.sso.filter(|_| request.url().path().ends_with(SSO_PATH)) {
            let mut url = net::under(&endpoint, SSO_PATH.split('/').skip(1));
            url.set_query(request.url().query());
            *request.url_mut() = url;
        }
        *request.timeout_mut() = self.timeout;
        let response = self.client.execute(request).await.map_err(reqwest::Error::without_url)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let mut answer = HttpResponse::new(status.into(), response.bytes().await?.into());
        *answer.headers_mut() = headers.try_into()?;
        Ok(answer)
    }
}

impl HttpClient for Connector {
    fn http_connector(&self, settings: &HttpConnectorSettings, _: &RuntimeComponents) -> SharedHttpConnector {
        let timeout = settings.connect_timeout().zip(settings.read_timeout()).map(|(connect, read)| connect + read);
        SharedHttpConnector::new(Self { timeout, ..self.clone() })
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let sent = self.clone().send(request);
        HttpConnectorFuture::new(async { sent.await.map_err(ConnectorError::io) })
    }
}
