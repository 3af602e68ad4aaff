//! Attribute access, indexes and splats.

use super::Parser;
use crate::token::{Kind, Token};
use crate::{Expr, ExprKind, Step, StepKind, Traversal};

const BAD_ATTRIBUTE: &str = "Invalid attribute name";
const NAME_AFTER_DOT: &str = "A name must follow the dot, on the same line. For any other key, write [\"key\"].";

impl Parser<'_> {
    /// Applies the steps that follow to `source`, which starts at `start`.
    pub(super) fn steps(&mut self, start: usize, mut source: Expr) -> Expr {
        loop {
            source = match self.peek().kind {
                Kind::Dot => self.after_dot(start, source),
                Kind::OpenBracket => self.after_bracket(start, source),
                _ => return source,
            };
        }
    }

    fn after_dot(&mut self, start: usize, source: Expr) -> Expr {
        let dot = self.take();
        if self.take_if(Kind::Star).is_some() {
            return self.attribute_splat(start, source, dot);
        }
        if let Some(step) = self.dotted_step(dot) {
            return self.add_step(start, source, step);
        }
        self.error(BAD_ATTRIBUTE, NAME_AFTER_DOT, self.peek());
        self.recovering = true;
        self.finish(start, ExprKind::Invalid)
    }

    fn dotted_step(&mut self, dot: Token) -> Option<Step> {
        let token = self.peek();
        let text = self.text_of(token);
        let kind = match token.kind {
            Kind::Identifier => StepKind::Attribute(text.into()),
            Kind::Number if text.contains('.') => {
                let detail = "Indexes after a dot cannot be chained. Put each in brackets, as in [0][1].";
                self.error("Invalid legacy index syntax", detail, token);
                StepKind::Number("0".into())
            }
            Kind::Number => StepKind::Number(self.number(token).unwrap_or_else(|| "0".into())),
            _ => return None,
        };
        self.take();
        Some(Step { kind, span: self.span_from(dot.start) })
    }

    /// `.*` takes in only the steps that are written with a dot.
    fn attribute_splat(&mut self, start: usize, source: Expr, dot: Token) -> Expr {
        let marker = self.span_from(dot.start);
        let mut each = Expr { kind: ExprKind::SplatItem, span: marker.clone() };
        while let Some(next) = self.take_if(Kind::Dot) {
            let Some(step) = self.dotted_step(next) else {
                if self.at(Kind::Star) {
                    let detail = "One .* cannot stand inside another. Write [*] for both.";
                    self.first_error("Nested splat expression not allowed", detail, self.peek());
                } else {
                    self.first_error(BAD_ATTRIBUTE, NAME_AFTER_DOT, self.peek());
                }
                self.recovering = true;
                return source;
            };
            each = self.add_step(dot.start, each, step);
        }
        self.push_down();
        self.finish(start, ExprKind::Splat { source: Box::new(source), each: Box::new(each), marker })
    }

    fn after_bracket(&mut self, start: usize, source: Expr) -> Expr {
        let open = self.take();
        if self.take_if(Kind::Star).is_some() {
            return self.full_splat(start, source, open);
        }
        let Some(key) = self.with_newlines(false, Self::index_key) else {
            return self.finish(start, ExprKind::Invalid);
        };
        let brackets = self.span_from(open.start);
        let kind = match key.kind {
            ExprKind::Number(number) => StepKind::Number(number),
            ExprKind::String(text) => StepKind::String(text.into()),
            _ => {
                self.push_down();
                return self
                    .finish(start, ExprKind::Index { collection: Box::new(source), key: Box::new(key), brackets });
            }
        };
        self.add_step(start, source, Step { kind, span: brackets })
    }

    fn index_key(&mut self) -> Option<Expr> {
        let key = self.expression_within(Kind::CloseBracket)?;
        let close = self.take();
        if close.kind != Kind::CloseBracket && !self.recovering {
            let detail = format!("A closing bracket should follow the key, at {}.", self.span_of(close));
            let reached = self.skip_past(Kind::CloseBracket);
            self.error("Missing close bracket on index", detail, reached);
        }
        Some(key)
    }

    /// `[*]` takes in every step that follows.
    fn full_splat(&mut self, start: usize, source: Expr, open: Token) -> Expr {
        if self.at(Kind::CloseBracket) || self.recovering {
            self.take();
        } else {
            let detail = "A splat is written [*], with nothing else in the brackets.";
            self.give_up::<()>("Missing close bracket on splat index", detail, Kind::CloseBracket);
        }
        let marker = self.span_from(open.start);
        let item = Expr { kind: ExprKind::SplatItem, span: marker.clone() };
        self.push_down();
        let each = Box::new(self.nested(|parser| parser.steps(open.start, item)));
        self.finish(start, ExprKind::Splat { source: Box::new(source), each, marker })
    }

    fn add_step(&mut self, start: usize, mut source: Expr, step: Step) -> Expr {
        if let ExprKind::Traversal(Traversal { steps, .. }) | ExprKind::Relative { steps, .. } = &mut source.kind {
            steps.push(step);
            return self.finish(start, source.kind);
        }
        self.push_down();
        self.finish(start, ExprKind::Relative { source: Box::new(source), steps: vec![step] })
    }

    /// Reads a text that may hold only names and literal keys.
    pub(crate) fn whole_traversal(mut self) -> Option<Traversal> {
        self.report_strays();
        self.newlines_count = false;
        let Some(root) = self.take_name() else {
            return self.give_up("Variable name required", "An address must start with a name.", Kind::End);
        };
        let mut steps = Vec::new();
        while !self.at(Kind::End) {
            let start = self.peek().start;
            let kind = self.literal_step()?;
            steps.push(Step { kind, span: self.span_from(start) });
        }
        Some(Traversal { root, steps })
    }

    fn literal_step(&mut self) -> Option<StepKind> {
        if self.take_if(Kind::Dot).is_some() {
            return match self.take_name() {
                Some(name) => Some(StepKind::Attribute(name.text)),
                None => self.give_up("Attribute name required", NAME_AFTER_DOT, Kind::End),
            };
        }
        if self.take_if(Kind::OpenBracket).is_none() {
            return self.give_up("Invalid character", "Only .name or [key] can continue an address.", Kind::End);
        }
        let key = match self.peek().kind {
            Kind::Number => {
                let token = self.take();
                StepKind::Number(self.number(token)?)
            }
            Kind::OpenQuote => StepKind::String(self.plain_string().text),
            Kind::Star => return self.give_up("Attribute name required", "An address cannot hold [*].", Kind::End),
            _ => {
                let detail = "A key is a number or a string in double quotes. A shell removes those, unless the whole \
                              address is in single quotes: 'type.name[\"key\"]'.";
                return self.give_up("Index value required", detail, Kind::End);
            }
        };
        match self.take_if(Kind::CloseBracket) {
            Some(_) => Some(key),
            None => self.give_up("Unclosed index brackets", "A closing bracket should follow the key.", Kind::End),
        }
    }
}
