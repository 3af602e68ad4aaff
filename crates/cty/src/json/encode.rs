//! Writing values as JSON.

use super::into_text;
use super::types::write_type;
use crate::{Error, Type, Value, View, codec};

/// Encodes as state does: wherever `ty` says `any`, the value is wrapped as `{"value":…,"type":…}`.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(128);
    write_value(&mut out, &*codec::conforming(value, ty)?, ty)?;
    Ok(out)
}

/// Encodes without type wrappers, as `jsonencode` does.
pub fn encode_plain(value: &Value) -> Result<String, Error> {
    let mut out = Vec::with_capacity(128);
    write_plain(&mut out, value)?;
    Ok(into_text(out))
}

/// [`encode_plain`], appending to `out`.
fn write_plain(out: &mut Vec<u8>, value: &Value) -> Result<(), Error> {
    codec::check_size(value)?;
    write_value(out, value, value.ty())
}

fn write_value(out: &mut Vec<u8>, value: &Value, ty: &Type) -> Result<(), Error> {
    if ty.is_dynamic() && !value.ty().is_dynamic() {
        out.extend_from_slice(b"{\"value\":");
        write_plain(out, value)?;
        out.extend_from_slice(b",\"type\":");
        write_type(out, value.ty());
        out.push(b'}');
        return Ok(());
    }
    match value.view() {
        View::Unknown => return Err(Error::new("value is not known")),
        View::Null => out.extend_from_slice(b"null"),
        View::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
        View::Number(number) if number.is_infinite() => return Err(Error::new("JSON cannot represent infinity")),
        View::Number(number) => match number.to_i64().filter(|value| (1..1 << 53).contains(&value.unsigned_abs())) {
            Some(value) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
            None => out.extend_from_slice(number.to_string().as_bytes()),
        },
        View::String(text) => write_string(out, text),
        _ => write_container(out, value, ty)?,
    }
    Ok(())
}

fn write_container(out: &mut Vec<u8>, container: &Value, ty: &Type) -> Result<(), Error> {
    let [open, close] = if container.ty().is_mapping() { *b"{}" } else { *b"[]" };
    let keys = container.keys();
    out.push(open);
    codec::write_members(container, ty, |index, item, ty| {
        if index > 0 {
            out.push(b',');
        }
        if let Some(key) = keys.get(index) {
            write_string(out, key);
            out.push(b':');
        }
        write_value(out, item, ty)
    })?;
    out.push(close);
    Ok(())
}

/// By byte. A table needs no branch, and so settles most strings at once.
static MAY_NEED_ESCAPE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = matches!(byte as u8, 0..0x20 | b'"' | b'\\' | b'<' | b'>' | b'&' | 0xe2);
        byte += 1;
    }
    table
};

/// Appends a JSON string with Go's escapes (`<`, `>`, `&`, U+2028 and U+2029 included).
pub(super) fn write_string(out: &mut Vec<u8>, text: &str) {
    out.reserve(text.len() + 2);
    let mut push = |piece: &str| out.extend_from_slice(piece.as_bytes());
    push("\"");
    let mut written = 0;
    let is_plain = !text.bytes().fold(false, |found, byte| found | MAY_NEED_ESCAPE[usize::from(byte)]);
    for (index, byte) in text.bytes().enumerate().take_while(|_| !is_plain) {
        let (code, width) = match byte {
            0..0x20 | b'"' | b'\\' | b'<' | b'>' | b'&' => (u16::from(byte), 1),
            0xe2 if text[index..].starts_with('\u{2028}') => (0x2028, 3),
            0xe2 if text[index..].starts_with('\u{2029}') => (0x2029, 3),
            _ => continue,
        };
        push(&text[written..index]);
        written = index + width;
        match byte {
            b'"' => push("\\\""),
            b'\\' => push("\\\\"),
            b'\n' => push("\\n"),
            b'\r' => push("\\r"),
            b'\t' => push("\\t"),
            0x08 => push("\\b"),
            0x0c => push("\\f"),
            _ => push(&format!("\\u{code:04x}")),
        }
    }
    push(&text[written..]);
    push("\"");
}
