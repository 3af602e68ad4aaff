//! The steps that take time, and the words for them.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use cty::{Marks, Str, Value};
use diag::secrets::{self, Voice};
use engine::EphemeralStep;
use plan::Action;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Apply(Action),
    Ephemeral(EphemeralStep),
}

/// A point in a step, with the time since it started.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Start,
    Still(Duration),
    Complete(Duration),
    Errored(Duration),
}

impl Step {
    /// The words for the step while it goes on, and once it has ended.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Apply(Action::Create) => ("Creating", "Creation"),
            Self::Apply(Action::Delete) => ("Destroying", "Destruction"),
            Self::Apply(Action::Read) => ("Reading", "Read"),
            Self::Apply(_) => ("Modifying", "Modifications"),
            Self::Ephemeral(EphemeralStep::Open) => ("Opening", "Opening"),
            Self::Ephemeral(EphemeralStep::Renew) => ("Renewing", "Renewal"),
            Self::Ephemeral(EphemeralStep::Close) => ("Closing", "Closing"),
        }
    }
}

/// The attribute by which a person would know an object. It is never a secret one.
pub(super) struct Label {
    pub key: &'static str,
    pub value: Str,
}

impl Label {
    pub(super) fn of(object: &Value) -> Option<Self> {
        Self::at(object, "id", &["id"])
            .or_else(|| Self::at(object, "name", &["name"]))
            .or_else(|| Self::at(object, "tags.name", &["tags", "name"]))
            .or_else(|| Self::at(object, "tags.Name", &["tags", "Name"]))
    }

    fn at(object: &Value, key: &'static str, path: &[&str]) -> Option<Self> {
        let is_public = |value: &&Value| !value.marks().has(&Marks::SECRET);
        let value = path
            .iter()
            .try_fold(Some(object).filter(is_public)?, |value, name| value.get_key(name).filter(is_public))?;
        let text = value.as_shared_str().filter(|text| !text.is_empty())?;
        // A provider may have made it from a secret, and no mark follows that. But where the object holds none, a word
        // or a small number that is secret elsewhere is there by chance.
        let voice = if object.contains_mark(&Marks::SECRET) { Voice::Relayed } else { Voice::Own };
        let value = match secrets::hide(text, voice) {
            Cow::Borrowed(_) => text.clone(),
            Cow::Owned(hidden) => hidden.into(),
        };
        Some(Self { key, value })
    }

    /// ` [id=…]`, or nothing.
    pub(super) fn suffix(label: Option<&Self>) -> String {
        label.map(|label| format!(" [{label}]")).unwrap_or_default()
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

pub(super) fn whole_seconds(elapsed: Duration) -> u64 {
    (elapsed + Duration::from_millis(500)).as_secs()
}

/// `5s`, `1m5s` or `1h0m5s`.
pub(super) fn duration_text(elapsed: Duration) -> String {
    let seconds = whole_seconds(elapsed);
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    }
}
