//! Attributes as Terraform 0.11 kept them: a text for each leaf, under a key such as `rules.0.port`.
//!
//! The length of a list or a set is under `NAME.#`, and that of a map under `NAME.%`. A set's elements are under hashes.

use std::collections::{BTreeMap, BTreeSet};

use cty::{Error, Step, Type, Value};

type Flat = BTreeMap<String, String>;

/// An element needs no key of its own, so a damaged length could otherwise ask for any amount of memory.
const MOST_EMPTY_ELEMENTS: usize = 1000;

/// The value whose key is `prefix` without its closing dot. Keys that the type lacks are passed over.
pub(crate) fn decode(flat: &Flat, prefix: &str, ty: &Type) -> Result<Value, Error> {
    let inner = |name: &str, ty| decode(flat, &format!("{prefix}{name}."), ty);
    let length = flat.get(&format!("{prefix}{}", if ty.is_map() { '%' } else { '#' }));
    Ok(match (ty, length) {
        (Type::Object(object), _) => {
            let attribute =
                |(name, ty): (&cty::Str, _)| inner(name, ty).map_err(|error| error.inside(Step::attr(name.clone())));
            Value::object_of(object, object.iter().map(attribute).collect::<Result<_, _>>()?)
        }
        (Type::String | Type::Number | Type::Bool, _) => match prefix.strip_suffix('.').and_then(|key| flat.get(key)) {
            Some(text) => cty::convert(&Value::string(text.as_str()), ty)?,
            None => Value::null(ty.clone()),
        },
        (Type::List(element), Some(length)) => {
            let length =
                length.parse().ok().filter(|&length| length <= names(flat, prefix).len() + MOST_EMPTY_ELEMENTS);
            let indices = 0..length.ok_or_else(|| Error::new("the list's length does not fit its elements"))?;
            let items = indices.map(|index: usize| inner(&index.to_string(), element));
            Value::list((**element).clone(), items.collect::<Result<Vec<_>, _>>()?)
        }
        (Type::Set(element), Some(_)) => {
            let items = names(flat, prefix).into_iter().map(|hash| inner(hash, element));
            Value::set((**element).clone(), items.collect::<Result<Vec<_>, _>>()?)
        }
        (Type::Map(element), Some(_)) => {
            // The key of a primitive may have dots of its own.
            let keys = if element.is_primitive() { under(flat, prefix).collect() } else { names(flat, prefix) };
            let entries = keys.into_iter().map(|key| Ok((key, inner(key, element)?)));
            Value::map((**element).clone(), entries.collect::<Result<Vec<_>, Error>>()?)
        }
        (Type::Tuple(_), Some(_)) => return Err(Error::new("only its provider can read a tuple in this form")),
        _ => Value::null(ty.clone()),
    })
}

/// Before format 3 a map's length was under `#` too, so only its keys show what it is. An empty collection is left out.
pub(crate) fn with_maps_told_apart(flat: &Flat) -> Flat {
    let renamed = |key: &String| {
        let Some(prefix) = key.strip_suffix('#').filter(|prefix| prefix.ends_with('.')) else {
            return Some(key.clone());
        };
        let names = names(flat, prefix);
        let is_map = names.iter().any(|name| name.parse::<i64>().is_err());
        (!names.is_empty()).then(|| if is_map { format!("{prefix}%") } else { key.clone() })
    };
    flat.iter().filter_map(|(key, text)| Some((renamed(key)?, text.clone()))).collect()
}

/// The rest of each key in a collection, other than its length.
fn under<'a>(flat: &'a Flat, prefix: &str) -> impl Iterator<Item = &'a str> {
    let rests = flat.range(prefix.to_owned()..).map_while(move |(key, _)| key.strip_prefix(prefix));
    rests.filter(|rest| !matches!(*rest, "#" | "%"))
}

/// What a collection calls its elements.
fn names<'a>(flat: &'a Flat, prefix: &str) -> BTreeSet<&'a str> {
    under(flat, prefix).filter_map(|rest| rest.split('.').next()).collect()
}
