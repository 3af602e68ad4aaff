//! Finds many secrets in one pass over a text, and tells them from ordinary words.
//!
//! Secrets arrive between searches, so this is an ordered set and not an automaton, which would be rebuilt for each.

use std::collections::BTreeSet;
use std::ops::{Bound, Range};

use rustc_hash::FxHashSet;

use super::Voice;

/// From this length on, what is not a word turns up by chance too seldom to matter.
const LONG: usize = 6;
/// A longer secret is kept in pieces, which bounds the work at each place and finds it where it is quoted in part.
const PIECE: usize = 64;
/// More letters than this are not taken for a word.
const LONGEST_WORD: usize = 12;

/// What stands between the fields of a URL, a document or a command.
const SEPARATORS: &str = " \t\r\n\"'`:/@,;=&?{}[]()<>|\\";

#[derive(Default)]
pub(super) struct Index {
    short: FxHashSet<Box<[u8]>>,
    long: BTreeSet<Box<[u8]>>,
    /// The start of each long secret, which rules out most places at once.
    heads: FxHashSet<[u8; LONG]>,
}

/// Programs change the case of names, and break or join lines. A URL may have `+` for a space.
fn fold(text: &[u8]) -> Box<[u8]> {
    text.iter().map(|&byte| if matches!(byte, b'+' | b'\n') { b' ' } else { byte.to_ascii_lowercase() }).collect()
}

impl Index {
    pub(super) fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if matches!(secret, "" | "true" | "false" | "null") || !self.insert(secret) {
            return;
        }
        // A message may quote only some lines. Those of a few characters are the punctuation of a document.
        for line in secret.lines().map(str::trim).filter(|line| (LONG..secret.len()).contains(&line.len())) {
            self.insert(line);
        }
        self.add_tokens(secret);
    }

    /// A program may take a value apart, and quote only the password in a URL or one member of a document.
    pub(super) fn add_tokens(&mut self, text: &str) {
        let looks_random = |part: &&str| {
            let count = |class: fn(&u8) -> bool| part.bytes().filter(class).count();
            let cases = count(u8::is_ascii_lowercase).min(1) + count(u8::is_ascii_uppercase).min(1);
            part.len() >= 8 && matches!((cases, count(u8::is_ascii_digit)), (1, 3..) | (2, 1..))
        };
        text.split(|c| SEPARATORS.contains(c)).filter(looks_random).for_each(|token| _ = self.insert(token));
    }

    fn insert(&mut self, secret: &str) -> bool {
        let secret = fold(secret.as_bytes());
        if secret.len() < LONG {
            return self.short.insert(secret);
        }
        let length = secret.len().min(PIECE);
        let mut is_new = false;
        for piece in secret.chunks_exact(length).chain([&secret[secret.len() - length..]]) {
            self.heads.extend(piece.first_chunk::<LONG>());
            is_new |= self.long.insert(piece.into());
        }
        is_new
    }

    /// Calls `found` for each place where a secret is spelt out.
    pub(super) fn scan(&self, text: &[u8], mut found: impl FnMut(Range<usize>)) {
        let text = fold(text);
        for start in 0..text.len() {
            let rest = &text[start..];
            if !self.short.is_empty() {
                let lengths = (1..LONG.min(rest.len() + 1)).filter(|&length| self.short.contains(&rest[..length]));
                lengths.for_each(|length| found(start..start + length));
            }
            if rest.first_chunk().is_some_and(|head| self.heads.contains(head)) {
                self.long_prefixes(rest, |length| found(start..start + length));
            }
        }
    }

    /// Where the longest end of the text starts that more text could make into a secret.
    pub(super) fn unfinished(&self, text: &[u8]) -> Option<usize> {
        let earliest = text.len().saturating_sub(PIECE);
        let end = fold(&text[earliest..]);
        let begins_secret = |rest: &[u8]| {
            let next = self.long.range::<[u8], _>((Bound::Excluded(rest), Bound::Unbounded)).next();
            let short = (rest.len() < LONG).then_some(&self.short).into_iter().flatten();
            next.into_iter().chain(short).any(|secret| secret.len() > rest.len() && secret.starts_with(rest))
        };
        (0..end.len()).find(|&start| begins_secret(&end[start..])).map(|start| earliest + start)
    }

    /// The length of each long secret with which the text begins, and of one that is cut short by an ellipsis.
    fn long_prefixes(&self, mut text: &[u8], mut found: impl FnMut(usize)) {
        let whole = text;
        let shared = |secret: &[u8], text: &[u8]| secret.iter().zip(text).take_while(|(a, b)| a == b).count();
        let is_cut_at =
            |length| length >= LONG && ["...", "…"].iter().any(|it| whole[length..].starts_with(it.as_bytes()));
        let next = self.long.range::<[u8], _>((Bound::Excluded(text), Bound::Unbounded)).next();
        next.map(|secret| shared(secret, text)).into_iter().filter(|&length| is_cut_at(length)).for_each(&mut found);
        // Whatever else begins the text also begins the secret that sorts just before it.
        while text.len() >= LONG
            && let Some(secret) = self.long.range::<[u8], _>((Bound::Unbounded, Bound::Included(text))).next_back()
        {
            let length = shared(secret, text);
            if length == secret.len() || is_cut_at(length) {
                found(length);
            }
            text = &text[..length.min(secret.len() - 1)];
        }
    }
}

/// Whether a secret that is spelt out here is meant. To blot out every "a" would ruin a message and tell the secret.
pub(super) fn is_meant(text: &[u8], place: &Range<usize>, voice: Voice) -> bool {
    let (before, secret, after) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
    let is_word = secret.len() <= LONGEST_WORD
        && secret[0].is_ascii_alphabetic()
        && [u8::is_ascii_lowercase, u8::is_ascii_uppercase].iter().any(|case| secret[1..].iter().all(case));
    if secret.len() >= LONG && !is_word {
        return true;
    }
    let runs_on = |a: Option<&u8>, b: Option<&u8>| {
        [u8::is_ascii_alphabetic, u8::is_ascii_digit].iter().any(|class| a.is_some_and(class) && b.is_some_and(class))
    };
    let is_whole = !runs_on(before.last(), secret.first()) && !runs_on(secret.last(), after.first());
    let is_quoted = matches!((before.last(), after.first()), (Some(a @ (b'"' | b'\'' | b'`')), Some(b)) if a == b);
    let is_field = matches!(before.trim_ascii_end().last(), None | Some(b'=' | b':'))
        && matches!(after.first(), None | Some(b'\n' | b',' | b';' | b'&' | b')' | b']' | b'}' | b'"'));
    match (voice, secret.len()) {
        (Voice::Entrusted, 4..) => true,
        (Voice::Relayed | Voice::Entrusted, ..3) => is_quoted || is_field,
        (Voice::Relayed | Voice::Entrusted, 3) => {
            !before.last().into_iter().chain(after.first()).any(u8::is_ascii_alphanumeric)
        }
        (Voice::Relayed, _) => is_whole,
        (_, ..3) => false,
        (_, 3) => is_quoted,
        _ => is_quoted || (is_whole && !is_word),
    }
}
