//! Hiding what differs from one run to the next.

use std::sync::LazyLock;

use regex::Regex;

use crate::Result;

static VOLATILE: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<uuid>"),
        (r"\b202[6-9]-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", "<now>"),
        (r#"(\bid(?:_value)?"? *[=:] *"?)\d{13,19}\b"#, "${1}<random>"),
    ]
    .map(|(pattern, replacement)| (Regex::new(&format!("(?-u){pattern}")).unwrap(), replacement))
});

/// UUIDs, present-day timestamps and random numeric ids.
pub(crate) fn volatile(text: &str) -> String {
    VOLATILE.iter().fold(text.to_owned(), |text, (regex, replacement)| regex.replace_all(&text, *replacement).into())
}

/// Applies a script's `# mask:` lines. A pattern may open with `(?<=TEXT)`, for what must come before the match.
pub(crate) fn declared(mut text: String, script: &str) -> Result<String> {
    for pattern in script.lines().filter_map(|line| line.strip_prefix("# mask: ")) {
        let (before, hidden) =
            pattern.strip_prefix("(?<=").and_then(|rest| rest.split_once(')')).unwrap_or(("", pattern));
        text = Regex::new(&format!("({before})(?:{hidden})"))?.replace_all(&text, "${1}<masked>").into();
    }
    Ok(text)
}
