//! What `plan`, `apply`, `destroy`, `refresh` and `import` share: the way from a folder to a running engine and back.

mod generated;
pub(crate) mod plan_file;
pub(crate) mod request;

use std::mem;
use std::sync::Arc;

use config::Config;
use diag::{Diagnostic, Diagnostics};
use engine::{ApplyOptions, Engine, PlanOptions, Variables};
use plan::{Mode, Plan};
use state::State;
use views::{Counts, Paint, Progress};

pub(crate) use self::generated::GeneratedConfig;
use crate::backend::{self, Backend, StateOptions, Store};
use crate::command::Failure;
use crate::configuration::Root;
use crate::context::Context;
use crate::flags::Args;
use crate::plugins::Plugins;

/// A configuration, its locked state and its providers. Dropping it releases the lock and then ends the providers.
pub(crate) struct Operation<'a> {
    cx: &'a Context,
    pub backend: Backend,
    pub workspace: String,
    state_options: StateOptions,
    pub store: Store,
    pub config: Arc<Config>,
    pub engine: Engine,
    pub progress: Arc<Progress>,
    pub plugins: Plugins,
}

impl<'a> Operation<'a> {
    /// Starts from the files in the working folder, and also returns a value for every variable that needs one.
    /// `purpose` is what the lock tells others.
    pub(crate) fn from_folder(
        cx: &'a Context,
        args: &Args,
        mut root: Root,
        purpose: &str,
    ) -> Result<(Self, Variables), Failure> {
        let backend = cx.backend(args, &root.module)?;
        let plugins = cx.plugins()?;
        let inputs = cx.inputs(args)?;
        let config = cx.load_tree(&mut root, &inputs)?;
        plugins.check_lock(&config)?;
        let variables = cx.attempt(|diags| Some(inputs.complete_values(cx, &config.module, diags)))?;
        Ok((Self::start(cx, args, backend, plugins, config, purpose)?, variables))
    }

    pub(crate) fn start(
        cx: &'a Context,
        args: &Args,
        backend: Backend,
        mut plugins: Plugins,
        config: Arc<Config>,
        purpose: &str,
    ) -> Result<Self, Failure> {
        cx.note(plugins.override_warning.take());
        let progress = Arc::new(cx.progress());
        let host = cx.host(args, progress.clone())?;
        let workspace = host.workspace.clone();
        let engine = plugins.engine(config.clone(), host);
        // Providers take longer to start than anything else here, so they do that while the state is fetched.
        engine.prestart();

        let store = backend::lock(cx, args, &backend, &workspace, purpose)?;
        plugins.check_available(&config, store.state())?;
        Ok(Self {
            cx,
            backend,
            workspace,
            state_options: backend::state_options(args),
            store,
            config,
            engine,
            progress,
            plugins,
        })
    }

    /// A plan that failed is still returned where there is one, beside the errors.
    pub(crate) fn plan(&self, options: PlanOptions<'_>, diags: &mut Diagnostics) -> Option<Plan> {
        let plan = self.engine.plan(self.store.state(), options, diags);
        self.progress.finish();
        plan
    }

    pub(crate) fn show_plan(&self, plan: &Plan) -> Result<(), Diagnostic> {
        if let Some(events) = self.cx.events() {
            events.plan(plan);
            self.cx.send_events();
            return Ok(());
        }
        let schemas =
            self.plugins.schemas(plan.changes.iter().chain(&plan.drift).map(|change| &change.provider.provider))?;
        self.cx.print(|out| views::print_plan(out, plan, &schemas, self.cx.style()))
    }

    /// Applies the plan, saves the state whatever happens, and reports. `is_destroy` chooses the closing line.
    pub(crate) fn apply(mut self, plan: Plan, variables: Variables, is_destroy: bool) -> Result<(), Failure> {
        let cx = self.cx;
        self.store.check_current()?;
        let mut diags = Diagnostics::new();
        let state = self.engine.apply(plan, ApplyOptions { variables, inspector: None }, self.store.sink(), &mut diags);
        let counts = self.progress.finish();
        let failed = diags.has_errors();
        cx.note(diags);
        let state = state.ok_or(Failure::Reported)?;
        backend::save(cx, &mut self.store, &state)?;
        self.finish()?;
        if failed {
            return Err(Failure::Reported);
        }
        cx.show(&[]);
        show_counts(cx, counts, is_destroy);
        if !is_destroy {
            show_outputs(cx, &state);
        }
        mem::forget(state);
        Ok(())
    }

    /// Releases the lock and ends the providers.
    pub(crate) fn finish(self) -> Result<(), Failure> {
        // The process is about to end, and freeing a large configuration piece by piece would only delay that.
        mem::forget((self.engine, self.config));
        self.cx.unlock(self.store)
    }
}

/// Reads the root module. Without any configuration, only destroying makes sense.
pub(crate) fn load_root(cx: &Context, mode: Mode) -> Result<Root, Failure> {
    let root = cx.load_root(".")?;
    if root.module.files.is_empty() && mode != Mode::Destroy {
        let detail = "This folder has no .tf file, so the plan would be to destroy everything. Change to the folder \
                      with the configuration, or ask for that with -destroy.";
        return Err(Diagnostic::error("No configuration files").detail(detail).into());
    }
    Ok(root)
}

fn show_counts(cx: &Context, counts: Counts, is_destroy: bool) {
    match cx.events() {
        Some(events) => events.applied(counts, is_destroy),
        None => cx.out.line(format_args!("\n{}", cx.paint(Paint::BoldGreen, counts.closing_line(is_destroy)))),
    }
}

pub(crate) fn show_outputs(cx: &Context, state: &State) {
    if let Some(events) = cx.events() {
        events.outputs(&state.outputs);
    } else if !state.outputs.is_empty() {
        let heading = cx.paint(Paint::BoldGreen, "Outputs:");
        cx.out.bytes(format!("\n{heading}\n\n{}", views::outputs_text(&state.outputs)));
    }
}

impl Context {
    /// Shows the engine's events, as text or in the stream of `-json`.
    pub(crate) fn progress(&self) -> Progress {
        match self.events() {
            Some(events) => Progress::json(events.clone()),
            None => Progress::text(self.out.printer(), self.style()),
        }
    }
}
