//! The file that `-generate-config-out` names.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use diag::Diagnostic;
use plan::Plan;
use tempfile::TempPath;
use views::Printer;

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
        let written = File::create_new(self.0).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map(|()| true).map_err(|error| unwritable(self.0, &error))
    }

    pub(crate) fn draft(self) -> Result<Draft<'a>, Diagnostic> {
        let made =
            tempfile::Builder::new().make_in(sys::disk::folder_of(Path::new(self.0)), |path| File::create_new(path));
        let (file, hidden) = made.map_err(|error| unwritable(self.0, &error))?.into_parts();
        let failure = Arc::new(OnceLock::new());
        let failed = Arc::clone(&failure);
        let printer =
            Printer::new(move |text| _ = (&file).write_all(text.as_bytes()).map_err(|error| failed.set(error)));
        Ok(Draft { path: self.0, hidden, printer, failure })
    }
}

/// The file while it is written piece by piece. It gets its name only once it is whole, and is otherwise removed.
pub(crate) struct Draft<'a> {
    path: &'a str,
    hidden: TempPath,
    printer: Printer,
    failure: Arc<OnceLock<io::Error>>,
}

impl Draft<'_> {
    pub(crate) fn printer(&self) -> Printer {
        self.printer.clone()
    }

    pub(crate) fn keep(self) -> Result<(), Diagnostic> {
        self.printer.send();
        match self.failure.get() {
            Some(error) => Err(unwritable(self.path, error)),
            None => self.hidden.persist_noclobber(self.path).map_err(|failure| unwritable(self.path, &failure.error)),
        }
    }
}

fn unwritable(path: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error("Failed to save generated config").detail(format!("{path} cannot be written: {error}."))
}
