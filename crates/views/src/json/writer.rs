//! Writing JSON as it is produced, with no tree in between.

use std::fmt::{Display, Write};

use crate::Printer;

/// How much text gathers before it is passed on.
const CHUNK: usize = 1 << 16;

/// A JSON document under construction. Commas and indentation are supplied.
pub struct Json<'a> {
    text: String,
    printer: Option<&'a Printer>,
    /// The depth of nesting, where the document is indented.
    depth: Option<usize>,
    last: Last,
}

#[derive(PartialEq)]
enum Last {
    Key,
    Opening,
    Value,
}

impl<'a> Json<'a> {
    /// Prints a document on one line.
    pub(crate) fn print(printer: &Printer, content: impl FnOnce(&mut Json)) {
        printer.print(&Json::build(Some(printer), None, content));
    }

    /// Prints a document indented by two spaces.
    pub(crate) fn print_indented(printer: &Printer, content: impl FnOnce(&mut Json)) {
        printer.print(&Json::build(Some(printer), Some(0), content));
    }

    /// A document as one line of text.
    pub fn line(content: impl FnOnce(&mut Json)) -> String {
        Json::build(None, None, content)
    }

    fn build(printer: Option<&'a Printer>, depth: Option<usize>, content: impl FnOnce(&mut Json)) -> String {
        let mut json = Self { text: String::with_capacity(512), printer, depth, last: Last::Key };
        content(&mut json);
        json.text.push('\n');
        json.text
    }

    /// Names the member whose value is written next.
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.string(name);
        self.text.push_str(if self.depth.is_some() { ": " } else { ":" });
        self.last = Last::Key;
        self
    }

    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.nested('{', '}', members);
    }

    /// An array with a value for each item.
    pub fn array<T>(&mut self, items: impl IntoIterator<Item = T>, mut element: impl FnMut(&mut Self, T)) {
        self.nested('[', ']', |json| items.into_iter().for_each(|item| element(json, item)));
    }

    /// An object with a member for each item.
    pub fn map<K: AsRef<str>, T>(
        &mut self,
        items: impl IntoIterator<Item = (K, T)>,
        mut value: impl FnMut(&mut Self, T),
    ) {
        self.object(|json| items.into_iter().for_each(|(name, item)| value(json.key(name.as_ref()), item)));
    }

    pub fn string(&mut self, text: &str) {
        self.separate();
        cty::json::quote(text, |piece| self.text.push_str(piece));
    }

    /// A number, a bool or other text that is JSON already.
    pub fn literal(&mut self, value: impl Display) {
        self.separate();
        let _ = write!(self.text, "{value}");
    }

    pub fn null(&mut self) {
        self.literal("null");
    }

    /// A member that is left out unless it is true.
    pub(crate) fn flag(&mut self, name: &str, set: bool) {
        if set {
            self.key(name).literal(true);
        }
    }

    /// A member that is left out if its text is empty.
    pub(crate) fn text(&mut self, name: &str, text: &str) {
        if !text.is_empty() {
            self.key(name).string(text);
        }
    }

    /// An array that is left out if there are no items.
    pub(crate) fn array_if_any<T>(
        &mut self,
        name: &str,
        items: impl IntoIterator<Item = T>,
        element: impl FnMut(&mut Self, T),
    ) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.key(name).array(items, element);
        }
    }

    /// An object that is left out if there are no items.
    pub(crate) fn map_if_any<K: AsRef<str>, T>(
        &mut self,
        name: &str,
        items: impl IntoIterator<Item = (K, T)>,
        value: impl FnMut(&mut Self, T),
    ) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.key(name).map(items, value);
        }
    }

    pub(super) fn is_indented(&self) -> bool {
        self.depth.is_some()
    }

    fn nested(&mut self, open: char, close: char, content: impl FnOnce(&mut Self)) {
        self.separate();
        self.text.push(open);
        self.last = Last::Opening;
        let outer = self.depth;
        self.depth = outer.map(|depth| depth + 1);
        content(self);
        self.depth = outer;
        if self.last != Last::Opening {
            self.break_line();
        }
        self.text.push(close);
        self.last = Last::Value;
        if let Some(printer) = self.printer.filter(|_| self.text.len() > CHUNK) {
            printer.print(&self.text);
            self.text.clear();
        }
    }

    fn separate(&mut self) {
        if self.last == Last::Value {
            self.text.push(',');
        }
        if self.last != Last::Key {
            self.break_line();
        }
        self.last = Last::Value;
    }

    fn break_line(&mut self) {
        if let Some(depth) = self.depth {
            self.text.push('\n');
            self.text.extend(std::iter::repeat_n("  ", depth));
        }
    }
}
