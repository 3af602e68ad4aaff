//! The arguments of the ephemeral resource `terraform_temp_file`. The engine owns the file itself.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};

use crate::{ProviderDiagnostic, ProviderDiagnostics};

const DEFAULT_NAME: &str = "file";
const DEFAULT_PERMISSION: &str = "0600";
const MAX_NAME_BYTES: usize = 255;

pub(super) fn block() -> Block {
    let text = || Attribute::optional(Type::String);
    let defaulted = || Attribute::optional_computed(Type::String);
    Block::new()
        .described("A private file that exists only while the plan or apply that uses it runs.")
        .attribute("content", text().described("The file's text. Set this or content_base64."))
        .attribute("content_base64", text().described("The file's bytes, in base64. Set this or content."))
        .attribute("name", defaulted().described("The file's name, without a directory."))
        .attribute("file_permission", defaulted().described("The file's mode in octal, 0600 unless set."))
        .attribute("path", Attribute::computed(Type::String).described("The absolute path of the file."))
}

/// The file that a `terraform_temp_file` asks for. Give each a directory of its own, since names may repeat.
pub struct TempFile {
    pub name: String,
    pub content: Vec<u8>,
    pub mode: u32,
}

impl TempFile {
    /// `config` must be wholly known.
    pub fn from_config(config: &Value) -> Result<Self, ProviderDiagnostic> {
        Ok(Self { name: name(config)?.to_owned(), content: content(config)?, mode: mode(config)? })
    }

    /// The resource's value, once the file has been written at `path`.
    pub fn value(&self, config: &Value, path: &str) -> Value {
        let config = config.unmarked_deep();
        config
            .with_attr("file_permission", Value::string(permission(&config)))
            .with_attr("name", Value::string(self.name.as_str()))
            .with_attr("path", Value::string(path))
    }
}

/// An argument that is still unknown passes. No message shows a value, since any may be secret.
pub(super) fn validate(config: &Value, diags: &mut ProviderDiagnostics) {
    diags.report(name(config));
    diags.report(content(config));
    diags.report(mode(config));
    if !config.member("path").is_null() {
        let detail = "The path is chosen when the file is written. Use \"name\" to choose its last part.";
        diags.push(ProviderDiagnostic::in_attribute("path", "Invalid configuration for read-only attribute", detail));
    }
}

fn name(config: &Value) -> Result<&str, ProviderDiagnostic> {
    let name = config.member("name").as_str().unwrap_or(DEFAULT_NAME);
    if matches!(name, "" | "." | "..") || name.contains(['/', '\\', '\0']) || name.len() > MAX_NAME_BYTES {
        let detail = format!(
            "Give a bare file name of 1 to {MAX_NAME_BYTES} bytes, such as \"kubeconfig.yaml\", with no directory in it."
        );
        return Err(ProviderDiagnostic::in_attribute("name", "Invalid temporary file name", detail));
    }
    Ok(name)
}

fn content(config: &Value) -> Result<Vec<u8>, ProviderDiagnostic> {
    const SUMMARY: &str = "Invalid temporary file content";
    let (text, encoded) = (config.member("content"), config.member("content_base64"));
    if text.is_null() && encoded.is_null() {
        return Err(Diagnostic::error(SUMMARY).detail("Set one of \"content\" and \"content_base64\".").into());
    }
    let failure = |detail| ProviderDiagnostic::in_attribute("content_base64", SUMMARY, detail);
    if text.is_definitely_not_null() && encoded.is_definitely_not_null() {
        return Err(failure("Set only one of \"content\" and \"content_base64\"."));
    }
    match encoded.as_str() {
        None => Ok(text.as_str().unwrap_or_default().into()),
        Some(encoded) => BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], "")).map_err(|_| {
            failure("\"content_base64\" is not standard, padded base64. For plain text, use \"content\".")
        }),
    }
}

fn permission(config: &Value) -> &str {
    config.member("file_permission").as_str().unwrap_or(DEFAULT_PERMISSION)
}

fn mode(config: &Value) -> Result<u32, ProviderDiagnostic> {
    let text = permission(config);
    let is_octal = (3..=4).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_digit());
    u32::from_str_radix(text, 8).ok().filter(|mode| is_octal && *mode <= 0o777).ok_or_else(|| {
        let detail = "Give three or four octal digits, from \"0000\" to \"0777\".";
        ProviderDiagnostic::in_attribute("file_permission", "Invalid temporary file permission", detail)
    })
}
