//! Where the stream of events goes: to standard output for `-json`, and to a file for `-json-into`.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use addrs::Dialect;
use diag::Diagnostic;
use views::{EventStream, Printer, Style};

use crate::flags::Flag;
use crate::streams::Stream;

pub(crate) const JSON_INTO: Flag =
    Flag::text("json-into", "FILE", "Also write the events of -json to this file, beside the usual output.");

pub(crate) struct Events {
    pub stream: EventStream,
    pub printer: Printer,
    file: Option<Arc<EventFile>>,
}

/// A failure is remembered, since work that changes infrastructure must not be abandoned over it.
pub(crate) struct EventFile {
    path: String,
    file: File,
    failure: OnceLock<io::Error>,
}

impl Events {
    pub(crate) fn start(out: Option<Stream>, file: Option<EventFile>, dialect: Dialect) -> Self {
        let file = file.map(Arc::new);
        let copy = file.clone();
        let printer = Printer::new(move |text| {
            copy.iter().for_each(|file| file.write(text));
            out.iter().for_each(|out| out.text(text));
        });
        let stream = EventStream::start(printer.clone(), dialect);
        printer.send();
        Self { stream, printer, file }
    }

    /// Why the file lacks some of the events, if it does.
    pub(crate) fn failure(&self) -> Option<Diagnostic> {
        let file = self.file.as_ref()?;
        Some(unwritable(&file.path, file.failure.get()?))
    }
}

impl EventFile {
    pub(crate) fn create(path: &str) -> Result<Self, Diagnostic> {
        let file = File::create(path).map_err(|error| unwritable(path, &error))?;
        Ok(Self { path: path.into(), file, failure: OnceLock::new() })
    }

    fn write(&self, text: &str) {
        if let Err(error) = (&self.file).write_all(Style::PLAIN.printable(text).as_bytes()) {
            self.failure.get_or_init(|| error);
        }
    }
}

fn unwritable(path: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error("Failed to write events")
        .detail(format!("-json-into names {path}, which cannot be written: {error}."))
}
