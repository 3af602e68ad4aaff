//! Gives computed attributes the values that a test supplies, or made-up ones.

use cty::{Error, Step, Type, Value};
use lang::schema::{Attribute, Block, Nesting};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    /// What is null becomes unknown, unless a value is given.
    Plan,
    /// What is unknown gets its value.
    Apply,
    /// What is null gets its value.
    Read,
}

/// Fills the computed attributes of an object that the configuration has left open. Other given values are ignored.
pub(super) fn fill(block: &Block, object: &Value, given: Option<&Value>, moment: Moment) -> Result<Value, Error> {
    if object.is_null() || object.is_unknown() {
        return Ok(object.clone());
    }
    if given.is_some_and(|given| !given.is_null() && !given.ty().is_mapping()) {
        return Err(Error::new("an object is required, which then serves for every block of this type"));
    }
    let members = object.entries().map(|(name, value)| {
        let given = given.and_then(|given| given.get_key(name));
        let filled = match (block.attributes.get(name), block.blocks.get(name)) {
            (Some(attribute), _) => fill_attribute(attribute, value, given, moment),
            (_, Some(nested)) => fill_each(&nested.block, nested.nesting, value, given, moment),
            _ => Ok(value.clone()),
        };
        filled.map_err(|error| error.inside(Step::Attr(name.clone())))
    });
    Ok(object.with_values(members.collect::<Result<_, _>>()?))
}

fn fill_attribute(attribute: &Attribute, value: &Value, given: Option<&Value>, moment: Moment) -> Result<Value, Error> {
    let is_open = attribute.computed && if moment == Moment::Apply { value.is_unknown() } else { value.is_null() };
    match (&attribute.nested, given) {
        (Some(nested), _) if !is_open => {
            fill_each(&nested.object, nested.nesting, value, given.filter(|given| given.ty().is_object()), moment)
        }
        _ if !is_open => Ok(value.clone()),
        (_, None) if moment == Moment::Plan => Ok(Value::unknown(attribute.ty.clone())),
        // One object is meant for every element, of which there are none.
        (Some(nested), Some(given))
            if given.ty().is_object() && matches!(nested.nesting, Nesting::List | Nesting::Set) =>
        {
            Ok(invent(&attribute.ty))
        }
        _ => complete(&attribute.ty, given),
    }
}

fn fill_each(
    block: &Block,
    nesting: Nesting,
    value: &Value,
    given: Option<&Value>,
    moment: Moment,
) -> Result<Value, Error> {
    match nesting {
        Nesting::Single | Nesting::Group => fill(block, value, given, moment),
        _ if value.values().is_empty() => Ok(value.clone()),
        _ => {
            let elements = value.values().iter().map(|element| fill(block, element, given, moment));
            Ok(value.with_values(elements.collect::<Result<_, _>>()?))
        }
    }
}

/// The given value in this type, with whatever its objects lack made up.
fn complete(ty: &Type, given: Option<&Value>) -> Result<Value, Error> {
    let Some(given) = given else { return Ok(invent(ty)) };
    let completed = match (ty, ty.element_type()) {
        _ if given.is_null() || given.is_unknown() => given.clone(),
        (Type::Object(attributes), _) if given.ty().is_mapping() => {
            let members = attributes.iter().map(|(name, ty)| {
                let member = complete(ty, given.get_key(name)).map_err(|error| error.inside(Step::Attr(name.clone())));
                Ok((name.clone(), member?))
            });
            Value::object(members.collect::<Result<Vec<_>, Error>>()?)
        }
        (_, Some(element)) if given.is_container() => {
            let items: Vec<_> =
                given.values().iter().map(|item| complete(element, Some(item))).collect::<Result<_, _>>()?;
            if given.ty().is_mapping() {
                Value::object(given.keys().iter().cloned().zip(items))
            } else {
                Value::tuple(items)
            }
        }
        _ => given.clone(),
    };
    cty::convert(&completed, ty)
}

fn invent(ty: &Type) -> Value {
    const CHARACTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789";
    match ty {
        Type::String => {
            let text: String = (0..8).map(|_| char::from(CHARACTERS[rand::random_range(..CHARACTERS.len())])).collect();
            Value::string(text)
        }
        Type::Number => Value::number(0_i64),
        Type::Bool => Value::bool(false),
        Type::List(element) => Value::list((**element).clone(), []),
        Type::Set(element) => Value::set((**element).clone(), []),
        Type::Map(element) => Value::empty_map((**element).clone()),
        Type::Object(attributes) => Value::object(attributes.iter().map(|(name, ty)| (name.clone(), invent(ty)))),
        Type::Tuple(elements) => Value::tuple(elements.iter().map(invent)),
        Type::Dynamic => Value::null(Type::Dynamic),
    }
}
