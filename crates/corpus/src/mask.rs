//! Hiding what differs from one run to the next.

use std::sync::LazyLock;

use chrono::{DateTime, TimeDelta, Utc};
use regex::{Captures, Regex};

use crate::Result;

static RANDOM: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
    [
        (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<uuid>"),
        (r#"(\bid(?:_value)?"? *[=:] *"?)\d{13,19}\b"#, "${1}<random>"),
    ]
    .map(|(pattern, replacement)| (Regex::new(&format!("(?-u){pattern}")).unwrap(), replacement))
});

static TIMESTAMP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z").unwrap());

/// UUIDs, random numeric ids, and times within a day of now. Any other time is one that the case has chosen.
pub(crate) fn volatile(text: &str) -> String {
    let is_now = |time: DateTime<Utc>| (time - Utc::now()).abs() < TimeDelta::days(1);
    let text = TIMESTAMP.replace_all(text, |found: &Captures<'_>| {
        if found[0].parse().is_ok_and(is_now) { "<now>" } else { &found[0] }.to_owned()
    });
    RANDOM.iter().fold(text.into(), |text, (regex, replacement)| regex.replace_all(&text, *replacement).into())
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
