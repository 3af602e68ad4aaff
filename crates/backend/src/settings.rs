//! Reads a backend's settings from its configuration and the environment.

use std::collections::BTreeMap;
use std::path::Path;

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};
pub(crate) use sys::env::{expand_home, first as variable};
use url::Url;

use crate::driver::{Error, Result};
use crate::remote::{Hosts, NO_HOSTS};

/// An object that fits the backend's schema. An empty string counts as unset, as it does in Terraform.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub object: &'a Value,
    /// What relative paths start from.
    pub directory: &'a Path,
    pub hosts: Hosts<'a>,
}

impl<'a> Settings<'a> {
    pub(crate) fn new(object: &'a Value, directory: &'a Path) -> Self {
        Self { object, directory, hosts: NO_HOSTS }
    }

    pub(crate) fn value(self, name: &str) -> Option<&'a Value> {
        self.object.get_attr(name).filter(|value| !value.is_null())
    }

    pub(crate) fn text(self, name: &str) -> Option<String> {
        self.value(name)?.as_str().filter(|text| !text.is_empty()).map(String::from)
    }

    /// The setting, or else the first of these environment variables that is set.
    pub(crate) fn text_or(self, name: &str, variables: &[&str]) -> Option<String> {
        self.text(name).or_else(|| variable(variables))
    }

    pub(crate) fn required(self, name: &str) -> Result<String> {
        self.text(name).ok_or_else(|| {
            Diagnostic::error("Missing Required Value")
                .detail(format!("The backend needs {name:?}. Set it in the backend block, or with -backend-config."))
                .into()
        })
    }

    pub(crate) fn flag(self, name: &str, variables: &[&str]) -> Result<Option<bool>> {
        let given = self.value(name).and_then(Value::as_bool);
        given.map_or_else(|| flag_variable(variables), |flag| Ok(Some(flag)))
    }

    pub(crate) fn is_on(self, name: &str) -> bool {
        self.value(name).is_some_and(Value::is_true)
    }

    pub(crate) fn count(self, name: &str, variables: &[&str]) -> Result<Option<u32>> {
        let count = match (self.value(name), variable(variables)) {
            (Some(value), _) => value.as_i64().and_then(|number| number.try_into().ok()),
            (None, Some(text)) => text.parse().ok(),
            (None, None) => return Ok(None),
        };
        count.map(Some).ok_or_else(|| invalid(name, "must be a whole number, and not negative"))
    }

    pub(crate) fn texts(self, name: &str) -> Vec<String> {
        self.value(name)
            .map(Value::values)
            .unwrap_or_default()
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect()
    }

    /// A path that a setting has given, as it is reached from the current folder.
    pub(crate) fn placed(self, path: String) -> String {
        if path.starts_with(['~', '$']) { path } else { self.directory.join(path).to_string_lossy().into_owned() }
    }

    pub(crate) fn path(self, name: &str) -> Option<String> {
        self.text(name).map(|path| self.placed(path))
    }

    pub(crate) fn map(self, name: &str) -> BTreeMap<String, String> {
        let entries = self.value(name).into_iter().flat_map(Value::entries);
        entries.filter_map(|(key, value)| Some((key.to_string(), value.as_str()?.into()))).collect()
    }

    pub(crate) fn nested(self, name: &str) -> Option<Settings<'a>> {
        self.value(name).map(|object| Self { object, ..self })
    }
}

pub(crate) fn flag_variable(names: &[&str]) -> Result<Option<bool>> {
    let flag =
        |value: String| sys::env::as_flag(&value).ok_or_else(|| invalid(&names.join(" or "), "must be true or false"));
    variable(names).map(flag).transpose()
}

/// The value is left out of the message, since it may be a secret.
pub(crate) fn invalid(name: &str, problem: &str) -> Error {
    Diagnostic::error("Invalid Value").detail(format!("The backend's setting {name} {problem}.")).into()
}

/// Reads a setting that must be an HTTP or HTTPS address.
pub(crate) fn parse_url(name: &str, text: &str) -> Result<Url> {
    net::web_address(text).ok_or_else(|| invalid(name, "must be an address that starts with http:// or https://"))
}

/// The contents of the file that a setting names.
pub(crate) fn read_file(name: &str, path: &str) -> Result<String> {
    sys::disk::read_text(expand_home(path))
        .map_err(|error| invalid(name, &format!("names a file that cannot be read: {error}")))
}

/// Adds a setting that `init` asks for if it is missing.
pub(crate) fn required(block: Block, name: &str, description: &str) -> Block {
    block.attribute(name, Attribute::required(Type::String).described(description))
}

/// Adds optional settings of one type, whose names are separated by white space.
pub(crate) fn optional(block: Block, ty: &Type, names: &str) -> Block {
    names.split_whitespace().fold(block, |block, name| block.attribute(name, Attribute::optional(ty.clone())))
}
