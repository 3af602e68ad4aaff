//! A state file on its way to a store, and the fingerprint by which it is known there.

use std::cell::OnceCell;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::{StateFile, write};

/// Recognises a stored document. It guards against accidents, not forgery, and costs little on a large state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    lineage: String,
    serial: u64,
    length: usize,
    crc32: u32,
}

impl Fingerprint {
    /// `bytes` is the document that `file` was read from.
    pub fn new(file: &StateFile, bytes: &[u8]) -> Self {
        Self { lineage: file.lineage.clone(), serial: file.serial, length: bytes.len(), crc32: crc32fast::hash(bytes) }
    }
}

/// Encodes as it is written, because the text of a large state is several times the size of the state itself.
pub struct Document<'a> {
    file: &'a StateFile,
    announce: &'a dyn Fn(&Fingerprint),
    fingerprint: OnceCell<Fingerprint>,
    /// What is stored in place of the text.
    sealed: Option<Vec<u8>>,
}

impl<'a> Document<'a> {
    pub fn new(file: &'a StateFile) -> Self {
        Self::announced(file, &|_| {})
    }

    /// `announce` is called once, when the first encoding ends, and so before a store can have the whole document.
    pub fn announced(file: &'a StateFile, announce: &'a dyn Fn(&Fingerprint)) -> Self {
        Self { file, announce, fingerprint: OnceCell::new(), sealed: None }
    }

    /// The same document, to be stored as what `seal` makes of its text. Its fingerprint is still that of the text,
    /// which recovery can work out again.
    pub fn sealed<E>(&self, seal: impl FnOnce(&StateFile, Vec<u8>) -> Result<Vec<u8>, E>) -> Result<Self, E> {
        let sealed = Some(seal(self.file, self.to_bytes())?);
        Ok(Self { sealed, fingerprint: self.fingerprint.clone(), ..*self })
    }

    /// Writes the same bytes each time, laid out as Terraform lays them out.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.sealed {
            Some(sealed) => out.write_all(sealed),
            None => self.encode(|piece| out.write_all(piece)).map(drop),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.sealed.clone().unwrap_or_else(|| {
            let mut bytes = Vec::new();
            self.encode_into(|piece| bytes.extend_from_slice(piece));
            bytes
        })
    }

    /// The length and the CRC-32 of what is stored.
    pub fn digest(&self) -> (usize, u32) {
        let Fingerprint { length, crc32, .. } = self.fingerprint();
        self.sealed.as_ref().map_or((length, crc32), |sealed| (sealed.len(), crc32fast::hash(sealed)))
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint.get().unwrap_or_else(|| self.encode_into(|_| {})).clone()
    }

    fn encode_into(&self, mut take: impl FnMut(&[u8])) -> &Fingerprint {
        let Ok(fingerprint) = self.encode(|piece| {
            take(piece);
            Ok::<_, std::convert::Infallible>(())
        });
        fingerprint
    }

    fn encode<E>(&self, mut take: impl FnMut(&[u8]) -> Result<(), E>) -> Result<&Fingerprint, E> {
        let (mut length, mut checksum) = (0, crc32fast::Hasher::new());
        let last = write::file(self.file, &mut |piece| {
            length += piece.len();
            checksum.update(piece);
            take(piece)
        })?;
        let fingerprint = self.fingerprint.get_or_init(|| {
            checksum.update(&last);
            let StateFile { lineage, serial, .. } = self.file;
            let (length, crc32) = (length + last.len(), checksum.finalize());
            let fingerprint = Fingerprint { lineage: lineage.clone(), serial: *serial, length, crc32 };
            (self.announce)(&fingerprint);
            fingerprint
        });
        take(&last).map(|()| fingerprint)
    }
}
