//! Microsoft Azure.
//!
//! The requests are ours: the Azure SDK is heavy, and finds an identity in another order than the providers do.

mod account;
mod cli;
mod cloud;
mod identity;
mod pkcs12;
mod settings;
mod vault;

use std::path::PathBuf;

pub use account::{Access, Account, error_code};
pub use settings::schema;
use url::Url;
pub use vault::Vault;

/// Which cloud is meant, and whom to sign in as. Files are read when they are needed.
pub struct Options {
    /// `public`, `usgovernment` or `china`.
    pub environment: Option<String>,
    /// A host that lists a cloud's addresses, in place of `environment`.
    pub metadata_host: Option<String>,
    pub subscription: Option<String>,
    pub tenant: Option<String>,
    pub client: Option<String>,
    /// The ways that are set up, of which the first that is complete is taken.
    pub proofs: Vec<Proof>,
}

/// A way to sign in.
pub enum Proof {
    /// The contents of a PKCS #12 file.
    Certificate {
        archive: Vec<u8>,
        password: String,
    },
    Secret(String),
    Federated(Federated),
    /// With an address in place of the instance's metadata service.
    ManagedIdentity(Option<Url>),
    Cli,
}

/// Where another system's OIDC token comes from.
pub enum Federated {
    Token(String),
    /// Read for each exchange, since its owner renews it.
    File(PathBuf),
    GitHub {
        url: Url,
        token: String,
    },
    AzureDevOps {
        url: Url,
        token: String,
        connection: String,
    },
}
