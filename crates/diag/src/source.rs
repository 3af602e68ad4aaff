//! Source files and ranges within them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use unicode_segmentation::UnicodeSegmentation;

use crate::columns;

/// Text that diagnostics can point into, under the name that the user knows it by.
pub struct SourceFile {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    milestones: OnceLock<Vec<(usize, usize)>>,
    /// For a concealed file, the start and end of each part that may be shown after all.
    disclosed: OnceLock<Mutex<BTreeMap<usize, usize>>>,
}

/// A place in a file. Lines and columns count from 1, columns in grapheme clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub byte: usize,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
            line_starts: OnceLock::new(),
            milestones: OnceLock::new(),
            disclosed: OnceLock::new(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn span(self: &Arc<Self>, start: usize, end: usize) -> Span {
        let offset = |byte: usize| u32::try_from(byte.min(self.text.len())).unwrap_or(u32::MAX);
        Span { file: self.clone(), start: offset(start), end: offset(end.max(start)) }
    }

    pub fn position(&self, byte: usize) -> Position {
        let byte = self.text.floor_char_boundary(byte);
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= byte);
        let mut from = (starts[line - 1], 0);
        if byte - from.0 > columns::STRIDE {
            let milestones = self.milestones.get_or_init(|| columns::milestones(&self.text, starts));
            let passed = &milestones[..milestones.partition_point(|&(at, _)| at <= byte)];
            from = passed.last().map_or(from, |&last| last.max(from));
        }
        let mark = usize::from(line == 1 && byte > 0 && self.text.starts_with('\u{feff}'));
        Position { line, column: from.1 + self.text[from.0..byte].graphemes(true).count() + 1 - mark, byte }
    }

    /// The byte offset and the text, less its line break, of the line with this number.
    pub fn line(&self, number: usize) -> Option<(usize, &str)> {
        let start = *self.line_starts().get(number.checked_sub(1)?)?;
        let Some(&next) = self.line_starts().get(number) else { return Some((start, &self.text[start..])) };
        let line = &self.text[start..next - 1];
        Some((start, line.strip_suffix('\r').unwrap_or(line)))
    }

    /// Keeps the text out of diagnostics, except where [`Span::disclose`] says that it holds no secret.
    pub fn conceal(&self) {
        self.disclosed.get_or_init(Mutex::default);
    }

    pub fn is_concealed(&self) -> bool {
        self.disclosed.get().is_some()
    }

    fn disclosed(&self) -> Option<MutexGuard<'_, BTreeMap<usize, usize>>> {
        Some(self.disclosed.get()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A range of bytes in a source file.
#[derive(Clone)]
pub struct Span {
    file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    pub fn start(&self) -> usize {
        self.start as usize
    }

    pub fn end(&self) -> usize {
        self.end as usize
    }

    pub fn start_position(&self) -> Position {
        self.file.position(self.start())
    }

    pub fn end_position(&self) -> Position {
        self.file.position(self.end())
    }

    pub fn text(&self) -> &str {
        self.file.text.get(self.start()..self.end()).unwrap_or_default()
    }

    /// Lets diagnostics show this part of a concealed file. Two parts must not overlap, unless they start together.
    pub fn disclose(&self) {
        if let Some(mut disclosed) = self.file.disclosed() {
            let end = disclosed.entry(self.start()).or_default();
            *end = self.end().max(*end);
        }
    }

    /// The ranges of the file, within this span, that must not be shown.
    pub fn concealed_parts(&self) -> Vec<Range<usize>> {
        let Some(disclosed) = self.file.disclosed() else { return Vec::new() };
        let mut from = disclosed.range(..self.start()).next_back().map_or(0, |(_, &end)| end).max(self.start());
        let mut parts = Vec::new();
        for (&start, &end) in disclosed.range(self.start()..self.end()).chain([(&self.end(), &self.end())]) {
            parts.extend((from < start).then_some(from..start));
            from = end;
        }
        parts
    }

    /// The smallest span that covers this one and another of the same file.
    pub fn to(&self, other: &Span) -> Span {
        Span { file: self.file.clone(), start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        (self.start, self.end) == (other.start, other.end) && self.file.name == other.file.name
    }
}

impl Eq for Span {}

impl std::hash::Hash for Span {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.start, self.end, &self.file.name).hash(state);
    }
}

/// HCL's form: `main.tf:3,5-9`, or `main.tf:3,5-4,2` across lines.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, end) = (self.start_position(), self.end_position());
        write!(f, "{}:{},{}-", self.file.name, start.line, start.column)?;
        if start.line != end.line {
            write!(f, "{},", end.line)?;
        }
        write!(f, "{}", end.column)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_graphemes() {
        let file = SourceFile::new("main.tf", "a = 1\r\ne\u{301} = 22\n");
        assert_eq!(file.span(13, 15).to_string(), "main.tf:2,5-7");
        assert_eq!(file.span(4, 15).to_string(), "main.tf:1,5-2,7");
        assert_eq!(file.line(1), Some((0, "a = 1")));
    }

    #[test]
    fn columns_are_right_along_long_lines() {
        let line = "e\u{301}".repeat(500);
        let file = SourceFile::new("main.tf", format!("{line}\n{line}"));
        for (number, start) in [(1, 0), (2, line.len() + 1)] {
            for passed in 0..=500 {
                let byte = start + 3 * passed;
                assert_eq!(file.position(byte), Position { line: number, column: passed + 1, byte });
            }
        }
    }
}
