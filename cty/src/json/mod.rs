//! Values and types as compact JSON, byte for byte as Go writes it. Encoders ignore marks and refuse unknowns.
#![allow(unused_variables, clippy::ptr_arg)]
use crate::{Error, Type, Value};

/// Encodes as state does: wherever `ty` says `any`, the value is wrapped as `{"value":…,"type":…}`.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, Error> {
    todo!()
}
/// [`encode`], appending to `out`.
pub fn write(out: &mut Vec<u8>, value: &Value, ty: &Type) -> Result<(), Error> {
    todo!()
}
/// Encodes without type wrappers, as `jsonencode` does.
pub fn encode_plain(value: &Value) -> Result<String, Error> {
    todo!()
}
/// [`encode_plain`], appending to `out`.
pub fn write_plain(out: &mut Vec<u8>, value: &Value) -> Result<(), Error> {
    todo!()
}
/// Appends a JSON string with Go's escapes (`<`, `>`, `&`, U+2028 and U+2029 included).
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    todo!()
}
/// The reverse of [`encode`]. Absent attributes are null; those that `ty` lacks are an error.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, Error> {
    todo!()
}
/// Like [`decode`], but drops attributes that `ty` lacks.
pub fn decode_lenient(bytes: &[u8], ty: &Type) -> Result<Value, Error> {
    todo!()
}
/// Decodes any JSON to objects, tuples and primitives, as `jsondecode` does.
pub fn decode_plain(bytes: &[u8]) -> Result<Value, Error> {
    todo!()
}
/// A type as `"string"` or `["list","bool"]`.
pub fn encode_type(ty: &Type) -> String {
    todo!()
}
/// [`encode_type`], appending to `out`.
pub fn write_type(out: &mut Vec<u8>, ty: &Type) {
    todo!()
}
pub fn decode_type(bytes: &[u8]) -> Result<Type, Error> {
    todo!()
}
