//! A slot with the cipher of its state. Every state that is loaded or stored passes through here.

use std::sync::atomic::{AtomicBool, Ordering};

use diag::Diagnostic;
use encryption::Cipher;
use state::{Document, Fingerprint, StateFile};

use crate::codec::{self, Decoded};
use crate::driver::{Error, Result, Slot};
use crate::rescue::Rescues;

/// What a backend has, if anything.
pub(crate) type Stored = Option<(StateFile, Fingerprint)>;

pub(crate) struct Place {
    pub slot: Box<dyn Slot>,
    pub cipher: Cipher,
    pub rescues: Rescues,
    is_outdated: AtomicBool,
    /// With no state to go by, any copy may be outdated.
    is_first: AtomicBool,
}

impl Place {
    pub(crate) fn new(slot: Box<dyn Slot>, cipher: Cipher, rescues: Rescues) -> Self {
        Self { slot, cipher, rescues, is_outdated: AtomicBool::new(false), is_first: AtomicBool::new(false) }
    }

    pub(crate) fn load(&self) -> Result<Stored, Diagnostic> {
        let document = self.slot.get().map_err(|error| error.diagnostic("Failed to load state"))?;
        let document = document.filter(|document| !document.is_empty());
        self.is_first.store(document.is_none() && !self.cipher.is_off(), Ordering::Relaxed);
        let Some(document) = document else { return Ok(None) };
        let Decoded { file, plain, is_outdated } =
            codec::decode(&self.cipher, &document).map_err(|mut diagnostic| {
                diagnostic.detail = format!("{}: {}", self.slot.location(), diagnostic.detail);
                diagnostic
            })?;
        self.is_outdated.store(is_outdated, Ordering::Relaxed);
        let fingerprint = Fingerprint::new(&file, &plain);
        Ok(Some((file, fingerprint)))
    }

    /// Whether a fallback has read what is stored.
    pub(crate) fn is_outdated(&self) -> bool {
        self.is_outdated.load(Ordering::Relaxed)
    }

    pub(crate) fn put(&self, document: &Document<'_>) -> Result<()> {
        self.write(document, |document| self.slot.put(document))
    }

    pub(crate) fn put_file(&self, file: &StateFile) -> Result<Fingerprint> {
        let document = Document::new(file);
        self.put(&document).map(|()| document.fingerprint())
    }

    /// Stores the outdated state again, under the same serial.
    pub(crate) fn renew(&self, file: &StateFile) -> Result<Fingerprint> {
        let document = Document::new(file);
        self.write(&document, |document| self.slot.put_same(document)).map(|()| document.fingerprint())
    }

    pub(crate) fn delete(&self) -> Result<()> {
        self.renew_copies().and_then(|()| self.slot.delete())
    }

    fn write(&self, document: &Document<'_>, put: impl FnOnce(&Document<'_>) -> Result<()>) -> Result<()> {
        self.renew_copies()?;
        if self.cipher.seals() {
            put(&document.sealed(|file, plain| codec::encode(&self.cipher, file, plain))?)?;
        } else {
            put(document)?;
        }
        self.is_outdated.store(false, Ordering::Relaxed);
        Ok(())
    }

    /// The copies go first. While the state is outdated, a run after a kill takes them up again; once it is not, the
    /// user may remove the fallback that reads them.
    fn renew_copies(&self) -> Result<()> {
        if !self.is_first.swap(false, Ordering::Relaxed) && !self.is_outdated() {
            return Ok(());
        }
        self.slot.renew_backups()?;
        self.rescues.renew().map_err(|error| Error::caused("rewriting a rescued state", &error))
    }
}
