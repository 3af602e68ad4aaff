//! Where an AWS service is, and signed requests to it.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use diag::Diagnostic;
use reqwest::{Method, NoProxy, Proxy};
use url::Url;

use crate::driver::{Error, Result};
use crate::settings::{Settings, invalid, read_file, variable};
use crate::web::{Reply, Retries, Web, WebOptions, parse_url};

/// The codes with which AWS asks a client to slow down, under status 400.
const THROTTLED: &[&str] = &["Throttling", "ProvisionedThroughputExceeded", "RequestLimitExceeded"];

pub(super) struct Service {
    name: &'static str,
    pub web: Web,
    pub region: String,
    pub url: Url,
}

impl Service {
    /// `name` is `s3`, `dynamodb` or `sts`.
    pub(super) fn new(name: &'static str, settings: Settings<'_>, web: &Web) -> Result<Self> {
        let own_region = settings.text("sts_region").filter(|_| name == "sts");
        let region = own_region.map_or_else(|| region(settings), Ok)?;
        let upper = name.to_uppercase();
        let older = if name == "s3" { "endpoint".into() } else { format!("{name}_endpoint") };
        let custom = (settings.nested("endpoints").and_then(|endpoints| endpoints.text(name)))
            .or_else(|| settings.text(&older))
            .or_else(|| {
                variable(&[&format!("AWS_ENDPOINT_URL_{upper}"), &format!("AWS_{upper}_ENDPOINT"), "AWS_ENDPOINT_URL"])
            });
        let address = match custom {
            Some(address) if address.contains("://") => address,
            Some(host) => format!("https://{host}"),
            None => format!("https://{}", usual_host(name, &region, settings)?),
        };
        Ok(Self { name, web: web.clone(), url: parse_url(&format!("endpoints.{name}"), &address)?, region })
    }

    pub(super) fn post(
        &self,
        credentials: Option<Credentials>,
        headers: &[(&str, &str)],
        body: String,
    ) -> Result<Reply> {
        let mut request = self.web.request(Method::POST, self.url.clone());
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if let Some(credentials) = credentials {
            let failed = |error: &dyn std::error::Error| Error::caused("signing a request to AWS", error);
            let identity = credentials.into();
            let parameters = (SigningParams::builder().identity(&identity).region(&self.region).name(self.name))
                .time(SystemTime::now())
                .settings(SigningSettings::default())
                .build()
                .map_err(|error| failed(&error))?;
            let signed = SignableRequest::new(
                "POST",
                self.url.as_str(),
                headers.iter().copied(),
                SignableBody::Bytes(body.as_bytes()),
            )
            .and_then(|signable| sign(signable, &parameters.into()))
            .map_err(|error| failed(&error))?;
            request = signed.output().headers().fold(request, |request, (name, value)| request.header(name, value));
        }
        self.web.send(request.body(body))
    }
}

fn region(settings: Settings<'_>) -> Result<String> {
    settings.text_or("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]).ok_or_else(|| {
        Diagnostic::error("Missing region value").detail("Set \"region\" for the backend, or set AWS_REGION.").into()
    })
}

fn usual_host(service: &str, region: &str, settings: Settings<'_>) -> Result<String> {
    if !region.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-') {
        return Err(invalid("region", "must be a name such as eu-west-1"));
    }
    let is_fips = settings.flag("use_fips_endpoint", &["AWS_USE_FIPS_ENDPOINT"])? == Some(true);
    let is_dual = settings.flag("use_dualstack_endpoint", &["AWS_USE_DUALSTACK_ENDPOINT"])? == Some(true);
    // In GovCloud the ordinary endpoints of STS and DynamoDB are the FIPS ones.
    let fips = if is_fips && (service == "s3" || is_dual || !region.starts_with("us-gov-")) { "-fips" } else { "" };
    let (domain, dual_domain) = match region.split('-').next() {
        Some("cn") => ("amazonaws.com.cn", "api.amazonwebservices.com.cn"),
        Some("eusc") => ("amazonaws.eu", "api.amazonwebservices.eu"),
        _ if region.contains("-iso") => return Err(invalid("region", "is an isolated one, which needs \"endpoints\"")),
        _ => ("amazonaws.com", "api.aws"),
    };
    Ok(match (is_dual, service) {
        (false, _) => format!("{service}{fips}.{region}.{domain}"),
        (true, "s3") => format!("s3{fips}.dualstack.{region}.{domain}"),
        (true, _) => format!("{service}{fips}.{region}.{dual_domain}"),
    })
}

/// The client that all three services share.
pub(super) fn web(settings: Settings<'_>) -> Result<Web> {
    if settings.text("retry_mode").is_some_and(|mode| mode != "standard" && mode != "adaptive") {
        return Err(invalid("retry_mode", "must be standard or adaptive"));
    }
    let mut proxies = Vec::new();
    if ["http_proxy", "https_proxy", "no_proxy"].iter().any(|name| settings.value(name).is_some()) {
        let text = |name: &str| settings.text_or(name, &[&name.to_uppercase(), name]);
        let plain = text("http_proxy");
        // Terraform sends HTTPS through `http_proxy` too, unless there is a proxy for it.
        let secure = text("https_proxy").or_else(|| settings.text("http_proxy"));
        for proxy in plain.map(Proxy::http).into_iter().chain(secure.map(Proxy::https)) {
            let proxy = proxy.map_err(|_| invalid("http_proxy or https_proxy", "is not the address of a proxy"))?;
            proxies.push(proxy.no_proxy(text("no_proxy").as_deref().and_then(NoProxy::from_string)));
        }
    }
    let bundle = settings.text_or("custom_ca_bundle", &["AWS_CA_BUNDLE"]);
    Web::new(WebOptions {
        accepts_any_certificate: settings.is_on("insecure"),
        authorities: bundle.map(|path| read_file("custom_ca_bundle", &path)).transpose()?,
        proxies,
        is_passing: Some(|reply| !reply.status.is_success() && THROTTLED.iter().any(|code| reply.mentions(code))),
        retries: Retries { count: settings.count("max_retries", &[])?.unwrap_or(5), ..Retries::default() },
        ..WebOptions::default()
    })
}
