//! The secrets that this process has seen, and hiding them in text.
//!
//! Marks keep secrets out of what Tuff itself says. They cannot follow a value into another program, which may quote it
//! back in any later message, whatever that is about. So whoever first holds a secret calls [`remember`], and every
//! diagnostic and log line passes through [`hide`]. There is one list for the process, as there is one log.

mod index;
mod reading;
mod sieve;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

use index::Index;
use rustc_hash::FxHashSet;
pub use sieve::Sieve;

/// What stands in a secret's place.
pub const REDACTED: &str = "<redacted>";

static KNOWN: RwLock<Known> = RwLock::new(Known { secrets: None, disclosed: None });

struct Known {
    secrets: Option<Index>,
    disclosed: Option<Index>,
}

/// Who wrote a text, which decides whether an ordinary word in it may be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Voice {
    /// Tuff's own prose, which puts values in quotes, and what the configuration's author has it say.
    Own,
    /// Another program's, which may put a value anywhere.
    Relayed,
    /// That of a command which was handed secrets, so that one is meant even in the middle of a word.
    Entrusted,
    /// Data that the user must get whole, such as the only copy of a state. Nothing in it is hidden.
    Verbatim,
}

fn known() -> RwLockWriteGuard<'static, Known> {
    KNOWN.write().unwrap_or_else(PoisonError::into_inner)
}

/// Hides this text from now on, and its lines and the tokens in it too.
pub fn remember(secret: &str) {
    known().secrets.get_or_insert_default().add(secret);
}

/// Hides only the parts of this text that look like tokens. It is for keys, most of which are ordinary names.
pub fn remember_tokens(text: &str) {
    known().secrets.get_or_insert_default().add_tokens(text);
}

/// Lets this text stand in [`Voice::Own`], where the configuration's author decides what is said.
pub fn disclose(text: &str) {
    known().disclosed.get_or_insert_default().add(text);
}

/// Where the secrets are in a text. The ranges may overlap.
pub fn find(text: &str, voice: Voice) -> Vec<Range<usize>> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    let Some(secrets) = known.secrets.as_ref().filter(|_| voice != Voice::Verbatim) else { return Vec::new() };
    let mut found = reading::search(secrets, text, voice);
    if let Some(disclosed) = known.disclosed.as_ref().filter(|_| voice == Voice::Own && !found.is_empty()) {
        let public: FxHashSet<_> = reading::search(disclosed, text, voice).into_iter().collect();
        found.retain(|place| !public.contains(place));
    }
    found
}

/// The text without its secrets.
pub fn hide(text: &str, voice: Voice) -> Cow<'_, str> {
    redact(text, find(text, voice), &mut [])
}

/// Puts [`REDACTED`] in place of these ranges, and moves `offsets` along with the text.
pub fn redact<'a>(text: &'a str, mut ranges: Vec<Range<usize>>, offsets: &mut [usize]) -> Cow<'a, str> {
    if ranges.is_empty() {
        return text.into();
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
    let given = offsets.to_vec();
    let (mut shown, mut copied) = (String::new(), 0);
    for range in ranges {
        let start = text.floor_char_boundary(range.start).max(copied);
        shown.extend([&text[copied..start], REDACTED]);
        copied = text.ceil_char_boundary(range.end);
        for (offset, given) in offsets.iter_mut().zip(&given).filter(|(_, given)| **given > start) {
            *offset = shown.len() + given.saturating_sub(copied);
        }
    }
    (shown + &text[copied..]).into()
}

#[cfg(test)]
mod tests;
