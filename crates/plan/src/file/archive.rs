//! The zip archive around a plan, its checksum and its limits.

use std::io::{self, BufWriter, Cursor, Read, Write};
use std::ops::Range;

use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{FILES, FileError, HEADER};

const MAX_PACKED: u64 = 1 << 30;
const MAX_UNPACKED: u64 = u32::MAX as u64;

/// Past this, a buffer that grew by doubling would be held nearly twice while it was moved.
const LARGE: u64 = 16 << 20;

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// Where the name of an archive's first entry stands.
const FIRST_NAME: usize = 30;
/// Enough to tell what a stream is.
const OPENING: u64 = 64;

/// The archive's comment is this and a digest in hexadecimal. A zip's own checksums leave its headers out.
const SEAL: &[u8] = b"tuff-plan sha256:";
const DIGEST_LENGTH: usize = 64;

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(super) struct Packer {
    zip: ZipWriter<Cursor<Vec<u8>>>,
    unpacked: u64,
}

impl Packer {
    /// `files` is how many bytes of those are to come.
    pub(super) fn new(files: u64) -> Self {
        let mut bytes = Vec::new();
        if files > LARGE {
            make_room(&mut bytes);
        }
        Self { zip: ZipWriter::new(Cursor::new(bytes)), unpacked: 0 }
    }

    /// Compresses as `write` goes, so the entry is never held whole.
    pub(super) fn entry(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut dyn Write) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        // Setting up a compressor would take longer than all else about a small entry. Files are mostly archives
        // already, and are unpacked from where they lie.
        let options = match name {
            HEADER | FILES => SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
            _ => SimpleFileOptions::default().compression_level(Some(1)),
        };
        self.zip.start_file(name, options.unix_permissions(0o600)).map_err(FileError::unwritable)?;
        let mut out = BufWriter::with_capacity(64 << 10, &mut *self);
        let result = write(&mut out).and(out.into_inner().map(drop).map_err(FileError::unwritable));
        if self.unpacked > MAX_UNPACKED { Err(FileError::TooLarge) } else { result }
    }

    pub(super) fn finish(mut self) -> Result<Vec<u8>, FileError> {
        self.zip.set_raw_comment([SEAL, &[0; DIGEST_LENGTH]].concat().into()).map_err(FileError::unwritable)?;
        let mut bytes = self.zip.finish().map_err(FileError::unwritable)?.into_inner();
        bytes.truncate(bytes.len() - DIGEST_LENGTH);
        bytes.extend(digest(&bytes).into_bytes());
        if bytes.len() as u64 > MAX_PACKED { Err(FileError::TooLarge) } else { Ok(bytes) }
    }
}

impl Write for Packer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unpacked += bytes.len() as u64;
        self.zip.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Unpacker {
    zip: ZipArchive<Cursor<Vec<u8>>>,
    allowance: u64,
}

impl Unpacker {
    pub(super) fn read(stream: impl Read) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        let mut stream = stream.take(OPENING);
        stream.read_to_end(&mut bytes)?;
        recognize(&bytes)?;
        stream.set_limit(LARGE - OPENING);
        if stream.read_to_end(&mut bytes)? as u64 == LARGE - OPENING {
            make_room(&mut bytes);
        }
        stream.set_limit(MAX_PACKED + 1 - LARGE);
        stream.read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_PACKED {
            return Err(FileError::TooLarge);
        }
        verify(&bytes)?;
        Ok(Self { zip: ZipArchive::new(Cursor::new(bytes)).map_err(FileError::malformed)?, allowance: MAX_UNPACKED })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    pub(super) fn entry(&mut self, name: &str) -> Result<Vec<u8>, FileError> {
        let entry = self.zip.by_name(name).map_err(|error| FileError::malformed(format_args!("{name}: {error}")))?;
        let size = entry.size();
        self.allowance = self.allowance.checked_sub(size).ok_or(FileError::TooLarge)?;
        let mut bytes = Vec::new();
        let length = usize::try_from(size).map_err(|_| FileError::TooLarge)?;
        bytes.try_reserve_exact(length).map_err(|_| FileError::TooLarge)?;
        entry.take(size).read_to_end(&mut bytes).map_err(FileError::malformed)?;
        Ok(bytes)
    }

    /// The whole archive, and the place in it of an entry that is not compressed.
    pub(super) fn into_stored_entry(mut self, name: &str) -> Result<(Vec<u8>, Range<usize>), FileError> {
        let entry = self.zip.by_name(name).map_err(|error| FileError::malformed(format_args!("{name}: {error}")))?;
        let start = entry.data_start().filter(|_| entry.compression() == CompressionMethod::Stored);
        let part =
            start.and_then(|start| Some(start as usize..usize::try_from(start.checked_add(entry.size())?).ok()?));
        drop(entry);
        let bytes = self.zip.into_inner().into_inner();
        let part = part.filter(|part| part.end <= bytes.len());
        Ok((bytes, part.ok_or_else(|| FileError::malformed(format_args!("{name} is not stored whole")))?))
    }
}

/// Only the pages that are written count as memory. Where so much address space is refused, the buffer grows as usual.
fn make_room(bytes: &mut Vec<u8>) {
    _ = bytes.try_reserve_exact(MAX_PACKED as usize);
}

fn recognize(opening: &[u8]) -> Result<(), FileError> {
    let ciphers: [(&[u8], &str); 5] = [
        (b"Salted__", "OpenSSL"),
        (b"U2FsdGVkX1", "OpenSSL"),
        (b"age-encryption.org/", "age"),
        (b"-----BEGIN AGE", "age"),
        (b"-----BEGIN PGP", "OpenPGP"),
    ];
    if let Some((_, cipher)) = ciphers.into_iter().find(|(mark, _)| opening.starts_with(mark)) {
        return Err(FileError::Encrypted(cipher));
    }
    match opening {
        [] => Err(FileError::Empty),
        _ if opening.starts_with(ZIP_SIGNATURE) || ZIP_SIGNATURE.starts_with(opening) => Ok(()),
        [b'{', b'"' | b'\n' | b'\r' | b' ' | b'}', ..] => Err(FileError::Json),
        _ => Err(FileError::Unrecognized),
    }
}

fn verify(bytes: &[u8]) -> Result<(), FileError> {
    let (sealed, stated) = bytes.split_at(bytes.len().saturating_sub(DIGEST_LENGTH));
    if sealed.ends_with(SEAL) {
        return if digest(sealed).as_bytes() == stated { Ok(()) } else { Err(FileError::Altered) };
    }
    let name = bytes.get(FIRST_NAME..).unwrap_or_default();
    let seal_at = bytes.windows(SEAL.len()).rposition(|window| window == SEAL);
    if name.starts_with(b"tfplan") {
        Err(FileError::Foreign)
    } else if !name.starts_with(HEADER.as_bytes()) && name.len() >= HEADER.len() {
        Err(FileError::Unrecognized)
    } else if seal_at.is_some_and(|at| at + SEAL.len() + DIGEST_LENGTH < bytes.len()) {
        Err(FileError::Altered)
    } else {
        Err(FileError::Truncated(bytes.len()))
    }
}
