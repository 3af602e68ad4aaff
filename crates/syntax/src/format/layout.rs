//! The spaces before each token: indents, gaps, and the alignment of `=` and of comments.

use unicode_segmentation::UnicodeSegmentation;

use super::Word;
use crate::token::Kind;

/// A line, cut where its parts align with those of its neighbours. A whole heredoc belongs to the line that opens it.
struct Line<'w, 'a> {
    lead: &'w mut [Word<'a>],
    /// From the `=`, if the value ends on this line.
    assignment: &'w mut [Word<'a>],
    comment: &'w mut [Word<'a>],
}

impl Word<'_> {
    pub(super) fn ends_line(&self) -> bool {
        self.kind == Kind::Newline || (self.kind == Kind::Comment && self.bytes.ends_with(b"\n"))
    }
}

pub(super) fn arrange(words: &mut [Word]) {
    let Some((_end, words)) = words.split_last_mut() else { return };
    let mut lines: Vec<_> = words.split_inclusive_mut(Word::ends_line).map(Line::cut).collect();
    indent(&mut lines);
    for line in &mut lines {
        space(line.lead);
        space(line.assignment);
    }
    align(&mut lines, |line| (!line.assignment.is_empty()).then(|| width(line.lead)), |line| line.assignment);
    align(
        &mut lines,
        |line| (!line.comment.is_empty()).then(|| width(line.lead) + width(line.assignment)),
        |line| line.comment,
    );
}

impl<'w, 'a> Line<'w, 'a> {
    fn cut(words: &'w mut [Word<'a>]) -> Self {
        let commented = matches!(words, [_, .., last] if last.kind == Kind::Comment);
        let (code, comment) = words.split_at_mut(words.len() - usize::from(commented));
        let equals = (1..code.len()).find(|&index| code[index].kind == Kind::Assign);
        let cut = equals.filter(|&index| nesting(&code[index..]) == 0).unwrap_or(code.len());
        let (lead, assignment) = code.split_at_mut(cut);
        Self { lead, assignment, comment }
    }
}

fn nesting(words: &[Word]) -> isize {
    words.iter().map(|word| word.kind.nesting()).sum()
}

/// A line that opens brackets indents by one step, however many it opens, until they are all closed.
fn indent(lines: &mut [Line]) {
    let mut steps = Vec::<isize>::new();
    for line in lines {
        let before_heredoc = line.lead.iter().position(|word| word.kind == Kind::OpenHeredoc);
        let change = nesting(&line.lead[..before_heredoc.unwrap_or(line.lead.len())]);
        let mut closing = -change;
        while closing > 0
            && let Some(open) = steps.pop()
        {
            if open > closing {
                steps.push(open - closing);
            }
            closing -= open;
        }
        if let Some(first) = line.lead.first_mut() {
            first.spaces_before = if first.kind == Kind::Newline { 0 } else { 2 * steps.len() };
        }
        if change > 0 {
            steps.push(change);
        }
    }
}

fn space(words: &mut [Word]) {
    for index in 1..words.len() {
        let before = index.checked_sub(2).map(|before| words[before].kind);
        words[index].spaces_before = usize::from(is_spaced(before, &words[index - 1], words[index].kind));
    }
}

/// Whether a space goes between `word` and the token after it.
fn is_spaced(before: Option<Kind>, word: &Word, after: Kind) -> bool {
    use Kind::*;
    match (word.kind, after) {
        (_, Newline | Dot | Comma | Ellipsis) | (Dot, _) => false,
        (Identifier, OpenParenthesis | DoubleColon) | (DoubleColon, Identifier) => false,
        (Comma, _) => true,
        (QuotedText | RawText | OpenQuote | OpenHeredoc, _) | (_, QuotedText | RawText | CloseQuote | CloseHeredoc) => {
            false
        }
        (Identifier, _) if before == Some(Identifier) && *word.bytes == *b"in" => true,
        (left, OpenBracket) if matches!(left, Identifier | Number) || left.nesting() < 0 => false,
        (Bang, _) => false,
        (Minus, _) => before.is_some_and(|before| !precedes_negation(before)),
        (OpenBrace, CloseBrace) => false,
        (OpenBrace, _) | (_, CloseBrace) => true,
        (OpenInterpolation | OpenDirective, OpenBrace) | (CloseBrace, CloseSequence) => true,
        (CloseSequence, OpenInterpolation | OpenDirective) => false,
        (left, right) => left.nesting() <= 0 && right.nesting() >= 0,
    }
}

/// Terraform's list lacks `=>`, `${` and keywords, after which a sign is spaced as if it were a subtraction.
fn precedes_negation(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, OpenParenthesis | OpenBrace | OpenBracket | Assign | Colon | Comma | Question)
        || matches!(kind, Plus | Minus | Star | Slash | Percent | And | Or | Bang)
        || matches!(kind, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}

fn width(words: &[Word]) -> usize {
    words.iter().map(|word| word.spaces_before + String::from_utf8_lossy(&word.bytes).graphemes(true).count()).sum()
}

/// Puts a part in one column on each run of lines that have it. `before` gives the width that precedes the part.
fn align<'w, 'a>(
    lines: &mut [Line<'w, 'a>],
    before: impl Fn(&Line) -> Option<usize>,
    part: impl for<'l> Fn(&'l mut Line<'w, 'a>) -> &'l mut [Word<'a>],
) {
    let mut measured: Vec<_> = lines.iter_mut().map(|line| (before(line), line)).collect();
    for run in measured.split_mut(|(width, _)| width.is_none()) {
        let widest = run.iter().filter_map(|(width, _)| *width).max().unwrap_or_default();
        for (width, line) in run {
            if let (Some(width), Some(first)) = (width, part(line).first_mut()) {
                first.spaces_before = widest - *width + 1;
            }
        }
    }
}
