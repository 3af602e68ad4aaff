//! Old storage: `NAME.tfstate`, `NAME.tfstate.tainted` and `NAME.plan` in a folder of an S3 bucket, with no lock.

mod s3;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::Deserialize;
use state::StateFile;

use self::s3::Bucket;
use crate::protocol::Version;
use crate::stored_plan::StoredPlan;
use crate::{Result, error, invalid};

pub(crate) const DEPRECATION: &str = "Warning: source.storage is deprecated, and takes no lock. Rename it to \
                                      migrated_from_storage, and add backend_type and backend_config.";

pub(crate) const STATE: &str = ".tfstate";
pub(crate) const TAINTED: &str = ".tfstate.tainted";
pub(crate) const MIGRATED: &str = ".tfstate.migrated";
pub(crate) const PLAN: &str = ".plan";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StorageSettings {
    driver: String,
    bucket: String,
    bucket_path: String,
    access_key_id: String,
    pub secret_access_key: String,
    region_name: String,
    endpoint: String,
    use_signing_v2: bool,
    use_signing_v4: bool,
    server_side_encryption: String,
    sse_kms_key_id: String,
}

pub(crate) struct Storage<'a> {
    bucket: Bucket<'a>,
    /// Empty, or ending in a slash.
    folder: String,
}

pub(crate) struct OldState {
    pub document: Vec<u8>,
    pub version: Version,
    /// [`STATE`] or [`TAINTED`].
    pub suffix: &'static str,
}

impl<'a> Storage<'a> {
    pub(crate) fn new(settings: &'a StorageSettings) -> Result<Self> {
        let required = [
            ("bucket", &settings.bucket),
            ("bucket_path", &settings.bucket_path),
            ("access_key_id", &settings.access_key_id),
            ("secret_access_key", &settings.secret_access_key),
        ];
        if let Some((name, _)) = required.iter().find(|(_, value)| value.is_empty()) {
            return Err(invalid(format!("The settings of the old storage lack {name}.")));
        }
        if !matches!(&*settings.driver, "" | "s3") {
            return Err(invalid(format!("The only storage driver is \"s3\", not {:?}.", settings.driver)));
        }
        let parts = settings.bucket_path.split('/').filter(|part| !matches!(*part, "" | "."));
        let bucket = Bucket::new(settings).map_err(|cause| failure("reach", &settings.bucket, &*cause))?;
        Ok(Self { bucket, folder: parts.flat_map(|part| [part, "/"]).collect() })
    }

    /// The state of an environment, or else the one that a failed run left.
    pub(crate) fn state(&self, name: &str) -> Result<Option<OldState>> {
        for suffix in [STATE, TAINTED] {
            if let Some((document, modified)) = self.get(name, suffix)? {
                return Ok(Some(OldState { document, version: version(name, modified), suffix }));
            }
        }
        Ok(None)
    }

    pub(crate) fn plan(&self, name: &str) -> Result<Option<StoredPlan>> {
        let Some((document, _)) = self.get(name, PLAN)? else { return Ok(None) };
        let foreign = |_| error("The stored plan cannot be used", "Tuff did not store it. Run plan_only again.");
        Ok(Some(StoredPlan(StateFile::parse(&document).map_err(foreign)?.state)))
    }

    /// One for each environment.
    pub(crate) fn versions(&self) -> Result<Vec<Version>> {
        let objects = self.bucket.list(&self.folder).map_err(|cause| failure("list", &self.folder, &*cause))?;
        let versions = objects.iter().filter_map(|object| {
            let name = object.key.strip_prefix(&self.folder)?.strip_suffix(STATE).filter(|name| !name.contains('/'))?;
            Some(version(name, DateTime::parse_from_rfc3339(&object.last_modified).ok()?.to_utc()))
        });
        Ok(versions.collect())
    }

    fn get(&self, name: &str, suffix: &str) -> Result<Option<(Vec<u8>, DateTime<Utc>)>> {
        let key = self.key(name, suffix);
        self.bucket.get(&key).map_err(|cause| failure("read", &key, &*cause))
    }

    pub(crate) fn put(&self, name: &str, suffix: &str, content: &[u8]) -> Result<()> {
        let key = self.key(name, suffix);
        self.bucket.put(&key, content).map_err(|cause| failure("write", &key, &*cause))
    }

    pub(crate) fn delete(&self, name: &str, suffix: &str) -> Result<()> {
        let key = self.key(name, suffix);
        self.bucket.delete(&key).map_err(|cause| failure("delete", &key, &*cause))
    }

    fn key(&self, name: &str, suffix: &str) -> String {
        format!("{}{name}{suffix}", self.folder)
    }
}

fn version(name: &str, modified: DateTime<Utc>) -> Version {
    Version { last_modified: modified.to_rfc3339_opts(SecondsFormat::Secs, true), ..Version::named(name) }
}

fn failure(verb: &str, key: &str, cause: &dyn std::error::Error) -> diag::Diagnostics {
    error("Failed to use the old storage", format!("Cannot {verb} {key:?}: {}.", net::causes(cause)))
}
