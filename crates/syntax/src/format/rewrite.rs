//! The spellings that `fmt` replaces: bare labels, old type names and `"${…}"` around a whole argument.

use std::borrow::Cow;
use std::ops::Range;

use diag::Span;

use super::Word;
use crate::token::{Kind, Token};
use crate::{Attribute, Block, Body, ExprKind, escape};

struct Rewriter<'a> {
    bytes: &'a [u8],
    tokens: &'a [Token],
    /// Runs of tokens, each with what stands in for it.
    edits: Vec<(Range<usize>, Vec<Word<'a>>)>,
}

pub(super) fn words<'a>(bytes: &'a [u8], tokens: &'a [Token], body: &Body) -> Vec<Word<'a>> {
    let mut rewriter = Rewriter { bytes, tokens, edits: Vec::new() };
    for block in &body.blocks {
        rewriter.block(block, &*block.kind.text == "variable");
    }
    body.attributes.iter().for_each(|attribute| rewriter.value(attribute));
    let mut edits = std::mem::take(&mut rewriter.edits);
    edits.sort_by_key(|(range, _)| range.start);

    let mut words = Vec::with_capacity(tokens.len());
    let mut next = 0;
    for (range, replacement) in edits {
        words.extend(rewriter.copy(next..range.start));
        words.extend(replacement);
        next = range.end;
    }
    words.extend(rewriter.copy(next..tokens.len()));
    words
}

fn word(kind: Kind, text: &'static str) -> Word<'static> {
    Word { kind, bytes: text.as_bytes().into(), spaces_before: 0 }
}

impl<'a> Rewriter<'a> {
    fn copy(&self, range: Range<usize>) -> impl Iterator<Item = Word<'a>> + use<'a> {
        let (bytes, tokens) = (self.bytes, self.tokens);
        range.map(move |index| {
            let Token { kind, start, end } = tokens[index];
            let spaces_before = index.checked_sub(1).map_or(0, |previous| start - tokens[previous].end);
            Word { kind, bytes: bytes[start..end].into(), spaces_before }
        })
    }

    fn range(&self, span: &Span) -> Range<usize> {
        let index = |offset: usize| self.tokens.partition_point(|token| token.start < offset);
        index(span.start())..index(span.end())
    }

    fn block(&mut self, block: &Block, is_variable: bool) {
        if let Some(last) = block.labels.last() {
            let labels = block.labels.iter().flat_map(|label| {
                let text = Word { bytes: Cow::Owned(escape(&label.text).into()), ..word(Kind::QuotedText, "") };
                [word(Kind::OpenQuote, "\""), text, word(Kind::CloseQuote, "\"")]
            });
            // Comments among the labels go too, as they do in Terraform.
            self.edits.push((self.range(&block.kind.span).end..self.range(&last.span).end, labels.collect()));
        }
        for attribute in &block.body.attributes {
            if is_variable && &*attribute.name.text == "type" {
                self.variable_type(attribute);
            } else {
                self.value(attribute);
            }
        }
        block.body.blocks.iter().for_each(|inner| self.block(inner, false));
    }

    fn variable_type(&mut self, attribute: &Attribute) {
        let (name, element) = match attribute.value.span.text() {
            "list" => ("list", Some("any")),
            "map" => ("map", Some("any")),
            "set" => ("set", Some("any")),
            "\"string\"" => ("string", None),
            "\"list\"" => ("list", Some("string")),
            "\"map\"" => ("map", Some("string")),
            _ => return,
        };
        let mut words = vec![word(Kind::Identifier, name)];
        if let Some(element) = element {
            words.extend([
                word(Kind::OpenParenthesis, "("),
                word(Kind::Identifier, element),
                word(Kind::CloseParenthesis, ")"),
            ]);
        }
        self.edits.push((self.range(&attribute.value.span), words));
    }

    fn value(&mut self, attribute: &Attribute) {
        let whole = self.range(&attribute.value.span);
        if !matches!(attribute.value.kind, ExprKind::Wrap(_)) || self.tokens[whole.start].kind != Kind::OpenQuote {
            return;
        }
        let mut inside = whole.start + 2..whole.end - 2;
        if self.has_heredoc_sequence(inside.clone()) {
            return;
        }
        let kind = |index: usize| self.tokens[index].kind;
        while kind(inside.start) == Kind::Newline {
            inside.start += 1;
        }
        while kind(inside.end - 1) == Kind::Newline {
            inside.end -= 1;
        }
        // Line breaks mean nothing inside `${ }`, and need parentheses to stay that way.
        let enclosed = kind(inside.start) == Kind::OpenParenthesis && kind(inside.end - 1) == Kind::CloseParenthesis;
        let needs_parentheses = !enclosed && inside.clone().any(|index| kind(index) == Kind::Newline);
        let mut words: Vec<_> = self.copy(inside).collect();
        if needs_parentheses {
            words.insert(0, word(Kind::OpenParenthesis, "("));
            words.push(word(Kind::CloseParenthesis, ")"));
        }
        if stands_alone(&words) {
            self.edits.push((whole, words));
        }
    }

    /// Terraform leaves the wrapper on where a heredoc inside it interpolates.
    fn has_heredoc_sequence(&self, range: Range<usize>) -> bool {
        let mut quotes = 0;
        self.tokens[range].iter().any(|token| {
            quotes += isize::from(token.kind == Kind::OpenQuote) - isize::from(token.kind == Kind::CloseQuote);
            quotes == 0 && token.kind == Kind::CloseSequence
        })
    }
}

/// Whether the words still make one argument without their wrapper. Terraform does not ask, and breaks the file.
fn stands_alone(words: &[Word]) -> bool {
    let mut depth = 0;
    let on_one_line = words.iter().all(|word| {
        depth += word.kind.nesting();
        depth > 0 || !word.ends_line()
    });
    let heredoc_is_cut =
        words.windows(2).any(|pair| pair[0].kind == Kind::CloseHeredoc && pair[1].kind != Kind::Newline);
    on_one_line && !heredoc_is_cut
}
