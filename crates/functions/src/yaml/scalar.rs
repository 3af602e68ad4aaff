//! Deciding what a YAML scalar means.

use cty::text::quote;
use cty::{Number, Value};

use super::events::Style;
use crate::encoding::decode_base64;
use crate::time::{Dialect, Timestamp};

pub(super) const TAG_PREFIX: &str = "tag:yaml.org,2002:";

/// The value of a scalar, or why it has none.
pub(super) fn resolve(text: &str, tag: Option<&str>, style: Style) -> Result<Value, String> {
    let invalid = || format!("{} is not a valid {}", quote(text), quote(tag.unwrap_or_default()));
    match tag.map(|tag| tag.strip_prefix(TAG_PREFIX).unwrap_or_default()) {
        Some("str") => Ok(text.into()),
        Some("binary") => decode_base64(text).map(|_| text.into()).map_err(|_| invalid()),
        None if style != Style::Plain => Ok(text.into()),
        None => Ok(implied(text)?.unwrap_or_else(|| text.into())),
        // These tags do not choose among the types; they only rule out text that stands for nothing else.
        Some(kind @ ("null" | "bool" | "int" | "float" | "timestamp")) => {
            let bare = if matches!(kind, "int" | "float") { text.replace('_', "") } else { text.to_owned() };
            match implied(&bare)?.filter(|value| kind == "timestamp" || value.as_str().is_none()) {
                Some(_) if style == Style::Quoted => Ok(text.into()),
                Some(value) => Ok(value),
                None if kind == "null" => Ok(Value::NULL),
                None => Err(invalid()),
            }
        }
        Some(_) => Err(format!("the tag {} is not supported", quote(tag.unwrap_or_default()))),
    }
}

/// What unquoted text stands for, if not for itself.
fn implied(text: &str) -> Result<Option<Value>, String> {
    if let Some(value) = word(text)? {
        return Ok(Some(value));
    }
    let may_be_number = text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first));
    Ok(if may_be_number { number(text)?.map(Value::number).or_else(|| timestamp(text)) } else { None })
}

pub(super) fn word(text: &str) -> Result<Option<Value>, String> {
    Ok(match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(Value::TRUE),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Some(Value::FALSE),
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::NULL),
        ".nan" | ".NaN" | ".NAN" => return Err("NaN is not a number".to_owned()),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::from_f64(f64::INFINITY).map(Value::number),
        "-.inf" | "-.Inf" | "-.INF" => Number::from_f64(f64::NEG_INFINITY).map(Value::number),
        _ => None,
    })
}

fn timestamp(text: &str) -> Option<Value> {
    Timestamp::parse(text, Dialect::Yaml).map(|time| time.to_rfc3339().into())
}

fn number(text: &str) -> Result<Option<Number>, String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        let is_number = |digits: &&str| !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix));
        if let Some(digits) = text.strip_prefix(prefix).filter(is_number) {
            let value =
                u64::from_str_radix(digits, radix).map_err(|_| format!("{} does not fit in 64 bits", quote(text)))?;
            return Ok(Some(value.into()));
        }
    }
    let is_decimal = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    Ok(if is_decimal { Number::parse(text) } else { None })
}
