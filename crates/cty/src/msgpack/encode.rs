//! Writing values as msgpack.

use rmp::encode::{self as write, ByteBuf};

use super::{IS_NULL, LOWER_BOUND, MAX_LENGTH, MAX_REFINEMENTS_SIZE, MIN_LENGTH, PREFIX, REFINED_UNKNOWN, UPPER_BOUND};
use crate::{Error, Number, Refinements, Type, Value, View, codec, json, text};

const MAX_PREFIX_SIZE: usize = 256;

/// Encodes `value` as `ty`, with its own type beside it wherever `ty` says `any`.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, Error> {
    let mut out = ByteBuf::with_capacity(128);
    write_value(&mut out, &*codec::conforming(value, ty)?, ty)?;
    Ok(out.into_vec())
}

// Writes to a `ByteBuf` cannot fail, so their results are dropped throughout.
fn write_value(out: &mut ByteBuf, value: &Value, ty: &Type) -> Result<(), Error> {
    if ty.is_dynamic() && !value.ty().is_dynamic() {
        let _ = write::write_array_len(out, 2);
        let _ = write::write_bin(out, json::encode_type(value.ty()).as_bytes());
        return write_value(out, value, value.ty());
    }
    match value.view() {
        View::Unknown => write_unknown(out, value.refinements()),
        View::Null => _ = write::write_nil(out),
        View::Bool(value) => _ = write::write_bool(out, value),
        View::Number(number) => write_number(out, number),
        View::String(text) => _ = write::write_str(out, text),
        _ => {
            let (length, keys) = (value.len() as u32, value.keys());
            let _ = if value.ty().is_mapping() {
                write::write_map_len(out, length)
            } else {
                write::write_array_len(out, length)
            };
            codec::write_members(value, ty, |index, item, ty| {
                if let Some(key) = keys.get(index) {
                    let _ = write::write_str(out, key);
                }
                write_value(out, item, ty)
            })?;
        }
    }
    Ok(())
}

fn write_number(out: &mut ByteBuf, number: &Number) {
    if let Some(integer) = number.to_i64() {
        let _ = write::write_sint(out, integer);
    } else if !number.is_integer() && Number::from_f64(number.to_f64()).is_some_and(|near| near.compare(number).is_eq())
    {
        let _ = write::write_f64(out, number.to_f64());
    } else {
        let _ = write::write_str(out, &number.to_string());
    }
}

fn write_unknown(out: &mut ByteBuf, refinements: &Refinements) {
    let encoded = if refinements.is_empty() { Vec::new() } else { encode_refinements(refinements) };
    if (2..=MAX_REFINEMENTS_SIZE).contains(&encoded.len()) {
        let _ = write::write_ext_meta(out, encoded.len() as u32, REFINED_UNKNOWN as i8);
        out.as_mut_vec().extend(encoded);
    } else {
        out.as_mut_vec().extend([0xd4, 0, 0]);
    }
}

fn encode_refinements(refinements: &Refinements) -> Vec<u8> {
    // The first byte is the header of a small map, whose low bits count its entries.
    let mut out = ByteBuf::from_vec(vec![0x80]);
    let start_entry = |out: &mut ByteBuf, key: u8| {
        out.as_mut_vec()[0] += 1;
        out.as_mut_vec().push(key);
    };
    if refinements.not_null {
        start_entry(&mut out, IS_NULL);
        let _ = write::write_bool(&mut out, false);
    }
    let prefix = match refinements.prefix.as_str() {
        long if long.len() > MAX_PREFIX_SIZE => {
            text::stable_prefix(&long[..long.floor_char_boundary(MAX_PREFIX_SIZE - 1)])
        }
        short => short,
    };
    if !prefix.is_empty() {
        start_entry(&mut out, PREFIX);
        let _ = write::write_str(&mut out, prefix);
    }
    for (key, bound) in [(LOWER_BOUND, &refinements.lower), (UPPER_BOUND, &refinements.upper)] {
        let Some(bound) = bound else { continue };
        start_entry(&mut out, key);
        let _ = write::write_array_len(&mut out, 2);
        write_number(&mut out, &bound.number);
        let _ = write::write_bool(&mut out, bound.inclusive);
    }
    let min_length = Some(refinements.min_length).filter(|&length| length > 0);
    for (key, length) in [(MIN_LENGTH, min_length), (MAX_LENGTH, refinements.max_length)] {
        let Some(length) = length else { continue };
        start_entry(&mut out, key);
        let _ = write::write_uint(&mut out, length as u64);
    }
    out.into_vec()
}
