//! The operations.

use std::sync::Arc;

use addrs::{AbsResourceInstance, ConfigResource};
use config::Config;
use diag::Diagnostics;
use plan::Plan;
use provider::Launcher;
use state::{Sink, State};

use crate::{ApplyOptions, Host, Inspector, PlanOptions, Variables};

/// One configuration, ready for any number of operations.
pub struct Engine {}

/// The configuration's objects and what each refers to, for `graph`.
pub struct ObjectGraph {
    /// Each node's label, and its address if it is a resource.
    pub nodes: Vec<(String, Option<ConfigResource>)>,
    /// Indices of a node and of one that it waits for.
    pub edges: Vec<(usize, usize)>,
}

impl Engine {
    pub fn new(_config: Arc<Config>, _launcher: Arc<dyn Launcher>, _host: Host) -> Self {
        todo!()
    }

    pub fn validate(&self, _diags: &mut Diagnostics) {
        todo!()
    }

    /// Validates first. A plan that comes with errors is `errored`: it can be shown but not applied.
    pub fn plan(&self, _state: &State, _options: PlanOptions<'_>, _diags: &mut Diagnostics) -> Option<Plan> {
        todo!()
    }

    /// Returns the new state, also after errors. `None` means that nothing was done and the sink was never begun.
    pub fn apply(
        &self,
        _plan: Plan,
        _options: ApplyOptions<'_>,
        _sink: &dyn Sink,
        _diags: &mut Diagnostics,
    ) -> Option<State> {
        todo!()
    }

    /// Evaluates the configuration with resources as the state has them. Variables without a value are unknown.
    pub fn inspect(&self, _state: &State, _variables: Variables, _inspector: Inspector<'_>, _diags: &mut Diagnostics) {
        todo!()
    }

    /// Returns the state with one more object in it.
    pub fn import(
        &self,
        _state: &State,
        _variables: Variables,
        _address: &AbsResourceInstance,
        _id: &str,
        _diags: &mut Diagnostics,
    ) -> Option<State> {
        todo!()
    }

    pub fn graph(&self, _diags: &mut Diagnostics) -> Option<ObjectGraph> {
        todo!()
    }
}
