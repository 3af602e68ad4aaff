//! Quoted strings, heredocs and template files.
//!
//! A template is first read as a flat list of pieces, because `~` and `<<-` work across directives. Then the pieces
//! between matching directives are gathered under them.

use diag::Span;
use unicode_segmentation::UnicodeSegmentation;

use super::Parser;
use crate::token::{Kind, Token};
use crate::{Expr, ExprKind, Name, TemplateFor, TemplateIf, TemplatePart};

enum Piece {
    Text(String),
    Interpolation(Expr),
    Open(Opening),
    Else,
    EndIf,
    EndFor,
}

enum Opening {
    If { condition: Expr, before_else: Option<Vec<TemplatePart>> },
    For { variables: (Option<Name>, Name), collection: Expr },
}

/// A directive whose end has not come yet, and the parts that stand before it.
struct Pending {
    opening: Opening,
    span: Span,
    outer: Vec<TemplatePart>,
}

impl Parser<'_> {
    pub(crate) fn whole_template(mut self) -> Expr {
        self.report_strays();
        let start = self.peek().start;
        let kind = self.template(Kind::End, false);
        self.finish(start, kind)
    }

    pub(super) fn string(&mut self, open: Token) -> ExprKind {
        match open.kind {
            Kind::OpenHeredoc => self.template(Kind::CloseHeredoc, self.text_of(open).starts_with("<<-")),
            _ => self.template(Kind::CloseQuote, false),
        }
    }

    fn template(&mut self, close: Kind, indented: bool) -> ExprKind {
        let mark = self.diags.len();
        let mut pieces = self.with_newlines(false, |parser| parser.pieces(close));
        if indented {
            dedent(&mut pieces);
        }
        // Text that `~` has emptied still makes the result a string.
        let alone = pieces.len() == 1;
        let mut parts = self.gather(pieces);
        match parts.pop() {
            _ if self.diags.len() > mark => ExprKind::Invalid,
            None => ExprKind::String(String::new()),
            Some(TemplatePart::Text(text, _)) if parts.is_empty() => ExprKind::String(text),
            Some(TemplatePart::Interpolation(inner)) if alone => ExprKind::Wrap(Box::new(inner)),
            Some(last) => {
                parts.push(last);
                ExprKind::Template(parts)
            }
        }
    }

    fn pieces(&mut self, close: Kind) -> Vec<(Piece, Span)> {
        let first = self.peek();
        let mut pieces = Vec::new();
        let (mut strip_next, mut after_text) = (false, false);
        let (depth, mut open_directives) = (self.depth, 0_usize);
        loop {
            let token = self.take();
            if after_text
                && token.kind.nesting() > 0
                && self.text_of(token).ends_with('~')
                && let Some((Piece::Text(text), _)) = pieces.last_mut()
            {
                text.truncate(text.trim_end().len());
            }
            let piece = match token.kind {
                kind if kind == close => break,
                Kind::QuotedText | Kind::RawText if strip_next => {
                    Some(Piece::Text(self.decode(token).trim_start().into()))
                }
                Kind::QuotedText | Kind::RawText => Some(Piece::Text(self.decode(token))),
                Kind::OpenInterpolation => Some(self.interpolation(first, close)),
                Kind::OpenDirective => self.directive(),
                _ => {
                    self.unterminated(token, close);
                    break;
                }
            };
            match piece {
                Some(Piece::Open(_)) => open_directives += 1,
                Some(Piece::EndIf | Piece::EndFor) => open_directives = open_directives.saturating_sub(1),
                _ => {}
            }
            self.depth = depth + open_directives;
            after_text = matches!(piece, Some(Piece::Text(_)));
            strip_next = !after_text && self.text.as_bytes()[..self.taken_end].ends_with(b"~}");
            pieces.extend(piece.map(|piece| (piece, self.span_from(token.start))));
        }
        self.depth = depth;
        pieces
    }

    fn unterminated(&mut self, token: Token, close: Kind) {
        let detail = match close {
            Kind::CloseHeredoc if token.kind == Kind::End => {
                "The file ends inside a heredoc. Its closing marker must stand alone on a line, with no invisible \
                 character in it, and with a line break after it."
            }
            Kind::CloseQuote => "The string has no closing quote before this point.",
            _ => "The template cannot be read past this point.",
        };
        self.first_error("Unterminated template string", detail, token);
        self.skip_past(close);
    }

    fn interpolation(&mut self, first: Token, close: Kind) -> Piece {
        let expression = self.expression();
        if self.take_if(Kind::CloseSequence).is_none() {
            let token = self.peek();
            let at_quote = close == Kind::CloseQuote && matches!(token.kind, Kind::OpenQuote | Kind::CloseQuote);
            if at_quote || token.kind == Kind::End {
                let detail = "A ${ in this template has no closing brace.";
                self.first_error("Unclosed template interpolation sequence", detail, first);
            } else {
                let detail = "The closing brace should come here. If this ${ is meant for another program, such as a \
                              shell, write $${ to pass it on as it is.";
                self.first_error("Extra characters after interpolation expression", detail, token);
            }
            self.skip_past(Kind::CloseSequence);
        }
        Piece::Interpolation(expression)
    }

    fn directive(&mut self) -> Option<Piece> {
        const KEYWORDS: [&str; 5] = ["if", "else", "endif", "for", "endfor"];
        const DETAIL: &str =
            "%{ starts a directive: if, else, endif, for or endfor. Write %%{ for the characters themselves.";
        let Some(token) = self.take_if(Kind::Identifier) else {
            return self.give_up("Invalid template directive", DETAIL, Kind::CloseSequence);
        };
        let keyword = self.text_of(token);
        let piece = match keyword {
            "if" => Piece::Open(Opening::If { condition: self.expression(), before_else: None }),
            "for" => {
                let variables = self.loop_variables("Invalid 'for' directive", Kind::CloseSequence)?;
                Piece::Open(Opening::For { variables, collection: self.expression() })
            }
            "else" => Piece::Else,
            "endif" => Piece::EndIf,
            "endfor" => Piece::EndFor,
            _ => {
                let detail = format!("{DETAIL}{}", diag::did_you_mean(keyword, KEYWORDS));
                self.first_error("Invalid template control keyword", detail, token);
                self.skip_past(Kind::CloseSequence);
                return None;
            }
        };
        if self.take_if(Kind::CloseSequence).is_none() {
            let summary = format!("Extra characters in {keyword} marker");
            self.give_up::<()>(&summary, "The directive's closing brace should come here.", Kind::CloseSequence);
        }
        Some(piece)
    }

    fn gather(&mut self, pieces: Vec<(Piece, Span)>) -> Vec<TemplatePart> {
        let mut parts = Vec::new();
        let mut pending = Vec::<Pending>::new();
        for (piece, span) in pieces {
            match piece {
                Piece::Text(text) => push_text(&mut parts, text, span),
                Piece::Interpolation(expression) => parts.push(TemplatePart::Interpolation(expression)),
                Piece::Open(opening) => pending.push(Pending { opening, span, outer: std::mem::take(&mut parts) }),
                Piece::Else => match pending.last_mut().map(|pending| &mut pending.opening) {
                    Some(Opening::If { before_else: before @ None, .. }) => *before = Some(std::mem::take(&mut parts)),
                    _ => self.unexpected_directive("else", &span, pending.pop()),
                },
                Piece::EndIf | Piece::EndFor => {
                    let ends_if = matches!(piece, Piece::EndIf);
                    match pending.pop() {
                        Some(open) if matches!(open.opening, Opening::If { .. }) == ends_if => {
                            parts = open.close(parts, &span);
                        }
                        open => self.unexpected_directive(if ends_if { "endif" } else { "endfor" }, &span, open),
                    }
                }
            }
        }
        for open in pending.iter().rev() {
            let detail = format!("The directive at {} has no %{{ {} }}.", open.span, open.end_keyword());
            self.error("Unexpected end of template", detail, self.peek());
        }
        parts
    }

    fn unexpected_directive(&mut self, keyword: &str, span: &Span, open: Option<Pending>) {
        let detail = match open {
            Some(open) => format!("The directive at {} needs its %{{ {} }} here.", open.span, open.end_keyword()),
            None => "No directive is open here for it to belong to.".to_owned(),
        };
        self.report(&format!("Unexpected {keyword} directive"), detail, span);
    }
}

impl Pending {
    fn end_keyword(&self) -> &'static str {
        match self.opening {
            Opening::If { .. } => "endif",
            Opening::For { .. } => "endfor",
        }
    }

    /// Returns the outer parts, with the finished directive added.
    fn close(mut self, inner: Vec<TemplatePart>, end: &Span) -> Vec<TemplatePart> {
        let span = self.span.to(end);
        self.outer.push(match self.opening {
            Opening::If { condition, before_else } => {
                let (if_true, if_false) = match before_else {
                    Some(before) => (before, inner),
                    None => (inner, Vec::new()),
                };
                TemplatePart::If(Box::new(TemplateIf { condition, if_true, if_false, span }))
            }
            Opening::For { variables: (key_variable, value_variable), collection } => {
                TemplatePart::For(Box::new(TemplateFor { key_variable, value_variable, collection, body: inner, span }))
            }
        });
        self.outer
    }
}

fn push_text(parts: &mut Vec<TemplatePart>, text: String, span: Span) {
    match parts.last_mut() {
        Some(TemplatePart::Text(earlier, whole)) => {
            earlier.push_str(&text);
            *whole = whole.to(&span);
        }
        _ => parts.push(TemplatePart::Text(text, span)),
    }
}

/// Takes from each line the indent that all share. Blank lines neither count nor change, and a line whose preceding
/// break was stripped by `~` is no longer a line.
fn dedent(pieces: &mut [(Piece, Span)]) {
    let mut lines = Vec::new();
    let mut shared = usize::MAX;
    let mut at_line_start = true;
    for (piece, _) in pieces {
        let starts_line =
            std::mem::replace(&mut at_line_start, matches!(piece, Piece::Text(text) if text.ends_with('\n')));
        match piece {
            _ if !starts_line => {}
            Piece::Text(text) if at_line_start && text.trim_start().is_empty() => {}
            Piece::Text(text) => {
                shared = shared.min(text[..text.len() - text.trim_start().len()].graphemes(true).count());
                lines.push(text);
            }
            _ => return,
        }
    }
    for line in lines {
        let indent = line.graphemes(true).take(shared).map(str::len).sum::<usize>();
        line.drain(..indent);
    }
}
