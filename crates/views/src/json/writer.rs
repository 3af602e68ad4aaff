//! Writing JSON as it is produced, with no tree in between.

use std::convert::Infallible;
use std::fmt::Display;

use cty::Type;
use cty::json::Writer;

use crate::Printer;

const ONLY_TEXT: &str = "the writer is given nothing but text";

/// A JSON document under construction, in the shapes that Terraform's documents have.
pub struct Json<'a> {
    writer: Writer,
    printer: Option<&'a Printer>,
}

impl<'a> Json<'a> {
    /// Prints a document on one line.
    pub(crate) fn print(printer: &Printer, content: impl FnOnce(&mut Json)) {
        printer.print(&Json::build(Some(printer), Writer::compact, content));
    }

    /// Prints a document indented by two spaces.
    pub(crate) fn print_indented(printer: &Printer, content: impl FnOnce(&mut Json)) {
        printer.print(&Json::build(Some(printer), Writer::indented, content));
    }

    /// A document as one line of text.
    pub fn line(content: impl FnOnce(&mut Json)) -> String {
        Json::build(None, Writer::compact, content)
    }

    fn build(printer: Option<&'a Printer>, layout: fn(Vec<u8>) -> Writer, content: impl FnOnce(&mut Json)) -> String {
        let mut json = Self { writer: layout(Vec::with_capacity(512)), printer };
        content(&mut json);
        String::from_utf8(json.writer.finish()).expect(ONLY_TEXT) + "\n"
    }

    /// Names the member whose value is written next.
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.writer.key(name);
        self
    }

    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.nested(b'{', b'}', members);
    }

    /// An array with a value for each item.
    pub fn array<T>(&mut self, items: impl IntoIterator<Item = T>, mut element: impl FnMut(&mut Self, T)) {
        self.nested(b'[', b']', |json| items.into_iter().for_each(|item| element(json, item)));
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
        self.writer.string(text);
    }

    /// A number, a bool or other text that is JSON already.
    pub fn literal(&mut self, value: impl Display) {
        self.writer.literal(value);
    }

    /// `"string"` or `["list","bool"]`.
    pub(crate) fn type_of(&mut self, ty: &Type) {
        self.writer.raw(cty::json::encode_type(ty).as_bytes());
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

    fn nested(&mut self, open: u8, close: u8, content: impl FnOnce(&mut Self)) {
        self.writer.open(open);
        content(self);
        self.writer.close(close);
        if let Some(printer) = self.printer {
            let Ok(()) = self.writer.spill::<Infallible>(&mut |piece| {
                printer.print(str::from_utf8(piece).expect(ONLY_TEXT));
                Ok(())
            });
        }
    }
}
