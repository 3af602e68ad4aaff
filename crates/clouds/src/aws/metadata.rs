//! The instance's role, from its metadata service. The SDK for Rust speaks only version 2, and Go's falls back to 1.

use std::time::Duration;

use aws_credential_types::Credentials;
use backon::BlockingRetryable;
use net::{Client, Method, Request, Retries};
use sys::env;
use url::Url;

use super::issued::Issued;
use super::setup::Setup;
use crate::error::{Error, Result, invalid, parse_url};

/// Behind a limit on hops, as in a container, the answer with a token never arrives.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) fn credentials(setup: &Setup) -> Result<Credentials> {
    let is_disabled = || env::text("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    if setup.options.skips_metadata.unwrap_or_else(is_disabled) {
        return Err(Error::Failed(
            "No keys were found, and skip_metadata_api_check or AWS_EC2_METADATA_DISABLED rules out the instance."
                .into(),
        ));
    }
    let (client, base) = (Client::direct(Retries::times(0), PATIENCE)?, endpoint(setup)?);
    let needs_token = setup.is_on("ec2_metadata_v1_disabled")?;
    // A token that was only slow to come is asked for again.
    let issued = (|| ask(&client, &base, needs_token)).retry(Retries::times(2)).call()?;
    Ok(issued.into())
}

fn ask(client: &Client, base: &Url, needs_token: bool) -> Result<Issued, net::Error> {
    let doing = "asking for the instance's role";
    let text = |request| Ok(String::from_utf8_lossy(&client.send(&request)?.success(doing)?.body).into_owned());
    let session = Request::new(Method::PUT, net::under(base, ["latest", "api", "token"]));
    let token = match text(session.header("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")) {
        Err(error) if needs_token => return Err(error),
        token => token.ok(),
    };
    let role = |name| {
        let url = net::under(base, ["latest", "meta-data", "iam", "security-credentials", name]);
        Request::get(url).headers(token.iter().map(|token| ("X-Aws-Ec2-Metadata-Token", token.trim())))
    };
    let roles = text(role(""))?;
    client.send(&role(roles.lines().next().unwrap_or_default()))?.json(doing)
}

fn endpoint(setup: &Setup) -> Result<Url> {
    const ADDRESS: &str = "ec2_metadata_service_endpoint";
    const MODE: &str = "ec2_metadata_service_endpoint_mode";
    let (options, profile) = (&setup.options, setup.profiles.current());
    let address = (options.metadata_endpoint.clone())
        .or_else(|| env::first(&["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_URL"]));
    let mode = options.metadata_endpoint_mode.clone().or_else(|| env::text("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"));
    let usual = match mode.as_deref().or(profile.get(MODE)).map(str::to_lowercase).as_deref() {
        None | Some("ipv4") => "http://169.254.169.254",
        Some("ipv6") => "http://[fd00:ec2::254]",
        Some(_) => return Err(invalid(MODE, "must be IPv4 or IPv6")),
    };
    let mut url = parse_url(ADDRESS, address.as_deref().or(profile.get(ADDRESS)).unwrap_or(usual))?;
    url.set_path("");
    Ok(url)
}
