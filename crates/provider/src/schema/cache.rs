//! Schemas kept on disk between runs. A missing, damaged or unwritable entry costs only time.
//!
//! A provider may build its schema from any variable, and nothing tells which it has read. So an entry serves only
//! the environments in which the provider has given that very schema. A package has one file: the schema, and then the
//! hashes of the latest such environments, and their salt.
//!
//! An environment holds secrets, and a cache gets copied, as between CI jobs. So the hashes also take in the id of this
//! boot, which is random and on no disk: without it, no guess at a secret can be checked.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::ProviderSchema;

const MAX_ENTRIES: usize = 32;
const ENVIRONMENTS: usize = 256;
const HASH_BYTES: usize = 32;
const HASHES_BYTES: usize = ENVIRONMENTS * HASH_BYTES;

type Salt = [u8; 16];

pub(crate) struct Cache {
    directory: PathBuf,
}

impl Cache {
    pub(crate) fn new(cache: &Path) -> Self {
        Self { directory: cache.join("schemas") }
    }

    pub(crate) fn entry(
        &self,
        provider: &addrs::Provider,
        digest: &str,
        environment: &BTreeMap<OsString, OsString>,
    ) -> Entry {
        let mut hash = Sha256::new_with_prefix(sys::host::boot_id());
        for part in environment.iter().flat_map(|(name, value)| [name, value]) {
            hash.update(part.as_encoded_bytes());
            hash.update(b"\0");
        }
        let name = hex::encode(Sha256::digest(format!("{provider}\0{digest}")));
        Entry { file: self.directory.join(name), environment: hash }
    }

    /// Keeps the entries that were used last.
    pub(crate) fn prune(&self) {
        sys::disk::prune(&self.directory, MAX_ENTRIES);
    }
}

pub(crate) struct Entry {
    file: PathBuf,
    /// Still without the salt.
    environment: Sha256,
}

impl Entry {
    pub(crate) fn load(&self) -> Option<ProviderSchema> {
        let (schema, hashes, salt) = self.read()?;
        let own = self.hash(salt);
        hashes.chunks(HASH_BYTES).find(|hash| *hash == own)?;
        _ = File::open(&self.file).and_then(|file| file.set_modified(SystemTime::now()));
        let schema = ProviderSchema::from_bytes(schema);
        schema.inspect_err(|cause| tracing::warn!("rebuilding {}: {cause}", self.file.display())).ok()
    }

    pub(crate) fn store(&self, schema: &ProviderSchema) {
        let mut bytes = schema.to_bytes(|_, _| true);
        let length = bytes.len() + HASHES_BYTES;
        let same = self.read().filter(|(stored, ..)| *stored == bytes).map(|(_, hashes, salt)| (hashes, salt));
        let (others, salt) = same.unwrap_or_else(|| (Vec::new(), uuid::Uuid::new_v4().into_bytes()));
        bytes.extend(self.hash(salt).into_iter().chain(others));
        bytes.resize(length, 0);
        bytes.extend(salt);
        if let Err(error) = self.write(&bytes) {
            tracing::warn!("cannot write {}: {error}", self.file.display());
        }
    }

    fn hash(&self, salt: Salt) -> [u8; HASH_BYTES] {
        self.environment.clone().chain_update(salt).finalize().into()
    }

    /// The schema, the hashes and their salt.
    fn read(&self) -> Option<(Vec<u8>, Vec<u8>, Salt)> {
        let mut bytes = fs::read(&self.file).ok()?;
        let salt: Salt = *bytes.last_chunk()?;
        bytes.truncate(bytes.len() - salt.len());
        let hashes = bytes.split_off(bytes.len().checked_sub(HASHES_BYTES)?);
        Some((bytes, hashes, salt))
    }

    /// The rename keeps concurrent runs from seeing half an entry, and the checksum makes a sync needless.
    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        sys::disk::create_private_folders(sys::disk::folder_of(&self.file))?;
        sys::disk::replace(&self.file, bytes, sys::disk::PRIVATE)
    }
}
