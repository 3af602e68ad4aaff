//! Diagnostics for programs to read.

use diag::{Diagnostic, Position};

use super::{Outlines, in_order};
use crate::{Json, Printer};

/// Prints the document of `validate -json`.
pub fn print_validation_json(printer: &Printer, diagnostics: &[Diagnostic]) {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let mut outlines = Outlines::default();
    Json::print_indented(printer, |json| {
        json.object(|json| {
            json.key("format_version").string("1.0");
            json.key("valid").literal(errors == 0);
            json.key("error_count").literal(errors);
            json.key("warning_count").literal(diagnostics.len() - errors);
            json.key("diagnostics")
                .array(&in_order(diagnostics), |json, each| write_diagnostic(json, each, &mut outlines));
        });
    });
}

pub(crate) fn write_diagnostic(json: &mut Json, diagnostic: &Diagnostic, outlines: &mut Outlines) {
    json.object(|json| {
        json.key("severity").string(if diagnostic.is_error() { "error" } else { "warning" });
        json.key("summary").string(&diagnostic.summary);
        json.key("detail").string(&diagnostic.detail);
        json.text("address", diagnostic.address.as_deref().unwrap_or_default());
        json.text("deprecation_origin_description", diagnostic.deprecation_origin.as_deref().unwrap_or_default());
        let Some(subject) = &diagnostic.subject else { return };
        let (start, mut end) = (subject.start_position(), subject.end_position());
        // Editors cannot underline nothing.
        if start == end {
            end = Position { column: end.column + 1, byte: end.byte + 1, ..end };
        }
        json.key("range").object(|json| {
            json.key("filename").string(subject.file().name());
            write_position(json.key("start"), start);
            write_position(json.key("end"), end);
        });
        let Some(snippet) = outlines.snippet(diagnostic) else { return };
        json.key("snippet").object(|json| {
            match &snippet.context {
                Some(context) => json.key("context").string(context),
                None => json.key("context").null(),
            }
            json.key("code").string(&snippet.code);
            json.key("start_line").literal(snippet.first_line);
            json.key("highlight_start_offset").literal(snippet.highlight.start);
            json.key("highlight_end_offset").literal(snippet.highlight.end);
            json.key("values").array(&diagnostic.values, |json, note| {
                json.map([("traversal", &note.traversal), ("statement", &note.statement)], |json, text| {
                    json.string(text)
                });
            });
        });
    });
}

fn write_position(json: &mut Json, position: Position) {
    json.map([("line", position.line), ("column", position.column), ("byte", position.byte)], Json::literal);
}
