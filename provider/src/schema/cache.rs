//! Schemas kept on disk between runs. A missing, damaged or unwritable entry costs only time.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

use super::ProviderSchema;

pub(crate) struct CacheEntry {
    directory: PathBuf,
    file: PathBuf,
}

impl CacheEntry {
    pub(crate) fn new(cache: &Path, provider: &addrs::Provider, digest: &str) -> Self {
        let mut key = Sha256::new_with_prefix(format!("{provider}\0{digest}"));
        let mut switches: Vec<_> = env::vars_os().filter(|(name, _)| is_switch(&name.to_string_lossy())).collect();
        switches.sort();
        for part in switches.iter().flat_map(|(name, value)| [name, value]) {
            key.update(b"\0");
            key.update(part.as_encoded_bytes());
        }
        let directory = cache.join("schemas");
        Self { file: directory.join(hex::encode(key.finalize())), directory }
    }

    pub(crate) fn load(&self) -> Option<ProviderSchema> {
        let schema = ProviderSchema::from_bytes(fs::read(&self.file).ok()?);
        schema.inspect_err(|cause| tracing::warn!("rebuilding {}: {cause}", self.file.display())).ok()
    }

    pub(crate) fn store(&self, schema: &ProviderSchema) {
        if let Err(error) = self.write(&schema.to_bytes(|_, _| true)) {
            tracing::warn!("cannot write {}: {error}", self.file.display());
        }
    }

    /// The rename keeps concurrent runs from seeing half an entry, and the checksum makes a sync needless.
    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.directory)?;
        disk::replace(&self.file, bytes, disk::PRIVATE)
    }
}

/// Some providers change their schema when such an environment variable turns a preview on.
fn is_switch(name: &str) -> bool {
    name.starts_with("TF_X_") || ["BETA", "EXPERIMENT", "PREVIEW"].iter().any(|word| name.contains(word))
}
