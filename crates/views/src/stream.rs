//! The stream of `-json` events: one object a line.

use diag::Diagnostic;

use crate::diagnostics::{Outlines, headline, in_order, write_diagnostic};
use crate::{Json, Printer};

/// The version of the event format.
const UI_VERSION: &str = "1.3";

/// Writes events, each with the fields that all have in common.
#[derive(Clone)]
pub struct EventStream {
    pub(crate) printer: Printer,
}

impl EventStream {
    /// Begins a stream with its `version` event.
    pub fn start(printer: Printer, terraform_version: &str) -> Self {
        let stream = Self { printer };
        stream.emit("version", &format!("Terraform {terraform_version}"), |json| {
            json.key("terraform").string(terraform_version);
            json.key("ui").string(UI_VERSION);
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
                json.key("@module").string("terraform.ui");
                json.key("@timestamp").string(&now);
                fields(json);
                json.key("type").string(kind);
            });
        }));
    }
}
