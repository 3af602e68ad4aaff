//! The source lines that a diagnostic points at, and the block that holds them.

use std::ops::Range;

use diag::secrets::{self, Voice};
use diag::{Diagnostic, Diagnostics, SourceFile, Span};
use rustc_hash::FxHashMap;
use syntax::json::{Kind, Value};

use super::backend::secret_settings;
use super::defaults::secret_defaults;

/// In bytes. A generated file may be one line of many megabytes.
const LONGEST_LINE: usize = 2_000;
/// Each of many mistakes in a long expression may have all of it as its context.
const MOST_LINES: usize = 40;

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
pub(crate) struct Outlines(FxHashMap<(String, usize), Outline>);

struct Outline {
    tree: syntax::File,
    /// The defaults of secret variables and the settings of backends, in order.
    secrets: Vec<Range<usize>>,
}

impl Outlines {
    pub(super) fn snippet(&mut self, diagnostic: &Diagnostic) -> Option<Snippet> {
        let subject = diagnostic.subject.as_ref()?;
        let file = subject.file();
        if file.text().is_empty() {
            return None;
        }
        // The names in a concealed file may be the keys of a secret.
        let outline = (!file.is_concealed()).then(|| self.of(file));
        let context = diagnostic.context.as_ref().filter(|context| context.file().name() == file.name());
        let shown = context.map_or_else(|| subject.clone(), |context| subject.to(context));
        let first_line = shown.start_position().line.max(subject.start_position().line.saturating_sub(MOST_LINES / 2));
        let last_line = file.position(shown.end().saturating_sub(1).max(shown.start())).line;
        let mut code = String::new();
        let mut highlight = [0, 0];
        let mut hidden = Vec::new();
        for number in (first_line..=last_line).take(MOST_LINES) {
            let (offset, line) = file.line(number)?;
            if number > first_line {
                code.push('\n');
            }
            let kept = excerpt(line, subject.start().saturating_sub(offset));
            let (before, after) = (kept.start > 0, kept.end < line.len());
            let (offset, line) = (offset + kept.start, &line[kept]);
            code.extend(before.then_some('…'));
            let place = |byte: usize| Some(code.len() + line.floor_char_boundary(byte.checked_sub(offset)?));
            highlight = [place(subject.start()).unwrap_or(highlight[0]), place(subject.end()).unwrap_or(highlight[1])];
            let span = file.span(offset, offset + line.len());
            let parts = outline.map_or_else(|| span.concealed_parts(), |outline| outline.secrets_in(&span));
            let parts = parts.into_iter().filter_map(|part| substance(file.text(), part));
            hidden.extend(parts.filter_map(|part| Some(place(part.start)?..place(part.end)?)));
            code.push_str(line);
            code.extend(after.then_some('…'));
        }
        if highlight[0] >= highlight[1] {
            highlight[1] = code.ceil_char_boundary(highlight[0] + 1);
        }
        hidden.extend(secrets::find(&code, Voice::Own));
        let code = secrets::redact(&code, hidden, &mut highlight).into_owned();
        let context = outline.and_then(|outline| outline.enclosing_block(subject.start()));
        Some(Snippet { code, first_line, highlight: highlight[0]..highlight[1], context })
    }

    fn of(&mut self, file: &SourceFile) -> &Outline {
        self.0.entry((file.name().to_owned(), file.text().len())).or_insert_with(|| {
            let mut mistakes = Diagnostics::new();
            let tree = syntax::parse_file(file.name(), file.text().as_bytes(), &mut mistakes);
            let mut secrets = secret_defaults(&tree, file.text(), &mistakes);
            secrets.extend(secret_settings(&tree, file.text(), &mistakes));
            secrets.sort_by_key(|part| part.start);
            secrets.dedup_by(|next, kept| {
                let overlaps = next.start < kept.end;
                kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
                overlaps
            });
            Outline { tree, secrets }
        })
    }
}

/// A part of the text without the punctuation around it that sets arguments apart. `None` if that is all.
fn substance(text: &str, part: Range<usize>) -> Option<Range<usize>> {
    let is_punctuation = |c: char| c.is_whitespace() || "=:,{}".contains(c);
    let rest = text.get(part.clone())?.trim_start_matches(is_punctuation);
    let start = part.end - rest.len();
    (!rest.is_empty()).then(|| start..start + rest.trim_end_matches(is_punctuation).len())
}

impl Outline {
    fn secrets_in(&self, span: &Span) -> Vec<Range<usize>> {
        let from = self.secrets.partition_point(|secret| secret.end <= span.start());
        let within = self.secrets[from..].iter().take_while(|secret| secret.start < span.end());
        within.map(|secret| secret.start.max(span.start())..secret.end.min(span.end())).collect()
    }

    fn enclosing_block(&self, byte: usize) -> Option<String> {
        match &self.tree {
            syntax::File::Native(body) => {
                let begun = body.blocks.partition_point(|block| block.header.start() <= byte);
                let block = body.blocks[..begun].last().filter(|block| byte <= block.body.span.end())?;
                let labels = block.labels.iter().map(|label| format!(" {}", syntax::quote(&label.text)));
                // Terraform names no block for the first byte of a file.
                (byte > 0).then(|| format!("{}{}", block.kind.text, labels.collect::<String>()))
            }
            syntax::File::Json(root) => {
                // A path into a secret would name its keys.
                let begun = self.secrets.partition_point(|secret| secret.start <= byte);
                let secret = self.secrets[..begun].last().filter(|secret| secret.contains(&byte));
                json_path(root, secret.map_or(byte, |secret| secret.start - 1))
            }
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
                .get(members.partition_point(|member| member.value.span.end() <= byte))
                .filter(|member| encloses(&member.value))
                .map(|member| (format!(".{}", member.name.text), &member.value)),
            Kind::Array(items) => {
                let index = items.partition_point(|item| item.span.end() <= byte);
                items.get(index).filter(|item| encloses(item)).map(|item| (format!("[{index}]"), item))
            }
            _ => None,
        };
        let Some((step, next)) = inner else { break };
        path.push_str(&step);
        value = next;
    }
    (!path.is_empty()).then(|| path.trim_start_matches('.').to_owned())
}
