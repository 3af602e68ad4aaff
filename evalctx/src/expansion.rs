//! The instances that `count`, `for_each` and `enabled` declare.

use addrs::InstanceKey;
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Span};
use lang::Subject;

/// The most instances that one block may have, over all instances of its module.
pub const MAX_INSTANCES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub enum Expansion {
    Single,
    Count(usize),
    /// A known map or object.
    ForEach(Value),
    /// `enabled` is false.
    Absent,
    /// Any key may turn out to be declared, so none has a position and none is an orphan.
    Unknown,
}

/// Whether the configuration asks for an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Declared,
    Undeclared,
    Unknown,
}

/// What `count` and `each` mean within one instance.
#[derive(Clone, Debug, Default)]
pub enum Repetition {
    #[default]
    None,
    Count {
        index: Value,
    },
    Each {
        key: Value,
        /// Absent for an instance that is known only from state.
        value: Option<Value>,
    },
}

impl Repetition {
    /// The value of `count.index`, `each.key` or `each.value`, if it has one here.
    pub fn value(&self, subject: &Subject) -> Option<&Value> {
        match (subject, self) {
            (Subject::CountIndex, Repetition::Count { index }) => Some(index),
            (Subject::EachKey, Repetition::Each { key, .. }) => Some(key),
            (Subject::EachValue, Repetition::Each { value, .. }) => value.as_ref(),
            _ => None,
        }
    }

    pub fn of_key(key: &InstanceKey) -> Self {
        match key {
            InstanceKey::None => Repetition::None,
            InstanceKey::Int(index) => Repetition::Count { index: Value::number(*index) },
            InstanceKey::Str(key) => Repetition::Each { key: Value::string(key.clone()), value: None },
        }
    }
}

impl Expansion {
    /// Checks the value of `count`. `None` means that it is not known yet.
    pub fn of_count(value: &Value, span: &Span) -> Result<Option<Self>, Diagnostic> {
        let invalid = |detail: &str| Diagnostic::error("Invalid count argument").detail(detail).at(span);
        let number = cty::convert(value, &Type::Number).map_err(|error| {
            Diagnostic::error("Incorrect value type").detail(format!("\"count\" does not fit: {error}.")).at(span)
        })?;
        if number.is_ephemeral() {
            return Err(invalid("The number of instances is stored, so it cannot come from an ephemeral value."));
        }
        if number.is_unknown() {
            return Ok(None);
        }
        let number = number.as_number().ok_or_else(|| invalid("\"count\" is null. Use 0 for no instances."))?;
        if !number.is_integer() || number.is_negative() {
            return Err(invalid("\"count\" must be a whole number, and not negative."));
        }
        let count = number.to_usize().filter(|&count| count <= MAX_INSTANCES);
        count.map(|count| Some(Expansion::Count(count))).ok_or_else(|| Self::too_many(span))
    }

    /// Checks the value of `for_each`. `None` means that its keys are not known yet.
    pub fn of_for_each(value: &Value, span: &Span) -> Result<Option<Self>, Diagnostic> {
        let invalid = |detail: String| Diagnostic::error("Invalid for_each argument").detail(detail).at(span);
        let invalid_set = |detail: &str| Diagnostic::error("Invalid for_each set argument").detail(detail).at(span);
        let ty = value.ty();
        if value.marks().has(&Marks::SECRET) {
            let kind = if value.is_sensitive() { "a sensitive" } else { "an ephemeral" };
            return Err(invalid(format!("Instance keys are shown and stored, so they cannot come from {kind} value.")));
        }
        if value.is_null() {
            return Err(invalid("\"for_each\" is null. Use an empty map or set for no instances.".into()));
        }
        if !(ty.is_mapping() || ty.is_set() || ty.is_dynamic()) {
            let remedy = if ty.is_sequence() { " Convert it with toset()." } else { "" };
            let found = ty.friendly_name();
            return Err(invalid(format!("\"for_each\" takes a map or a set of strings, not a {found}.{remedy}")));
        }
        if value.is_unknown() || (ty.is_set() && !value.is_wholly_known()) {
            return Ok(None);
        }
        if value.len() > MAX_INSTANCES {
            return Err(Self::too_many(span));
        }
        if !ty.is_set() {
            return Ok(Some(Expansion::ForEach(value.unmarked().clone())));
        }
        if !value.is_empty() && ty.element_type() != Some(&Type::String) {
            return Err(invalid_set("A set in \"for_each\" must hold strings. Use a map to give other values keys."));
        }
        let entries = value.elements().iter().map(|element| Some((element.as_shared_str()?.clone(), element.clone())));
        let entries: Vec<_> = entries.collect::<Option<_>>().ok_or_else(|| invalid_set("The set holds a null."))?;
        Ok(Some(Expansion::ForEach(Value::map(Type::String, entries))))
    }

    /// Checks the value of `enabled`. `None` means that it is not known yet.
    pub fn of_enabled(value: &Value, span: &Span) -> Result<Option<Self>, Diagnostic> {
        let invalid = |detail: &str| Diagnostic::error("Invalid enabled argument").detail(detail).at(span);
        if value.marks().has(&Marks::SECRET) {
            return Err(invalid("Whether an object exists is shown and stored, so no secret can decide it."));
        }
        let switch = cty::convert(value, &Type::Bool).map_err(|_| invalid("\"enabled\" must be true or false."))?;
        match switch.as_bool() {
            Some(is_enabled) => Ok(Some(if is_enabled { Expansion::Single } else { Expansion::Absent })),
            None if switch.is_unknown() => Ok(None),
            None => Err(invalid("\"enabled\" is null. Use false for no instance.")),
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Expansion::Unknown)
    }

    pub fn presence(&self, key: &InstanceKey) -> Presence {
        match self.position(key) {
            Some(_) => Presence::Declared,
            None if self.is_unknown() => Presence::Unknown,
            None => Presence::Undeclared,
        }
    }

    pub fn too_many(span: &Span) -> Diagnostic {
        let detail = format!("One block may have at most {MAX_INSTANCES} instances, in all instances of its module.");
        Diagnostic::error("Too many instances").detail(detail).at(span)
    }

    /// The positions of the instances, which are in the order of their keys.
    pub fn positions(&self) -> std::ops::Range<usize> {
        match self {
            Expansion::Single => 0..1,
            Expansion::Count(count) => 0..*count,
            Expansion::ForEach(map) => 0..map.len(),
            Expansion::Absent | Expansion::Unknown => 0..0,
        }
    }

    pub fn key(&self, position: usize) -> InstanceKey {
        match self {
            Expansion::Single | Expansion::Absent | Expansion::Unknown => InstanceKey::None,
            Expansion::Count(_) => InstanceKey::Int(position as i64),
            Expansion::ForEach(map) => InstanceKey::Str(map.keys()[position].clone()),
        }
    }

    pub fn position(&self, key: &InstanceKey) -> Option<usize> {
        match (self, key) {
            (Expansion::Single, InstanceKey::None) => Some(0),
            (Expansion::Count(count), InstanceKey::Int(index)) => usize::try_from(*index).ok().filter(|at| at < count),
            (Expansion::ForEach(map), InstanceKey::Str(key)) => map.keys().binary_search(key).ok(),
            _ => None,
        }
    }

    pub fn repetition(&self, position: usize) -> Repetition {
        match self {
            Expansion::ForEach(map) => Repetition::Each {
                key: Value::string(map.keys()[position].clone()),
                value: Some(map.values()[position].clone()),
            },
            _ => Repetition::of_key(&self.key(position)),
        }
    }

    /// The value of a reference to all instances, given the value of each.
    pub fn collect(&self, mut values: impl Iterator<Item = Value>) -> Value {
        match self {
            Expansion::Single => values.next().unwrap_or(Value::DYNAMIC),
            Expansion::Count(_) => Value::tuple(values),
            Expansion::ForEach(map) => Value::object(map.keys().iter().cloned().zip(values)),
            Expansion::Absent => Value::NULL,
            Expansion::Unknown => Value::DYNAMIC,
        }
    }
}
