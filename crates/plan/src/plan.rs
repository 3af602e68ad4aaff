//! The result of planning: plain data, from which the changes can be shown or applied.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::SystemTime;

use addrs::{AbsResourceInstance, Dialect, ModuleInstance, Name, Provider, ResourceMode, Targeting};
use cty::{Path, Value};
use serde::{Deserialize, Serialize};
use state::{CheckResult, State};

use crate::{Action, Causes, Change, Deferral, FunctionResults, Invocation, OutputChange, PlanFiles};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Normal,
    Destroy,
    RefreshOnly,
}

/// What a create or an update waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// Every instance of each resource that its block refers to, as in Terraform.
    #[default]
    Resources,
    /// Only the instances that it refers to itself.
    Instances,
}

/// For the providers that have a limit of their own, how many of their operations may run at once.
pub type ProviderLimits = BTreeMap<Provider, usize>;

/// The instances of ephemeral resources, each with its provider.
pub type Opened = BTreeMap<AbsResourceInstance, Provider>;

/// An attribute on which some change depends, so that its drift is worth showing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RelevantAttribute {
    pub resource: AbsResourceInstance,
    pub path: Path,
}

/// For each module instance, its outputs in the order of their names: the value of each that is wholly known.
pub type KnownOutputs = HashMap<ModuleInstance, Box<[Option<Value>]>>;

#[derive(Clone, Debug)]
pub struct Plan {
    pub mode: Mode,
    /// The root module's variables as they were given, before conversion and without marks. None is ephemeral.
    pub variables: BTreeMap<Name, Value>,
    /// The ephemeral variables that were set for the plan, and so must be given again for the apply.
    pub apply_time_variables: BTreeSet<Name>,
    pub targets: Targeting,
    pub order: Order,
    /// After a minimal refresh, how many objects were taken as they are stored.
    pub unread: Option<usize>,
    /// The state that the changes start from: moved, upgraded and refreshed, with what was read and imported.
    pub prior_state: State,
    /// By address, then deposed key. Every managed instance that was planned has one, if only a `NoOp`.
    pub changes: Vec<Change>,
    pub causes: Causes,
    /// What waits for a later round: first the causes, then what follows from them.
    pub deferred: Vec<Deferral>,
    /// By trigger, then action. With `-invoke`, the mode is `RefreshOnly` and none has a trigger.
    pub invocations: Vec<Invocation>,
    /// What happened to managed objects since the previous run: `Update`, `Delete`, or `NoOp` for a mere move.
    pub drift: Vec<Change>,
    /// By name.
    pub outputs: Vec<OutputChange>,
    /// Those of child modules. As in Terraform, a saved plan does not hold them.
    pub module_outputs: KnownOutputs,
    pub relevant_attributes: Vec<RelevantAttribute>,
    pub checks: Vec<CheckResult>,
    /// The one that it was made in, and so is shown and applied in.
    pub dialect: Dialect,
    /// Empty unless the dialect reports them.
    pub opened: Opened,
    pub function_results: FunctionResults,
    pub files: PlanFiles,
    pub timestamp: SystemTime,
    /// Planning failed, so the changes are only those found until then.
    pub errored: bool,
}

impl Plan {
    /// Whether there is something to apply, and nothing against it.
    pub fn applyable(&self) -> bool {
        // Terraform takes any data source for a change that a refresh has to store.
        let has_data = || self.prior_state.resources.keys().any(|address| address.resource.mode == ResourceMode::Data);
        let has_drift = || self.drift.iter().any(|change| change.action != Action::NoOp);
        // A refresh stores what it cannot know as null, which may be what is stored already.
        let alters_state = |output: &OutputChange| match output.action {
            Action::Update if !output.after.is_wholly_known() => output.after.unknown_as_null() != output.before,
            action => action != Action::NoOp,
        };
        match self.mode {
            _ if self.errored => false,
            _ if !self.invocations.is_empty() => true,
            Mode::RefreshOnly => has_data() || has_drift() || self.outputs.iter().any(alters_state),
            _ => self.has_changes(),
        }
    }

    /// Whether applying it brings everything in line with the configuration.
    pub fn complete(&self) -> bool {
        !self.errored && self.targets.is_everything() && self.deferred.is_empty()
    }

    /// The providers whose schemas it takes to show the plan, with repeats.
    pub fn providers(&self) -> impl Iterator<Item = &Provider> {
        let changing = self.changes.iter().chain(&self.drift).map(|change| &change.provider);
        changing.chain(self.invocations.iter().map(|it| &it.provider)).map(|config| &config.provider)
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.iter().all(Change::is_empty) || self.outputs.iter().any(|output| output.action != Action::NoOp)
    }
}
