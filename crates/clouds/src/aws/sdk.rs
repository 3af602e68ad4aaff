//! The sources of credentials that the AWS SDK speaks to. Its requests go through our own client.

use std::fmt;
use std::time::Duration;

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::login::LoginCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use net::{Client, Request, Retries};
use sys::env;
use url::Url;

use super::profiles::Section;
use super::setup::Setup;
use crate::error::{Error, Result, parse_url};

pub(super) const SSO_KEYS: [&str; 3] = ["sso_session", "sso_start_url", "sso_account_id"];
pub(super) const CONTAINER_VARIABLES: &[&str] =
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];

const SSO_PATH: &str = "/federation/credentials";

/// The credentials that `aws login` has left in its cache, renewed if they are near their end.
pub(super) fn login(setup: &Setup, session: &str) -> Result<Credentials> {
    let config = Connector::new(&setup.client).config().with_region(Some(Region::new(setup.region()?)));
    provide("using the session of \"aws login\"", LoginCredentialsProvider::builder(session).configure(&config).build())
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
    let config = Connector { sso: setup.custom_endpoint("sso")?, ..Connector::new(&setup.client) }.config();
    let mut builder = (SsoCredentialsProvider::builder().configure(&config))
        .start_url(needed(session, "sso_start_url")?)
        .region(Region::new(needed(session, "sso_region")?))
        .account_id(needed(profile, "sso_account_id")?)
        .role_name(needed(profile, "sso_role_name")?);
    builder.set_session_name(name.map(String::from));
    provide("signing in with SSO", builder.build())
}

pub(super) fn container(setup: &Setup) -> Result<Credentials> {
    let is_remote = env::first(CONTAINER_VARIABLES).is_some_and(|address| address.starts_with("https:"));
    let client =
        if is_remote { setup.client.clone() } else { Client::direct(Retries::times(2), Duration::from_secs(5))? };
    let provider = EcsCredentialsProvider::builder().configure(&Connector::new(&client).config()).build();
    provide("asking for the container's role", provider)
}

fn provide(doing: &str, provider: impl ProvideCredentials) -> Result<Credentials> {
    net::block_on(async { provider.provide_credentials().await.map_err(|error| Error::caused(doing, &error)) })
}

#[derive(Clone)]
pub(super) struct Connector {
    client: Client,
    /// The SDK takes this address only from the environment. Its request is not signed, so it can be readdressed.
    sso: Option<Url>,
}

impl Connector {
    pub(super) fn new(client: &Client) -> Self {
        Self { client: client.clone(), sso: None }
    }

    fn config(self) -> ProviderConfig {
        let config = ProviderConfig::without_region().with_behavior_version(Some(BehaviorVersion::latest()));
        config.with_retry_config(RetryConfig::disabled()).with_http_client(self)
    }

    fn send(self, asked: HttpRequest) -> Result<HttpResponse, Box<dyn std::error::Error + Send + Sync>> {
        let mut request = Request::new(asked.method().parse()?, parse_url("endpoint", asked.uri())?)
            .headers(asked.headers())
            .body(asked.body().bytes().unwrap_or_default().to_vec());
        if let Some(endpoint) = self.sso.filter(|_| request.url.path().ends_with(SSO_PATH)) {
            let mut url = net::under(&endpoint, SSO_PATH.split('/').skip(1));
            url.set_query(request.url.query());
            request.url = url;
        }
        let reply = self.client.send(&request)?;
        let mut answer = HttpResponse::new(reply.status.into(), reply.body.into());
        *answer.headers_mut() = reply.headers.try_into()?;
        Ok(answer)
    }
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connector")
    }
}

impl HttpClient for Connector {
    fn http_connector(&self, _: &HttpConnectorSettings, _: &RuntimeComponents) -> SharedHttpConnector {
        SharedHttpConnector::new(self.clone())
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let connector = self.clone();
        HttpConnectorFuture::new(async {
            tokio::task::block_in_place(|| connector.send(request)).map_err(|error| ConnectorError::other(error, None))
        })
    }
}
