//! Gives computed attributes the values that a test supplies, or made-up ones.

use cty::{Error, Step, Type, Value};
use lang::schema::{Attribute, Block, Nesting};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    /// What is null becomes unknown.
    Plan,
    /// What is unknown gets its value.
    Apply,
    /// What is null gets its value.
    Read,
}

pub(super) struct Filler {
    moment: Moment,
    random: StdRng,
}

impl Filler {
    /// The same seed makes up the same values, so that an apply agrees with its plan.
    pub(super) fn new(moment: Moment, seed: u64) -> Self {
        Self { moment, random: StdRng::seed_from_u64(seed) }
    }

    /// Fills the computed attributes of an object that the configuration has left open. Other given values are ignored.
    pub(super) fn fill(&mut self, block: &Block, object: &Value, given: Option<&Value>) -> Result<Value, Error> {
        if object.is_null() || object.is_unknown() {
            return Ok(object.clone());
        }
        if given.is_some_and(|given| !given.is_null() && !given.ty().is_mapping()) {
            return Err(Error::new("an object is required, which then serves for every block of this type"));
        }
        let members = object.entries().map(|(name, value)| {
            let given = given.and_then(|given| given.get_key(name));
            let filled = match (block.attributes.get(name), block.blocks.get(name)) {
                (Some(attribute), _) => self.fill_attribute(attribute, value, given),
                (_, Some(nested)) => self.fill_each(&nested.block, nested.nesting, value, given),
                _ => Ok(value.clone()),
            };
            filled.map_err(|error| error.inside(Step::Attr(name.clone())))
        });
        Ok(object.with_values(members.collect::<Result<_, _>>()?))
    }

    fn fill_attribute(&mut self, attribute: &Attribute, value: &Value, given: Option<&Value>) -> Result<Value, Error> {
        let is_open =
            attribute.computed && if self.moment == Moment::Apply { value.is_unknown() } else { value.is_null() };
        match (&attribute.nested, given) {
            (Some(nested), _) if !is_open => {
                self.fill_each(&nested.object, nested.nesting, value, given.filter(|given| given.ty().is_object()))
            }
            _ if !is_open => Ok(value.clone()),
            (_, None) if self.moment == Moment::Plan => Ok(Value::unknown(attribute.ty.clone())),
            // One object is meant for every element, of which there are none.
            (Some(nested), Some(given))
                if given.ty().is_object() && matches!(nested.nesting, Nesting::List | Nesting::Set) =>
            {
                Ok(self.invent(&attribute.ty))
            }
            _ => self.complete(&attribute.ty, given),
        }
    }

    fn fill_each(
        &mut self,
        block: &Block,
        nesting: Nesting,
        value: &Value,
        given: Option<&Value>,
    ) -> Result<Value, Error> {
        match nesting {
            Nesting::Single | Nesting::Group => self.fill(block, value, given),
            _ if value.values().is_empty() => Ok(value.clone()),
            _ => {
                let elements = value.values().iter().map(|element| self.fill(block, element, given));
                Ok(value.with_values(elements.collect::<Result<_, _>>()?))
            }
        }
    }

    /// The given value in this type, with whatever its objects lack made up.
    fn complete(&mut self, ty: &Type, given: Option<&Value>) -> Result<Value, Error> {
        let Some(given) = given else { return Ok(self.invent(ty)) };
        let completed = match (ty, ty.element_type()) {
            _ if given.is_null() || given.is_unknown() => given.clone(),
            (Type::Object(attributes), _) if given.ty().is_mapping() => {
                let members = attributes.iter().map(|(name, ty)| {
                    let member =
                        self.complete(ty, given.get_key(name)).map_err(|error| error.inside(Step::Attr(name.clone())));
                    Ok((name.clone(), member?))
                });
                Value::object(members.collect::<Result<Vec<_>, Error>>()?)
            }
            (_, Some(element)) if given.is_container() => {
                let items: Vec<_> =
                    given.values().iter().map(|item| self.complete(element, Some(item))).collect::<Result<_, _>>()?;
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

    fn invent(&mut self, ty: &Type) -> Value {
        const CHARACTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789";
        match ty {
            Type::String => {
                let text: String =
                    (0..8).map(|_| char::from(CHARACTERS[self.random.random_range(..CHARACTERS.len())])).collect();
                Value::string(text)
            }
            Type::Number => Value::number(0_i64),
            Type::Bool => Value::bool(false),
            Type::List(element) => Value::list((**element).clone(), []),
            Type::Set(element) => Value::set((**element).clone(), []),
            Type::Map(element) => Value::empty_map((**element).clone()),
            Type::Object(attributes) => {
                Value::object(attributes.iter().map(|(name, ty)| (name.clone(), self.invent(ty))))
            }
            Type::Tuple(elements) => Value::tuple(elements.iter().map(|ty| self.invent(ty))),
            Type::Dynamic => Value::null(Type::Dynamic),
        }
    }
}
