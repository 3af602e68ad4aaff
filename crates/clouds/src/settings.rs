//! Reads the settings of a block, such as a backend's, with the environment's variables behind them.

use std::collections::BTreeMap;
use std::path::Path;

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};
use sys::env::first as variable;

use crate::error::{Result, invalid};

/// An object that fits the block's schema. An empty string counts as unset, as it does in Terraform.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    object: &'a Value,
    /// What relative paths start from.
    pub directory: &'a Path,
}

impl<'a> Settings<'a> {
    pub fn new(object: &'a Value, directory: &'a Path) -> Self {
        Self { object, directory }
    }

    pub fn value(self, name: &str) -> Option<&'a Value> {
        self.object.get_attr(name).filter(|value| !value.is_null())
    }

    pub fn text(self, name: &str) -> Option<String> {
        self.value(name)?.as_str().filter(|text| !text.is_empty()).map(String::from)
    }

    /// The setting, or else the first of these environment variables that is set.
    pub fn text_or(self, name: &str, variables: &[&str]) -> Option<String> {
        self.text(name).or_else(|| variable(variables))
    }

    pub fn required(self, name: &str) -> Result<String> {
        self.text(name).ok_or_else(|| {
            Diagnostic::error("Missing Required Value")
                .detail(format!(
                    "The setting {name:?} is needed. Set it in its block or, for a backend, with -backend-config."
                ))
                .into()
        })
    }

    pub fn flag(self, name: &str, variables: &[&str]) -> Result<Option<bool>> {
        let given = self.value(name).and_then(Value::as_bool);
        given.map_or_else(|| flag_variable(variables), |flag| Ok(Some(flag)))
    }

    pub fn is_on(self, name: &str) -> bool {
        self.value(name).is_some_and(Value::is_true)
    }

    pub fn count(self, name: &str, variables: &[&str]) -> Result<Option<u32>> {
        let count = match (self.value(name), variable(variables)) {
            (Some(value), _) => value.as_i64().and_then(|number| number.try_into().ok()),
            (None, Some(text)) => text.parse().ok(),
            (None, None) => return Ok(None),
        };
        count.map(Some).ok_or_else(|| invalid(name, "must be a whole number, and not negative"))
    }

    pub fn texts(self, name: &str) -> Vec<String> {
        self.value(name)
            .map(Value::values)
            .unwrap_or_default()
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect()
    }

    /// A path that a setting has given, as it is reached from the current folder.
    pub fn placed(self, path: String) -> String {
        if path.starts_with(['~', '$']) { path } else { self.directory.join(path).to_string_lossy().into_owned() }
    }

    pub fn path(self, name: &str) -> Option<String> {
        self.text(name).map(|path| self.placed(path))
    }

    pub fn map(self, name: &str) -> BTreeMap<String, String> {
        let entries = self.value(name).into_iter().flat_map(Value::entries);
        entries.filter_map(|(key, value)| Some((key.to_string(), value.as_str()?.into()))).collect()
    }

    pub fn nested(self, name: &str) -> Option<Settings<'a>> {
        self.value(name).map(|object| Self { object, ..self })
    }
}

pub fn flag_variable(names: &[&str]) -> Result<Option<bool>> {
    let flag =
        |value: String| sys::env::as_flag(&value).ok_or_else(|| invalid(&names.join(" or "), "must be true or false"));
    variable(names).map(flag).transpose()
}

/// Adds a setting that must be given. `init` asks for a backend's if it is missing.
pub fn required(block: Block, name: &str, description: &str) -> Block {
    block.attribute(name, Attribute::required(Type::String).described(description))
}

/// Adds optional settings of one type, whose names are separated by white space.
pub fn optional(block: Block, ty: &Type, names: &str) -> Block {
    names.split_whitespace().fold(block, |block, name| block.attribute(name, Attribute::optional(ty.clone())))
}
