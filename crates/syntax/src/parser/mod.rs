//! Tokens to a tree: the cursor, the depth limit and recovery from mistakes.
//!
//! After a mistake the parser skips to a bracket or line end that it can trust. From then on it keeps quiet about
//! whatever could be an echo of that mistake, and reports only what is wrong for certain.

mod body;
mod collection;
mod expression;
mod stray;
mod template;
mod text;
mod traversal;

use std::sync::Arc;

use diag::{Diagnostic, Diagnostics, SourceFile, Span};

use crate::token::{Kind, Token};
use crate::{Expr, ExprKind, MAX_DEPTH, Name, too_deep};

pub(crate) struct Parser<'a> {
    text: &'a str,
    file: &'a Arc<SourceFile>,
    /// Where in the file the text lies, if it is the inside of a JSON string.
    embedded: Option<(usize, usize)>,
    tokens: &'a [Token],
    next: usize,
    /// The end of the last token taken.
    taken_end: usize,
    newlines_count: bool,
    recovering: bool,
    abandoned: bool,
    depth: usize,
    /// The greatest depth within the expression being read. An operator adds to it, by pushing its left side down.
    deepest: usize,
    diags: &'a mut Diagnostics,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(file: &'a Arc<SourceFile>, tokens: &'a [Token], diags: &'a mut Diagnostics) -> Self {
        Self {
            text: file.text(),
            file,
            embedded: None,
            tokens,
            next: 0,
            taken_end: 0,
            newlines_count: true,
            recovering: false,
            abandoned: false,
            depth: 0,
            deepest: 0,
            diags,
        }
    }

    /// Spans drift to the left after an escape in the JSON string, but stay within it.
    pub(crate) fn embedded(text: &'a str, string: &'a Span, tokens: &'a [Token], diags: &'a mut Diagnostics) -> Self {
        let inside = (string.start() + 1, string.end().saturating_sub(1));
        Self { text, embedded: Some(inside), ..Self::new(string.file(), tokens, diags) }
    }

    fn peek_index(&self) -> usize {
        let mut index = self.next;
        loop {
            match self.tokens[index].kind {
                Kind::Comment if self.newlines_count && self.text_of(self.tokens[index]).ends_with('\n') => {
                    return index;
                }
                Kind::Comment => index += 1,
                Kind::Newline if !self.newlines_count => index += 1,
                _ => return index,
            }
        }
    }

    fn token_at(&self, index: usize) -> Token {
        match self.tokens[index] {
            Token { kind: Kind::Comment, end, .. } => Token { kind: Kind::Newline, start: end - 1, end },
            token => token,
        }
    }

    fn peek(&self) -> Token {
        self.token_at(self.peek_index())
    }

    fn take(&mut self) -> Token {
        let index = self.peek_index();
        let token = self.token_at(index);
        self.next = (index + 1).min(self.tokens.len() - 1);
        self.taken_end = token.end;
        token
    }

    fn at(&self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    fn take_if(&mut self, kind: Kind) -> Option<Token> {
        self.at(kind).then(|| self.take())
    }

    fn take_keyword(&mut self, word: &str) -> bool {
        let token = self.peek();
        let found = token.kind == Kind::Identifier && self.text_of(token) == word;
        if found {
            self.take();
        }
        found
    }

    fn take_name(&mut self) -> Option<Name> {
        self.take_if(Kind::Identifier).map(|token| self.name(token))
    }

    fn text_of(&self, token: Token) -> &'a str {
        self.text.get(token.start..token.end).unwrap_or_default()
    }

    fn name(&self, token: Token) -> Name {
        Name { text: self.text_of(token).into(), span: self.span_of(token) }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        let Some((first, last)) = self.embedded else { return self.file.span(start, end) };
        let place = |offset: usize| self.file.text().floor_char_boundary((first + offset).min(last));
        self.file.span(place(start), place(end))
    }

    fn span_of(&self, token: Token) -> Span {
        self.span(token.start, token.end)
    }

    /// From an offset to the end of the last token taken.
    fn span_from(&self, start: usize) -> Span {
        self.span(start, self.taken_end)
    }

    fn finish(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    fn with_newlines<T>(&mut self, count: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.newlines_count, count);
        let result = read(self);
        self.newlines_count = outer;
        result
    }

    /// Reads something that stands one level further down in the tree.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = self.beside(read);
        self.depth -= 1;
        result
    }

    /// Reads something that stands beside what was read before, so that their depths do not add up.
    fn beside<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.deepest, self.depth);
        self.check_depth();
        let result = read(self);
        self.deepest = self.deepest.max(before);
        result
    }

    /// Notes that what was just read becomes the operand of something else.
    fn push_down(&mut self) {
        self.deepest += 1;
        self.check_depth();
    }

    fn check_depth(&mut self) {
        if self.deepest > MAX_DEPTH && !self.abandoned {
            let span = self.span_of(self.peek());
            self.diags.push(too_deep(&span));
            self.abandoned = true;
            self.recovering = true;
            self.next = self.tokens.len() - 1;
        }
    }

    fn report(&mut self, summary: &str, detail: impl Into<String>, span: &Span) {
        if !self.abandoned {
            self.diags.push(Diagnostic::error(summary).detail(detail).at(span));
        }
    }

    fn error(&mut self, summary: &str, detail: impl Into<String>, token: Token) {
        self.report(summary, detail, &self.span_of(token));
    }

    /// Reports a mistake unless it may be the echo of an earlier one.
    fn first_error(&mut self, summary: &str, detail: impl Into<String>, token: Token) {
        if !self.recovering {
            self.error(summary, detail, token);
        }
    }

    /// Whether the parser has lost its place, through a mistake reported since there were `mark` diagnostics.
    fn lost_since(&self, mark: usize) -> bool {
        self.recovering && self.diags.len() > mark
    }

    /// Reads an expression. If that loses the parser's place, skips past `close` and gives nothing.
    fn expression_within(&mut self, close: Kind) -> Option<Expr> {
        let mark = self.diags.len();
        let expression = self.expression();
        if self.lost_since(mark) {
            self.skip_past(close);
            return None;
        }
        Some(expression)
    }

    /// Skips past the token that closes the bracket the parser is in, and returns it.
    fn skip_past(&mut self, close: Kind) -> Token {
        self.recovering = true;
        let mut inner = 0_usize;
        loop {
            let token = self.take();
            match token.kind {
                Kind::End => return token,
                kind if kind == close && inner == 0 => return token,
                kind if kind == close => inner -= 1,
                kind if kind.closer() == Some(close) => inner += 1,
                _ => {}
            }
        }
    }

    /// Skips past the end of the line, or of the line that closes the brackets which this one opens.
    fn skip_item(&mut self) {
        self.recovering = true;
        let mut expected = Vec::new();
        loop {
            let kind = self.take().kind;
            match kind {
                Kind::End => return,
                Kind::Newline if expected.is_empty() => return,
                Kind::CloseQuote | Kind::CloseHeredoc => while expected.pop().is_some_and(|close| close != kind) {},
                _ if kind.nesting() < 0 => while expected.pop().is_some_and(|close| close != kind) {},
                _ => expected.extend(kind.closer()),
            }
        }
    }
}
