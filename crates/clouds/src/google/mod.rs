//! Google Cloud.
//!
//! Tokens are ours, not `google-cloud-auth`'s: its HTTP client cannot be given Go's choice of proxy and trust.

mod credentials;
mod storage;
mod tokens;

pub use storage::{Object, Storage};
use url::Url;

use crate::error::{Result, parse_url};

const PUBLIC_UNIVERSE: &str = "googleapis.com";

/// What the user has said. The environment and gcloud's files supply the rest.
#[derive(Default)]
pub struct Options {
    pub access_token: Option<String>,
    /// JSON, or the path of a file that holds it.
    pub credentials: Option<String>,
    /// A service account to act as, and those on the way to it.
    pub impersonated: Option<String>,
    pub delegates: Vec<String>,
    /// The base of the JSON API.
    pub storage_endpoint: Option<Url>,
}

/// The address of one of Google's services, in the public cloud or a sovereign one.
fn service(name: &str) -> Result<Url> {
    const UNIVERSE: &str = "GOOGLE_CLOUD_UNIVERSE_DOMAIN";
    parse_url(UNIVERSE, &format!("https://{name}.{}", sys::env::text(UNIVERSE).as_deref().unwrap_or(PUBLIC_UNIVERSE)))
}
