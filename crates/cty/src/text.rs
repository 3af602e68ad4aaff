//! Unicode as Terraform sees it: normalisation, grapheme clusters and Go's quoting.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use unicode_segmentation::UnicodeSegmentation;

use crate::Str;

/// The text in NFC, borrowed if it already is.
pub fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

pub(crate) fn normalize_shared(text: Str) -> Str {
    if text.is_ascii() {
        return text;
    }
    match normalize(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(normal) => normal.into(),
    }
}

/// The grapheme clusters of the text, which are what Terraform calls characters.
pub fn graphemes(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.graphemes(true)
}

/// The length of the text in grapheme clusters.
pub fn length(text: &str) -> usize {
    if text.is_ascii() && !text.contains('\r') { text.len() } else { graphemes(text).count() }
}

/// The part of `prefix` that stays as it is whatever text follows it.
pub(crate) fn stable_prefix(prefix: &str) -> &str {
    // A later combining mark could merge with the last cluster, unless that is a common delimiter.
    match graphemes(prefix).next_back() {
        Some(last) if last.len() == 1 && "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(last) => prefix,
        Some(last) => &prefix[..prefix.len() - last.len()],
        None => prefix,
    }
}

/// The text in double quotes, escaped as by Go's `%q`.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    write_quoted(&mut quoted, text);
    quoted
}

/// [`quote`], appending to `out`.
pub fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        out.push_str(text);
    } else {
        text.chars().for_each(|character| write_escaped(out, character));
    }
    out.push('"');
}

fn write_escaped(out: &mut String, character: char) {
    let code = u32::from(character);
    // Writing to a string cannot fail.
    let _ = match character {
        '"' | '\\' => write!(out, "\\{character}"),
        '\x07'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
        _ if is_printable(character) => out.write_char(character),
        '\0'..='\x7f' => write!(out, "\\x{code:02x}"),
        '\u{80}'..='\u{ffff}' => write!(out, "\\u{code:04x}"),
        _ => write!(out, "\\U{code:08x}"),
    };
}

/// Whether the character is a letter, mark, number, punctuation, symbol or the ASCII space.
pub fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return matches!(character, ' '..='~');
    }
    // The standard library has this table but shows it only through escaping, which spares marks after a letter.
    String::from_iter(['a', character]).escape_debug().nth(1) == Some(character)
}
