//! Values and types as compact JSON, byte for byte as Go writes it. Encoders ignore marks and refuse unknowns.

mod decode;
mod encode;
mod reader;
mod types;
mod writer;

pub use decode::{decode, decode_lenient, decode_plain, decode_plain_loosely};
use encode::write_string;
pub use encode::{encode, encode_plain};
pub use types::{decode_type, encode_type};
pub use writer::Writer;

/// The text that an encoder wrote, which is always UTF-8.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_default()
}
