//! Drawing a diff.

use std::borrow::Cow;

use cty::text::quote;

use super::{Diff, Edit, Mapping, NestedDiff, Notice, Shape};
use crate::style::counted;
use crate::{Paint, Style};

/// Text under construction.
pub(crate) struct Canvas {
    pub text: String,
    pub style: Style,
    /// False for state, which has no column of `+`, `-` and `~`.
    symbols: bool,
}

/// What a value inherits from those around it.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(super) depth: usize,
    /// Whether a removal ends in `-> null`.
    pub(super) null_suffix: bool,
    pub(super) show_unchanged: bool,
}

impl Options {
    pub(crate) const CHANGES: Self = Self { depth: 0, null_suffix: true, show_unchanged: false };
    pub(crate) const EVERYTHING: Self = Self { show_unchanged: true, ..Self::CHANGES };

    pub(crate) fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub(super) fn bare(self) -> Self {
        Self { null_suffix: false, ..self }
    }

    fn in_full(self, in_full: bool) -> Self {
        Self { show_unchanged: self.show_unchanged || in_full, ..self }
    }

    fn hides(self, diff: &Diff) -> bool {
        diff.edit == Edit::Keep && !self.show_unchanged
    }
}

impl Canvas {
    pub(crate) fn for_plan(style: Style) -> Self {
        Self { text: String::new(), style, symbols: true }
    }

    pub(crate) fn for_state(style: Style) -> Self {
        Self { symbols: false, ..Self::for_plan(style) }
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub(crate) fn paint(&mut self, paint: Paint, text: &str) {
        self.style.push(&mut self.text, paint, text);
    }

    /// The indentation and the symbol with which a line begins.
    pub(crate) fn margin(&mut self, depth: usize, edit: Edit) {
        self.text.extend(std::iter::repeat_n("    ", depth));
        if self.symbols {
            self.push("  ");
            match edit {
                Edit::Keep => self.push(" "),
                Edit::Add => self.paint(Paint::Green, "+"),
                Edit::Remove => self.paint(Paint::Red, "-"),
                Edit::Change => self.paint(Paint::Yellow, "~"),
            }
            self.push(" ");
        }
    }

    pub(super) fn new_line(&mut self, depth: usize, edit: Edit) {
        self.push("\n");
        self.margin(depth, edit);
    }

    /// `name = `, padded to the width.
    pub(crate) fn assignment(&mut self, name: &str, width: usize) {
        self.push(name);
        self.text.extend(std::iter::repeat_n(' ', width.saturating_sub(name.chars().count())));
        self.push(" = ");
    }

    /// Draws the diff from the current place on, and leaves its last line open.
    pub(crate) fn draw(&mut self, diff: &Diff, options: Options) {
        match &diff.shape {
            Shape::Scalar { before, after } => self.scalar(diff, before, after, options),
            Shape::Sensitive { is_block: true, .. } => self.sensitive_block(diff, options),
            Shape::Sensitive { .. } => self.word(diff, "(sensitive value)", options),
            Shape::WriteOnly { sensitive: true } => self.word(diff, "(sensitive, write-only attribute)", options),
            Shape::WriteOnly { sensitive: false } => self.word(diff, "(write-only attribute)", options),
            Shape::Unknown(before) => {
                if let Some(before) = before {
                    self.draw(before, options.bare());
                    self.push(" -> ");
                }
                self.word(diff, "(known after apply)", options.bare());
            }
            Shape::Retyped(sides) => {
                self.draw(&sides[0], options.bare());
                self.arrow();
                self.draw(&sides[1], options.bare());
            }
            Shape::Mapping(_, entries) if entries.is_empty() => self.word(diff, "{}", options),
            Shape::Mapping(kind, entries) => self.mapping(diff, *kind, entries, options),
            Shape::Sequence { elements, .. } if elements.is_empty() => self.word(diff, "[]", options),
            Shape::Sequence { context, elements } => self.sequence(diff, *context, elements, options),
            Shape::EmptyBlock => self.word(diff, "{}", options.bare()),
            Shape::Block { attributes, blocks } => {
                self.open(diff, "{");
                self.attributes(attributes, options.deeper());
                self.blocks(blocks, !attributes.is_empty(), options.deeper());
                self.close(diff, "}", options.bare());
            }
        }
    }

    pub(super) fn arrow(&mut self) {
        self.push(" ");
        self.paint(Paint::Yellow, "->");
        self.push(" ");
    }

    pub(super) fn null_suffix(&mut self, diff: &Diff, options: Options) {
        if diff.edit == Edit::Remove && options.null_suffix {
            self.push(" ");
            self.paint(Paint::Grey, "-> null");
        }
    }

    pub(super) fn replacement_note(&mut self, diff: &Diff) {
        if diff.forces_replacement {
            self.push(" ");
            self.paint(Paint::Red, "# forces replacement");
        }
    }

    fn word(&mut self, diff: &Diff, word: &str, options: Options) {
        self.push(word);
        self.null_suffix(diff, options);
        self.replacement_note(diff);
    }

    pub(super) fn open(&mut self, diff: &Diff, opening: &str) {
        self.push(opening);
        self.replacement_note(diff);
    }

    pub(super) fn close(&mut self, diff: &Diff, closing: &str, options: Options) {
        self.new_line(options.depth, Edit::Keep);
        self.push(closing);
        self.null_suffix(diff, options);
    }

    /// Begins the line of an attribute, element or block, after any warning about it.
    fn item(&mut self, diff: &Diff, options: Options) {
        if let Shape::Sensitive { is_block, notice: Some(notice) } = diff.shape {
            self.notice(notice, if is_block { "block" } else { "attribute value" }, options.depth);
        }
        self.new_line(options.depth, diff.edit);
    }

    fn notice(&mut self, notice: Notice, subject: &str, depth: usize) {
        let start = format!("\n{}  # ", "    ".repeat(depth));
        self.push(&start);
        self.paint(Paint::Yellow, "Warning");
        self.push(&if notice.becomes_sensitive {
            format!(": this {subject} will be marked as sensitive and will not{start}display in UI output after")
        } else {
            format!(": this {subject} will no longer be marked as sensitive{start}after")
        });
        self.push(" applying this change.");
        if notice.value_unchanged {
            self.push(" The value is unchanged.");
        }
    }

    fn hidden(&mut self, count: usize, noun: &str, options: Options) {
        if count > 0 {
            self.new_line(options.depth, Edit::Keep);
            self.paint(Paint::Grey, &format!("# ({} hidden)", counted(count, noun)));
        }
    }

    fn sensitive_block(&mut self, diff: &Diff, options: Options) {
        self.open(diff, "{");
        for line in [
            "  # At least one attribute in this block is (or was) sensitive,",
            "  # so its contents will not be displayed.",
        ] {
            self.new_line(options.depth, Edit::Keep);
            self.push(line);
        }
        self.close(diff, "}", options.bare());
    }

    fn mapping(&mut self, diff: &Diff, kind: Mapping, entries: &[(&str, Diff)], options: Options) {
        let null_suffix = kind == Mapping::NestedObject || (kind == Mapping::Map && diff.edit != Edit::Remove);
        let inner = Options { null_suffix, ..options.deeper() };
        self.open(diff, "{");
        match kind {
            Mapping::Object | Mapping::NestedObject => self.attributes(entries, inner),
            Mapping::Map | Mapping::NestedMap => self.map_elements(entries, kind == Mapping::Map, inner),
        }
        self.close(diff, "}", options);
    }

    fn attributes(&mut self, attributes: &[(&str, Diff)], options: Options) {
        let names: Vec<_> = attributes.iter().map(|(name, _)| attribute_name(name)).collect();
        let width = names.iter().map(|name| name.len()).max().unwrap_or(0);
        let mut hidden = 0;
        for (name, (_, diff)) in names.iter().zip(attributes) {
            // These say which object it is, so they are always shown.
            let options = options.in_full(matches!(&**name, "id" | "name" | "tags"));
            if options.hides(diff) {
                hidden += 1;
                continue;
            }
            self.item(diff, options);
            self.assignment(name, width);
            self.draw(diff, options);
        }
        self.hidden(hidden, "unchanged attribute", options);
    }

    fn map_elements(&mut self, elements: &[(&str, Diff)], aligned: bool, options: Options) {
        let keys: Vec<_> = elements.iter().map(|(key, _)| quote(key)).collect();
        let width = keys.iter().map(String::len).max().filter(|_| aligned).unwrap_or(0);
        for (key, (_, diff)) in keys.iter().zip(elements).filter(|(_, (_, diff))| !options.hides(diff)) {
            self.item(diff, options);
            self.assignment(key, width);
            self.draw(diff, options);
            if matches!(diff.shape, Shape::Mapping(Mapping::Object | Mapping::NestedObject, _)) {
                self.push(",");
            }
        }
        self.hidden(elements.iter().filter(|(_, diff)| options.hides(diff)).count(), "unchanged element", options);
    }

    fn sequence(&mut self, diff: &Diff, context: bool, elements: &[Diff], options: Options) {
        self.open(diff, "[");
        let inner = options.deeper().bare();
        let changes = |index: usize| elements.get(index).is_some_and(|element| element.edit != Edit::Keep);
        let mut hidden = 0;
        for (index, element) in elements.iter().enumerate() {
            let is_neighbour = changes(index + 1) || index.checked_sub(1).is_some_and(changes);
            let options = inner.in_full(context && is_neighbour && element.edit == Edit::Keep);
            if options.hides(element) {
                hidden += 1;
                continue;
            }
            if context {
                self.hidden(std::mem::take(&mut hidden), "unchanged element", inner);
            }
            self.item(element, options);
            self.draw(element, options);
            self.push(",");
        }
        self.hidden(hidden, "unchanged element", inner);
        self.close(diff, "]", options);
    }

    fn blocks(&mut self, blocks: &[NestedDiff], after_attributes: bool, options: Options) {
        let mut previous_kind = None;
        for NestedDiff { kind, label, diff } in blocks.iter().filter(|nested| !options.hides(&nested.diff)) {
            if previous_kind.replace(kind) != Some(kind) && after_attributes {
                self.push("\n");
            }
            self.item(diff, options);
            self.push(&attribute_name(kind));
            if let Some(label) = label {
                self.push(&format!(" {}", quote(label)));
            }
            self.push(" ");
            self.draw(diff, options);
        }
        let hidden = blocks.iter().filter(|nested| options.hides(&nested.diff)).count();
        if hidden > 0 {
            self.push("\n");
        }
        self.hidden(hidden, "unchanged block", options);
    }
}

fn attribute_name(name: &str) -> Cow<'_, str> {
    if syntax::is_identifier(name) { name.into() } else { quote(name).into() }
}
