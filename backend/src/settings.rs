//! Reads a backend's settings from its configuration and the environment.

use std::env;

use cty::{Type, Value};
use lang::schema::{Attribute, Block};

/// An object that fits the backend's schema. An empty string counts as unset, as it does in Terraform.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a>(pub &'a Value);

impl<'a> Settings<'a> {
    pub(crate) fn value(self, name: &str) -> Option<&'a Value> {
        self.0.get_attr(name).filter(|value| !value.is_null())
    }

    pub(crate) fn text(self, name: &str) -> Option<String> {
        self.value(name)?.as_str().filter(|text| !text.is_empty()).map(String::from)
    }
}

/// The first of these environment variables that is set to something.
pub(crate) fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

/// Adds optional settings of one type, whose names are separated by white space.
pub(crate) fn optional(block: Block, ty: &Type, names: &str) -> Block {
    names.split_whitespace().fold(block, |block, name| block.attribute(name, Attribute::optional(ty.clone())))
}
