//! Fetches providers and modules, and keeps the lock file.
//!
//! Nothing is half installed: a package is built beside its place, checked, and moved there in one step. No provider
//! runs unless its files have a hash that the lock file records. Every call blocks.

mod archive;
mod cli_config;
mod digests;
mod error;
mod files;
mod hash;
mod lock_file;
mod login;
mod modules;
mod network;
mod oci;
mod progress;
mod providers;

pub use cli_config::{CliConfig, Credentials, Hostname, TokenStore};
pub use error::Error;
pub use files::cache_directory;
pub use lock_file::{LockFile, LockedProvider};
pub use login::{Login, OAuth, TokenPage};
pub use modules::ModuleInstaller;
pub use network::Network;
pub use progress::{Event, Progress};
pub use providers::{
    Executable, NotInstalled, Origin, Platform, ProviderInstaller, Release, Sources, Trust, verified_providers,
};
