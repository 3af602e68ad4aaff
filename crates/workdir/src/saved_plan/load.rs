//! The checks that a saved plan still fits this folder, this state and these variables.

use std::sync::Arc;

use addrs::Name;
use backend::Purpose;
use config::Module;
use diag::{Diagnostic, Diagnostics, PROGRAM};
use engine::{EventSink, VariableSource, VariableValue, Variables};
use install::{LockFile, NotInstalled};
use plan::{Origin, Plan, SavedPlan};
use state::StateFile;

use crate::backend::with_state_options;
use crate::inputs::{Input, Inputs, no_value};
use crate::{Operation, User, Workdir};

impl<'u> Workdir<'u> {
    /// Begins the operation that can apply a saved plan.
    pub fn load_plan(&self, saved: SavedPlan, events: Arc<dyn EventSink>) -> crate::Result<(Operation<'u>, Plan)> {
        if saved.plan.errored {
            let detail = "Planning failed, so this plan can only be shown. Mend the errors and plan again.";
            return Err(Diagnostic::error("Cannot apply incomplete plan").detail(detail).into());
        }
        check_workspace(&saved.origin.workspace, &self.workspace()?)?;
        let backend = self.saved_backend(&saved.origin.backend, &saved.origin.backend_config)?;
        let plugins = self.attempt(|diags| self.find_plugins(NotInstalled::by_cause, diags))?;
        let config = self.attempt(|diags| self.read_planned_config(&saved, diags))?;
        self.note_plan(&config.module, &saved.plan.variables);
        plugins.check_lock(&config)?;
        if plugins.lock != self.attempt(|diags| Some(LockFile::parse(saved.attachments.lock_file.as_bytes(), diags)))? {
            let detail = "The plan was made with other providers than the lock file now selects. Make a new plan.";
            return Err(Diagnostic::error("Inconsistent dependency lock file").detail(detail).into());
        }
        let inputs = self.inputs()?;
        let files = saved.origin.state_options.clone().into_iter().chain(self.options.state_files.clone()).collect();
        let backend = with_state_options(backend, &files)?;
        let mut operation =
            self.start(backend, plugins, config, saved.provider_limits.clone(), Purpose::Apply, events)?;
        check_fresh(&saved.origin, operation.store.file())?;
        let module = &operation.config().module;
        operation.variables = self.attempt(|diags| Some(variables(&*self.user, inputs, &saved.plan, module, diags)))?;
        Ok((operation, saved.plan))
    }
}

fn check_workspace(planned: &str, current: &str) -> Result<(), Diagnostic> {
    if planned == current {
        return Ok(());
    }
    let summary = format!(
        "The plan file describes changes to the {planned:?} workspace, but the {current:?} workspace is currently in use."
    );
    Err(Diagnostic::error(summary)
        .detail(format!("To apply it, first run:\n  {PROGRAM} workspace select {}", diag::shell_word(planned))))
}

fn check_fresh(origin: &Origin, stored: Option<&StateFile>) -> Result<(), Diagnostic> {
    let (lineage, serial) = stored.map_or(("", 0), |file| (&file.lineage, file.serial));
    if !origin.lineage.is_empty() && origin.lineage != lineage {
        let detail = "The plan was made from a state of another lineage than the one stored now. Make a new plan.";
        return Err(Diagnostic::error("Saved plan does not match the given state").detail(detail));
    }
    // A first state may have serial 0, if it was pushed.
    let has_appeared = origin.lineage != lineage && stored.is_some_and(|file| !file.state.is_empty());
    if origin.serial != serial || has_appeared {
        let detail = "Another run has changed the state since the plan was made. Make a new plan.";
        return Err(Diagnostic::error("Saved plan is stale").detail(detail));
    }
    Ok(())
}

/// The values of the ephemeral variables, which the plan could not keep. Any other variable may only be repeated.
fn variables(user: &dyn User, mut inputs: Inputs, plan: &Plan, module: &Module, diags: &mut Diagnostics) -> Variables {
    let is_ephemeral = |name: &Name| module.variables.get(name).is_some_and(|variable| variable.ephemeral);
    inputs.ask_for(user, plan.apply_time_variables.iter().filter_map(|name| module.variables.get(name)));
    inputs.report_undeclared(|name| is_ephemeral(name) || plan.variables.contains_key(name), module, diags);
    let mut ephemeral = Variables::new();
    for (name, variable) in &module.variables {
        let was_set = plan.apply_time_variables.contains(name);
        match inputs.value(variable, diags) {
            Some(given) if was_set => drop(ephemeral.insert(name.clone(), given)),
            None if was_set => {
                diags.push(no_value(name, "the plan, for which it was set, cannot keep an ephemeral value"))
            }
            Some(_) if variable.ephemeral => diags.push(
                Diagnostic::error("Ephemeral variable was not set during planning")
                    .detail(format!("{name:?} can be set for an apply only if it was set for the plan too.")),
            ),
            Some(given) if plan.variables.get(name).is_some_and(|planned| *planned != given.value) => {
                diags.extend(inputs.0.get(name).and_then(|input| conflict(name, input, &given)));
            }
            _ => {}
        }
    }
    ephemeral
}

/// Neither value is named, since either may be a secret.
fn conflict(name: &str, input: &Input, given: &VariableValue) -> Option<Diagnostic> {
    let advice = "A saved plan keeps the values that it was made with; to use another, make a new plan.";
    match input {
        Input::File { automatic: true, .. } => None,
        Input::Environment(_) => Some(
            Diagnostic::warning("Ignoring variable when applying a saved plan")
                .detail(format!("TF_VAR_{name} differs from the value in the plan. {advice}")),
        ),
        _ => Some(
            Diagnostic::error("Can't change variable when applying a saved plan")
                .detail(format!("The value given for {name:?} differs from the one in the plan. {advice}"))
                .at(if let VariableSource::File(span) = &given.source { Some(span) } else { None }),
        ),
    }
}
