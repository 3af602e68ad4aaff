//! Text that a terminal shows, and does not obey.

use std::borrow::Cow;
use std::fmt::Write;

/// C0, DEL and C1, and the characters that reorder what follows them.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with its control characters spelt out, as HCL and JSON both spell them. Tabs and line endings stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    // All output passes here. With no early exit, this test takes many bytes at a time.
    if text.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b'\n' | b' '..=b'~')) {
        return text.into();
    }
    spell_out(text, |rest| rest.starts_with(['\t', '\n']) || rest.starts_with("\r\n"))
}

/// As [`printable`], for text that must stay on its line, such as a name.
pub fn printable_line(text: &str) -> Cow<'_, str> {
    spell_out(text, |rest| rest.starts_with('\t'))
}

fn spell_out(text: &str, stays: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let (mut spelt, mut copied) = (String::new(), 0);
    // Every control character begins with one of these bytes, and nearly all text has few of them.
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, ..b' ' | 0x7f | 0xc2 | 0xe2)) {
        let rest = &text[at..];
        let Some(control) = rest.chars().next().filter(|&first| is_control(first) && !stays(rest)) else { continue };
        spelt.push_str(&text[copied..at]);
        _ = match control {
            '\n' => write!(spelt, "\\n"),
            '\r' => write!(spelt, "\\r"),
            _ => write!(spelt, "\\u{:04x}", u32::from(control)),
        };
        copied = at + control.len_utf8();
    }
    if copied == 0 { text.into() } else { (spelt + &text[copied..]).into() }
}

/// Commands colour their output and move the cursor. Spelt out, those sequences would bury the text.
pub fn without_escapes(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next();
    let rest = parts.map(|part| {
        let end = part.trim_start_matches(|c| matches!(c, ' '..='?'));
        end.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(end)
    });
    first.into_iter().chain(rest).collect()
}
