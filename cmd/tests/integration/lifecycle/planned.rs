//! What an engine plans to do and in which order, as `show -json` and `graph -plan` tell it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::project::Project;

#[derive(Debug, Default)]
pub(super) struct Planned {
    /// A line for each object: its address, where it moved from, and its actions.
    pub(super) actions: BTreeSet<String>,
    /// Each pair of steps of which the first must end before the second starts.
    pub(super) order: BTreeSet<(String, String)>,
}

impl Planned {
    /// `None` if the plan fails.
    pub(super) fn of(project: &Project, flags: &[String]) -> Option<Self> {
        let flags = flags.iter().map(String::as_str);
        project.output(&["plan", "-out=compared"].into_iter().chain(flags).collect::<Vec<_>>())?;
        let plan: Value = serde_json::from_str(&project.output(&["show", "-json", "compared"]).unwrap()).unwrap();
        let (mut actions, mut steps) = (BTreeSet::new(), BTreeMap::new());
        let changes = plan["resource_changes"].as_array().map_or(&[][..], Vec::as_slice);
        for change in changes {
            let (address, done) = (change["address"].as_str().unwrap(), &change["change"]["actions"]);
            // The key of a deposed object is random, so it goes by its id.
            let id = &change["change"]["before"]["id"];
            actions.insert(format!("{address} {id} from {} {done}", change["previous_address"]));
            for action in done.as_array().unwrap().iter().filter(|action| *action != "no-op") {
                let (node, step) = match (action == "delete", change["deposed"].as_str()) {
                    (false, _) => (address.to_owned(), format!("put {address}")),
                    (true, None) => (format!("{address} (destroy)"), format!("delete {id}")),
                    (true, Some(key)) => (format!("{address} (destroy deposed {key})"), format!("delete {id}")),
                };
                steps.insert(node, step);
            }
        }
        Some(Self { actions, order: order(&project.output(&["graph", "-plan=compared"]).unwrap(), &steps) })
    }
}

/// `steps` gives the name of each step by that of its node.
fn order(graph: &str, steps: &BTreeMap<String, String>) -> BTreeSet<(String, String)> {
    let name = |quoted: &str| {
        let name = quoted.trim().trim_start_matches("\"[root] ").strip_suffix('"').unwrap().replace("\\\"", "\"");
        // Terraform names the delete of a create_before_destroy replacement by the key that it will get.
        match name.split_once(" (destroy deposed ") {
            Some((address, _)) if !steps.contains_key(&name) => format!("{address} (destroy)"),
            _ => name,
        }
    };
    let mut waits = BTreeMap::<_, Vec<_>>::new();
    for (after, before) in graph.lines().filter_map(|line| line.split_once(" -> ")) {
        waits.entry(name(after)).or_default().push(name(before));
    }
    let mut order = BTreeSet::new();
    for (node, step) in steps {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![node]);
        while let Some(next) = pending.pop() {
            pending.extend(waits.get(next).into_iter().flatten().filter(|&before| reached.insert(before)));
        }
        order.extend(reached.into_iter().filter_map(|before| Some((steps.get(before)?.clone(), step.clone()))));
    }
    order
}
