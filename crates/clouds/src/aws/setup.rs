//! How AWS is reached, by the backend's settings, then the environment, then the profile.

use cty::Value;
use diag::Diagnostic;
use net::Proxies;
use url::Url;

use super::profiles::Profiles;
use crate::driver::Result;
use crate::settings::{Settings, flag_variable, invalid, read_file, variable};
use crate::web::{Reply, Retries, Web, WebOptions, parse_url};

/// The codes with which AWS asks a client to try again, under status 400.
const PASSING: &[&str] = &["Throttling", "ProvisionedThroughputExceeded", "RequestLimitExceeded", "RequestTimeout"];

pub(super) struct Setup {
    settings: Value,
    directory: std::path::PathBuf,
    pub profiles: Profiles,
    /// The client that all the services share.
    pub web: Web,
}

impl Setup {
    pub(super) fn new(settings: Settings<'_>) -> Result<Self> {
        if settings.text("retry_mode").is_some_and(|mode| mode != "standard" && mode != "adaptive") {
            return Err(invalid("retry_mode", "must be standard or adaptive"));
        }
        let profiles = Profiles::read(settings)?;
        let bundle = settings.text_or("custom_ca_bundle", &["AWS_CA_BUNDLE"]);
        let bundle = bundle.as_deref().or(profiles.current().get("ca_bundle"));
        let web = Web::new(WebOptions {
            accepts_any_certificate: settings.is_on("insecure"),
            authorities: bundle.map(|path| read_file("custom_ca_bundle", path)).transpose()?,
            proxies: Some(proxies(settings)),
            retries: Retries { count: settings.count("max_retries", &[])?.unwrap_or(5), ..Retries::default() },
            is_passing: Some(is_passing),
            ignores_redirects: true,
            ..WebOptions::default()
        })?;
        Ok(Self { settings: settings.object.clone(), directory: settings.directory.into(), profiles, web })
    }

    pub(super) fn settings(&self) -> Settings<'_> {
        Settings::new(&self.settings, &self.directory)
    }

    pub(super) fn region(&self) -> Result<String> {
        self.settings().text_or("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]).ok_or_else(|| {
            Diagnostic::error("Missing region value")
                .detail("Set \"region\" for the backend, or set AWS_REGION.")
                .into()
        })
    }

    /// The address that stands in for Amazon's, if there is one.
    pub(super) fn custom_endpoint(&self, service: &str) -> Result<Option<Url>> {
        let (settings, upper) = (self.settings(), service.to_uppercase());
        let older = if service == "s3" { "endpoint".into() } else { format!("{service}_endpoint") };
        let mut address = (settings.nested("endpoints").and_then(|endpoints| endpoints.text(service)))
            .or_else(|| settings.text(&older))
            .or_else(|| variable(&[&format!("AWS_ENDPOINT_URL_{upper}"), &format!("AWS_{upper}_ENDPOINT")]));
        if address.is_none() && !self.is_on("ignore_configured_endpoint_urls")? {
            address = variable(&["AWS_ENDPOINT_URL"]).or(self.profiles.endpoint(service)?.map(String::from));
        }
        let address = address.map(|given| if given.contains("://") { given } else { format!("https://{given}") });
        address.map(|address| parse_url(&format!("endpoints.{service}"), &address)).transpose()
    }

    pub(super) fn usual_endpoint(&self, service: &str, region: &str) -> Result<Url> {
        if !region.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-') {
            return Err(invalid("region", "must be a name such as eu-west-1"));
        }
        let (is_fips, is_dual) = (self.is_on("use_fips_endpoint")?, self.is_on("use_dualstack_endpoint")?);
        // In GovCloud the ordinary endpoints of STS and DynamoDB are the FIPS ones.
        let fips = if is_fips && (service == "s3" || is_dual || !region.starts_with("us-gov-")) { "-fips" } else { "" };
        let (domain, dual_domain) = match region.split('-').next() {
            Some("cn") => ("amazonaws.com.cn", "api.amazonwebservices.com.cn"),
            Some("eusc") => ("amazonaws.eu", "api.amazonwebservices.eu"),
            _ if region.contains("-iso") => {
                return Err(invalid("region", "is an isolated one, which needs \"endpoints\""));
            }
            _ => ("amazonaws.com", "api.aws"),
        };
        let host = match (is_dual, service) {
            (false, _) => format!("{service}{fips}.{region}.{domain}"),
            (true, "s3") => format!("s3{fips}.dualstack.{region}.{domain}"),
            (true, _) => format!("{service}{fips}.{region}.{dual_domain}"),
        };
        parse_url("region", &format!("https://{host}"))
    }

    /// A setting can turn such a switch on, and only its variable can turn off what the profile turns on.
    pub(super) fn is_on(&self, name: &str) -> Result<bool> {
        let variable = flag_variable(&[&format!("AWS_{}", name.to_uppercase())])?;
        Ok(self.settings().is_on(name) || variable.unwrap_or(self.profiles.current().is_on(name)))
    }
}

/// Here an empty setting is not unset: it overrules its variable.
fn proxies(settings: Settings<'_>) -> Proxies {
    let given = |name| settings.value(name).and_then(Value::as_str).map(String::from);
    let [http, https, exceptions] =
        ["http_proxy", "https_proxy", "no_proxy"].map(|name| given(name).or_else(|| Proxies::variable(name)));
    // Terraform sends HTTPS through `http_proxy` too, unless there is a proxy for it.
    let https = https.or_else(|| given("http_proxy"));
    Proxies::new(&http.unwrap_or_default(), &https.unwrap_or_default(), &exceptions.unwrap_or_default())
}

fn is_passing(reply: &Reply) -> bool {
    !reply.status.is_success() && PASSING.iter().any(|code| reply.mentions(code))
}
