//! Terraform's values and types: conversion, marks, refinements, and the JSON and msgpack codecs.
//!
//! Invariants:
//! - [`Value`] and [`Type`] are immutable, and cloning either is O(1).
//! - Strings, map keys and attribute names are in NFC. Keys and names are sorted by their bytes.
//! - Accessors never panic and look through marks. Whoever derives one value from another carries the marks over.
//! - Nothing inside a set is marked: the set itself takes over its elements' marks.

mod access;
mod build;
mod codec;
mod convert;
mod equality;
mod error;
pub mod json;
mod marks;
pub mod msgpack;
mod number;
mod path;
mod refinements;
mod set;
mod size;
pub mod text;
mod types;
mod value;
mod walk;

pub use access::{Entries, View};
pub use convert::{can_convert, convert, unify};
pub use error::Error;
pub use marks::{Deprecation, Marks, PathMarks};
pub use number::Number;
pub use path::{Path, Step};
pub use refinements::{Bound, Refinements};
pub use size::Size;
pub use types::{ObjectType, TupleType, Type};
pub use value::Value;

/// A shared string: the text of a string value, a map key or an attribute name.
pub type Str = std::sync::Arc<str>;

/// How deeply decoded text may nest. The encoders that may write a type refuse what would not read back.
pub const MAX_DEPTH: usize = 6000;
