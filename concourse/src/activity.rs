//! What an apply set out to do, from the events that it wrote with `-json-into`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::Value;

#[derive(Default)]
pub(crate) struct Activity {
    /// Whether the command began to change any object, or to invoke an action.
    pub began: bool,
    /// The addresses at which it began to create one.
    pub creating: BTreeSet<String>,
}

impl Activity {
    /// A command that was killed may have left no file, or half of a last line.
    pub(crate) fn read(events: &Path) -> Self {
        let lines = File::open(events).into_iter().flat_map(|file| BufReader::new(file).lines()).map_while(Result::ok);
        let events = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        let mut activity = Self::default();
        for event in events.filter(|event| event["type"] == "apply_start" || event["type"] == "action_start") {
            let hook = &event["hook"];
            activity.began |= hook["action"] != "read";
            let address = hook["resource"]["addr"].as_str().filter(|_| hook["action"] == "create");
            activity.creating.extend(address.map(String::from));
        }
        activity
    }
}
