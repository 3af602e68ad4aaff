//! A file as it was saved, made into what the lexer reads and diagnostics show.

use std::borrow::Cow;
use std::sync::Arc;

use diag::{Diagnostic, SourceFile};

use crate::lexer::{Start, tokenize};
use crate::token::Kind;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The size of the largest file that is parsed, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 30;

pub(crate) struct Source<'a> {
    /// UTF-8, but for bytes in another encoding, which a comment may hold. Every line ends in a line feed.
    pub(crate) bytes: Cow<'a, [u8]>,
    /// The same, with `?` for each byte that is not UTF-8, so that offsets hold for both.
    pub(crate) file: Arc<SourceFile>,
}

impl<'a> Source<'a> {
    pub(crate) fn read(name: &str, saved: &'a [u8]) -> Result<Self, Diagnostic> {
        if saved.len() > MAX_FILE_SIZE {
            let detail = format!("{name} is over the limit of 1 GiB. Split it into several files.");
            return Err(refusal(name, "File too large", detail));
        }
        // UTF-8 stays as it is, since editors take the offsets in diagnostics for those of the file.
        let mut bytes = match sys::disk::decode_text(saved) {
            Ok(Cow::Owned(text)) => Cow::Owned(text.into_bytes()),
            _ => Cow::Borrowed(saved),
        };
        if memchr::memchr(0, &bytes).is_some() {
            let detail = format!(
                "{name} holds zero bytes, so it is not text. If it is a saved plan or an archive, it does not belong \
                 here: move it, or give it another ending. If it is UTF-16 that is damaged or has no byte order mark, \
                 save it again as UTF-8."
            );
            return Err(refusal(name, "Invalid character encoding", detail));
        }
        if lone_returns(&bytes).next().is_some() {
            bytes = with_line_feeds(&bytes).into();
        }
        Ok(Self { file: SourceFile::new(name, shown(&bytes)), bytes })
    }

    /// As [`Source::read`], for native syntax.
    pub(crate) fn read_native(name: &str, saved: &'a [u8]) -> Result<Self, Diagnostic> {
        let source = Self::read(name, saved)?;
        if source.file.text().trim_start_matches('\u{feff}').trim_start().starts_with('{') {
            let detail = format!(
                "{name} starts with a brace, as JSON does, and only a file whose name ends in .json is read as JSON. \
                 If it is a state, it does not belong here: move it, or give it another ending."
            );
            return Err(refusal(name, "Argument or block definition required", detail));
        }
        Ok(source)
    }
}

/// An error about a whole file. It quotes nothing, since a plan or a state that is read by mistake holds secrets.
pub(crate) fn refusal(name: &str, summary: &str, detail: String) -> Diagnostic {
    Diagnostic::error(summary).detail(detail).at(&crate::nowhere(name))
}

fn lone_returns(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'))
}

/// A carriage return alone ends a line, except in a heredoc that starts with a line feed, where it is text.
fn with_line_feeds(original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    lone_returns(original).for_each(|at| bytes[at] = b'\n');
    let mut is_text = false;
    for token in tokenize(&bytes, Start::Code) {
        match token.kind {
            Kind::OpenHeredoc => is_text = original[token.end - 1] == b'\n',
            Kind::RawText if is_text => bytes[token.end - 1] = original[token.end - 1],
            _ => {}
        }
    }
    bytes
}

fn shown(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.to_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}

pub(crate) fn bad_encoding() -> Diagnostic {
    Diagnostic::error("Invalid character encoding").detail(
        "This byte is not UTF-8: the file was probably saved in another encoding, such as Latin-1 or Windows-1252. \
         Save it again as UTF-8.",
    )
}

/// Says what a character is, if an editor shows nothing for it or a mere space.
pub(crate) fn invisible(character: char) -> Option<String> {
    let (name, remedy) = match character {
        '\u{feff}' => ("a byte order mark, as is left where two files were joined", "Remove it"),
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "Type a plain space in its place"),
        '\u{200b}'..='\u{200d}' | '\u{2060}' => ("a zero-width space or joiner", "Remove it"),
        '\u{ad}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            ("a mark for laying out text", "Remove it")
        }
        '\r' => ("a carriage return with no line feed after it", "Remove it"),
        ' ' | '\t' | '\n' => return None,
        _ if character.is_control() => ("a control character", "Remove it"),
        _ if character.is_whitespace() => ("a typographic space", "Type a plain space in its place"),
        _ => return None,
    };
    Some(format!("The invisible character U+{:04X} stands here: {name}. {remedy}.", u32::from(character)))
}
