//! The source lines that a diagnostic points at, and the block that holds them.

use std::ops::Range;

use diag::{Diagnostic, Diagnostics, SourceFile, Span};
use rustc_hash::FxHashMap;
use syntax::json::{Kind, Value};

/// In bytes. A generated file may be one line of many megabytes.
const LONGEST_LINE: usize = 2_000;

/// Source text to show under a diagnostic.
pub(super) struct Snippet {
    /// Lines joined by `\n`. They are whole unless they are longer than [`LONGEST_LINE`].
    pub code: String,
    pub first_line: usize,
    /// The subject, as a range of `code`.
    pub highlight: Range<usize>,
    /// The enclosing block, such as `resource "a" "b"`.
    pub context: Option<String>,
}

/// The part of a line to show, which has this byte near its start if the line is too long to show whole.
fn excerpt(line: &str, focus: usize) -> Range<usize> {
    let start = focus.saturating_sub(LONGEST_LINE / 10).min(line.len().saturating_sub(LONGEST_LINE));
    line.floor_char_boundary(start)..line.floor_char_boundary(start + LONGEST_LINE)
}

/// The files that have been parsed to find enclosing blocks, so that each is parsed once.
#[derive(Default)]
pub(crate) struct Outlines<'a>(FxHashMap<(&'a str, usize), syntax::File>);

impl<'a> Outlines<'a> {
    pub(super) fn snippet(&mut self, diagnostic: &'a Diagnostic) -> Option<Snippet> {
        let subject = diagnostic.subject.as_ref()?;
        let file = subject.file();
        // A value from the command line or the environment may be a secret.
        if file.name().starts_with("<value for") || file.text().is_empty() {
            return None;
        }
        let context = diagnostic.context.as_ref().filter(|context| context.file().name() == file.name());
        let shown = context.map_or_else(|| subject.clone(), |context| subject.to(context));
        let first_line = shown.start_position().line;
        let last_line = file.position(shown.end().saturating_sub(1).max(shown.start())).line;
        let mut code = String::new();
        let mut highlight = 0..0;
        for number in first_line..=last_line {
            let (offset, line) = file.line(number)?;
            if number > first_line {
                code.push('\n');
            }
            let kept = excerpt(line, subject.start().saturating_sub(offset));
            let (before, after) = (kept.start > 0, kept.end < line.len());
            let (offset, line) = (offset + kept.start, &line[kept]);
            code.extend(before.then_some('…'));
            let place = |byte: usize| Some(code.len() + line.floor_char_boundary(byte.checked_sub(offset)?));
            highlight.start = place(subject.start()).unwrap_or(highlight.start);
            highlight.end = place(subject.end()).unwrap_or(highlight.end);
            code.push_str(line);
            code.extend(after.then_some('…'));
        }
        if highlight.is_empty() {
            highlight.end = code.ceil_char_boundary(highlight.start + 1);
        }
        Some(Snippet { code, first_line, highlight, context: self.enclosing_block(subject) })
    }

    fn enclosing_block(&mut self, subject: &'a Span) -> Option<String> {
        let file: &SourceFile = subject.file();
        let parse = || syntax::parse_file(file.name(), file.text().as_bytes(), &mut Diagnostics::new());
        let byte = subject.start();
        match self.0.entry((file.name(), file.text().len())).or_insert_with(parse) {
            syntax::File::Native(body) => {
                let begun = body.blocks.partition_point(|block| block.header.start() <= byte);
                let block = body.blocks[..begun].last().filter(|block| byte <= block.body.span.end())?;
                let labels = block.labels.iter().map(|label| format!(" {}", syntax::quote(&label.text)));
                // Terraform names no block for the first byte of a file.
                (byte > 0).then(|| format!("{}{}", block.kind.text, labels.collect::<String>()))
            }
            syntax::File::Json(root) => json_path(root, byte),
        }
    }
}

/// The path to the innermost object or array around the byte: `resource.a.b`.
fn json_path(mut value: &Value, byte: usize) -> Option<String> {
    let encloses = |value: &Value| {
        matches!(value.kind, Kind::Object(_) | Kind::Array(_)) && (value.span.start()..value.span.end()).contains(&byte)
    };
    let mut path = String::new();
    loop {
        let inner = match &value.kind {
            Kind::Object(members) => members
                .iter()
                .find(|member| encloses(&member.value))
                .map(|member| (format!(".{}", member.name.text), &member.value)),
            Kind::Array(items) => items.iter().position(encloses).map(|index| (format!("[{index}]"), &items[index])),
            _ => None,
        };
        let Some((step, next)) = inner else { break };
        path.push_str(&step);
        value = next;
    }
    (!path.is_empty()).then(|| path.trim_start_matches('.').to_owned())
}
