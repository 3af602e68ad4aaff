//! Keys that tell apart the instances of an object, and the deposed objects of an instance.

use std::fmt;

use crate::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstanceKey {
    /// The only instance of an object with neither `count` nor `for_each`.
    #[default]
    None,
    Int(i64),
    Str(Name),
}

impl InstanceKey {
    pub fn is_none(&self) -> bool {
        *self == InstanceKey::None
    }
}

/// Nothing, `[0]` or `["key"]`.
impl fmt::Display for InstanceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            InstanceKey::None => Ok(()),
            InstanceKey::Int(index) => write!(f, "[{index}]"),
            InstanceKey::Str(key) => {
                f.write_str("[\"")?;
                syntax::write_escaped(f, key)?;
                f.write_str("\"]")
            }
        }
    }
}

/// Eight hexadecimal digits that name an object left behind by `create_before_destroy`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeposedKey(pub Name);

impl From<u32> for DeposedKey {
    fn from(number: u32) -> Self {
        Self(format!("{number:08x}").into())
    }
}

impl fmt::Display for DeposedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
