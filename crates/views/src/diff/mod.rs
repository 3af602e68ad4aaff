//! The difference between two values, and how it is drawn.
//!
//! Terraform draws a diff from the JSON of a plan, and that shows: where no schema gives a type, lists, sets and tuples
//! look alike, as do maps and objects. Values are compared here as that JSON would be, without making it.

mod align;
mod block;
mod document;
mod draw;
mod pair;
mod paths;
mod string;
mod value;

use cty::Value;

pub(crate) use block::compare_block;
pub(crate) use draw::{Canvas, Options};
pub(crate) use pair::Pair;
pub(crate) use paths::Paths;
pub(crate) use value::{compare, compare_untyped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    Keep,
    Add,
    Remove,
    Change,
}

impl Edit {
    /// The edit of a container, once that of one more child is taken into account.
    fn including(self, child: Edit) -> Edit {
        if child == Edit::Keep || child == self { self } else { Edit::Change }
    }
}

pub(crate) struct Diff<'a> {
    pub edit: Edit,
    forces_replacement: bool,
    shape: Shape<'a>,
}

enum Shape<'a> {
    /// A string, number, bool or null on either side.
    Scalar {
        before: &'a Value,
        after: &'a Value,
    },
    Sensitive {
        is_block: bool,
        notice: Option<Notice>,
    },
    /// With what was there before, if anything.
    Unknown(Option<Box<Diff<'a>>>),
    WriteOnly {
        sensitive: bool,
    },
    /// A value of one kind goes, and one of another kind comes.
    Retyped(Box<[Diff<'a>; 2]>),
    Mapping(Mapping, Vec<(&'a str, Diff<'a>)>),
    /// `context` shows the unchanged neighbours of a change.
    Sequence {
        context: bool,
        elements: Vec<Diff<'a>>,
    },
    EmptyBlock,
    Block {
        attributes: Vec<(&'a str, Diff<'a>)>,
        blocks: Vec<NestedDiff<'a>>,
    },
}

/// The kinds of value that are drawn as `key = value` lines. The nested ones have attributes in the schema.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mapping {
    Object,
    NestedObject,
    Map,
    NestedMap,
}

struct NestedDiff<'a> {
    kind: &'a str,
    label: Option<&'a str>,
    diff: Diff<'a>,
}

/// A value is becoming sensitive, or ceasing to be.
#[derive(Clone, Copy)]
struct Notice {
    becomes_sensitive: bool,
    value_unchanged: bool,
}
