//! Types as JSON.

use super::reader::{Reader, Token};
use super::{into_text, write_string};
use crate::{Error, ObjectType, Str, Type};

/// A type as `"string"` or `["list","bool"]`.
pub fn encode_type(ty: &Type) -> String {
    let mut out = Vec::new();
    write_type(&mut out, ty);
    into_text(out)
}

/// [`encode_type`], appending to `out`.
pub(super) fn write_type(out: &mut Vec<u8>, ty: &Type) {
    if ty.is_dynamic() || ty.is_primitive() {
        return write_string(out, if ty.is_dynamic() { "dynamic" } else { ty.keyword() });
    }
    out.push(b'[');
    write_string(out, ty.keyword());
    out.push(b',');
    match ty {
        Type::Object(object) => {
            write_separated(out, *b"{}", object.iter(), |out, (name, ty)| {
                write_string(out, name);
                out.push(b':');
                write_type(out, ty);
            });
            let mut optional = (0..object.len()).filter(|&index| object.is_optional_at(index)).peekable();
            if optional.peek().is_some() {
                out.push(b',');
                write_separated(out, *b"[]", optional, |out, index| write_string(out, &object.names()[index]));
            }
        }
        Type::Tuple(elements) => write_separated(out, *b"[]", elements.iter(), write_type),
        _ => ty.members().iter().for_each(|element| write_type(out, element)),
    }
    out.push(b']');
}

fn write_separated<T>(
    out: &mut Vec<u8>,
    brackets: [u8; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(brackets[0]);
    for (index, item) in items.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(brackets[1]);
}

pub fn decode_type(bytes: &[u8]) -> Result<Type, Error> {
    Reader::read_all(bytes, read_type)
}

fn invalid() -> Error {
    Error::new("invalid type description")
}

pub(super) fn read_type(reader: &mut Reader<'_>) -> Result<Type, Error> {
    match reader.token()? {
        Token::String(name) => match &*name {
            "string" => Ok(Type::String),
            "number" => Ok(Type::Number),
            "bool" => Ok(Type::Bool),
            "dynamic" => Ok(Type::Dynamic),
            _ => Err(Error::new(format!("invalid primitive type name {name:?}"))),
        },
        Token::Array => {
            let (mut kind, mut ty) = (None, None);
            reader.elements(|reader| {
                match (&kind, ty.take()) {
                    (None, _) => kind = Some(read_name(reader)?),
                    (Some(kind), None) => ty = Some(read_members(reader, kind)?),
                    (_, Some(Type::Object(object))) => ty = Some(read_optional(reader, &object)?),
                    _ => return Err(invalid()),
                }
                Ok(())
            })?;
            ty.ok_or_else(invalid)
        }
        _ => Err(invalid()),
    }
}

fn read_name(reader: &mut Reader<'_>) -> Result<Str, Error> {
    if let Token::String(name) = reader.token()? { Ok(name.into()) } else { Err(invalid()) }
}

fn read_array<T>(reader: &mut Reader<'_>, read: fn(&mut Reader<'_>) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    match reader.token()? {
        Token::Array => reader.elements(|reader| read(reader).map(|item| items.push(item)))?,
        // Go writes an empty slice that was never allocated as null.
        Token::Null => {}
        _ => return Err(invalid()),
    }
    Ok(items)
}

fn read_members(reader: &mut Reader<'_>, kind: &str) -> Result<Type, Error> {
    match kind {
        "list" => read_type(reader).map(Type::list),
        "set" => read_type(reader).map(Type::set),
        "map" => read_type(reader).map(Type::map),
        "tuple" => read_array(reader, read_type).map(Type::tuple),
        "object" => {
            let mut attributes: Vec<(Str, Type)> = Vec::new();
            match reader.token()? {
                Token::Object => {
                    reader.properties(|reader, name| read_type(reader).map(|ty| attributes.push((name.into(), ty))))?
                }
                Token::Null => {}
                _ => return Err(invalid()),
            }
            Ok(Type::object(attributes))
        }
        _ => Err(Error::new(format!("invalid complex type kind name {kind:?}"))),
    }
}

fn read_optional(reader: &mut Reader<'_>, object: &ObjectType) -> Result<Type, Error> {
    let mut optional = vec![false; object.len()];
    for name in read_array(reader, read_name)? {
        optional[object.position(&name).ok_or_else(invalid)?] = true;
    }
    let attributes = object.iter().zip(optional).map(|((name, ty), optional)| (name.clone(), ty.clone(), optional));
    Ok(Type::Object(ObjectType::with_optional(attributes)))
}
