//! Bodies, and the attributes and blocks in them.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Parser;
use crate::token::{Kind, Token};
use crate::{Attribute, Block, Body, Name};

const ITEM_REQUIRED: &str = "Argument or block definition required";
const ITEM_FORMS: &str = "Each line here must be an argument, as in name = value, or open a block, as in name {.";
const BAD_ONE_LINE_BLOCK: &str = "Invalid single-argument block definition";

impl Parser<'_> {
    pub(crate) fn file(mut self) -> Body {
        self.report_strays();
        self.body(None)
    }

    /// Reads to the end of the file, or past the brace that closes `open`.
    fn body(&mut self, open: Option<Token>) -> Body {
        let close = if open.is_some() { Kind::CloseBrace } else { Kind::End };
        let start = open.unwrap_or(self.tokens[0]).start;
        let (mut attributes, mut blocks) = (Vec::<Attribute>::new(), Vec::new());
        let mut positions = FxHashMap::<&str, usize>::default();
        loop {
            let token = self.take();
            match (token.kind, self.peek().kind) {
                (kind, _) if kind == close => break,
                (Kind::Newline, _) => {}
                (Kind::Identifier, Kind::Assign) => {
                    let attribute = self.attribute(token, true);
                    match positions.entry(self.text_of(token)) {
                        Entry::Occupied(first) => self.redefined(&attributes[*first.get()], token),
                        Entry::Vacant(position) => {
                            position.insert(attributes.len());
                            attributes.push(attribute);
                        }
                    }
                }
                (Kind::Identifier, Kind::Identifier | Kind::OpenQuote | Kind::OpenBrace) => {
                    blocks.push(self.block(token));
                }
                (Kind::Identifier, _) => {
                    self.error(ITEM_REQUIRED, ITEM_FORMS, token);
                    self.skip_item();
                }
                _ => {
                    self.not_an_item(token, open);
                    self.skip_past(close);
                    break;
                }
            }
        }
        Body { attributes, blocks, span: self.span_from(start) }
    }

    fn redefined(&mut self, first: &Attribute, again: Token) {
        let Name { text, span } = &first.name;
        let detail = format!("{text:?} is already set at {span}. Keep one of the two.");
        self.error("Attribute redefined", detail, again);
    }

    fn not_an_item(&mut self, token: Token, open: Option<Token>) {
        match (token.kind, open) {
            (Kind::OpenQuote, _) => {
                self.first_error("Invalid argument name", "Write the name of an argument without quotes.", token);
            }
            (Kind::End, Some(open)) => self.unclosed_block(open),
            _ => self.first_error(ITEM_REQUIRED, ITEM_FORMS, token),
        }
    }

    fn unclosed_block(&mut self, open: Token) {
        let detail = "The file ends before this brace is closed. A } is missing, here or in a block inside this one.";
        self.first_error("Unclosed configuration block", detail, open);
    }

    fn attribute(&mut self, name: Token, ends_line: bool) -> Attribute {
        self.take();
        let mark = self.diags.len();
        let value = self.expression();
        let span = self.span_from(name.start);
        if self.lost_since(mark) {
            self.skip_item();
        } else if ends_line && self.at(Kind::Comma) {
            let detail = "Line breaks separate the arguments of a block. Remove the comma, and give each its own line.";
            self.end_line("Unexpected comma after argument", detail);
        } else if ends_line {
            let detail = "The value is complete before this point, so the line must end here.";
            self.end_line("Missing newline after argument", detail);
        }
        Attribute { name: self.name(name), value, span }
    }

    fn end_line(&mut self, summary: &str, detail: &str) {
        if self.take_if(Kind::Newline).is_none() && !self.at(Kind::End) {
            self.first_error(summary, detail, self.peek());
            self.skip_item();
        }
    }

    fn block(&mut self, kind: Token) -> Block {
        let mut labels = Vec::new();
        let open = self.labels(&mut labels);
        let kind = self.name(kind);
        let header = labels.last().map_or_else(|| kind.span.clone(), |label| kind.span.to(&label.span));
        let Some(open) = open else {
            self.skip_item();
            let body = Body { attributes: Vec::new(), blocks: Vec::new(), span: kind.span.clone() };
            return Block { kind, labels, body, header };
        };
        let body = self.nested(|parser| match parser.peek().kind {
            Kind::Newline | Kind::End | Kind::CloseBrace => parser.body(Some(open)),
            _ => parser.one_line_body(open),
        });
        self.end_line(
            "Missing newline after block definition",
            "Nothing may follow a block's closing brace on its line.",
        );
        Block { kind, labels, body, header }
    }

    /// Reads labels up to the opening brace, and returns that.
    fn labels(&mut self, labels: &mut Vec<Name>) -> Option<Token> {
        const SUMMARY: &str = "Invalid block definition";
        loop {
            let token = self.peek();
            match token.kind {
                Kind::OpenBrace => return Some(self.take()),
                Kind::Identifier => labels.extend(self.take_name()),
                Kind::OpenQuote => labels.push(self.plain_string()),
                Kind::Assign => {
                    self.error(SUMMARY, "A block takes no = before its brace, and an argument takes no labels.", token);
                    return None;
                }
                Kind::Newline => {
                    self.error(SUMMARY, "A block's opening brace must be on the same line as its type.", token);
                    return None;
                }
                _ => {
                    self.first_error(SUMMARY, "A quoted label or the block's opening brace must come here.", token);
                    return None;
                }
            }
        }
    }

    fn one_line_body(&mut self, open: Token) -> Body {
        let name = self.take();
        let mut attributes = Vec::new();
        match (name.kind, self.peek().kind) {
            (Kind::Identifier, Kind::Assign) => attributes.push(self.attribute(name, false)),
            (Kind::Identifier, Kind::Identifier | Kind::OpenQuote | Kind::OpenBrace) => {
                let detail = "A block written on one line can hold only an argument. Start a new line after the brace.";
                self.error("Argument definition required", detail, name);
                self.skip_item();
            }
            _ => {
                self.error(ITEM_REQUIRED, ITEM_FORMS, name);
                self.skip_item();
            }
        }
        if self.take_if(Kind::CloseBrace).is_none() {
            let token = self.peek();
            let detail = "A block that starts on the line of its brace holds one argument and closes on that line. \
                          For more, start a new line after the opening brace and give each argument its own.";
            match token.kind {
                Kind::Comma | Kind::Newline => self.error(BAD_ONE_LINE_BLOCK, detail, token),
                Kind::End => self.unclosed_block(open),
                _ => self.first_error(BAD_ONE_LINE_BLOCK, detail, token),
            }
            self.skip_past(Kind::CloseBrace);
        }
        Body { attributes, blocks: Vec::new(), span: self.span_from(open.start) }
    }
}
