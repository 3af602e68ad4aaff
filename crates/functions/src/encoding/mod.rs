//! Functions that encode and decode text: Base64, character sets, CSV, JSON and URLs.

mod charset;
mod code_pages;
mod csv;
mod hz;

use std::io::Read;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use charset::Charset;
use cty::{Type, Value, json};
use flate2::bufread::MultiGzDecoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{any, string};
use crate::{Error, gzip, limits};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
/// The space is left in, to become a plus sign.
const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');

pub(crate) fn functions() -> Vec<Function> {
    let unary = |name| define(name, [string("str")], Type::String);
    vec![
        unary("base64encode").about("Encodes a string in Base64.").body(|call| Ok(encode_base64(call.text(0)).into())),
        unary("base64decode").about("Decodes Base64 that holds UTF-8 text.").body(base64_to_text),
        unary("base64gzip")
            .about("Compresses a string with gzip and encodes that in Base64.")
            .body(|call| Ok(encode_base64(gzip::compress(call.text(0).as_bytes())).into())),
        unary("base64gunzip").about("Decodes Base64 that holds text compressed with gzip.").of_opentofu().body(gunzip),
        unary("urldecode").about("Undoes the escapes in the query of a URL.").of_opentofu().body(decode_url),
        unary("urlencode")
            .about("Escapes a string for the query of a URL.")
            .body(|call| Ok(utf8_percent_encode(call.text(0), QUERY).to_string().replace(' ', "+").into())),
        define("textencodebase64", [string("string"), string("encoding")], Type::String)
            .about("Encodes a string in a character set, and that in Base64.")
            .body(encode_text),
        define("textdecodebase64", [string("source"), string("encoding")], Type::String)
            .about("Decodes Base64 that holds text in a character set.")
            .body(decode_text),
        define("csvdecode", [string("str")], Type::Dynamic)
            .about("Reads CSV with a header line as a list of objects.")
            .body(|call| csv::decode(refuse_utf16(call.text(0))?)),
        define("jsondecode", [string("str")], Type::Dynamic)
            .about("Reads a value from JSON.")
            .unrefined()
            .predict(json_type)
            .body(decode_json),
        define("jsonencode", [any("val").nullable().unknown().untyped()], Type::String)
            .about("Writes a value as JSON.")
            .body(encode_json),
    ]
}

pub(crate) fn encode_base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64.encode(bytes)
}

/// Line breaks may stand anywhere.
pub(crate) fn decode_base64(text: &str) -> Result<Vec<u8>, Error> {
    BASE64.decode(text.replace(['\r', '\n'], "")).map_err(|_| Error::new("the text is not valid Base64 with padding"))
}

fn base64_to_text(call: &Call<'_>) -> Outcome {
    to_text(decode_base64(call.text(0))?)
}

fn to_text(bytes: Vec<u8>) -> Outcome {
    Ok(String::from_utf8(bytes).map_err(|_| Error::new("the decoded bytes are not UTF-8 text"))?.into())
}

fn gunzip(call: &Call<'_>) -> Outcome {
    let (packed, mut bytes) = (decode_base64(call.text(0))?, Vec::new());
    let read = MultiGzDecoder::new(&packed[..]).take(limits::MAX_STRING_BYTES as u64 + 1).read_to_end(&mut bytes);
    limits::check_bytes(read.map_err(|error| Error::new(format!("the decoded bytes are not in gzip form: {error}")))?)?;
    to_text(bytes)
}

fn decode_url(call: &Call<'_>) -> Outcome {
    let text = call.text(0).replace('+', " ");
    let is_escape = |rest: &str| rest.get(..2).is_some_and(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()));
    if !text.split('%').skip(1).all(is_escape) {
        return Err(Error::new("each % must be followed by two hexadecimal digits"));
    }
    to_text(percent_decode_str(&text).collect())
}

fn charset(call: &Call<'_>) -> Result<Charset, Error> {
    Charset::named(call.text(1)).ok_or_else(|| {
        Error::argument(
            1,
            format!("{} is not the IANA name of a supported character set", cty::text::quote(call.text(1))),
        )
    })
}

fn encode_text(call: &Call<'_>) -> Outcome {
    let bytes = charset(call)?.encode(call.text(0));
    Ok(encode_base64(bytes.ok_or_else(|| Error::argument(0, "the character set lacks some character of the string"))?)
        .into())
}

fn decode_text(call: &Call<'_>) -> Outcome {
    let text = charset(call)?.decode(&decode_base64(call.text(0)).map_err(|error| error.blame(0))?);
    let text = text.filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
    Ok(text.ok_or_else(|| Error::argument(0, "the decoded bytes are not text in that character set"))?.into())
}

/// The first character of unknown JSON may already tell its type.
fn json_type(call: &Call<'_>) -> Result<Type, Error> {
    match call[0].refinements().prefix.trim_start().chars().next() {
        None | Some('{' | '[' | 'n') => Ok(Type::Dynamic),
        Some('"') => Ok(Type::String),
        Some('t' | 'f') => Ok(Type::Bool),
        Some('-' | '.' | '0'..='9') => Ok(Type::Number),
        Some(_) => Err(Error::new("JSON cannot start with the character that this string starts with")),
    }
}

fn decode_json(call: &Call<'_>) -> Outcome {
    let text = refuse_utf16(call.text(0))?;
    if text.starts_with('\u{feff}') {
        return Err(Error::new(
            "the text starts with a byte order mark (U+FEFF), which JSON does not allow; save the file as UTF-8 \
             without one, or take it off with trimprefix",
        ));
    }
    Ok(json::decode_plain_loosely(text.as_bytes())?)
}

/// UTF-16 without a byte order mark passes for UTF-8, with a zero beside each letter. No format of text allows those.
pub fn refuse_utf16(text: &str) -> Result<&str, Error> {
    match text.bytes().take(2).any(|byte| byte == 0) {
        true => Err(Error::new("the text holds zero bytes, as UTF-16 does; save the file as UTF-8")),
        false => Ok(text),
    }
}

fn encode_json(call: &Call<'_>) -> Outcome {
    let value = &call[0];
    if value.is_wholly_known() {
        limits::check_bytes(value.size().text())?;
        return Ok(json::encode_plain(value)?.into());
    }
    let prefix = match value.ty() {
        _ if !value.is_definitely_not_null() => "",
        Type::String => "\"",
        ty if ty.is_mapping() => "{",
        ty if ty.is_sequence() => "[",
        _ => "",
    };
    Ok(Value::unknown(Type::String).refine_prefix(prefix))
}
