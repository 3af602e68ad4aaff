//! The two sides of a comparison, with all that is known about that place in the value.

use std::sync::LazyLock;

use cty::{Str, Type, Value};

use super::{Diff, Edit, Notice, Paths, Shape, align};

static NULL: Value = Value::NULL;
static NULL_STRING: LazyLock<Value> = LazyLock::new(|| Value::null(Type::String));
static UNKNOWN: Value = Value::DYNAMIC;

/// Whether changes at a place are worth showing.
#[derive(Clone, Copy)]
enum Relevance<'a> {
    Everywhere,
    At(&'a Paths),
    Nowhere,
}

impl<'a> Relevance<'a> {
    fn of(paths: Option<&'a Paths>) -> Self {
        paths.map_or(Self::Nowhere, |paths| if paths.ends_here { Self::Everywhere } else { Self::At(paths) })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub value: &'a Value,
    /// A null that is there, as in a list or map, is drawn. One that stands for absence is not.
    explicit: bool,
    sensitive: bool,
}

impl<'a> Side<'a> {
    const ABSENT: Side<'static> = Side { value: &NULL, explicit: false, sensitive: false };

    fn of(value: Option<&'a Value>, heed_marks: bool) -> Self {
        value.map_or(Side::ABSENT, |value| Self {
            value,
            explicit: true,
            sensitive: heed_marks && value.is_sensitive(),
        })
    }

    pub(super) fn is_present(self) -> bool {
        self.explicit || !self.value.is_null()
    }

    /// Whether there is something known to draw.
    pub(super) fn has_value(self) -> bool {
        self.value.is_known() && !self.value.is_null()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub(super) before: Side<'a>,
    pub(super) after: Side<'a>,
    /// What is left of the paths that force replacement.
    replace: Option<&'a Paths>,
    relevance: Relevance<'a>,
    /// The legacy SDK cannot tell an empty string from null, so under a schema that may be its own the two look alike.
    /// Terraform forgets that it has ruled this out within each list, set, sensitive value and value that turns unknown.
    pub(super) legacy: bool,
    /// False within a sensitive value, which is compared only to learn whether it changes.
    heed_marks: bool,
}

impl<'a> Pair<'a> {
    pub(crate) fn new(before: &'a Value, after: &'a Value) -> Self {
        let (before, after) = (Side::of(Some(before), true), Side::of(Some(after), true));
        Self { before, after, replace: None, relevance: Relevance::Everywhere, legacy: true, heed_marks: true }
            .implicit()
    }

    pub(crate) fn replacing(self, paths: &'a Paths) -> Self {
        Self { replace: Some(paths), ..self }
    }

    pub(crate) fn relevant_at(self, paths: &'a Paths) -> Self {
        Self { relevance: Relevance::of(Some(paths)), ..self }
    }

    pub(crate) fn sensitive(mut self, sensitive: bool) -> Self {
        (self.before.sensitive, self.after.sensitive) = (sensitive, sensitive);
        self
    }

    /// With nothing taken as sensitive, if the style says so.
    pub(crate) fn in_style(self, style: crate::Style) -> Self {
        if style.shows_sensitive { self.revealed() } else { self }
    }

    /// A null on either side stands for absence.
    pub(super) fn implicit(mut self) -> Self {
        (self.before.explicit, self.after.explicit) = (false, false);
        self
    }

    /// With empty strings as null, where the legacy SDK may have confused the two.
    pub(super) fn normalised(mut self) -> Self {
        for side in [&mut self.before, &mut self.after] {
            if self.legacy && side.value.as_str() == Some("") {
                side.value = &NULL_STRING;
            }
        }
        self
    }

    pub(super) fn removal(&self) -> Self {
        Self { after: Side::ABSENT, ..*self }
    }

    /// Where the new value is unknown, the removal of the old one.
    pub(super) fn known_part(self) -> Self {
        if self.after.value.is_unknown() { self.removal() } else { self }
    }

    pub(super) fn addition(&self) -> Self {
        Self { before: Side::ABSENT, ..*self }
    }

    pub(super) fn forces_replacement(&self) -> bool {
        self.replace.is_some_and(|paths| paths.ends_here)
    }

    pub(super) fn without_replacement(self) -> Self {
        Self { replace: None, ..self }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.before.value.is_null() && self.after.value.is_null()
    }

    pub(super) fn is_sensitive(&self) -> bool {
        self.before.sensitive || self.after.sensitive
    }

    pub(super) fn holds_nothing(&self) -> bool {
        self.before.value.is_empty() && self.after.value.is_empty()
    }

    /// Whether an element with this edit is on a side that is sensitive as a whole.
    pub(super) fn hides(&self, edit: Edit) -> bool {
        (self.before.sensitive && edit != Edit::Add) || (self.after.sensitive && edit != Edit::Remove)
    }

    /// The keys of both sides, in order.
    pub(super) fn keys(&self) -> Vec<&'a Str> {
        let mut keys: Vec<_> = self.before.value.keys().iter().chain(self.after.value.keys()).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    /// One attribute or map element. Every attribute of an unknown object is unknown.
    pub(super) fn member(&self, key: &str) -> Self {
        let after = if self.after.value.is_unknown() { Some(&UNKNOWN) } else { self.after.value.get_key(key) };
        self.child(self.before.value.get_key(key), after, |paths| paths.member(key)).unless_irrelevant()
    }

    /// The elements at one index of both sides.
    pub(super) fn position(&self, index: usize) -> Self {
        self.indexed(Some(index), Some(index)).unless_irrelevant()
    }

    /// Elements that were matched up by their content. Indices mean little then, so all of them count as relevant.
    pub(super) fn matched(&self, (before, after): align::Match) -> Self {
        Self { relevance: Relevance::Everywhere, ..self.indexed(before, after) }
    }

    fn indexed(&self, before: Option<usize>, after: Option<usize>) -> Self {
        let element = |side: Side<'a>, index: Option<usize>| side.value.elements().get(index?);
        let follow = |paths: &'a Paths| paths.element(before.or(after)?);
        Self { legacy: true, ..self.child(element(self.before, before), element(self.after, after), follow) }
    }

    fn child(
        &self,
        before: Option<&'a Value>,
        after: Option<&'a Value>,
        follow: impl Fn(&'a Paths) -> Option<&'a Paths>,
    ) -> Self {
        Self {
            before: Side::of(before, self.heed_marks),
            after: Side::of(after, self.heed_marks),
            replace: self.replace.and_then(&follow),
            relevance: if let Relevance::At(paths) = self.relevance {
                Relevance::of(follow(paths))
            } else {
                self.relevance
            },
            ..*self
        }
    }

    fn unless_irrelevant(self) -> Self {
        if matches!(self.relevance, Relevance::Nowhere) { Self { after: self.before, ..self } } else { self }
    }

    pub(super) fn diff(&self, edit: Edit, shape: Shape<'a>) -> Diff<'a> {
        Diff { edit, forces_replacement: self.forces_replacement(), shape }
    }

    /// The edit of a value that is taken as a whole.
    pub(super) fn edit(&self) -> Edit {
        match (self.before.is_present(), self.after.is_present()) {
            (false, true) => Edit::Add,
            (true, false) => Edit::Remove,
            _ if self.after.value.is_known() && align::alike(self.before.value, self.after.value) => Edit::Keep,
            _ => Edit::Change,
        }
    }

    /// The edit of a container with these children.
    pub(super) fn edit_with(&self, children: impl IntoIterator<Item = Edit>) -> Edit {
        let own = match (self.before.has_value(), self.after.has_value()) {
            (false, true) => Edit::Add,
            (true, false) => Edit::Remove,
            _ => Edit::Keep,
        };
        children.into_iter().fold(own, Edit::including)
    }

    /// Compares with `compare`, unless the value is sensitive or unknown and so cannot be shown.
    pub(super) fn unless_hidden(self, is_block: bool, compare: &dyn Fn(Self) -> Diff<'a>) -> Diff<'a> {
        if self.is_sensitive() {
            self.concealed(self.revealed().unless_hidden(is_block, compare).edit, is_block)
        } else if self.after.value.is_unknown() {
            let before = self
                .before
                .has_value()
                .then(|| Box::new(Diff { forces_replacement: false, ..compare(Self { legacy: true, ..self }) }));
            self.diff(if before.is_some() { Edit::Change } else { Edit::Add }, Shape::Unknown(before))
        } else {
            compare(self)
        }
    }

    /// The same values with nothing in them taken as sensitive, to learn whether they differ.
    pub(super) fn revealed(&self) -> Self {
        Self { heed_marks: false, legacy: true, ..*self }.sensitive(false)
    }

    /// What stands for a sensitive value that has this edit.
    pub(super) fn concealed(&self, edit: Edit, is_block: bool) -> Diff<'a> {
        let changes = self.before.sensitive != self.after.sensitive;
        let notice =
            Notice { becomes_sensitive: self.after.sensitive, value_unchanged: edit == Edit::Keep && !is_block };
        let notice = (changes && matches!(edit, Edit::Keep | Edit::Change)).then_some(notice);
        let shown = notice.is_some() && (self.before.is_present() || self.after.is_present());
        self.diff(if shown { Edit::Change } else { edit }, Shape::Sensitive { is_block, notice })
    }
}
