//! How large a value is once its shared parts are counted each time that they occur.
//!
//! `[a, a]` takes no more memory than `[a]`, so forty lines of configuration can stand for a value that nothing could
//! go through. Containers and types keep their size, which makes every check here O(1).

use crate::value::Repr;
use crate::{Error, Str, Value};

/// What any value takes in text, with the separator after it.
const MIN_TEXT: usize = 2;
/// The spaces that a plan puts before a line for each level of nesting.
const INDENT: usize = 4;

const MAX_ELEMENTS: u32 = 100_000_000;
const MAX_SHOWN_ELEMENTS: u32 = 10_000_000;
const MAX_WRITTEN_SIZE: usize = 1 << 30;

/// Each measure stops at `u32::MAX`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Size {
    /// At any depth.
    elements: u32,
    /// The sum of their depths.
    levels: u32,
    /// A low estimate of the bytes, when written without white space.
    text: u32,
}

impl Default for Size {
    /// The size of an empty container.
    fn default() -> Size {
        Size::of_text(0)
    }
}

fn capped(count: usize) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

impl Size {
    #[inline]
    fn of_text(length: usize) -> Size {
        Size { elements: 0, levels: 0, text: capped(length + MIN_TEXT) }
    }

    /// The size of a container that has these keys, before its elements are added.
    pub(crate) fn of_keys(keys: &[Str]) -> Size {
        Size::of_text(keys.iter().map(|key| key.len()).sum())
    }

    /// Counts one more element of a container.
    #[inline]
    pub fn add(&mut self, element: Size) {
        let added = element.elements.saturating_add(1);
        self.elements = self.elements.saturating_add(added);
        self.levels = self.levels.saturating_add(element.levels).saturating_add(added);
        self.text = self.text.saturating_add(element.text);
    }

    pub fn text(self) -> usize {
        self.text as usize
    }

    /// Refuses what is too large to compare, convert or otherwise compute with.
    #[inline]
    pub fn check(self) -> Result<(), Error> {
        if self.elements > MAX_ELEMENTS {
            Err(too_large(&format!("{MAX_ELEMENTS} elements")))
        } else if self.text == u32::MAX {
            Err(too_large("4 GiB of text"))
        } else {
            Ok(())
        }
    }

    /// Refuses what is too large to be shown with one element on each line.
    pub fn check_shown(self) -> Result<(), Error> {
        if self.elements > MAX_SHOWN_ELEMENTS {
            return Err(too_large(&format!("{MAX_SHOWN_ELEMENTS} elements")));
        }
        check_written(self.text() + INDENT * self.levels as usize)
    }
}

pub(crate) fn check_written(bytes: usize) -> Result<(), Error> {
    if bytes > MAX_WRITTEN_SIZE { Err(too_large("1 GiB")) } else { Ok(()) }
}

#[cold]
fn too_large(limit: &str) -> Error {
    Error::new(format!("the limit is {limit}, and written out the value would exceed it"))
}

impl Value {
    #[inline]
    pub fn size(&self) -> Size {
        match self.repr() {
            Repr::String(text) => Size::of_text(text.len()),
            Repr::Number(number) => Size::of_text(number.least_digits()),
            Repr::Container(container) => container.size,
            _ => Size::default(),
        }
    }

    /// [`Size::check`] for the value and for its type, which can be the larger in a null, an unknown or an empty list.
    #[inline]
    pub fn check_size(&self) -> Result<(), Error> {
        self.size().check()?;
        self.ty().size().check()
    }
}
