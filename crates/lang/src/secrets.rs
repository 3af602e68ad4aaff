//! Tells [`diag::secrets`] of the secrets in values.

use std::sync::{LazyLock, Mutex, PoisonError};

use cty::{Marks, Value, View};
use diag::secrets;
use rustc_hash::FxHashMap;

use crate::schema::Block;

/// In elements or bytes. Many instances may be given one large value, which must not be read anew for each.
const LARGE: usize = 128;
/// In bytes at any depth. A value with few elements can hold one part a million times.
const LARGE_WITHIN: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Search,
    Remember,
    Disclose,
}

/// Keeps what is sensitive or ephemeral in the value out of every later diagnostic and log line.
pub fn remember_secrets(value: &Value) {
    if value.marks().has(&Marks::CONFIDENTIAL) {
        remember_all(value);
    } else if value.contains_mark(&Marks::CONFIDENTIAL) && !was_read(value, Purpose::Search) {
        value.values().iter().for_each(remember_secrets);
    }
}

impl Block {
    /// As [`remember_secrets`], and also for what this schema calls sensitive or write-only.
    pub fn remember_secrets(&self, value: &Value) {
        remember_secrets(value);
        let paths = self.sensitive_paths(value).into_iter().chain(self.write_only_paths(value));
        paths.filter_map(|path| path.apply(value)).for_each(remember_all);
    }
}

fn remember_all(value: &Value) {
    match value.view() {
        _ if was_read(value, Purpose::Remember) => {}
        View::String(text) => secrets::remember(text),
        View::Number(number) => secrets::remember(&number.to_string()),
        _ => {
            value.keys().iter().for_each(|key| secrets::remember_tokens(key));
            value.values().iter().for_each(remember_all);
        }
    }
}

/// For what the author has declared fit to be shown.
pub(crate) fn disclose(value: &Value) {
    match value.view() {
        _ if value.marks().has(&Marks::SECRET) || was_read(value, Purpose::Disclose) => {}
        View::String(text) => secrets::disclose(text),
        View::Number(number) => secrets::disclose(&number.to_string()),
        _ => {
            value.keys().iter().for_each(|key| secrets::disclose(key));
            value.values().iter().for_each(disclose);
        }
    }
}

/// Whether this very value has been here before. It is kept, so that no other takes its address.
fn was_read(value: &Value, purpose: Purpose) -> bool {
    static READ: LazyLock<Mutex<FxHashMap<(usize, Purpose), Value>>> = LazyLock::new(Mutex::default);
    let address = match value.as_str() {
        Some(text) if text.len() >= LARGE => text.as_ptr().addr(),
        None if !value.is_empty() && value.size().text() >= LARGE_WITHIN => value.values().as_ptr().addr(),
        None if value.len() >= LARGE || (purpose != Purpose::Search && !value.is_empty()) => {
            value.values().as_ptr().addr()
        }
        _ => return false,
    };
    READ.lock().unwrap_or_else(PoisonError::into_inner).insert((address, purpose), value.clone()).is_some()
}
