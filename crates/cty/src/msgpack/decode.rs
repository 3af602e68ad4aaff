//! Reading values from msgpack.

use std::borrow::Cow;

use rmp::Marker;

use super::{IS_NULL, LOWER_BOUND, MAX_LENGTH, MAX_REFINEMENTS_SIZE, MIN_LENGTH, PREFIX, REFINED_UNKNOWN, UPPER_BOUND};
use crate::codec::text;
use crate::{Bound, Error, Number, ObjectType, Refinements, Step, Type, Value, codec, convert, json};

/// How many unknown elements the length refinements of one message may stand for before they are left unexpanded.
const EXPANSION_BUDGET: usize = 1 << 20;

pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, Error> {
    let mut reader = Reader { bytes, expansion_budget: EXPANSION_BUDGET };
    let value = reader.value(ty, 0)?;
    if reader.bytes.is_empty() { Ok(value) } else { Err(malformed()) }
}

/// A msgpack value, or the header of one.
enum Token<'a> {
    Nil,
    Bool(bool),
    Number(Number),
    Bytes(&'a [u8]),
    Array(usize),
    Map(usize),
    Extension(u8, &'a [u8]),
}

struct Reader<'a> {
    bytes: &'a [u8],
    expansion_budget: usize,
}

fn malformed() -> Error {
    Error::new("the msgpack data is cut short or malformed")
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.bytes.split_off(..count).ok_or_else(malformed)
    }

    fn unsigned(&mut self, width: usize) -> Result<u64, Error> {
        Ok(self.take(width)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn length(&mut self, width: usize) -> Result<usize, Error> {
        self.unsigned(width).map(|length| length as usize)
    }

    fn token(&mut self) -> Result<Token<'a>, Error> {
        let byte = self.unsigned(1)? as u8;
        // The markers of one family are consecutive, and each doubles the width of the one before.
        let width = |first: Marker| 1usize << (byte - first.to_u8());
        let float =
            |value: f64| Number::from_f64(value).map(Token::Number).ok_or_else(|| Error::new("NaN is not a number"));
        let sized = |reader: &mut Self, width| reader.length(width).and_then(|length| reader.take(length));
        let extension =
            |reader: &mut Self, length| Ok(Token::Extension(reader.unsigned(1)? as u8, reader.take(length)?));
        Ok(match Marker::from_u8(byte) {
            Marker::Null => Token::Nil,
            Marker::True => Token::Bool(true),
            Marker::False => Token::Bool(false),
            Marker::FixPos(value) => Token::Number(i64::from(value).into()),
            Marker::FixNeg(value) => Token::Number(i64::from(value).into()),
            Marker::U8 | Marker::U16 | Marker::U32 | Marker::U64 => {
                Token::Number(self.unsigned(width(Marker::U8))?.into())
            }
            Marker::I8 | Marker::I16 | Marker::I32 | Marker::I64 => {
                let unused = 64 - 8 * width(Marker::I8);
                Token::Number(((self.unsigned(width(Marker::I8))? << unused) as i64 >> unused).into())
            }
            Marker::F32 => float(f32::from_bits(self.unsigned(4)? as u32).into())?,
            Marker::F64 => float(f64::from_bits(self.unsigned(8)?))?,
            Marker::FixStr(length) => Token::Bytes(self.take(length.into())?),
            Marker::Str8 | Marker::Str16 | Marker::Str32 => Token::Bytes(sized(self, width(Marker::Str8))?),
            Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => Token::Bytes(sized(self, width(Marker::Bin8))?),
            Marker::FixArray(length) => Token::Array(length.into()),
            Marker::Array16 | Marker::Array32 => Token::Array(self.length(2 * width(Marker::Array16))?),
            Marker::FixMap(length) => Token::Map(length.into()),
            Marker::Map16 | Marker::Map32 => Token::Map(self.length(2 * width(Marker::Map16))?),
            Marker::FixExt1 | Marker::FixExt2 | Marker::FixExt4 | Marker::FixExt8 | Marker::FixExt16 => {
                return extension(self, width(Marker::FixExt1));
            }
            Marker::Ext8 | Marker::Ext16 | Marker::Ext32 => {
                return self.length(width(Marker::Ext8)).and_then(|length| extension(self, length));
            }
            Marker::Reserved => return Err(malformed()),
        })
    }

    fn skip(&mut self) -> Result<(), Error> {
        let mut pending = 1usize;
        while pending > 0 {
            pending = (pending - 1).saturating_add(match self.token()? {
                Token::Array(length) => length,
                Token::Map(length) => length.saturating_mul(2),
                _ => 0,
            });
        }
        Ok(())
    }

    fn key(&mut self) -> Result<Cow<'a, str>, Error> {
        if let Token::Bytes(bytes) = self.token()? { Ok(text(bytes)) } else { Err(Error::new("keys must be strings")) }
    }

    fn value(&mut self, ty: &Type, depth: usize) -> Result<Value, Error> {
        match (self.token()?, ty) {
            (Token::Nil, _) => Ok(Value::null(ty.clone())),
            (Token::Extension(_, [] | [_]), _) => Ok(Value::unknown(ty.clone())),
            (Token::Extension(REFINED_UNKNOWN, bytes), _) if bytes.len() <= MAX_REFINEMENTS_SIZE => {
                self.refined(bytes, ty)
            }
            (Token::Extension(..), _) => Err(Error::new("unsupported msgpack extension")),
            (Token::Bool(value), Type::Bool) => Ok(Value::bool(value)),
            (Token::Number(number), Type::Number) => Ok(Value::number(number)),
            (Token::Bytes(bytes), Type::String | Type::Number) => convert(&Value::string(&*text(bytes)), ty),
            (Token::Array(2), Type::Dynamic) => match self.token()? {
                Token::Bytes(description) => self.value(&json::decode_type(description)?, codec::deeper(depth)?),
                _ => Err(Error::new("missing type in dynamically-typed value")),
            },
            (Token::Array(length), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                let (mut items, depth) = (Vec::with_capacity(length.min(256)), codec::deeper(depth)?);
                for index in 0..length {
                    let item = self.value(codec::element_at(ty, index)?, depth);
                    items.push(item.map_err(|error| error.inside(Step::Index(index)))?);
                }
                codec::sequence(ty, items)
            }
            (Token::Map(length), Type::Map(element)) => {
                let (mut entries, depth) = (Vec::with_capacity(length.min(256)), codec::deeper(depth)?);
                for _ in 0..length {
                    let key = self.key()?;
                    let value = self.value(element, depth).map_err(|error| error.inside(Step::key(&*key)))?;
                    entries.push((key.into(), value));
                }
                codec::map(ty, entries)
            }
            (Token::Map(length), Type::Object(object)) => self.object(object, length, codec::deeper(depth)?),
            _ => Err(codec::required(ty)),
        }
    }

    fn object(&mut self, object: &ObjectType, length: usize, depth: usize) -> Result<Value, Error> {
        if length != object.len() {
            return Err(Error::new(format!("an object with {} attributes is required ({length} given)", object.len())));
        }
        let mut values = vec![None; length];
        for expected in 0..length {
            let name = self.key()?;
            let index = codec::attribute_position(object, &name, expected);
            let index = index.ok_or_else(|| Error::new(format!("unsupported attribute {name:?}")))?;
            let value = self.value(&object.types()[index], depth).map_err(|error| error.inside(Step::attr(&*name)))?;
            values[index] = Some(value);
        }
        let values =
            values.into_iter().collect::<Option<_>>().ok_or_else(|| Error::new("an attribute occurs twice"))?;
        Ok(Value::object_of(object, values))
    }

    fn number(&mut self) -> Result<Number, Error> {
        match self.token()? {
            Token::Number(number) => Ok(number),
            Token::Bytes(bytes) => Number::parse(&text(bytes)).ok_or_else(malformed),
            _ => Err(malformed()),
        }
    }

    fn bool(&mut self) -> Result<bool, Error> {
        if let Token::Bool(value) = self.token()? { Ok(value) } else { Err(malformed()) }
    }

    fn bound(&mut self) -> Result<Bound, Error> {
        let Token::Array(2) = self.token()? else { return Err(malformed()) };
        Ok(Bound { number: self.number()?, inclusive: self.bool()? })
    }

    fn refined(&mut self, bytes: &[u8], ty: &Type) -> Result<Value, Error> {
        let mut reader = Reader { bytes, expansion_budget: 0 };
        let Token::Map(count) = reader.token()? else { return Err(malformed()) };
        let mut refinements = Refinements::NONE;
        for _ in 0..count {
            match reader.number()?.to_i64().and_then(|key| u8::try_from(key).ok()) {
                Some(IS_NULL) if reader.bool()? => return Ok(Value::null(ty.clone())),
                Some(IS_NULL) => refinements.not_null = true,
                Some(PREFIX) => refinements.prefix = crate::text::normalize(&reader.key()?).into_owned(),
                Some(LOWER_BOUND) => refinements.lower = Some(reader.bound()?),
                Some(UPPER_BOUND) => refinements.upper = Some(reader.bound()?),
                Some(MIN_LENGTH) => refinements.min_length = reader.number()?.to_usize().ok_or_else(malformed)?,
                Some(MAX_LENGTH) => refinements.max_length = Some(reader.number()?.to_usize().ok_or_else(malformed)?),
                _ => reader.skip()?,
            }
        }
        match self.expansion_budget.checked_sub(refinements.min_length) {
            Some(left) => self.expansion_budget = left,
            None => refinements.max_length = None,
        }
        Ok(Value::unknown(ty.clone()).refine(refinements))
    }
}
