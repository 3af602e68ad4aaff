//! Values as msgpack, the encoding of the plugin protocol and of saved plans. The encoder ignores marks.
#![allow(unused_variables)]
use crate::{Error, Type, Value};

/// Encodes `value` as `ty`, with its own type beside it wherever `ty` says `any`.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, Error> {
    todo!()
}
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, Error> {
    todo!()
}
