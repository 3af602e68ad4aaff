//! Reading values from JSON.

use super::reader::{Reader, Token};
use super::types::read_type;
use crate::{Error, Number, ObjectType, Step, Str, Type, Value, codec, convert};

/// The reverse of [`encode`](super::encode). Absent attributes are null; those that `ty` lacks are an error.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, Error> {
    Reader::read_all(bytes, |reader| Surplus::Refuse.value(reader, ty))
}

/// Like [`decode`], but drops attributes that `ty` lacks.
pub fn decode_lenient(bytes: &[u8], ty: &Type) -> Result<Value, Error> {
    Reader::read_all(bytes, |reader| Surplus::Drop.value(reader, ty))
}

/// Decodes any JSON to objects, tuples and primitives.
pub fn decode_plain(bytes: &[u8]) -> Result<Value, Error> {
    Reader::read_all(bytes, |reader| plain(reader, None))
}

/// [`decode_plain`] as `jsondecode` does it, which allows surplus closing brackets at the end.
pub fn decode_plain_loosely(bytes: &[u8]) -> Result<Value, Error> {
    Reader::read_all(bytes, |reader| plain(reader, None).inspect(|_| reader.skip_closing_brackets()))
}

fn number(text: &str) -> Result<Value, Error> {
    Number::parse(text).map(Value::number).ok_or_else(|| Error::new("the number is out of range"))
}

/// `sibling` is the element before this one, whose type an object shares if it can.
fn plain(reader: &mut Reader<'_>, sibling: Option<&Value>) -> Result<Value, Error> {
    Ok(match reader.token()? {
        Token::Null => Value::NULL,
        Token::Bool(value) => Value::bool(value),
        Token::Number(text) => number(text)?,
        Token::String(text) => Value::string(&*text),
        Token::Array => {
            let mut items = Vec::new();
            reader.elements(|reader| plain(reader, items.last()).map(|item| items.push(item)))?;
            Value::tuple(items)
        }
        Token::Object => plain_object(reader, sibling.unwrap_or(&Value::NULL))?,
    })
}

fn plain_object(reader: &mut Reader<'_>, sibling: &Value) -> Result<Value, Error> {
    // Names are made only from the first that departs from the sibling's.
    let (mut values, mut own_names) = (Vec::with_capacity(sibling.len()), Vec::<Str>::new());
    reader.properties(|reader, name| {
        let model = if own_names.is_empty() && sibling.keys().get(values.len()).is_some_and(|next| **next == *name) {
            sibling.values().get(values.len())
        } else {
            own_names.push(crate::text::normalize(name).into());
            sibling.get_key(name).or(values.last())
        };
        plain(reader, model).map(|value| values.push(value))
    })?;
    let shared_names = &sibling.keys()[..values.len() - own_names.len()];
    if let Some(ty) = sibling.ty().as_object().filter(|ty| own_names.is_empty() && ty.len() == values.len()) {
        return Ok(Value::object_of(ty, values));
    }
    let mut entries: Vec<_> = shared_names.iter().cloned().chain(own_names).zip(values).collect();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0 && pair[0].1.ty() != pair[1].1.ty()) {
        return Err(Error::new(format!("the property {:?} occurs twice, with different types", pair[0].0)));
    }
    Ok(match sibling.ty() {
        Type::Object(ty) if ty.names().iter().eq(entries.iter().map(|(name, _)| name)) => {
            Value::object_of(ty, entries.into_iter().map(|(_, value)| value).collect())
        }
        _ => Value::object(entries),
    })
}

/// What to do with an attribute that the type lacks.
#[derive(Clone, Copy)]
enum Surplus {
    Refuse,
    Drop,
}

impl Surplus {
    fn value(self, reader: &mut Reader<'_>, ty: &Type) -> Result<Value, Error> {
        match (reader.token()?, ty) {
            (Token::Null, _) => Ok(Value::null(ty.clone())),
            (Token::String(text), Type::String) => Ok(Value::string(&*text)),
            (Token::String(text), Type::Number | Type::Bool) => convert(&Value::string(&*text), ty),
            (Token::Number(text), Type::Number) => number(text),
            (Token::Number(text), Type::String) => Ok(Value::string(text)),
            (Token::Bool(value), Type::Bool | Type::String) => convert(&Value::bool(value), ty),
            (Token::Array, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => self.sequence(reader, ty),
            (Token::Object, Type::Map(element)) => {
                let mut entries = Vec::new();
                reader.properties(|reader, key| {
                    let value = self.value(reader, element).map_err(|error| error.inside(Step::key(key)))?;
                    entries.push((key.into(), value));
                    Ok(())
                })?;
                codec::map(ty, entries)
            }
            (Token::Object, Type::Object(object)) => self.object(reader, object),
            (Token::Object, Type::Dynamic) => self.wrapped(reader),
            (_, Type::Dynamic) => Err(Error::new("an object with \"value\" and \"type\" is required")),
            _ => Err(codec::required(ty)),
        }
    }

    fn sequence(self, reader: &mut Reader<'_>, ty: &Type) -> Result<Value, Error> {
        let mut items = Vec::new();
        reader.elements(|reader| {
            let index = items.len();
            let item = self.value(reader, codec::element_at(ty, index)?);
            items.push(item.map_err(|error| error.inside(Step::Index(index)))?);
            Ok(())
        })?;
        codec::sequence(ty, items)
    }

    fn object(self, reader: &mut Reader<'_>, object: &ObjectType) -> Result<Value, Error> {
        let mut values: Vec<Value> = object.types().iter().cloned().map(Value::null).collect();
        let mut next = 0;
        reader.properties(|reader, name| match (codec::attribute_position(object, name, next), self) {
            (Some(index), _) => {
                values[index] =
                    self.value(reader, &object.types()[index]).map_err(|error| error.inside(Step::attr(name)))?;
                next = index + 1;
                Ok(())
            }
            (None, Surplus::Drop) => reader.skip(),
            (None, Surplus::Refuse) => Err(Error::new(format!("unsupported attribute {name:?}"))),
        })?;
        Ok(Value::object_of(object, values))
    }

    /// Reads `{"value":…,"type":…}`, where the value usually comes before the type that explains it.
    fn wrapped(self, reader: &mut Reader<'_>) -> Result<Value, Error> {
        let (mut value, mut ty) = (None, None);
        reader.properties(|reader, name| match name {
            "type" => read_type(reader).map(|read| ty = Some(read)),
            "value" => {
                value = Some(reader.clone());
                reader.skip()
            }
            _ => Err(Error::new(format!("invalid key {name:?} in dynamically-typed value"))),
        })?;
        match (value, ty) {
            (Some(mut reader), Some(ty)) => self.value(&mut reader, &ty),
            (_, None) => Err(Error::new("missing type in dynamically-typed value")),
            (None, _) => Err(Error::new("missing value in dynamically-typed value")),
        }
    }
}
