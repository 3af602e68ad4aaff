//! The key of one journal. It is random, and the journal begins with it, sealed as a state is. So a result is recorded
//! without a server or a program, whatever the method.

use diag::Diagnostic;
use serde::{Deserialize, Serialize};
use state::JournalKey;

use crate::envelope::Bytes;
use crate::gcm::{Gcm, random};
use crate::{Cipher, OpenError, Stamp};

#[derive(Serialize, Deserialize)]
struct Contents {
    journal_key: Bytes,
}

struct Key {
    gcm: Gcm,
    wrapped: Vec<u8>,
}

impl JournalKey for Key {
    fn wrapped(&self) -> &[u8] {
        &self.wrapped
    }

    fn seal(&self, line: &[u8]) -> Vec<u8> {
        self.gcm.seal(line.into(), &[])
    }

    fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        self.gcm.open(sealed, &[])
    }
}

impl Cipher {
    /// `None` if nothing is sealed. This is the first use of the writing key, so after it [`Cipher::seal`] needs no
    /// server, and is known to work. So is reading it back, before any copy is rewritten under that key.
    pub fn new_journal_key(&self) -> Result<Option<Box<dyn JournalKey>>, Diagnostic> {
        if !self.seals() {
            return Ok(None);
        }
        let contents = Contents { journal_key: Bytes(random(32)) };
        let plain = serde_json::to_vec(&contents).unwrap_or_default();
        let wrapped = self.seal(plain.clone(), Stamp::default())?;
        self.check_opens(&wrapped, &plain)?;
        Ok(key(&contents, wrapped))
    }

    /// The key of a journal that begins with `wrapped`. A plain journal has neither.
    pub fn journal_key(&self, wrapped: Option<&[u8]>) -> Result<Option<Box<dyn JournalKey>>, OpenError> {
        let Some(wrapped) = wrapped else { return self.admit_plain().map(|()| None) };
        let contents = serde_json::from_slice(&self.open(wrapped)?.plain).ok();
        let key = contents.and_then(|contents| key(&contents, wrapped.into()));
        key.map(Some).ok_or(OpenError::Damaged { line: 1, column: 1 })
    }
}

fn key(contents: &Contents, wrapped: Vec<u8>) -> Option<Box<dyn JournalKey>> {
    Some(Box::new(Key { gcm: Gcm::new(&contents.journal_key.0)?, wrapped }))
}
