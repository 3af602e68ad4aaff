//! Mirrors on disk: `HOST/NAMESPACE/TYPE/VERSION/PLATFORM/`, or zip files in `HOST/NAMESPACE/TYPE/`.

use std::io;
use std::path::{Path, PathBuf};

use addrs::Provider;
use config::Version;

use super::Platform;
use crate::error::{Context, Result};
use crate::files;

pub(super) struct Entry {
    pub(super) version: Version,
    pub(super) platform: Platform,
    pub(super) path: PathBuf,
    pub(super) packed: bool,
}

pub(super) fn zip_name(provider: &Provider, version: &Version, platform: &Platform) -> String {
    format!("terraform-provider-{}_{version}_{platform}.zip", provider.type_name)
}

/// Every package of a provider in a mirror. Other files are passed over.
pub(super) fn entries(mirror: &Path, provider: &Provider) -> Result<Vec<Entry>> {
    search(mirror, provider).context(|| format!("cannot search {}", mirror.display()))
}

fn search(mirror: &Path, provider: &Provider) -> io::Result<Vec<Entry>> {
    mirror.metadata()?;
    // Addresses ignore case, and people name folders as the registry shows them: DataDog/datadog.
    let mut folders = vec![mirror.to_owned()];
    for part in [&provider.hostname, &provider.namespace, &provider.type_name] {
        for folder in std::mem::take(&mut folders) {
            let names = files::names(&folder)?.into_iter().filter(|name| name.to_lowercase() == **part);
            folders.extend(names.map(|name| folder.join(name)));
        }
    }
    let mut entries = Vec::new();
    for folder in folders {
        for name in files::names(&folder)? {
            let path = folder.join(&name);
            if let Some((version, platform)) = parse_zip_name(provider, &name) {
                entries.push(Entry { version, platform, path, packed: true });
            } else if let Ok(version) = name.parse::<Version>() {
                for name in files::names(&path)? {
                    let path = path.join(&name);
                    let platform = name.parse().ok().filter(|_| path.is_dir());
                    entries.extend(platform.map(|platform| Entry {
                        version: version.clone(),
                        platform,
                        path,
                        packed: false,
                    }));
                }
            }
        }
    }
    Ok(entries)
}

fn parse_zip_name(provider: &Provider, name: &str) -> Option<(Version, Platform)> {
    let name = name.to_lowercase();
    let rest = name.strip_prefix(&format!("terraform-provider-{}_", provider.type_name))?.strip_suffix(".zip")?;
    let (version, platform) = rest.split_once('_')?;
    Some((version.parse().ok()?, platform.parse().ok()?))
}

/// The folders that serve as mirrors when the CLI configuration names none.
pub(super) fn implied_mirrors(dialect: addrs::Dialect) -> Vec<PathBuf> {
    let in_home = |path| files::home().map(|home| home.join(path));
    let mut folders = vec![PathBuf::from("terraform.d/plugins")];
    folders.extend(in_home(".terraform.d/plugins"));
    if cfg!(target_os = "macos") {
        folders.extend(in_home("Library/Application Support/io.terraform/plugins"));
        folders.push("/Library/Application Support/io.terraform/plugins".into());
    } else {
        let own = sys::env::path("XDG_DATA_HOME").or_else(|| in_home(".local/share"));
        folders.extend(own.iter().filter(|_| dialect.reads_tofu_files()).map(|own| own.join("opentofu/plugins")));
        let shared = sys::env::text("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
        let data = own.into_iter().chain(std::env::split_paths(&shared)).filter(|folder| folder.is_absolute());
        folders.extend(data.map(|folder| folder.join("terraform/plugins")));
    }
    folders.retain(|folder| folder.is_dir());
    folders
}
