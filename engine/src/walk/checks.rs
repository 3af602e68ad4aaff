//! The results of conditions, gathered for the plan and the state.

use std::collections::BTreeMap;

use addrs::{AbsResourceInstance, ModuleInstance};
use config::Condition;
use diag::{Diagnostics, Severity, Topic};
use graph::NodeId;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use state::{CheckKind, CheckObject, CheckResult, CheckStatus};

use crate::blueprint::{Blueprint, Node, Resource, qualified};

#[derive(Default)]
pub(crate) struct Checks {
    /// By block, then by the address of the instance.
    tallies: Mutex<FxHashMap<NodeId, BTreeMap<String, Tally>>>,
    /// The data sources of `check` blocks that could not be read, and why not.
    failed_reads: Mutex<FxHashMap<(NodeId, ModuleInstance), String>>,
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
            self.expect_object(resource.node, address.to_string());
        }
    }

    pub(crate) fn expect_object(&self, node: NodeId, address: String) {
        self.tallies.lock().entry(node).or_default().entry(address).or_default();
    }

    /// Notes the objects that a plan has found, so that those which its apply does not reach are listed as unknown.
    pub(crate) fn expect_planned(&self, blueprint: &Blueprint<'_>, planned: &[CheckResult]) {
        let planned: FxHashMap<_, _> = planned.iter().map(|result| (&*result.address, &result.objects)).collect();
        for node in checked(blueprint).map(|(node, ..)| node) {
            for object in planned.get(&*blueprint.label(node)).copied().into_iter().flatten() {
                self.expect_object(node, object.address.clone());
            }
        }
    }

    pub(super) fn record(&self, node: NodeId, address: &str, status: CheckStatus, message: Option<String>) {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(node).or_default().entry(address.to_owned()).or_default();
        tally.statuses.push(status);
        tally.messages.extend(message);
    }

    /// Turns the errors from the data source of a `check` block into warnings, and its failure into a success.
    pub(crate) fn excuse(
        &self,
        resource: &Resource<'_>,
        module: &ModuleInstance,
        outcome: Option<()>,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let Some(check) = resource.config.and_then(|config| config.check.as_ref()) else { return outcome };
        for error in diags.iter_mut().filter(|diagnostic| diagnostic.is_error()) {
            error.severity = Severity::Warning;
            error.topic = Some(Topic::CheckBlock);
            error.failed_check = Some(qualified(module, "check", check));
            // The state keeps this.
            let cause = || {
                let shown = error.without_secrets();
                format!("{}: {}", shown.summary, shown.detail)
            };
            self.failed_reads.lock().entry((resource.node, module.clone())).or_insert_with(cause);
        }
        Some(())
    }

    pub(super) fn failed_read(&self, data: NodeId, module: &ModuleInstance) -> Option<String> {
        self.failed_reads.lock().get(&(data, module.clone())).cloned()
    }

    /// A result for every block that has conditions, which is unknown if the walk did not get there.
    pub(crate) fn results(&self, blueprint: &Blueprint<'_>) -> Vec<CheckResult> {
        let mut tallies = self.tallies.lock();
        let result = |(node, kind, rules)| {
            let objects = tallies
                .remove(&node)
                .map(|objects| objects.into_iter().map(|it| object(it, rules)).collect::<Vec<_>>());
            let worst =
                |objects: &Vec<CheckObject>| objects.iter().map(|it| it.status).max().unwrap_or(CheckStatus::Pass);
            let status = objects.as_ref().map_or(CheckStatus::Unknown, worst);
            CheckResult { kind, address: blueprint.label(node), status, objects: objects.unwrap_or_default() }
        };
        checked(blueprint).map(result).collect()
    }
}

fn object((address, tally): (String, Tally), rules: usize) -> CheckObject {
    let unchecked = (tally.statuses.len() < rules).then_some(CheckStatus::Unknown);
    let status = tally.statuses.into_iter().chain(unchecked).max().unwrap_or(CheckStatus::Unknown);
    CheckObject { address, status, messages: tally.messages }
}

/// The blocks that have conditions, with what [`rules_of`] says of them.
fn checked(blueprint: &Blueprint<'_>) -> impl Iterator<Item = (NodeId, CheckKind, usize)> {
    let described = |node| rules_of(blueprint, node).map(|(kind, rules)| (node, kind, rules));
    blueprint.graph.ids().filter_map(described).filter(|&(.., rules)| rules > 0)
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
