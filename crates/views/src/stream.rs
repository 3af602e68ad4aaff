//! The stream of `-json` events: one object a line.

use addrs::Dialect;
use diag::Diagnostic;

use crate::diagnostics::{Outlines, headline, in_order, write_diagnostic};
use crate::{Json, Printer};

/// Writes events, each with the fields that all have in common.
#[derive(Clone)]
pub struct EventStream {
    pub(crate) printer: Printer,
    pub(crate) dialect: Dialect,
}

impl EventStream {
    /// Begins a stream with its `version` event.
    pub fn start(printer: Printer, dialect: Dialect) -> Self {
        let stream = Self { printer, dialect };
        stream.emit("version", &format!("{} {}", dialect.product(), dialect.version()), |json| {
            json.key(dialect.program()).string(dialect.version());
            json.key("ui").string(dialect.event_format());
        });
        stream
    }

    /// An event of this type, with the members that `fields` writes.
    pub fn emit(&self, kind: &str, message: &str, fields: impl FnOnce(&mut Json)) {
        self.emit_at("info", kind, message, fields);
    }

    /// An event that is only a message.
    pub fn log(&self, message: &str) {
        self.emit("log", message, |_| {});
    }

    /// An event for each diagnostic.
    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        self.diagnostics_with(diagnostics, &[]);
    }

    /// As [`Self::diagnostics`], with further members such as `@testfile`.
    pub(crate) fn diagnostics_with(&self, diagnostics: &[Diagnostic], labels: &[(&str, &str)]) {
        let mut outlines = Outlines::default();
        for diagnostic in &in_order(diagnostics) {
            let level = if diagnostic.is_error() { "error" } else { "warn" };
            self.emit_at(level, "diagnostic", &headline(diagnostic), |json| {
                labels.iter().for_each(|(name, text)| json.key(name).string(text));
                write_diagnostic(json.key("diagnostic"), diagnostic, &mut outlines);
            });
        }
    }

    pub(crate) fn emit_at(&self, level: &str, kind: &str, message: &str, fields: impl FnOnce(&mut Json)) {
        let now = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, true);
        self.printer.print(&Json::line(|json| {
            json.object(|json| {
                json.key("@level").string(level);
                json.key("@message").string(message);
                json.key("@module").string(&format!("{}.ui", self.dialect.program()));
                json.key("@timestamp").string(&now);
                fields(json);
                json.key("type").string(kind);
            });
        }));
    }
}
