//! Diagnostics for people to read.

use diag::{Diagnostic, Span, printable, printable_line};
use rustc_hash::FxHashMap;

use super::instances::merged;
use super::snippet::{Outlines, Snippet};
use super::{in_order, label};
use crate::{Paint, Style};

/// The diagnostics in order, with like warnings shown once. In colour each has a frame.
pub fn diagnostics_text(diagnostics: &[Diagnostic], style: Style) -> String {
    let mut outlines = Outlines::default();
    let mut text = String::new();
    for (diagnostic, others) in consolidated(diagnostics, style) {
        let body = body(&diagnostic, others, outlines.snippet(&diagnostic), style);
        if style.color {
            let paint = if diagnostic.is_error() { Paint::Red } else { Paint::Yellow };
            let bar = style.paint(paint, "│");
            text += &format!("{}\n", style.paint(paint, "╷"));
            text.extend(body.trim_end_matches('\n').split('\n').map(|line| format!("{bar} {line}\n")));
            text += &format!("{}\n", style.paint(paint, "╵"));
        } else {
            text += &format!("\n{body}");
        }
    }
    text
}

/// The form for `-compact-warnings`: summaries and places only. Where there is an error, everything is shown in full.
pub fn compact_warnings_text(diagnostics: &[Diagnostic], style: Style) -> String {
    if diagnostics.is_empty() || diagnostics.iter().any(Diagnostic::is_error) {
        return diagnostics_text(diagnostics, style);
    }
    let mut text = format!("\n{}\n\n", style.paint(Paint::BoldYellow, "Warnings:"));
    for (diagnostic, others) in consolidated(diagnostics, style) {
        text += &format!("- {}\n", printable(&diagnostic.summary));
        if let Some(subject) = &diagnostic.subject {
            let more = if others == 0 { String::new() } else { format!(" (and {others} more)") };
            text += &format!("  on {}{more}\n", place(subject));
        }
    }
    text + "\nLeave out -compact-warnings to read each warning in full.\n"
}

/// Each diagnostic to show, with the number of others that it also stands for.
fn consolidated(diagnostics: &[Diagnostic], style: Style) -> Vec<(Diagnostic, usize)> {
    let mut shown: Vec<(Diagnostic, usize)> = Vec::new();
    let mut first_by_summary = FxHashMap::default();
    for (mut diagnostic, instances) in merged(in_order(diagnostics)) {
        if !instances.is_empty() {
            diagnostic.detail = format!("{}\n\n{instances}", diagnostic.detail).trim_start_matches('\n').to_owned();
        }
        let is_wanted = if diagnostic.is_error() { style.consolidates_errors } else { style.consolidates_warnings };
        // Failed checks share a summary, but each has its author's message.
        if is_wanted && diagnostic.subject.is_some() && diagnostic.failed_check.is_none() {
            let first =
                *first_by_summary.entry((diagnostic.severity, diagnostic.summary.clone())).or_insert(shown.len());
            if let Some((_, others)) = shown.get_mut(first) {
                *others += 1;
                continue;
            }
        }
        shown.push((diagnostic, 0));
    }
    shown
}

fn place(subject: &Span) -> String {
    format!("{} line {}", printable_line(subject.file().name()), subject.start_position().line)
}

fn body(diagnostic: &Diagnostic, others: usize, snippet: Option<Snippet>, style: Style) -> String {
    let paint = if diagnostic.is_error() { Paint::BoldRed } else { Paint::BoldYellow };
    let mut text = style.paint(paint, &format!("{}: ", label(diagnostic)));
    text += &format!("{}\n\n", style.paint(Paint::Bold, &diagnostic.summary));
    if let Some(address) = &diagnostic.address {
        text += &format!("  with {},\n", printable_line(address));
    }
    if let Some(subject) = &diagnostic.subject {
        text += &format!("  on {}", place(subject));
        if let Some(context) = snippet.as_ref().and_then(|snippet| snippet.context.as_ref()) {
            text += &format!(", in {}", printable_line(context));
        }
        text += ":\n";
        match &snippet {
            Some(snippet) => push_code(&mut text, snippet, style),
            None => text += "  (source code not available)\n",
        }
        if !subject.concealed_parts().is_empty() {
            text += &format!("  (at column {}; the text may hold a secret)\n", subject.start_position().column);
        }
    }
    push_values(&mut text, diagnostic, style);
    if !text.ends_with("\n\n") {
        text.push('\n');
    }
    if !diagnostic.detail.is_empty() {
        let frame = if style.color { 2 } else { 0 };
        text += &Style { width: style.width.saturating_sub(frame), ..style }.wrap(&diagnostic.detail);
        text += if others == 0 { "\n" } else { "\n\n" };
    }
    let kind = label(diagnostic).to_lowercase();
    match others {
        0 => text,
        1 => text + &format!("(and one more similar {kind} elsewhere)\n"),
        _ => text + &format!("(and {others} more similar {kind}s elsewhere)\n"),
    }
}

fn push_code(text: &mut String, snippet: &Snippet, style: Style) {
    let mut offset = 0;
    for (index, line) in snippet.code.split('\n').enumerate() {
        let within = |byte: usize| byte.saturating_sub(offset).min(line.len());
        let (start, end) = (within(snippet.highlight.start), within(snippet.highlight.end));
        let subject = style.paint(Paint::Underline, &line[start..end]);
        let (before, after) = (printable_line(&line[..start]), printable_line(&line[end..]));
        *text += &format!("{:>4}: {before}{subject}{after}\n", snippet.first_line + index);
        offset += line.len() + 1;
    }
}

fn push_values(text: &mut String, diagnostic: &Diagnostic, style: Style) {
    if diagnostic.values.is_empty() && diagnostic.call.is_none() {
        return;
    }
    let bar = style.paint(Paint::Grey, "│");
    *text += &format!("    {}\n", style.paint(Paint::Grey, "├────────────────"));
    if let Some(call) = &diagnostic.call {
        let (name, parameters) = call.split_at(call.find('(').unwrap_or(call.len()));
        *text += &format!("    {bar} while calling {}{parameters}\n", style.paint(Paint::Bold, name));
    }
    let mut values: Vec<_> = diagnostic.values.iter().collect();
    values.sort_by_key(|&note| &note.traversal);
    for note in values {
        *text += &format!("    {bar} {} {}\n", style.paint(Paint::Bold, &note.traversal), printable(&note.statement));
    }
}
