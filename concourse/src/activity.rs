//! What an apply set out to do, from the progress that it reports.

use std::collections::BTreeSet;

use addrs::AbsResourceInstance;
use serde_json::Value;

/// Each change as the text names it, and as the events of `-json` do. `TF_CLI_ARGS` chooses between the two.
const CHANGES: [(&str, &str); 3] =
    [(": Creating...", "create"), (": Modifying...", "update"), (": Destroying...", "delete")];

#[derive(Default)]
pub(crate) struct Activity {
    /// Whether the command began to change any object.
    pub began: bool,
    /// The addresses at which it began to create one.
    pub creating: BTreeSet<String>,
}

impl Activity {
    pub(crate) fn note(&mut self, line: &str) {
        if let Some((address, action)) = from_event(line).or_else(|| from_text(line)) {
            self.began = true;
            self.creating.extend((action == "create").then(|| address.to_string()));
        }
    }
}

fn from_event(line: &str) -> Option<(AbsResourceInstance, &'static str)> {
    let event: Value = serde_json::from_str(line).ok().filter(|event: &Value| event["type"] == "apply_start")?;
    let (_, action) = CHANGES.into_iter().find(|(_, action)| event["hook"]["action"] == *action)?;
    Some((event["hook"]["resource"]["addr"].as_str()?.parse().ok()?, action))
}

/// A line that merely quotes progress, in a diff or from a provisioner, has no bare address.
fn from_text(line: &str) -> Option<(AbsResourceInstance, &'static str)> {
    let mut pieces = line.split('\x1b');
    let first = pieces.next();
    let plain: String = first.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once('m')?.1))).collect();
    CHANGES.into_iter().find_map(|(verb, action)| {
        let (address, _) = plain.split_once(verb).filter(|(address, _)| !address.starts_with(' '))?;
        Some((address.parse().ok()?, action))
    })
}

#[test]
fn only_real_progress_counts() {
    let mut activity = Activity::default();
    for line in ["    a.b: Creating...", "a.b (local-exec): c.d: Creating...", "data.a.b: Reading..."] {
        activity.note(line);
    }
    assert!(!activity.began);
    activity.note("\x1b[0m\x1b[1mmodule.m[\"x\"].a.b[0]: Creating...\x1b[0m");
    assert_eq!(Vec::from_iter(activity.creating), ["module.m[\"x\"].a.b[0]"]);
}
