//! Keeps a write from replacing what another run has stored, by remembering what one slot has read and offered.

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::driver::{Error, Result};

/// A store may refuse a write though the value is still this run's own, as when an earlier answer was lost.
const TRIES: usize = 3;

/// One value in a store whose writes can name the version that they replace.
pub(crate) trait Versioned {
    type Version;

    /// The value, which is empty if there is none.
    fn read(&self) -> Result<(Vec<u8>, Self::Version)>;

    /// Whether a write over this version is refused if the store has another. If not, the value is read again first.
    fn enforces(&self, _version: &Self::Version) -> bool {
        true
    }

    fn write(&self, value: &[u8], over: &Self::Version) -> Result<Written<Self::Version>>;
}

pub(crate) enum Written<V> {
    /// With the new version, if the answer gave it.
    Stored(Option<V>),
    /// The store has another version.
    Refused,
}

pub(crate) struct Seen<V> {
    /// An offer that seemed to fail may have arrived, and a cache may serve an older value, so all of them are kept.
    digests: Mutex<Vec<[u8; 32]>>,
    /// Of what is stored, unless a write has left that in doubt.
    version: Mutex<Option<V>>,
}

impl<V> Default for Seen<V> {
    fn default() -> Self {
        Self { digests: Mutex::default(), version: Mutex::default() }
    }
}

impl<V> Seen<V> {
    /// Reads the value that later writes follow from.
    pub(crate) fn read(&self, store: &impl Versioned<Version = V>) -> Result<Vec<u8>> {
        let (value, version) = store.read()?;
        *self.version.lock() = Some(version);
        self.start_from(&value);
        Ok(value)
    }

    pub(crate) fn start_from(&self, value: &[u8]) {
        *self.digests.lock() = vec![Sha256::digest(value).into()];
    }

    pub(crate) fn add(&self, value: &[u8]) {
        self.digests.lock().push(Sha256::digest(value).into());
    }

    /// Whether replacing this stored value loses nothing of another run's.
    pub(crate) fn may_replace(&self, stored: &[u8]) -> bool {
        stored.is_empty() || self.digests.lock().contains(&Sha256::digest(stored).into())
    }

    /// Takes one request while the version is known. Otherwise the contents decide, since versions cannot tell whose
    /// write made them.
    pub(crate) fn replace(&self, store: &impl Versioned<Version = V>, value: &[u8]) -> Result<()> {
        let mut known = self.version.lock();
        self.add(value);
        for _ in 0..TRIES {
            let version = match known.take().filter(|version| store.enforces(version)) {
                Some(version) => version,
                None => match store.read()? {
                    (stored, version) if stored == value => {
                        *known = Some(version);
                        return Ok(());
                    }
                    (stored, version) if self.may_replace(&stored) => version,
                    _ => return Err(Error::Overtaken),
                },
            };
            if let Written::Stored(version) = store.write(value, &version)? {
                *known = version;
                return Ok(());
            }
        }
        Err(Error::Failed("The store keeps refusing the write, though nobody else has changed the state.".into()))
    }
}
