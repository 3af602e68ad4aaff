//! Drawing scalars, among them strings that hold several lines or a JSON document.

use std::fmt::Write;

use cty::{Type, Value, View};

use super::align::match_lists;
use super::document::{document, is_spelt_number};
use super::{Canvas, Diff, Edit, Options, Pair, Shape, compare_untyped};
use crate::Paint;

fn is_multiline(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains('\n'))
}

fn lines(value: &Value) -> Vec<&str> {
    let text = value.as_str().unwrap_or("null");
    if is_multiline(value) { text.trim().split('\n').collect() } else { vec![text] }
}

impl Canvas {
    pub(super) fn scalar(&mut self, diff: &Diff, before: &Value, after: &Value, options: Options) {
        if diff.edit == Edit::Change {
            return self.changed_scalar(diff, before, after, options);
        }
        let value = if diff.edit == Edit::Add { after } else { before };
        if let Some(document) = document(value) {
            let pair = Pair::new(&document, &document);
            let pair = match diff.edit {
                Edit::Add => pair.addition(),
                Edit::Remove => pair.removal(),
                _ => pair,
            };
            self.json_call(diff, &compare_untyped(pair), options);
        } else if is_multiline(value) {
            self.heredoc(diff, lines(value).into_iter().map(|line| (Edit::Keep, line)), options);
        } else {
            self.literal(value);
            if !value.is_null() || *value.ty() != Type::String {
                self.null_suffix(diff, options);
            }
            self.replacement_note(diff);
        }
    }

    fn changed_scalar(&mut self, diff: &Diff, before: &Value, after: &Value, options: Options) {
        match (document(before), document(after)) {
            (Some(before), Some(after)) => self.json_call(diff, &compare_untyped(Pair::new(&before, &after)), options),
            (None, None) if is_multiline(before) || is_multiline(after) => {
                self.heredoc(diff, changed_lines(&lines(before), &lines(after)), options);
            }
            (None, None) => {
                self.literal(before);
                self.arrow();
                self.literal(after);
                self.replacement_note(diff);
            }
            _ => {
                let side = |edit| Diff { edit, forces_replacement: false, shape: Shape::Scalar { before, after } };
                let shape = Shape::Retyped(Box::new([side(Edit::Remove), side(Edit::Add)]));
                self.draw(&Diff { shape, ..*diff }, options);
            }
        }
    }

    fn literal(&mut self, value: &Value) {
        match value.view() {
            View::String(text) if is_spelt_number(value) => self.push(text),
            View::String(text) => cty::text::write_quoted(&mut self.text, text),
            View::Number(number) => _ = write!(self.text, "{number}"),
            View::Bool(value) => _ = write!(self.text, "{value}"),
            _ => self.paint(Paint::Grey, "null"),
        }
    }

    fn heredoc<'a>(&mut self, diff: &Diff, lines: impl IntoIterator<Item = (Edit, &'a str)>, options: Options) {
        self.open(diff, "<<-EOT");
        for (edit, line) in lines {
            self.new_line(options.depth + 1, edit);
            // The lines were split at their line feeds, so a carriage return at the end is part of a line ending.
            let content = line.strip_suffix('\r').unwrap_or(line);
            self.text.extend([&diag::printable(content), &line[content.len()..]]);
        }
        self.close(diff, "EOT", options);
    }

    fn json_call(&mut self, diff: &Diff, document: &Diff, options: Options) {
        let only_spacing = diff.edit == Edit::Change && document.edit == Edit::Keep;
        let inner = Options { show_unchanged: options.show_unchanged || only_spacing, ..options.deeper().bare() };
        let spacing_note = match (only_spacing, diff.forces_replacement) {
            (false, _) => "",
            (true, false) => " # whitespace changes",
            (true, true) => " # whitespace changes force replacement",
        };
        let is_empty = match &document.shape {
            Shape::Mapping(_, entries) => entries.is_empty(),
            Shape::Sequence { elements, .. } => elements.is_empty(),
            _ => false,
        };
        self.push("jsonencode(");
        if is_empty {
            self.draw(document, inner);
            self.push(")");
            self.push(spacing_note);
        } else {
            self.push(spacing_note);
            self.new_line(inner.depth, if document.edit == Edit::Change { Edit::Change } else { Edit::Keep });
            self.draw(document, inner);
        }
        if !only_spacing {
            self.replacement_note(diff);
        }
        if !is_empty {
            self.close(diff, ")", options);
        }
    }
}

fn changed_lines<'a>(before: &[&'a str], after: &[&'a str]) -> Vec<(Edit, &'a str)> {
    let mut lines = Vec::new();
    for (old, new) in match_lists(before.iter(), after.iter(), |_, _| false) {
        let (old, new) = (old.map(|index| before[index]), new.map(|index| after[index]));
        if old == new {
            lines.extend(old.map(|line| (Edit::Keep, line)));
        } else {
            lines.extend(old.map(|line| (Edit::Remove, line)));
            lines.extend(new.map(|line| (Edit::Add, line)));
        }
    }
    lines
}
