//! Text as people save it.

use std::borrow::Cow;
use std::io;
use std::path::Path;

/// Reads UTF-8, or the encoding that a byte order mark names. The mark is dropped.
pub fn decode_text(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, encoding, true) => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("it is not valid {}; save it again as UTF-8", encoding.name()),
        )),
    }
}

/// Reads a file that a person may have saved. See [`decode_text`].
pub fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
    decode_text(&std::fs::read(path)?).map(Cow::into_owned)
}
