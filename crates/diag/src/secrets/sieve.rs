//! Hides secrets in output that arrives line by line.
//!
//! A secret may be broken anywhere: `base64` wraps its lines, and a slow line is passed on in parts. So a line whose end
//! could be the start of a secret waits until those after it have settled the matter.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::PoisonError;

use super::index::Index;
use super::{KNOWN, Voice, reading, redact};

/// Enough for a secret that is printed one character to a line. Only blank lines could go on for ever.
const MOST_HELD: usize = 512;

/// What may have stood where a line ends.
#[derive(Clone, Copy)]
enum Seam {
    Break,
    /// With the space around it, as where a document folds a long string.
    Space,
    Nothing,
}

#[derive(Default)]
pub struct Sieve {
    held: VecDeque<Line>,
}

struct Line {
    text: String,
    secrets: Vec<Range<usize>>,
}

impl Line {
    fn shown(self) -> String {
        redact(&self.text, self.secrets, &mut []).into_owned()
    }
}

impl Sieve {
    /// Takes the next line, and gives those that can now be shown. Colours go, since one may start inside a secret.
    pub fn push(&mut self, line: &str) -> Vec<String> {
        let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
        self.push_with(known.secrets.as_ref().unwrap_or(&Index::default()), line)
    }

    /// The lines that were still waiting.
    pub fn finish(self) -> Vec<String> {
        self.held.into_iter().map(Line::shown).collect()
    }

    pub(super) fn push_with(&mut self, index: &Index, line: &str) -> Vec<String> {
        self.held.push_back(Line { text: crate::without_escapes(line), secrets: Vec::new() });
        let seams: &[_] =
            if self.held.len() == 1 { &[Seam::Space] } else { &[Seam::Break, Seam::Space, Seam::Nothing] };
        let settled = seams.iter().map(|seam| self.search(index, *seam)).min().unwrap_or_default();
        let ready = settled.max(self.held.len().saturating_sub(MOST_HELD));
        self.held.drain(..ready).map(Line::shown).collect()
    }

    /// Notes the secrets in the lines as one text, and returns how many of them no later line can affect.
    fn search(&mut self, index: &Index, seam: Seam) -> usize {
        let mut text = String::new();
        // For each line, where it lies in the text and how much of its start was left out.
        let mut places = Vec::new();
        for line in &self.held {
            let (glue, part) = match seam {
                Seam::Break => ("\n", &*line.text),
                Seam::Space => (" ", line.text.trim_start()),
                Seam::Nothing => ("", line.text.trim_start()),
            };
            let (indent, part) = (line.text.len() - part.len(), part.trim_end());
            if !places.is_empty() {
                text += glue;
            }
            places.push((text.len()..text.len() + part.len(), indent));
            text += part;
        }
        for secret in reading::search(index, &text, Voice::Entrusted) {
            for (line, (place, indent)) in self.held.iter_mut().zip(&places) {
                let (start, end) = (secret.start.max(place.start), secret.end.min(place.end));
                line.secrets.extend((start < end).then(|| start - place.start + indent..end - place.start + indent));
            }
        }
        let unfinished = reading::unfinished(index, &text).unwrap_or(text.len());
        places.partition_point(|(place, _)| place.end <= unfinished)
    }
}
