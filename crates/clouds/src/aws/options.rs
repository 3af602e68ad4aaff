//! What the user has said about AWS. The environment and the shared files supply the rest.

use std::collections::BTreeMap;

use aws_credential_types::Credentials;
use net::Proxies;

#[derive(Default)]
pub struct Options {
    pub keys: Option<Credentials>,
    pub profile: Option<String>,
    pub web_identity: Option<WebIdentity>,
    /// Assumed with whichever credentials are found.
    pub role: Option<Role>,
    pub config_files: Vec<String>,
    pub credentials_files: Vec<String>,
    /// Whether the instance is not to be asked for its role. With none, the environment says.
    pub skips_metadata: Option<bool>,
    pub metadata_endpoint: Option<String>,
    pub metadata_endpoint_mode: Option<String>,

    pub region: Option<String>,
    pub sts_region: Option<String>,
    /// By the service's name: `s3`, `dynamodb`, `sts` or `sso`.
    pub endpoints: BTreeMap<&'static str, String>,
    pub uses_fips: bool,
    pub uses_dual_stack: bool,

    /// The path of a file of certificates.
    pub ca_bundle: Option<String>,
    pub is_insecure: bool,
    /// With none, the environment's apply.
    pub proxies: Option<Proxies>,
    pub max_retries: Option<u32>,
}

/// A role, and how it is to be assumed.
#[derive(Default)]
pub struct Role {
    pub arn: String,
    pub session_name: Option<String>,
    pub seconds: Option<i32>,
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub external_id: Option<String>,
    pub source_identity: Option<String>,
    pub tags: Vec<(String, String)>,
    pub transitive_tag_keys: Vec<String>,
}

pub struct WebIdentity {
    pub role: Role,
    pub token: Option<String>,
    /// Read for each exchange, since its owner renews it.
    pub token_file: Option<String>,
}
