//! Passwords for HTTP hosts, from `$NETRC` or `~/.netrc`.
//!
//! `rust-netrc` would change a password: it takes backslashes and quotes for escapes, which Terraform does not.

use crate::files;

pub(super) fn login(host: &str) -> Option<(String, String)> {
    let path = sys::env::path("NETRC").or_else(|| Some(files::home()?.join(".netrc")))?;
    find(&sys::disk::read_text(path).ok()?, host)
}

/// A `default` entry is not used: it would send a password to whatever host a registry names.
fn find(text: &str, host: &str) -> Option<(String, String)> {
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace);
    let (mut inside, mut user, mut password) = (false, None, None);
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if inside => break,
            "machine" => inside = words.next()?.eq_ignore_ascii_case(host),
            "login" => user = words.next().filter(|_| inside),
            "password" => password = words.next().filter(|_| inside),
            _ => {}
        }
    }
    Some((user?.to_owned(), password.unwrap_or_default().to_owned()))
}

#[test]
fn only_the_named_machine_is_used() {
    let text = "machine a login one password machine\n# machine c\nmachine b\n login two\ndefault login any password x";
    assert_eq!(find(text, "a"), Some(("one".into(), "machine".into())));
    assert_eq!(find(text, "b"), Some(("two".into(), String::new())));
    assert_eq!(find(text, "c"), None);
}
