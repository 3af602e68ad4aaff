//! The results of conditions, gathered for the plan and the state.

use std::collections::BTreeMap;

use addrs::{AbsResourceInstance, ModuleInstance};
use config::Condition;
use diag::{Diagnostics, Severity};
use graph::NodeId;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use state::{CheckKind, CheckObject, CheckResult, CheckStatus};

use crate::blueprint::{Blueprint, Node, Resource, qualified};

#[derive(Default)]
pub(crate) struct Checks {
    /// By block, then by the address of the instance.
    tallies: Mutex<FxHashMap<NodeId, BTreeMap<String, Tally>>>,
    /// The data sources of `check` blocks that could not be read.
    failed_reads: Mutex<FxHashSet<(NodeId, ModuleInstance)>>,
}

#[derive(Default)]
struct Tally {
    statuses: Vec<CheckStatus>,
    messages: Vec<String>,
}

impl Checks {
    /// Notes that a block's instances are known, so that one without any has passed.
    pub(super) fn expanded(&self, node: NodeId, conditions: &[Condition]) {
        if !conditions.is_empty() {
            self.tallies.lock().entry(node).or_default();
        }
    }

    /// Notes an instance whose conditions may or may not come to be checked.
    pub(crate) fn expect(&self, resource: &Resource<'_>, address: &AbsResourceInstance) {
        if resource.has_conditions() {
            self.tallies.lock().entry(resource.node).or_default().entry(address.to_string()).or_default();
        }
    }

    pub(super) fn record(&self, node: NodeId, address: &str, status: CheckStatus, message: Option<String>) {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(node).or_default().entry(address.to_owned()).or_default();
        tally.statuses.push(status);
        tally.messages.extend(message);
    }

    /// Turns the errors from the data source of a `check` block into warnings.
    pub(crate) fn excuse(&self, resource: &Resource<'_>, module: &ModuleInstance, diags: &mut Diagnostics) {
        let Some(check) = resource.config.and_then(|config| config.check.as_ref()) else { return };
        for error in diags.iter_mut().filter(|diagnostic| diagnostic.is_error()) {
            error.severity = Severity::Warning;
            error.failed_check = Some(qualified(module, "check", check));
            self.failed_reads.lock().insert((resource.node, module.clone()));
        }
    }

    pub(super) fn read_has_failed(&self, data: NodeId, module: &ModuleInstance) -> bool {
        self.failed_reads.lock().contains(&(data, module.clone()))
    }

    /// A result for every block that has conditions, which is unknown if the walk did not get there.
    pub(crate) fn results(&self, blueprint: &Blueprint<'_>) -> Vec<CheckResult> {
        let mut tallies = self.tallies.lock();
        let result = |node: NodeId| {
            let (kind, rules) = rules_of(blueprint, node).filter(|&(_, rules)| rules > 0)?;
            let objects = tallies
                .remove(&node)
                .map(|objects| objects.into_iter().map(|it| object(it, rules)).collect::<Vec<_>>());
            let worst =
                |objects: &Vec<CheckObject>| objects.iter().map(|it| it.status).max().unwrap_or(CheckStatus::Pass);
            let status = objects.as_ref().map_or(CheckStatus::Unknown, worst);
            Some(CheckResult { kind, address: blueprint.label(node), status, objects: objects.unwrap_or_default() })
        };
        blueprint.graph.ids().filter_map(result).collect()
    }
}

fn object((address, tally): (String, Tally), rules: usize) -> CheckObject {
    let unchecked = (tally.statuses.len() < rules).then_some(CheckStatus::Unknown);
    let status = tally.statuses.into_iter().chain(unchecked).max().unwrap_or(CheckStatus::Unknown);
    CheckObject { address, status, messages: tally.messages }
}

/// The kind of block, and how many conditions it has.
pub(crate) fn rules_of(blueprint: &Blueprint<'_>, node: NodeId) -> Option<(CheckKind, usize)> {
    match blueprint.graph[node] {
        Node::Variable(_, variable) => Some((CheckKind::Variable, variable.validations.len())),
        Node::Output(_, output) => Some((CheckKind::Output, output.preconditions.len())),
        Node::Check(_, check) => Some((CheckKind::Check, check.asserts.len())),
        Node::Resource(id) => {
            let config = blueprint.resources[id].config?;
            Some((CheckKind::Resource, config.preconditions.len() + config.postconditions.len()))
        }
        _ => None,
    }
}
