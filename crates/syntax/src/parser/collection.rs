//! Tuples, objects and `for` expressions.

use super::Parser;
use crate::token::{Kind, Token};
use crate::{ExprKind, For, Name, ObjectItem};

const BAD_FOR: &str = "Invalid 'for' expression";

impl Parser<'_> {
    pub(super) fn tuple(&mut self, open: Token) -> ExprKind {
        if self.take_keyword("for") {
            return self.for_expression(Kind::CloseBracket);
        }
        let mut items = Vec::new();
        while self.take_if(Kind::CloseBracket).is_none() {
            let Some(item) = self.expression_within(Kind::CloseBracket) else { return ExprKind::Invalid };
            items.push(item);
            if self.take_if(Kind::Comma).is_some() || self.at(Kind::CloseBracket) {
                continue;
            }
            if self.at(Kind::End) {
                let detail = "The text ends before this bracket is closed.";
                self.first_error("Unterminated tuple constructor expression", detail, open);
            } else {
                let detail =
                    "A comma or the closing bracket should come before this. In a list, a line break is no separator.";
                self.first_error("Missing item separator", detail, self.peek());
            }
            self.skip_past(Kind::CloseBracket);
            break;
        }
        ExprKind::Tuple(items)
    }

    pub(super) fn object(&mut self, open: Token) -> ExprKind {
        if self.take_keyword("for") {
            return self.for_expression(Kind::CloseBrace);
        }
        let mut items = Vec::new();
        self.with_newlines(true, |parser| parser.object_items(open, &mut items));
        ExprKind::Object(items)
    }

    fn object_items(&mut self, open: Token, items: &mut Vec<ObjectItem>) -> Option<()> {
        let (summary, detail) = loop {
            while self.take_if(Kind::Newline).is_some() {}
            if self.take_if(Kind::CloseBrace).is_some() {
                return Some(());
            }
            let key = self.expression_within(Kind::CloseBrace)?;
            match self.peek().kind {
                Kind::Assign | Kind::Colon => self.take(),
                Kind::Newline | Kind::Comma => break ("Missing attribute value", "Follow the key with = and a value."),
                _ => {
                    break (
                        "Missing key/value separator",
                        "An = should come here. Put a key that has spaces in quotes.",
                    );
                }
            };
            items.push(ObjectItem { key, value: self.expression_within(Kind::CloseBrace)? });
            match self.peek().kind {
                Kind::Comma | Kind::Newline => drop(self.take()),
                Kind::CloseBrace => {}
                _ => break ("Missing attribute separator", "A comma or a line break should come before this."),
            }
        };
        if self.at(Kind::End) {
            let detail = "The text ends before this brace is closed.";
            self.first_error("Unterminated object constructor expression", detail, open);
        } else {
            self.first_error(summary, detail, self.peek());
        }
        self.skip_past(Kind::CloseBrace);
        None
    }

    fn for_expression(&mut self, close: Kind) -> ExprKind {
        self.for_clauses(close).map_or(ExprKind::Invalid, |clauses| ExprKind::For(Box::new(clauses)))
    }

    fn for_clauses(&mut self, close: Kind) -> Option<For> {
        let (key_variable, value_variable) = self.loop_variables(BAD_FOR, close)?;
        let collection = self.expression_within(close)?;
        if self.take_if(Kind::Colon).is_none() {
            return self.give_up(BAD_FOR, "A colon must follow the collection.", close);
        }
        let mut value = self.expression_within(close)?;
        let mut key = None;
        if self.take_if(Kind::Arrow).is_some() {
            key = Some(std::mem::replace(&mut value, self.expression_within(close)?));
        }
        let group = self.take_if(Kind::Ellipsis);
        let condition = if self.take_keyword("if") { Some(self.expression_within(close)?) } else { None };
        if self.take_if(close).is_none() {
            self.give_up::<()>(BAD_FOR, "Only an \"if\" clause or the closing bracket can come here.", close);
        }
        if close == Kind::CloseBracket {
            if let Some(key) = &key {
                self.report(BAD_FOR, "A list has no keys. To build an object, use braces: {for ...}.", &key.span);
            }
            if let Some(group) = group {
                self.error(BAD_FOR, "Grouping with ... needs keys, and so braces: {for ...}.", group);
            }
        } else if key.is_none() {
            self.report(
                BAD_FOR,
                "An object needs KEY => VALUE. To build a list, use brackets: [for ...].",
                &value.span,
            );
        }
        Some(For { key_variable, value_variable, collection, key, value, condition, group: group.is_some() })
    }

    /// Reads `value in` or `key, value in`.
    pub(super) fn loop_variables(&mut self, summary: &str, close: Kind) -> Option<(Option<Name>, Name)> {
        let Some(first) = self.take_name() else {
            return self.give_up(summary, "A name must follow \"for\". To use for as a key, put it in quotes.", close);
        };
        let variables = match self.take_if(Kind::Comma).map(|_| self.take_name()) {
            None => (None, first),
            Some(Some(second)) => (Some(first), second),
            Some(None) => return self.give_up(summary, "A name for the value must follow the comma.", close),
        };
        if !self.take_keyword("in") {
            return self.give_up(summary, "The word \"in\" must follow the one or two names.", close);
        }
        Some(variables)
    }

    /// Reports the next token, and skips past `close`.
    pub(super) fn give_up<T>(&mut self, summary: &str, detail: &str, close: Kind) -> Option<T> {
        self.first_error(summary, detail, self.peek());
        self.skip_past(close);
        None
    }
}
