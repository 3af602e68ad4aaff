//! Spelling names and text so that HCL reads them back unchanged.

use std::fmt::{self, Write};

pub(crate) fn is_identifier_start(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c) || is_outside_xid(c)
}

pub(crate) fn is_identifier_part(c: char) -> bool {
    c == '-' || unicode_ident::is_xid_continue(c) || is_outside_xid(c)
}

/// HCL uses Unicode's ID_Start and ID_Continue, which have these few letters beyond the XID classes.
fn is_outside_xid(c: char) -> bool {
    matches!(c,
        '\u{37a}' | '\u{e33}' | '\u{eb3}' | '\u{309b}' | '\u{309c}' | '\u{fc5e}'..='\u{fc63}' | '\u{fdfa}' | '\u{fdfb}'
        | '\u{fe70}'..='\u{fe74}' | '\u{fe76}'..='\u{fe7e}' | '\u{ff9e}' | '\u{ff9f}')
}

/// The identifier that the text starts with, if any, and what follows it.
pub fn split_identifier(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c| !is_identifier_part(c)).unwrap_or(text.len());
    text.starts_with(is_identifier_start).then(|| text.split_at(end))
}

/// Whether the text can stand bare as the name of an attribute, block or variable.
pub fn is_identifier(text: &str) -> bool {
    split_identifier(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// The text as a quoted string, with nothing in it that would be read as a template.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

/// What [`quote`] puts between the quotes.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    // Writing to a string cannot fail.
    let _ = write_escaped(&mut escaped, text);
    escaped
}

/// [`escape`], appending to `out`.
pub fn write_escaped(out: &mut impl Write, text: &str) -> fmt::Result {
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        match c {
            '\n' => out.write_str("\\n")?,
            '\r' => out.write_str("\\r")?,
            '\t' => out.write_str("\\t")?,
            '"' | '\\' => write!(out, "\\{c}")?,
            '$' | '%' if characters.peek() == Some(&'{') => write!(out, "{c}{c}")?,
            _ if is_invisible(c) => write!(out, "\\u{:04x}", u32::from(c))?,
            _ => out.write_char(c)?,
        }
    }
    Ok(())
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || (c.is_whitespace() && c != ' ')
        || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// The text as the key of an object: bare where that means the same, else quoted.
pub fn object_key(text: &str) -> String {
    if is_identifier(text) && text != "for" { text.to_owned() } else { quote(text) }
}
