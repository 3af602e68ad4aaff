//! Marks: facts about where a value came from, which travel with everything derived from it.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::value::Repr;
use crate::{Path, Step, Str, Value};

/// Why a value should no longer be used.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Deprecation {
    pub message: Str,
    /// What is deprecated, such as `module.network.old_id`.
    pub origin: Str,
    /// For a module's output, whether that module was downloaded.
    pub is_fetched: Option<bool>,
}

/// A set of marks. Combine with `|`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Marks {
    bits: u8,
    details: Option<Arc<Details>>,
}

/// Both are sorted.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Details {
    deprecations: Vec<Deprecation>,
    origins: Vec<u32>,
}

/// Only the lowest are kept, so that gathering a large collection's marks takes no longer than reading it.
const MAX_ORIGINS: usize = 8;

/// The marks found at one place in a value.
pub type PathMarks = (Path, Marks);

impl Marks {
    pub const NONE: Marks = Marks::from_bits(0);
    pub const SENSITIVE: Marks = Marks::from_bits(1);
    pub const EPHEMERAL: Marks = Marks::from_bits(2 | 64);
    /// The half of `EPHEMERAL` that a temporary file's path bears: it cannot be stored, yet is no secret. Joined with any
    /// other ephemeral value it becomes the whole mark.
    pub const FILE_PATH: Marks = Marks::from_bits(2);
    /// Derived from `path.temp`. Never a reason to hide or refuse a value.
    pub const TEMP: Marks = Marks::from_bits(4);
    /// Stands for every deprecation in tests and removals. To apply one, use [`Marks::deprecated`].
    pub const DEPRECATED: Marks = Marks::from_bits(8);
    /// Derived from an instance that the operation leaves out, so that an unknown will stay unknown.
    pub const LEFT_OUT: Marks = Marks::from_bits(16);
    /// Stands for every origin in tests and removals. To apply one, use [`Marks::origin`].
    pub const ORIGIN: Marks = Marks::from_bits(32);
    /// The marks that say why a value is unknown.
    pub const CAUSES: Marks = Marks::from_bits(4 | 16 | 32);
    /// Sensitive and ephemeral: the marks of values that must not be shown.
    pub const SECRET: Marks = Marks::from_bits(1 | 2 | 64);
    /// `SECRET` for a reason other than a temporary file's path.
    pub const CONFIDENTIAL: Marks = Marks::from_bits(1 | 64);
    const DETAILED: Marks = Marks::from_bits(8 | 32);
    const ALL: Marks = Marks::from_bits(u8::MAX);

    const fn from_bits(bits: u8) -> Marks {
        Marks { bits, details: None }
    }

    pub fn deprecated(deprecation: Deprecation) -> Marks {
        let details = Details { deprecations: vec![deprecation], origins: Vec::new() };
        Marks { bits: Marks::DEPRECATED.bits, details: Some(Arc::new(details)) }
    }

    /// Derived from what the caller knows by this number. Only a search for a cause applies these.
    pub fn origin(number: u32) -> Marks {
        let details = Details { deprecations: Vec::new(), origins: vec![number] };
        Marks { bits: Marks::ORIGIN.bits, details: Some(Arc::new(details)) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bits == 0
    }

    /// Whether any of `marks` is among these.
    #[inline]
    pub fn has(&self, marks: &Marks) -> bool {
        self.bits & marks.bits != 0
    }

    #[inline]
    pub fn is_sensitive(&self) -> bool {
        self.has(&Marks::SENSITIVE)
    }

    #[inline]
    pub fn is_ephemeral(&self) -> bool {
        self.has(&Marks::EPHEMERAL)
    }

    pub fn deprecations(&self) -> &[Deprecation] {
        self.details.as_ref().map_or(&[], |details| &details.deprecations)
    }

    pub fn origins(&self) -> &[u32] {
        self.details.as_ref().map_or(&[], |details| &details.origins)
    }

    #[must_use]
    pub fn only(&self, marks: &Marks) -> Marks {
        self.without(&Marks::ALL.without(marks))
    }

    #[must_use]
    pub fn without(&self, marks: &Marks) -> Marks {
        let mut rest = Marks::from_bits(self.bits & !marks.bits);
        rest.details = self.details.clone().filter(|_| rest.has(&Marks::DETAILED));
        if let Some(details) = rest.details.as_mut().filter(|_| self.bits & marks.bits & Marks::DETAILED.bits != 0) {
            let Details { deprecations, origins } = Arc::make_mut(details);
            if marks.has(&Marks::ORIGIN) { origins.clear() } else { deprecations.clear() }
        }
        rest
    }
}

impl BitOrAssign<&Marks> for Marks {
    fn bitor_assign(&mut self, other: &Marks) {
        self.bits |= other.bits;
        match (&mut self.details, &other.details) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                let all = Arc::make_mut(ours);
                unite(&mut all.deprecations, &theirs.deprecations);
                unite(&mut all.origins, &theirs.origins);
                all.origins.truncate(MAX_ORIGINS);
            }
            (ours @ None, theirs) => ours.clone_from(theirs),
            _ => {}
        }
    }
}

fn unite<T: Clone + Ord>(ours: &mut Vec<T>, theirs: &[T]) {
    for item in theirs {
        if let Err(index) = ours.binary_search(item) {
            ours.insert(index, item.clone());
        }
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Marks) {
        *self |= &other;
    }
}

impl BitOr for &Marks {
    type Output = Marks;

    fn bitor(self, other: &Marks) -> Marks {
        let mut union = self.clone();
        union |= other;
        union
    }
}

impl BitOr for Marks {
    type Output = Marks;

    fn bitor(self, other: Marks) -> Marks {
        &self | &other
    }
}

impl fmt::Debug for Marks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["sensitive", "ephemeral", "temp", "deprecated"].into_iter().enumerate();
        let present: Vec<_> = names.filter(|(bit, _)| self.bits >> bit & 1 == 1).map(|(_, name)| name).collect();
        write!(f, "<{}>", present.join(", "))
    }
}

impl Value {
    /// The marks on the value itself.
    #[inline]
    pub fn marks(&self) -> &Marks {
        static NONE: Marks = Marks::NONE;
        if let Repr::Marked(marked) = &self.0 { &marked.0 } else { &NONE }
    }

    /// Whether the value itself is sensitive. See also [`Value::contains_mark`].
    #[inline]
    pub fn is_sensitive(&self) -> bool {
        self.marks().is_sensitive()
    }

    /// Whether the value itself is ephemeral.
    #[inline]
    pub fn is_ephemeral(&self) -> bool {
        self.marks().is_ephemeral()
    }

    pub(crate) fn deep_mark_bits(&self) -> u8 {
        self.marks().bits | self.as_container().map_or(0, |container| container.nested_marks)
    }

    /// Whether any of `marks` is on the value or on anything in it. O(1).
    #[inline]
    pub fn contains_mark(&self, marks: &Marks) -> bool {
        self.deep_mark_bits() & marks.bits != 0
    }

    /// Whether any mark at all is on the value or on anything in it. O(1).
    #[inline]
    pub fn contains_marks(&self) -> bool {
        self.deep_mark_bits() != 0
    }

    /// All marks on the value and on anything in it.
    pub fn deep_marks(&self) -> Marks {
        let mut all = Marks::from_bits(self.deep_mark_bits());
        if all.has(&Marks::DETAILED) {
            all |= self.marks();
            self.values().iter().for_each(|item| all |= item.deep_marks());
        }
        all
    }

    /// All marks of the part at a path: its own, those in it, and those of what it is in. Where there is no such part,
    /// they are those of the nearest one.
    pub fn marks_at(&self, path: &[Step]) -> Marks {
        match path.split_first().and_then(|(step, rest)| Some((step.apply(self)?, rest))) {
            Some((part, rest)) => self.marks() | &part.marks_at(rest),
            None => self.deep_marks(),
        }
    }

    /// The value with `marks` added to its own.
    #[must_use]
    #[inline]
    pub fn with_marks(self, marks: &Marks) -> Value {
        if marks.is_empty() {
            return self;
        }
        Value(Repr::Marked(Arc::new((self.marks() | marks, self.unmarked().clone()))))
    }

    /// The value with no mark at any depth.
    #[must_use]
    pub fn unmarked_deep(&self) -> Value {
        self.without_marks_deep(&Marks::ALL)
    }

    /// The value without `marks` on itself.
    #[must_use]
    pub fn without_marks(&self, marks: &Marks) -> Value {
        self.unmarked().clone().with_marks(&self.marks().without(marks))
    }

    /// The value without `marks` at any depth.
    #[must_use]
    pub fn without_marks_deep(&self, marks: &Marks) -> Value {
        if !self.contains_mark(marks) {
            return self.clone();
        }
        let outer = self.without_marks(marks);
        if outer.contains_mark(marks) {
            outer.with_values(self.values().iter().map(|item| item.without_marks_deep(marks)).collect())
        } else {
            outer
        }
    }

    /// Every marked place, outer before inner.
    pub fn marked_paths(&self) -> Vec<PathMarks> {
        self.find_marks(&Marks::ALL, |path, marks| (path.clone(), marks.clone()))
    }

    /// Every place that bears any of `marks`, outer before inner.
    pub fn paths_with_mark(&self, marks: &Marks) -> Vec<Path> {
        self.find_marks(marks, |path, _| path.clone())
    }

    fn find_marks<T>(&self, marks: &Marks, record: impl Fn(&Path, &Marks) -> T) -> Vec<T> {
        let mut found = Vec::new();
        self.walk(|path, value| {
            if value.marks().has(marks) {
                found.push(record(path, value.marks()));
            }
            value.unmarked().contains_mark(marks)
        });
        found
    }

    /// The value with marks added at the given places. Places that it does not have are skipped.
    #[must_use]
    pub fn mark_with_paths(&self, places: &[PathMarks]) -> Value {
        self.mark_places(places.iter().map(|(path, marks)| (&path[..], marks)).collect())
    }

    /// The value with the same `marks` added at each of `paths`.
    #[must_use]
    pub fn mark_paths(&self, paths: &[Path], marks: &Marks) -> Value {
        self.mark_places(paths.iter().map(|path| (&path[..], marks)).collect())
    }

    fn mark_places(&self, places: Vec<(&[Step], &Marks)>) -> Value {
        let mut own = Marks::NONE;
        let mut below: FxHashMap<usize, Vec<(&[Step], &Marks)>> = FxHashMap::default();
        for (steps, marks) in places {
            match steps.split_first() {
                None => own |= marks,
                Some((step, rest)) => {
                    if let Some(index) = step.position_in(self) {
                        below.entry(index).or_default().push((rest, marks));
                    }
                }
            }
        }
        if below.is_empty() {
            return self.clone().with_marks(&own);
        }
        let mut items = self.values().to_vec();
        for (index, places) in below {
            items[index] = items[index].mark_places(places);
        }
        self.with_values(items).with_marks(&own)
    }
}
