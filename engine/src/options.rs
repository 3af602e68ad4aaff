//! What the engine is told about its surroundings and about each operation.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use addrs::{AbsActionInstance, AbsResourceInstance, Name, Targeting};
use cty::Value;
use diag::Span;
use plan::{Mode, Order, Plan};

use crate::blueprint::{Blueprint, ROOT};
use crate::{EarlierRounds, EventSink, NoEvents, Parallelism, StandIns, Stop};

#[derive(Clone)]
pub struct Host {
    /// What relative paths start from, in functions and provisioners.
    pub working_directory: PathBuf,
    /// `path.cwd`: the working directory before `-chdir`.
    pub original_directory: PathBuf,
    /// What `~` means in a path.
    pub home: Option<PathBuf>,
    /// How deeply templates may nest, if not as deeply as usual.
    pub template_depth: Option<usize>,
    /// Where `path.temp` and temporary files go.
    pub temp_directory: PathBuf,
    /// Whether each `path.temp` outlasts a walk that fails.
    pub keeps_temp: bool,
    /// Whether an output that cannot be evaluated is only a warning, and has no value.
    pub excuses_outputs: bool,
    pub workspace: String,
    /// What the paths of `path.plan` are particular to, if not the workspace. Each state of a test has its own.
    pub plan_scope: Option<String>,
    /// How long to wait while another run has those paths.
    pub lock_timeout: Duration,
    pub parallelism: Parallelism,
    pub events: Arc<dyn EventSink>,
    pub stop: Stop,
    /// Only a test has these. They also let its inspector refer to the root module's outputs, as `output.NAME`.
    pub stand_ins: Option<Arc<dyn StandIns>>,
}

impl Host {
    /// The default workspace and parallelism, with nobody listening.
    pub fn new(working_directory: PathBuf, temp_directory: PathBuf) -> Self {
        Self {
            original_directory: working_directory.clone(),
            working_directory,
            home: None,
            template_depth: None,
            temp_directory,
            keeps_temp: false,
            excuses_outputs: false,
            workspace: "default".to_owned(),
            plan_scope: None,
            lock_timeout: Duration::ZERO,
            parallelism: Parallelism::default(),
            events: Arc::new(NoEvents),
            stop: Stop::default(),
            stand_ins: None,
        }
    }
}

/// Values for the root module's variables. One that is left out takes its default.
pub type Variables = BTreeMap<Name, VariableValue>;

#[derive(Clone, Debug)]
pub struct VariableValue {
    /// Not yet converted to the variable's type.
    pub value: Value,
    pub source: VariableSource,
}

/// Where a value came from, for an error about it.
#[derive(Clone, Debug)]
pub enum VariableSource {
    File(Span),
    Flag,
    Environment,
    Prompt,
    Caller,
}

impl From<Value> for VariableValue {
    fn from(value: Value) -> Self {
        Self { value, source: VariableSource::Caller }
    }
}

/// Is given the root module's scope once a walk has ended, while `path.temp` still exists.
pub type Inspector<'a> = &'a mut dyn FnMut(&dyn lang::Scope);

/// Which stored objects a plan has their providers read again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Refresh {
    #[default]
    All,
    /// Those that would be updated or replaced if they were as stored.
    Minimal,
    None,
}

#[derive(Default)]
pub struct PlanOptions<'a> {
    pub mode: Mode,
    pub variables: Variables,
    pub targets: Targeting,
    pub replace: Vec<AbsResourceInstance>,
    /// The action to invoke, or without a key all its instances. The mode must be `RefreshOnly`.
    pub invoke: Option<AbsActionInstance>,
    pub refresh: Refresh,
    pub order: Order,
    /// What cannot be planned yet is put off, and is no error.
    pub allow_deferral: bool,
    /// Only for a plan that [`crate::Rounds`] asks for.
    pub earlier: Option<Arc<EarlierRounds>>,
    /// Writes a resource block for each import that has none.
    pub generate_config: bool,
    /// An apply follows in this process, so its providers can be started meanwhile.
    pub apply_follows: bool,
    /// The plan will not be saved, so its relevant attributes are needed only to choose among its drift.
    pub unsaved: bool,
    pub inspector: Option<Inspector<'a>>,
}

#[derive(Default)]
pub struct ApplyOptions<'a> {
    /// The ephemeral variables. The plan has the others.
    pub variables: Variables,
    pub inspector: Option<Inspector<'a>>,
}

impl PlanOptions<'_> {
    pub(crate) fn without_inspector<'a>(&self) -> PlanOptions<'a> {
        let (variables, targets, replace) = (self.variables.clone(), self.targets.clone(), self.replace.clone());
        let Self { mode, refresh, order, allow_deferral, generate_config, apply_follows, unsaved, .. } = *self;
        PlanOptions {
            mode,
            variables,
            targets,
            replace,
            invoke: self.invoke.clone(),
            refresh,
            order,
            allow_deferral,
            generate_config,
            apply_follows,
            unsaved,
            earlier: self.earlier.clone(),
            inspector: None,
        }
    }

    pub(crate) fn empty_plan(&self, blueprint: &Blueprint<'_>) -> Plan {
        let declared = &blueprint.modules[ROOT].config.module.variables;
        let given =
            self.variables.iter().filter_map(|(name, given)| Some((declared.get(name)?, given.value.unmarked_deep())));
        let (ephemeral, lasting): (Vec<_>, Vec<_>) = given.partition(|(variable, _)| variable.ephemeral);
        Plan {
            mode: self.mode,
            variables: lasting
                .into_iter()
                .map(|(variable, value)| (variable.name.clone(), value))
                .collect::<BTreeMap<_, _>>(),
            apply_time_variables: ephemeral
                .into_iter()
                .filter(|it| !it.1.is_null())
                .map(|it| it.0.name.clone())
                .collect(),
            targets: self.targets.clone(),
            order: self.order,
            unread: (self.refresh == Refresh::Minimal).then_some(0),
            prior_state: state::State::default(),
            changes: Vec::new(),
            causes: Default::default(),
            deferred: Vec::new(),
            invocations: Vec::new(),
            drift: Vec::new(),
            outputs: Vec::new(),
            module_outputs: Default::default(),
            relevant_attributes: Vec::new(),
            checks: Vec::new(),
            opened: Default::default(),
            dialect: blueprint.modules[ROOT].config.module.dialect,
            function_results: Default::default(),
            files: Default::default(),
            timestamp: std::time::SystemTime::now(),
            errored: false,
        }
    }
}
