//! Choosing, fetching and checking provider packages.

mod export;
mod filesystem;
mod installed;
mod installer;
mod network_mirror;
pub(crate) mod oci_mirror;
mod package;
mod placement;
mod platform;
mod registry;
mod signature;
mod sources;
mod together;

use std::path::{Path, PathBuf};

use addrs::Provider;
use config::Version;

pub use self::installed::{Executable, NotInstalled, verified_providers};
pub use self::installer::ProviderInstaller;
pub use self::package::Trust;
pub use self::platform::Platform;
pub use self::sources::{Origin, Release, Sources};

fn provider_directory(root: &Path, provider: &Provider) -> PathBuf {
    root.join(&*provider.hostname).join(&*provider.namespace).join(&*provider.type_name)
}

/// Where a package lies unpacked, in a working folder, a plugin cache or a mirror.
fn package_directory(root: &Path, provider: &Provider, version: &Version) -> PathBuf {
    provider_directory(root, provider).join(version.to_string()).join(Platform::current().to_string())
}
