//! Journal 3, for a state that is encrypted.
//!
//! The line that names the format ends in the journal's own key, sealed as the state is. Each later line is one of
//! journal 2's, sealed with that key and in base64.

use base64::prelude::{BASE64_STANDARD, Engine};

const HEADER: &[u8] = b"tuff journal 3 ";

/// What seals the lines of one journal.
pub trait JournalKey: Send + Sync {
    /// The key as it may be stored, without a line break.
    fn wrapped(&self) -> &[u8];

    fn seal(&self, line: &[u8]) -> Vec<u8>;

    /// `None` if this key has not sealed these bytes.
    fn open(&self, sealed: &[u8]) -> Option<Vec<u8>>;
}

/// Gives the key that is stored like this. For a plain journal it is given none, and may refuse.
pub type Unwrap<'a> = &'a dyn Fn(Option<&[u8]>) -> Result<Option<Box<dyn JournalKey>>, String>;

pub(super) fn header(key: &dyn JournalKey) -> Vec<u8> {
    [HEADER, key.wrapped(), b"\n"].concat()
}

pub(super) fn seal(key: &dyn JournalKey, lines: &[u8]) -> Vec<u8> {
    let mut sealed = String::new();
    for line in lines.split_inclusive(|byte| *byte == b'\n') {
        BASE64_STANDARD.encode_string(key.seal(line), &mut sealed);
        sealed.push('\n');
    }
    sealed.into()
}

/// The lines in plain text, or `None` for another format. One that has been changed is an error.
pub(super) fn open(journal: &[u8], unwrap: Unwrap<'_>) -> Result<Option<Vec<u8>>, String> {
    let Some(rest) = journal.strip_prefix(HEADER) else {
        return Ok(HEADER.starts_with(journal).then(Vec::new));
    };
    let mut lines = rest.split_inclusive(|byte| *byte == b'\n');
    // A run that died while it was creating the file had changed nothing.
    let Some(wrapped) = lines.next().and_then(|line| line.strip_suffix(b"\n")) else { return Ok(Some(Vec::new())) };
    let Some(key) = unwrap(Some(wrapped))? else { return Ok(None) };
    let mut plain = Vec::new();
    for (number, line) in (2..).zip(lines) {
        let end = line.iter().rposition(|byte| *byte != 0).unwrap_or_default();
        // Whatever stands in the place of the line break, an entry that opens is whole.
        let opened = BASE64_STANDARD.decode(&line[..end]).ok().and_then(|sealed| key.open(&sealed));
        match opened {
            Some(entry) => plain.extend(entry),
            None if is_torn(line) => plain.push(b'\n'),
            None => return Err(format!("its line {number} has been changed. Put that line back, or delete it")),
        }
    }
    Ok(Some(plain))
}

/// A crash can cut the last line short, or leave zeros where a page never reached the disk. It leaves no single byte
/// among zeros, but for a line break.
fn is_torn(line: &[u8]) -> bool {
    let has_stray = line.split(|byte| *byte == 0).skip(1).any(|piece| piece.len() == 1 && piece != b"\n");
    !has_stray && (!line.ends_with(b"\n") || line.windows(2).any(|pair| pair == [0, 0]))
}
