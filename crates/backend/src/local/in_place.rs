//! Rewrites a state file where it lies, for one that is mounted by itself and so cannot be renamed over.
//!
//! Such a file must hold a state after a kill at any point, with no help from the files beside it. So the new document
//! is first added at the end, compressed and spelt in JSON's four blanks, where other readers see only white space.
//! Then it is written at the start, and the end is cut off. Between any two of these writes the file is valid JSON. If
//! the one at the start is torn, [`read`] takes the copy.
//!
//! The copy is a gzip stream and then its length in eight bytes, with four blanks for each byte.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use sys::disk::{private_file, read_at, write_at};

use super::replace::placeholder;

const BLANKS: &[u8; 4] = b" \t\r\n";

/// The document in a state file.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = fs::read(path)?;
    Ok(copy_in(&bytes).unwrap_or_else(|| {
        // With part of a copy after its line ending, the journal would not know the document.
        let end = bytes.trim_ascii_end().len();
        bytes.truncate(end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 });
        bytes
    }))
}

/// Changes nothing until there is room for it all.
pub(super) fn rewrite(path: &Path, document: &[u8]) -> io::Result<()> {
    let file = private_file().read(true).open(path)?;
    // The copy that a killed run left may be the only one, so its write is finished before another hides it.
    if let Some(earlier) = copy_in(&fs::read(path)?) {
        fill(&file, &earlier)?;
    }
    let old = file.metadata()?.len();
    // Blanks alone are no document.
    let mut added = if old == 0 { placeholder().into_bytes() } else { Vec::new() };
    added.resize(added.len().max(document.len().saturating_sub(old as usize)), b' ');
    added.extend(spelt(document)?);
    let grown = write_at(&file, &added, old).and_then(|()| file.sync_data());
    grown.inspect_err(|_| drop(file.set_len(old)))?;
    fill(&file, document)
}

/// Writes the document at the start of a file that ends in its copy.
fn fill(file: &File, document: &[u8]) -> io::Result<()> {
    let mut length = [0; 32];
    let end = file.metadata()?.len().saturating_sub(length.len() as u64);
    read_at(file, &mut length, end)?;
    let start = length_in(&length).and_then(|length| (end as usize).checked_sub(length));
    let mut padded = document.to_vec();
    padded.resize(start.unwrap_or_default().max(document.len()), b' ');
    write_at(file, &padded, 0)?;
    file.sync_data()?;
    file.set_len(document.len() as u64)?;
    file.sync_all()
}

fn spelt(document: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(document)?;
    let mut copy = encoder.finish()?;
    copy.extend((copy.len() as u64).to_be_bytes());
    Ok(copy.iter().flat_map(|byte| [6, 4, 2, 0].map(|shift| BLANKS[usize::from(byte >> shift & 3)])).collect())
}

fn unspelt(blanks: &[u8]) -> Option<Vec<u8>> {
    let add = |byte: u8, blank: &u8| Some(byte << 2 | BLANKS.iter().position(|it| it == blank)? as u8);
    blanks.chunks(4).map(|four| four.iter().try_fold(0, add)).collect()
}

/// How many blanks the stream takes.
fn length_in(blanks: &[u8; 32]) -> Option<usize> {
    usize::try_from(u64::from_be_bytes(unspelt(blanks)?.try_into().ok()?)).ok()?.checked_mul(4)
}

/// The copy at the end of a file, if there is a whole one.
fn copy_in(bytes: &[u8]) -> Option<Vec<u8>> {
    let (rest, length) = bytes.split_last_chunk()?;
    let stream = unspelt(&rest[rest.len().checked_sub(length_in(length)?)?..])?;
    let mut document = Vec::new();
    GzDecoder::new(stream.as_slice()).read_to_end(&mut document).ok()?;
    Some(document).filter(|document| !document.is_empty())
}

#[test]
fn a_copy_counts_once_it_is_whole_and_whatever_is_before_it() {
    let (old, new) = (br#"{"serial": 1}   "#.as_slice(), br#"{"serial": 20}"#.as_slice());
    let mut file = [old, &spelt(new).unwrap()].concat();
    for cut in old.len()..file.len() {
        assert_eq!(copy_in(&file[..cut]), None);
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&file[..cut]).unwrap()["serial"], 1);
    }
    for torn in 0..new.len() {
        file[..torn].copy_from_slice(&new[..torn]);
        assert_eq!(copy_in(&file).as_deref(), Some(new));
    }
}
