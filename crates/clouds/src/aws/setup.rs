//! How AWS is reached, by the options, then the environment, then the profile.

use diag::Diagnostic;
use net::tls::{self, Authorities, Verification};
use net::{Client, Proxies, Redirects, Retries};
use sys::env;
use url::Url;

use super::profiles::Profiles;
use super::{Options, Refusal};
use crate::error::{Result, invalid, parse_url, read_file};

pub(super) struct Setup {
    pub options: Options,
    pub profiles: Profiles,
    /// The client that all the services share.
    pub client: Client,
}

impl Setup {
    pub(super) fn new(options: Options) -> Result<Self> {
        let profiles = Profiles::read(&options)?;
        let bundle = options.ca_bundle.clone().or_else(|| env::text("AWS_CA_BUNDLE"));
        let bundle = bundle.as_deref().or(profiles.current().get("ca_bundle"));
        let bundle = bundle.map(|path| read_file("custom_ca_bundle", path)).transpose()?;
        let client = Client::new(net::Options {
            tls: tls::Options {
                verification: Verification::unless(options.is_insecure),
                authorities: bundle.map_or(Authorities::System, Authorities::Only),
                ..tls::Options::default()
            },
            proxies: options.proxies.clone().unwrap_or_else(Proxies::from_environment),
            retries: options.max_retries.map_or_else(Retries::default, Retries::times),
            is_passing: Refusal::is_passing,
            redirects: Redirects::Ignored,
            ..net::Options::default()
        })?;
        Ok(Self { options, profiles, client })
    }

    pub(super) fn region(&self) -> Result<String> {
        self.options.region.clone().or_else(|| env::first(&["AWS_REGION", "AWS_DEFAULT_REGION"])).ok_or_else(|| {
            Diagnostic::error("Missing region value").detail("Set \"region\", or set AWS_REGION.").into()
        })
    }

    /// The address that stands in for Amazon's, if there is one.
    pub(super) fn custom_endpoint(&self, service: &str) -> Result<Option<Url>> {
        let upper = service.to_uppercase();
        let mut address = (self.options.endpoints.get(service).cloned())
            .or_else(|| env::first(&[&format!("AWS_ENDPOINT_URL_{upper}"), &format!("AWS_{upper}_ENDPOINT")]));
        if address.is_none() && !self.is_on("ignore_configured_endpoint_urls")? {
            address = env::text("AWS_ENDPOINT_URL").or(self.profiles.endpoint(service)?.map(String::from));
        }
        let address = address.map(|given| if given.contains("://") { given } else { format!("https://{given}") });
        address.map(|address| parse_url(&format!("endpoints.{service}"), &address)).transpose()
    }

    pub(super) fn usual_endpoint(&self, service: &str, region: &str) -> Result<Url> {
        if !region.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-') {
            return Err(invalid("region", "must be a name such as eu-west-1"));
        }
        let is_fips = self.is_on("use_fips_endpoint")? || self.options.uses_fips;
        let is_dual = self.is_on("use_dualstack_endpoint")? || self.options.uses_dual_stack;
        // In GovCloud the ordinary endpoints of STS and DynamoDB are the FIPS ones.
        let fips = if is_fips && (matches!(service, "s3" | "kms") || is_dual || !region.starts_with("us-gov-")) {
            "-fips"
        } else {
            ""
        };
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

    /// A switch of the profile's, unless its variable overrules it.
    pub(super) fn is_on(&self, name: &str) -> Result<bool> {
        let variable = format!("AWS_{}", name.to_uppercase());
        match env::text(&variable) {
            Some(value) => env::as_flag(&value).ok_or_else(|| invalid(&variable, "must be true or false")),
            None => Ok(self.profiles.current().is_on(name)),
        }
    }
}
