//! The file that `-generate-config-out` names.

use std::fs::{self, File};
use std::io::Write;

use diag::Diagnostic;
use plan::Plan;

pub(crate) struct GeneratedConfig<'a>(&'a str);

impl<'a> GeneratedConfig<'a> {
    pub(crate) fn new(path: &'a str) -> Result<Self, Diagnostic> {
        match fs::symlink_metadata(path) {
            Ok(_) => Err(Diagnostic::error("Target generated file already exists")
                .detail(format!("{path} would be overwritten. Name another file, or move that one away."))),
            Err(_) => Ok(Self(path)),
        }
    }

    /// Writes the plan's generated blocks, and says whether it has any.
    pub(crate) fn write(&self, plan: &Plan) -> Result<bool, Diagnostic> {
        let Some(text) = views::generated_config_text(plan) else { return Ok(false) };
        File::create_new(self.0).and_then(|mut file| file.write_all(text.as_bytes())).map(|()| true).map_err(|error| {
            Diagnostic::error("Failed to save generated config")
                .detail(format!("{} cannot be written: {error}.", self.0))
        })
    }
}
