//! `terraform apply PLAN`: the checks that a saved plan still fits this folder, this state and these variables.

use addrs::Name;
use config::Module;
use diag::{Diagnostic, Diagnostics};
use engine::{VariableSource, VariableValue, Variables};
use install::LockFile;
use plan::{FileError, Origin, Plan, SavedPlan};
use state::StateFile;

use crate::command::{Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::Args;
use crate::operation::{Operation, plan_file};
use crate::plugins::Plugins;
use crate::variables::{Input, Inputs, no_value};
use crate::{backend, streams};

pub(super) fn run(cx: &Context, args: &Args, path: &str) -> Outcome {
    let saved = read(path)?;
    if saved.plan.errored {
        let detail = "Planning failed, so this plan can only be shown. Mend the errors and plan again.";
        return Err(Diagnostic::error("Cannot apply incomplete plan").detail(detail).into());
    }
    check_workspace(cx, &saved.origin)?;
    let backend = backend::open_saved(cx, &saved.origin.backend, &saved.origin.backend_config)?;
    let plugins = cx.attempt(|diags| Plugins::find(cx, install::NotInstalled::by_cause, diags))?;
    let config = cx.attempt(|diags| plan_file::load_configuration(&saved, diags))?;
    plugins.check_lock(&config)?;
    if plugins.lock != cx.attempt(|diags| Some(LockFile::parse(saved.attachments.lock_file.as_bytes(), diags)))? {
        let detail = "The plan was made with other providers than the lock file now selects. Make a new plan.";
        return Err(Diagnostic::error("Inconsistent dependency lock file").detail(detail).into());
    }
    let inputs = cx.inputs(args)?;
    let state_options = saved.origin.state_options.clone().into_iter().chain(backend::state_options(args)).collect();
    let backend = backend::with_state_options(backend, &state_options)?;
    let operation = Operation::start(cx, args, backend, plugins, config, "OperationTypeApply")?;
    check_fresh(&saved.origin, operation.store.file())?;
    let ephemeral = cx.attempt(|diags| Some(variables(cx, inputs, &saved.plan, &operation.config.module, diags)))?;
    if let Some(events) = cx.events() {
        events.planned_changes(&saved.plan);
    }
    operation.apply(saved.plan, ephemeral, args.switch("destroy"))?;
    Ok(SUCCESS)
}

pub(super) fn read(path: &str) -> Result<SavedPlan, Diagnostic> {
    let failure = |detail: String| Diagnostic::error(format!("Failed to load {path:?} as a plan file")).detail(detail);
    let input = streams::open_input(path).map_err(|error| failure(FileError::from(error).to_string()))?;
    if input.metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return Err(failure("It is a folder. To apply the configuration there, use -chdir before the command.".into()));
    }
    if std::io::IsTerminal::is_terminal(&input) {
        return Err(failure("It is a terminal. Pipe the plan in, or name its file.".into()));
    }
    SavedPlan::read(input).map_err(|error| failure(error.to_string()))
}

fn check_workspace(cx: &Context, origin: &Origin) -> Result<(), Failure> {
    let (planned, current) = (&origin.workspace, cx.workspace()?);
    if *planned == current {
        return Ok(());
    }
    let summary = format!(
        "The plan file describes changes to the {planned:?} workspace, but the {current:?} workspace is currently in use."
    );
    Err(Diagnostic::error(summary)
        .detail(format!("To apply it, first run:\n  terraform workspace select {}", diag::shell_word(planned)))
        .into())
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
fn variables(cx: &Context, mut inputs: Inputs, plan: &Plan, module: &Module, diags: &mut Diagnostics) -> Variables {
    let is_ephemeral = |name: &Name| module.variables.get(name).is_some_and(|variable| variable.ephemeral);
    inputs.ask_for(cx, plan.apply_time_variables.iter().filter_map(|name| module.variables.get(name)));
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
