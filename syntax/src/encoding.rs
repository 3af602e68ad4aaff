//! A file's bytes as text that diagnostics can show.

use std::sync::Arc;

use diag::{Diagnostic, SourceFile};

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The size of the largest file that is parsed, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 30;

/// Each byte that is not UTF-8 becomes one `?`, so that offsets into the bytes hold for the text.
pub(crate) fn source_file(name: &str, bytes: &[u8]) -> Result<Arc<SourceFile>, Diagnostic> {
    let refuse = |summary: &str, detail: String| {
        Err(Diagnostic::error(summary).detail(detail).at(&SourceFile::new(name, "").span(0, 0)))
    };
    if bytes.len() > MAX_FILE_SIZE {
        return refuse("File too large", format!("{name} is over the limit of 1 GiB. Split it into several files."));
    }
    if matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..]
    ) {
        return refuse(
            "Invalid character encoding",
            format!(
                "{name} is saved as UTF-16, and only UTF-8 can be read. Save it again as UTF-8, or convert it with \
                 `iconv -f UTF-16 -t UTF-8`. In Windows PowerShell, `>` writes UTF-16: use `Out-File -Encoding utf8`."
            ),
        );
    }
    if let Ok(text) = str::from_utf8(bytes) {
        return Ok(SourceFile::new(name, text));
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    Ok(SourceFile::new(name, text))
}

pub(crate) fn bad_encoding() -> Diagnostic {
    Diagnostic::error("Invalid character encoding").detail(
        "This byte is not UTF-8: the file was probably saved in another encoding, such as Latin-1 or Windows-1252. \
         Save it again as UTF-8.",
    )
}
