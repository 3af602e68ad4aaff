//! Google Cloud.
//!
//! Tokens are ours, not `google-cloud-auth`'s: its HTTP client cannot be given Go's choice of proxy and trust.

mod credentials;
mod kms;
mod storage;
mod subject;
mod tokens;

use cty::Type;
pub use kms::Kms;
use lang::schema::Block;
pub use storage::{Object, Storage};
use url::Url;

use crate::error::{Result, parse_url};
use crate::settings::{Settings, optional};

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

/// The settings that say whom to sign in as.
pub fn schema() -> Block {
    let block = optional(Block::new(), &Type::String, "credentials access_token impersonate_service_account");
    optional(block, &Type::list(Type::String), "impersonate_service_account_delegates")
}

impl Options {
    /// `credential_variables` stand in for the setting `credentials`.
    pub fn read(settings: Settings<'_>, credential_variables: &[&str]) -> Self {
        let credentials = settings.text_or("credentials", credential_variables);
        let accounts = ["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"];
        Self {
            access_token: settings.text("access_token"),
            credentials: credentials.map(|given| if given.contains('{') { given } else { settings.placed(given) }),
            impersonated: settings.text_or("impersonate_service_account", &accounts),
            delegates: settings.texts("impersonate_service_account_delegates"),
            storage_endpoint: None,
        }
    }
}

/// The address of one of Google's services, in the public cloud or a sovereign one.
fn service(name: &str) -> Result<Url> {
    const UNIVERSE: &str = "GOOGLE_CLOUD_UNIVERSE_DOMAIN";
    parse_url(UNIVERSE, &format!("https://{name}.{}", sys::env::text(UNIVERSE).as_deref().unwrap_or(PUBLIC_UNIVERSE)))
}
