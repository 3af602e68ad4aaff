//! Environment variables. One that is set to nothing counts as unset.

use std::path::PathBuf;

/// The variable's value, if it is valid UTF-8.
pub fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The path that the variable names.
pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The value of the first of these variables that is set.
pub fn first(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| text(name))
}

/// What the value of a variable that is a switch says, if it is one of the usual words.
pub fn as_flag(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "1" | "t" | "true" => Some(true),
        "0" | "f" | "false" => Some(false),
        _ => None,
    }
}

/// The path with the user's home in place of a leading `~/`.
pub fn expand_home(path: &str) -> PathBuf {
    path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| path.into())
}
