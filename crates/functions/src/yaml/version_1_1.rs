//! What a scalar means in YAML 1.1, as Go's `yaml.v2` reads it. No message quotes the text, which may be a secret.

use cty::{Number, Value};

use super::events::Style;
use super::scalar::{self, TAG_PREFIX};
use crate::encoding::decode_base64;

pub(super) fn resolve(text: &str, tag: Option<&str>, style: Style) -> Result<Value, String> {
    let unfit = || "a value does not suit its tag".to_owned();
    match tag.map(|tag| tag.strip_prefix(TAG_PREFIX).unwrap_or_default()) {
        None if style == Style::Plain => Ok(implied(text)?.unwrap_or_else(|| text.into())),
        Some("null") => implied(text)?.filter(Value::is_null).ok_or_else(unfit),
        Some("bool") => implied(text)?.filter(|value| value.as_bool().is_some()).ok_or_else(unfit),
        Some("int" | "float") => number(text).map(Value::number).ok_or_else(unfit),
        Some("binary") => {
            let decoded = decode_base64(text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            decoded.map(Value::from).ok_or_else(unfit)
        }
        _ => Ok(text.into()),
    }
}

/// Dates and numbers in base 60 stay text.
fn implied(text: &str) -> Result<Option<Value>, String> {
    Ok(scalar::word(text)?.or_else(|| number(text).map(Value::number)))
}

fn number(text: &str) -> Option<Number> {
    let text = match text.bytes().next()? {
        b'0'..=b'9' | b'+' | b'-' => text.replace('_', ""),
        b'.' => text.to_owned(),
        _ => return None,
    };
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let digits = digits.to_ascii_lowercase();
    let whole = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)].into_iter().find_map(|(prefix, radix)| {
        u64::from_str_radix(digits.strip_prefix(prefix).filter(|rest| !rest.starts_with('+'))?, radix).ok()
    });
    // What is too large for a float, such as the commit 12e4567, is text.
    let is_decimal = || text.parse().is_ok_and(f64::is_finite);
    match whole {
        Some(whole) => Number::parse(&format!("{sign}{whole}")),
        None => is_decimal().then(|| Number::parse(&text))?,
    }
}
