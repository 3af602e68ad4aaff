//! What is secret about a `terraform_temp_file`.
//!
//! Its path is ephemeral, yet tells nothing. So the path bears a mark of its own, and a command that is given nothing
//! else has its output shown, less the secrets in the file.

use cty::{Marks, Value};

use super::Walk;

/// The resource's value as expressions see it.
pub(super) fn marked(value: &Value, config: &Value) -> Value {
    let of_argument = |name| config.marks().only(&Marks::SECRET) | config.member(name).marks().only(&Marks::SECRET);
    let attributes = value.entries().map(|(name, part)| {
        let marks = match &**name {
            "path" | "name" => of_argument("name"),
            "file_permission" => of_argument("file_permission"),
            _ => Marks::EPHEMERAL,
        };
        (name.clone(), part.clone().with_marks(&marks))
    });
    Value::object(attributes).with_marks(&(value.marks() | &Marks::FILE_PATH))
}

/// What a command will find in the file is not what was given, if that was in base64.
pub(super) fn remember_content(content: &[u8], config: &Value) {
    let encoded = config.member("content_base64");
    if encoded.contains_mark(&Marks::CONFIDENTIAL) {
        diag::secrets::remember(&String::from_utf8_lossy(content));
    }
}

impl Walk<'_> {
    /// Adds the marks that a variable or an output declares. Only an ephemeral one can pass on a path, so that alone
    /// does not make the path a secret. Any other text beside the path may be why it was declared so.
    pub(super) fn with_declared(&self, value: Value, declared: &Marks) -> Value {
        let is_path = |part: &Value| part.as_str().is_some_and(|text| self.temp.holds_file(text));
        let is_only_paths = || is_path(&value) || (!value.values().is_empty() && value.values().iter().all(is_path));
        if declared.is_ephemeral() && is_only_paths() {
            value.with_marks(&(declared.without(&Marks::EPHEMERAL) | Marks::FILE_PATH))
        } else {
            value.with_marks(declared)
        }
    }
}
