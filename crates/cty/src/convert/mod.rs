//! Conversion between types, and unification.
//!
//! A conversion is first judged on types alone, and only then applied, so an empty or unknown value fails just as a
//! full one would.

mod apply;
mod mismatch;
mod unify;

use mismatch::{Keys, mismatch_message, without_secret_keys};

use crate::{Error, Type, Value};

/// Which conversions may be used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Those that succeed for every value.
    Safe,
    /// Also those that depend on the value, such as string to number.
    Fallible,
}

/// Converts as the language does for arguments and variables, keeping marks. Absent optional attributes become null.
///
/// An error names no key of a sensitive or ephemeral map.
pub fn convert(value: &Value, to: &Type) -> Result<Value, Error> {
    if can_convert(value.ty(), to) {
        apply::apply(value, to).map_err(|error| without_secret_keys(error, value, to))
    } else {
        Err(Error::new(mismatch_message(value.ty(), to, Keys::of(value))))
    }
}

/// Whether some values of `from` convert to `to`.
pub fn can_convert(from: &Type, to: &Type) -> bool {
    Mode::Fallible.allows(from, to)
}

/// The type that values of all `types` may convert to, as for the arms of `?:`. Follow it with [`convert`].
pub fn unify(types: &[Type]) -> Option<Type> {
    Mode::Fallible.unify(types)
}

impl Mode {
    fn allows(self, from: &Type, to: &Type) -> bool {
        let fallible = self == Mode::Fallible;
        match (from, to) {
            _ if to.is_dynamic() || from == to => true,
            (Type::Number | Type::Bool, Type::String) => true,
            (Type::Dynamic, _) | (Type::String, Type::Number | Type::Bool) => fallible,
            (Type::Object(from), Type::Object(to)) => to.iter().enumerate().all(|(index, (name, to_attribute))| {
                from.get(name).map_or(to.is_optional_at(index), |from| self.allows(from, to_attribute))
            }),
            (Type::Tuple(from), Type::Tuple(to)) => {
                from.len() == to.len() && from.iter().zip(to.iter()).all(|(from, to)| self.allows(from, to))
            }
            (Type::List(from), Type::Set(to)) => fallible && self.allows(from, to),
            (Type::List(from) | Type::Set(from), Type::List(to) | Type::Set(to)) | (Type::Map(from), Type::Map(to)) => {
                self.allows(from, to)
            }
            (Type::Tuple(_), Type::List(to) | Type::Set(to)) | (Type::Object(_), Type::Map(to)) => {
                self.element_for(from, to).is_some_and(|to| from.members().iter().all(|from| self.allows(from, &to)))
            }
            (Type::Map(from), Type::Object(to)) => {
                let mut attributes = to.types().iter().enumerate();
                fallible
                    && attributes.all(|(index, attribute)| to.is_optional_at(index) || self.allows(from, attribute))
            }
            _ => false,
        }
    }

    /// What the members of a tuple or object convert to on their way into a collection of `element`.
    fn element_for(self, structure: &Type, element: &Type) -> Option<Type> {
        let members = structure.members();
        if !element.is_dynamic() || members.is_empty() {
            return Some(element.clone());
        }
        let unified = self.unify(members)?;
        (structure.is_object() || !unified.is_dynamic() || members.iter().all(Type::is_dynamic)).then_some(unified)
    }
}
