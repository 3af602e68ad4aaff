//! JSON documents in the canonical form that cases record: sorted keys, whole numbers of any size, no clocks.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::value::RawValue;

use crate::mask;

const UNCOMPARED_AT_TOP: [&str; 3] = ["timestamp", "lineage", "serial"];
const UNORDERED: [&str; 8] = [
    "check_results",
    "checks",
    "child_modules",
    "diagnostics",
    "objects",
    "relevant_attributes",
    "replace_paths",
    "sensitive_attributes",
];

pub(crate) enum Json {
    /// In its canonical spelling.
    Scalar(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    /// Parses a document, and drops or sorts the parts that are free to differ.
    pub(crate) fn comparable(text: &str) -> serde_json::Result<Self> {
        let mut document = Self::parse(text)?;
        document.retain(|key| !UNCOMPARED_AT_TOP.contains(&key));
        Ok(document)
    }

    pub(crate) fn parse(text: &str) -> serde_json::Result<Self> {
        Self::convert(serde_json::from_str(text)?)
    }

    fn convert(raw: &RawValue) -> serde_json::Result<Self> {
        let text = raw.get();
        Ok(match text.as_bytes().first() {
            Some(b'{') => Self::object(serde_json::from_str(text)?)?,
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                Self::Array(items.into_iter().map(Self::convert).collect::<Result<_, _>>()?)
            }
            Some(b'"') => Self::Scalar(quote(&serde_json::from_str::<String>(text)?)),
            Some(b'-' | b'0'..=b'9') => Self::Scalar(number(text)),
            _ => Self::Scalar(text.to_owned()),
        })
    }

    fn object(raw: BTreeMap<String, &RawValue>) -> serde_json::Result<Self> {
        let is_diagnostic = raw.contains_key("severity") && raw.contains_key("summary");
        let mut members = BTreeMap::new();
        for (key, raw) in raw {
            if key == "terraform_version" || is_diagnostic && (key == "detail" || key == "snippet") {
                continue;
            }
            let mut member = Self::convert(raw)?;
            if let Self::Array(items) = &mut member
                && UNORDERED.contains(&key.as_str())
            {
                items.sort_by_cached_key(Self::masked);
            }
            members.insert(key, member);
        }
        Ok(Self::Object(members))
    }

    pub(crate) fn member(&mut self, key: &str) -> Option<&mut Json> {
        if let Self::Object(members) = self { members.get_mut(key) } else { None }
    }

    pub(crate) fn retain(&mut self, wanted: impl Fn(&str) -> bool) {
        if let Self::Object(members) = self {
            members.retain(|key, _| wanted(key));
        }
    }

    pub(crate) fn masked(&self) -> String {
        mask::volatile(&self.to_string())
    }

    /// The parts that hold no others, each with its path.
    pub(crate) fn leaves(&self, path: &str) -> Vec<(String, &Json)> {
        let parts: Vec<(String, &Json)> = match self {
            Self::Scalar(_) => Vec::new(),
            Self::Array(items) => items.iter().enumerate().map(|(at, item)| (format!("{path}.{at}"), item)).collect(),
            Self::Object(members) => members.iter().map(|(key, item)| (format!("{path}.{key}"), item)).collect(),
        };
        if parts.is_empty() {
            return vec![(path.into(), self)];
        }
        parts.into_iter().flat_map(|(path, part)| part.leaves(&path)).collect()
    }

    /// One line for each small part, so that a difference is easy to find.
    pub(crate) fn lines(&self, path: &str, depth: usize) -> Vec<String> {
        let whole = self.to_string();
        let split = depth < 5 && self.masked().chars().count() >= 200;
        let part = |key: &dyn fmt::Display, item: &Json| item.lines(&format!("{path}.{key}"), depth + 1);
        match self {
            Self::Array(items) if split => items.iter().enumerate().flat_map(|(at, item)| part(&at, item)).collect(),
            Self::Object(members) if split => members.iter().flat_map(|(key, item)| part(key, item)).collect(),
            _ => vec![format!("{} = {whole}", if path.is_empty() { "." } else { path })],
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(text) => f.write_str(text),
            Self::Array(items) => write!(f, "[{}]", items.iter().map(Json::to_string).collect::<Vec<_>>().join(", ")),
            Self::Object(members) => {
                let members: Vec<_> = members.iter().map(|(key, item)| format!("{}: {item}", quote(key))).collect();
                write!(f, "{{{}}}", members.join(", "))
            }
        }
    }
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A whole number stays as it is. Any other is compared as a double, with an exponent of a sign and two digits.
fn number(text: &str) -> String {
    let Some(double) = text.contains(['.', 'e', 'E']).then(|| text.parse::<f64>().ok()).flatten() else {
        return if text == "-0" { "0" } else { text }.to_owned();
    };
    let shortest = format!("{double:?}");
    match shortest.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) => format!("{digits}e{exponent:+03}"),
        _ => shortest,
    }
}
