//! A configuration with its locked state and its providers: what plans, applies, refreshes and imports.

use std::borrow::Cow;
use std::sync::Arc;

use addrs::{AbsResourceInstance, ResourceMode};
use backend::{Backend, Purpose, Store};
use config::Config;
use diag::{Diagnostic, Diagnostics};
use engine::{ApplyOptions, Engine, EventSink, PlanOptions, QuerySink, Variables};
use plan::{Plan, ProviderLimits};
use state::State;

use crate::{Plugins, Result, Root, Workdir, inherited};

/// Dropping it releases the lock and then ends the providers.
pub struct Operation<'u> {
    /// First, so that the run which gets the state next does not find `path.plan` still taken.
    engine: Engine,
    pub(crate) workdir: Workdir<'u>,
    pub(crate) backend: Backend,
    pub(crate) store: Store,
    pub(crate) variables: Variables,
    pub(crate) provider_limits: ProviderLimits,
    workspace: String,
    config: Arc<Config>,
    plugins: Plugins,
}

impl<'u> Workdir<'u> {
    /// Starts from the files in the folder, and asks for each variable that needs a value and has none.
    pub fn begin(&self, mut root: Root, purpose: Purpose, events: Arc<dyn EventSink>) -> Result<Operation<'u>> {
        let backend = self.backend(&root.module)?;
        let plugins = self.plugins()?;
        let config = self.load_tree(&mut root)?;
        plugins.check_lock(&config)?;
        let inputs = self.inputs()?;
        let variables = self.attempt(|diags| Some(inputs.complete_values(&*self.user, &config.module, diags)))?;
        let mut operation = self.start(backend, plugins, config, ProviderLimits::new(), purpose, events)?;
        // Only now, since it waits for the providers.
        if let Some(config) = self.with_provider_settings(&operation.config, &*operation.plugins.launcher) {
            operation.engine.reconfigure(config);
        }
        Ok(Operation { variables, ..operation })
    }

    /// The options' limits go over those that a saved plan brings.
    pub(crate) fn start(
        &self,
        backend: Backend,
        mut plugins: Plugins,
        config: Arc<Config>,
        mut provider_limits: ProviderLimits,
        purpose: Purpose,
        events: Arc<dyn EventSink>,
    ) -> Result<Operation<'u>> {
        self.user.note(plugins.override_warning.take().into_iter().collect());
        provider_limits.extend(self.provider_limits(&config, &plugins)?);
        let host = self.limited_host(provider_limits.clone(), events)?;
        let workspace = host.workspace.clone();
        plugins.open_remote_states_with(self.encryption(&workspace)?);
        let engine = plugins.engine(config.clone(), host);
        // Providers take longer to start than anything else here, so they do that while the state is fetched.
        engine.prestart();

        let store = self.lock(&backend, &workspace, purpose)?;
        plugins.check_available(&config, &inherited(store.state(), &config))?;
        let (workdir, variables) = (self.clone(), Variables::new());
        Ok(Operation { workdir, backend, store, variables, provider_limits, workspace, config, engine, plugins })
    }
}

impl Operation<'_> {
    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    pub fn workspace(&self) -> &str {
        &self.workspace
    }

    pub fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    fn prior_state(&self) -> Cow<'_, State> {
        inherited(self.store.state(), &self.config)
    }

    /// Plans with the operation's own variables. A plan that failed is still returned where there is one.
    pub fn plan(&self, options: PlanOptions<'_>, diags: &mut Diagnostics) -> Option<Plan> {
        let stored = self.store.state();
        let plan = self.engine.plan(
            &self.prior_state(),
            PlanOptions { variables: self.variables.clone(), ..options },
            diags,
        )?;
        let doubts = self.workdir.options.dialect.doubts(&self.config, &self.plugins.lock, stored, &plan);
        let is_sure = doubts.is_empty();
        diags.extend(doubts);
        is_sure.then_some(plan)
    }

    /// Makes the changes, stores the state whatever happens, and ends the operation.
    pub fn apply(mut self, plan: Plan) -> Result<State> {
        let state = self.apply_round(plan)?;
        self.finish().map(|()| state)
    }

    /// The same, but it keeps the lock, so that what the plan has deferred can be planned next.
    pub fn apply_round(&mut self, plan: Plan) -> Result<State> {
        self.store.check_current()?;
        let mut variables = self.variables.clone();
        variables.retain(|name, _| self.config.module.variables.get(name).is_some_and(|variable| variable.ephemeral));
        let mut diags = Diagnostics::new();
        let state = self.engine.apply(plan, ApplyOptions { variables, inspector: None }, self.store.sink(), &mut diags);
        let has_failed = diags.has_errors();
        self.workdir.attempt(|found| {
            found.extend(diags);
            let state = state?;
            found.report(self.workdir.save(&mut self.store, &state))?;
            // The operation ends here, and a lock that stays behind has to be told of.
            if has_failed {
                found.report(self.store.release());
            }
            Some(state)
        })
    }

    /// Stores what the providers now say of each object.
    pub fn refresh(self, options: PlanOptions<'_>) -> Result<State> {
        if !self.store.state().resources.keys().any(|address| address.resource.mode == ResourceMode::Managed) {
            let detail = "The state has no managed objects, so there are none to read.";
            self.workdir.user.note(Diagnostic::warning("Empty or non-existent state").detail(detail).into());
        }
        let options = PlanOptions { variables: self.variables.clone(), ..options };
        let state = self.workdir.attempt(|diags| self.engine.refresh(&self.prior_state(), options, diags))?;
        self.commit(state)
    }

    /// Stores one more object.
    pub fn import(self, address: &AbsResourceInstance, id: &str) -> Result<State> {
        let (state, variables) = (self.prior_state(), &self.variables);
        let state = self.workdir.attempt(|diags| self.engine.import(&state, variables, address, id, diags))?;
        self.commit(state)
    }

    /// Tells the sink what the `list` blocks find, stores nothing, and ends the operation.
    pub fn query(self, sink: &dyn QuerySink) -> Result<()> {
        self.workdir.attempt(|diags| {
            self.engine.query(&self.prior_state(), &self.variables, sink, diags);
            Some(())
        })?;
        self.finish()
    }

    /// Releases the lock and ends the providers.
    pub fn finish(self) -> Result<()> {
        self.workdir.user.note(self.engine.remove_plan_files());
        self.workdir.unlock(self.store)
    }

    fn commit(self, state: State) -> Result<State> {
        self.workdir.user.note(self.engine.remove_plan_files());
        self.workdir.commit(self.store, &state).map(|()| state)
    }
}
