//! The names of roots, and finding them in stored text.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;

pub(crate) const PREFIX: &str = "tuff-temp-";
pub(crate) const LASTING_PREFIX: &str = "tuff-kept-";
pub(crate) const RANDOM_BYTES: usize = 12;
/// The length of a root's own name.
pub const NAME_BYTES: usize = PREFIX.len() + RANDOM_BYTES;
const MAX_PATH_BYTES: usize = 4096;

pub(crate) fn is_root_name(name: &[u8]) -> bool {
    name.strip_prefix(PREFIX.as_bytes())
        .is_some_and(|random| random.len() == RANDOM_BYTES && random.iter().all(u8::is_ascii_alphanumeric))
}

/// The roots that a command or a JSON document may name. A path may hold spaces, so where one starts cannot be told:
/// each slash that begins a word gives a candidate.
pub fn roots_named_in(text: &[u8]) -> impl Iterator<Item = &Path> {
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(PREFIX));
    let is_root = |at: &usize| text[..*at].ends_with(b"/") && text.get(*at..at + NAME_BYTES).is_some_and(is_root_name);
    let mut previous_end = 0;
    FINDER.find_iter(text).filter(is_root).flat_map(move |at| {
        let earliest = std::mem::replace(&mut previous_end, at + NAME_BYTES).max(at.saturating_sub(MAX_PATH_BYTES));
        let is_boundary = |byte: &u8| matches!(byte, b'"' | b'\\') || byte.is_ascii_control();
        let start = text[earliest..at].iter().rposition(is_boundary).map_or(earliest, |found| earliest + found + 1);
        let phrase = &text[start..at + NAME_BYTES];
        let slashes = (0..phrase.len()).filter(move |&index| phrase[index] == b'/');
        let starts = slashes.enumerate().filter(move |&(nth, index)| nth == 0 || begins_word(&phrase[..index]));
        starts.map(move |(_, index)| Path::new(OsStr::from_bytes(&phrase[index..])))
    })
}

fn begins_word(before: &[u8]) -> bool {
    let last_word = before.rsplit(|byte| b" '=:,;(<>@".contains(byte)).next().unwrap_or_default();
    last_word.is_empty() || matches!(last_word, [b'-', _])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parents(text: &str) -> Vec<String> {
        let text = text.replace("ROOT", "tuff-temp-abcDEF123456");
        roots_named_in(text.as_bytes()).map(|root| root.parent().unwrap().display().to_string()).collect()
    }

    #[test]
    fn finds_roots_wherever_they_stand() {
        assert_eq!(parents(r#"{"a":"/x","b":"/my tmp/ROOT/00000001/key"}"#), ["/my tmp"]);
        assert_eq!(parents(r#""cd /srv\n/tmp/ROOT/00000001""#), ["/tmp"]);
        assert_eq!(parents("/bin/tar -C/tmp/ROOT/1 '/var/tmp/ROOT'").len(), 4);
        assert!(parents("/bin/tar -C/tmp/ROOT/1").contains(&"/tmp".to_owned()));
        assert!(parents("ROOT /tmp/tuff-temp-short /tmp/xROOT /tmp/tuff-temp-").is_empty());
    }
}
