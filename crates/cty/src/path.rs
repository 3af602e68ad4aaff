//! Paths to places inside a value.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use crate::{Str, Value, View, set, text, types};

/// One step into a container.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An attribute of an object.
    Attr(Str),
    /// An element of a map.
    Key(Str),
    /// An element of a list or tuple.
    Index(usize),
    /// An element of a set, which is its own key.
    Element(Value),
}

impl Step {
    pub fn attr(name: impl Into<Str>) -> Step {
        Step::Attr(name.into())
    }

    pub fn key(key: impl Into<Str>) -> Step {
        Step::Key(key.into())
    }

    /// The step that `[key]` takes: `Key` for a string, `Index` for a natural number, otherwise `Element`.
    pub fn from_key(key: &Value) -> Step {
        match (key.as_shared_str(), key.as_number().and_then(|number| number.to_usize())) {
            (Some(key), _) => Step::Key(key.clone()),
            (_, Some(index)) => Step::Index(index),
            _ => Step::Element(key.unmarked_deep()),
        }
    }

    /// The name, key, index or element, as a value.
    pub fn to_value(&self) -> Value {
        match self {
            Step::Attr(name) | Step::Key(name) => Value::string(name.clone()),
            Step::Index(index) => Value::number(*index),
            Step::Element(element) => element.clone(),
        }
    }

    /// The value that the step leads to, without the container's marks. `Attr` and `Key` stand in for each other.
    pub fn apply<'a>(&self, container: &'a Value) -> Option<&'a Value> {
        container.values().get(self.position_in(container)?)
    }

    pub(crate) fn position_in(&self, container: &Value) -> Option<usize> {
        match (self, container.view()) {
            (_, View::Set(elements)) => set::position(elements, &self.to_value()),
            (Step::Attr(name) | Step::Key(name), _) => types::position(container.keys(), name),
            (Step::Index(index), View::List(items) | View::Tuple(items)) => (*index < items.len()).then_some(*index),
            _ => None,
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Step::Attr(_) => 0,
            Step::Key(_) => 1,
            Step::Index(_) => 2,
            Step::Element(_) => 3,
        }
    }
}

impl Ord for Step {
    fn cmp(&self, other: &Step) -> Ordering {
        match (self, other) {
            (Step::Attr(a), Step::Attr(b)) | (Step::Key(a), Step::Key(b)) => a.cmp(b),
            (Step::Index(a), Step::Index(b)) => a.cmp(b),
            (Step::Element(a), Step::Element(b)) => set::compare(a, b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Step {
    fn partial_cmp(&self, other: &Step) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Attr(name) => write!(f, ".{name}"),
            Step::Key(key) => write!(f, "[{}]", text::quote(key)),
            Step::Index(index) => write!(f, "[{index}]"),
            // The element may be a secret whose mark is on the set.
            Step::Element(_) => f.write_str("[...]"),
        }
    }
}

/// Steps from a value to a place in it; dereferences to `[Step]`. `Display` writes `.tags["a"][0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub const fn new() -> Path {
        Path(Vec::new())
    }

    pub fn push(&mut self, step: Step) {
        self.0.push(step);
    }

    pub fn pop(&mut self) -> Option<Step> {
        self.0.pop()
    }

    /// This path, one step longer.
    #[must_use]
    pub fn join(&self, step: Step) -> Path {
        self.iter().cloned().chain([step]).collect()
    }

    #[must_use]
    pub fn attr(&self, name: impl Into<Str>) -> Path {
        self.join(Step::attr(name))
    }

    #[must_use]
    pub fn key(&self, key: impl Into<Str>) -> Path {
        self.join(Step::key(key))
    }

    #[must_use]
    pub fn index(&self, index: usize) -> Path {
        self.join(Step::Index(index))
    }

    /// The value at the end of the path, without its containers' marks. `None` past a null, an unknown or a gap.
    pub fn apply<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.iter().try_fold(value, |value, step| step.apply(value))
    }
}

impl Deref for Path {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl From<Vec<Step>> for Path {
    fn from(steps: Vec<Step>) -> Path {
        Path(steps)
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Path {
        Path(steps.into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|step| step.fmt(f))
    }
}
