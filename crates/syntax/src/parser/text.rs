//! Literal text and its escapes.

use super::Parser;
use crate::Name;
use crate::token::{Kind, Token};

impl Parser<'_> {
    /// Reads a quoted string that may not be a template, such as a label.
    pub(super) fn plain_string(&mut self) -> Name {
        const SUMMARY: &str = "Invalid string literal";
        let open = self.take();
        let mut text = String::new();
        loop {
            let token = self.take();
            match token.kind {
                Kind::CloseQuote => break,
                Kind::QuotedText => text.push_str(&self.decode(token)),
                Kind::OpenInterpolation | Kind::OpenDirective => {
                    let detail = "This text must be constant, so it cannot hold ${ or %{. Write $${ or %%{ for the \
                                  characters themselves.";
                    self.error(SUMMARY, detail, token);
                    text.push_str("${ ... }");
                    self.skip_past(Kind::CloseSequence);
                }
                Kind::End => {
                    self.error("Unterminated string literal", "The text ends before the closing quote.", token);
                    break;
                }
                _ => {
                    self.error(SUMMARY, "This cannot stand in a quoted string. Is the closing quote missing?", token);
                    self.skip_past(Kind::CloseQuote);
                    break;
                }
            }
        }
        Name { text: text.into(), span: self.span_from(open.start) }
    }

    /// What a token of text stands for.
    pub(super) fn decode(&mut self, token: Token) -> String {
        let mut rest = self.text_of(token);
        let mut decoded = String::with_capacity(rest.len());
        while let Some(at) = memchr::memchr3(b'\\', b'$', b'%', rest.as_bytes()) {
            decoded.push_str(&rest[..at]);
            rest = &rest[at..];
            let (character, length) = match rest.as_bytes() {
                [b'\\', ..] if token.kind == Kind::QuotedText => unescape(rest).unwrap_or_else(|(detail, length)| {
                    let start = token.end - rest.len();
                    self.report("Invalid escape sequence", detail, &self.span(start, start + length));
                    (char::REPLACEMENT_CHARACTER, length)
                }),
                [b'$', b'$', b'{', ..] => ('$', 2),
                [b'%', b'%', b'{', ..] => ('%', 2),
                bytes => (char::from(bytes[0]), 1),
            };
            decoded.push(character);
            rest = &rest[length..];
        }
        decoded + rest
    }
}

/// The character for the escape that starts the text, or what is wrong with it; and its length either way.
fn unescape(text: &str) -> Result<(char, usize), (String, usize)> {
    let digits = match text[1..].chars().next() {
        Some('n') => return Ok(('\n', 2)),
        Some('r') => return Ok(('\r', 2)),
        Some('t') => return Ok(('\t', 2)),
        Some(c @ ('"' | '\\')) => return Ok((c, 2)),
        Some('u') => 4,
        Some('U') => 8,
        other => {
            let length = 1 + other.map_or(0, char::len_utf8);
            let detail = format!(
                "{} is not an escape; those are \\n, \\r, \\t, \\\", \\\\, \\uXXXX and \\UXXXXXXXX. For a backslash \
                 itself, as in a path or a regular expression, write two.",
                &text[..length],
            );
            return Err((detail, length));
        }
    };
    let found = text[2..].bytes().take(digits).take_while(u8::is_ascii_hexdigit).count();
    let length = 2 + found;
    if found < digits {
        return Err((format!("{digits} hexadecimal digits must follow {}.", &text[..2]), length));
    }
    match u32::from_str_radix(&text[2..length], 16).ok().and_then(char::from_u32) {
        Some(character) => Ok((character, length)),
        None => {
            Err((format!("{} is not a Unicode character. Above FFFF, write \\UXXXXXXXX.", &text[..length]), length))
        }
    }
}
