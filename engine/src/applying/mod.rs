//! The apply phase.

mod account;
mod applier;
mod delete;
mod invoke;
mod ledger;
mod members;
mod put;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use addrs::ResourceMode;
use diag::{Diagnostic, Diagnostics};
use plan::{Action, Change, Mode, Plan};
use rustc_hash::FxHashSet;
use state::{Sink, State};

use self::applier::Applier;
use self::ledger::Ledger;
use crate::blueprint::{Blueprint, ROOT, Selection};
use crate::schedule::Schedule;
use crate::walk::{Ground, Settings, Walk, WalkKind, Witness, set_output};
use crate::{Activity, ApplyOptions, Event, Fate, Report, Variables, destroy_files};

pub(crate) fn apply(
    ground: Ground<'_>,
    plan: &Plan,
    options: ApplyOptions<'_>,
    sink: &dyn Sink,
    diags: &mut Diagnostics,
) -> Option<State> {
    let Ground { blueprint, host, processes, .. } = ground;
    if plan.errored {
        let detail = "Planning failed, so this plan does not have all the changes. Mend the errors and plan again.";
        diags.push(Diagnostic::error("Cannot apply incomplete plan").detail(detail));
        return None;
    }
    let variables = diags.report(variables(blueprint, plan, options.variables))?;
    let schedule = diags.report(Schedule::new(blueprint, plan))?;
    let ledger = diags.report(Ledger::begin(sink, &plan.prior_state))?;
    // Neither of these asks anything of a provider.
    for change in &plan.changes {
        if let Some(importing) = &change.importing {
            host.events.emit(&change.address, change.deposed.as_ref(), Event::Imported { importing });
        } else if change.action == Action::Forget {
            diags.report(
                ledger.update(&change.address, &change.provider, |it| _ = it.set_object(change.deposed.as_ref(), None)),
            );
        }
    }

    let settings = Settings {
        timestamp: Some(plan.timestamp),
        planned: (plan.mode == Mode::Normal).then_some(plan),
        ..Settings::new(if plan.mode == Mode::Normal { WalkKind::Apply } else { WalkKind::ApplyToState }, &variables)
    };
    let mut walk = Walk::new(ground, settings);
    walk.reclaim_temp_in_state(&plan.prior_state);
    walk.checks.expect_planned(blueprint, &plan.checks);
    walk.witness = Witness::recall(&plan.function_results);
    let settings =
        Settings { timestamp: Some(plan.timestamp), ..Settings::new(WalkKind::ApplyDestroyFiles, &variables) };
    let mut files = Walk::new(ground, settings);
    files.temp = walk.temp.clone();
    let applier = Applier::new(&walk, &files, plan, &schedule, &ledger, options.inspector.is_some());
    applier.providers().for_each(|provider| processes.prestart(provider));
    host.events.report(Report::Begun(Activity::Applying, Some(applier.account.step_count())));
    let users = destroy_files::users(blueprint, plan);
    let has_files = users.is_empty() || destroy_files::build(&files, plan, &users, diags);
    let succeeded = has_files && walk.traverse(&schedule.graph, &applier, diags);
    files.close_all(diags);
    walk.show_to(options.inspector);
    walk.clean_up(diags);
    let unstarted = if succeeded { Vec::new() } else { unstarted(&applier, plan) };
    if !succeeded {
        host.events.report(Report::Unfinished(applier.account.unfinished()));
        // As part of an error, it reaches whoever is told of the failure, in any form.
        let last_error = diags.iter_mut().rfind(|diagnostic| diagnostic.is_error());
        if let Some((error, lost)) = last_error.zip(applier.lost_invocations(&applier.account.invocations())) {
            error.detail = format!("{}\n\n{lost}", error.detail.trim_end());
        }
    }
    drop(applier);

    let mut state = ledger.into_state();
    for change in unstarted {
        let empty = || state::Resource { provider: change.provider.clone(), instances: BTreeMap::new() };
        state.resources.entry(change.address.containing()).or_insert_with(empty);
    }
    finish_outputs(&walk, plan, &mut state);
    state.checks = if plan.mode == Mode::Normal { walk.checks.results(blueprint) } else { plan.checks.clone() };
    if plan.mode == Mode::Destroy {
        drop_data_sources(blueprint, plan, succeeded, &mut state);
    }
    if !plan.targets.is_everything() {
        let option = plan.targets.option();
        diags.push(Diagnostic::warning("Applied changes may be incomplete").detail(format!(
            "The plan was made with {option}, so other changes and some outputs may have been left out. A plan without \
             {option} shows what remains."
        )));
    }
    walk.dispose();
    Some(state)
}

/// A change of each new resource that was reached, but failed before any object was asked for. Terraform leaves such a
/// resource in the state, without instances.
fn unstarted<'p>(applier: &Applier<'_>, plan: &'p Plan) -> Vec<&'p Change> {
    let is_waiting = |(change, attempted): &(&Change, &AtomicBool)| {
        matches!(change.action, Action::Create | Action::Read) && !attempted.load(Ordering::Relaxed)
    };
    let fates = applier.account.invocations();
    let is_held_up = |change: &Change| {
        plan.triggered_by(&change.address).any(|it| plan.invocations[it].is_before() && fates[it] != Fate::Done)
    };
    let is_reached = |change: &&Change| {
        let resource = applier.walk.blueprint.resource_at(&change.address.config());
        !is_held_up(change)
            && resource.is_some_and(|resource| applier.walk.values_of(resource, &change.address.module).is_some())
    };
    let changes: Vec<_> = plan.changes.iter().zip(&applier.attempted).collect();
    let resources = changes
        .chunk_by(|(a, _), (b, _)| a.address.resource == b.address.resource && a.address.module == b.address.module);
    resources.filter(|changes| changes.iter().all(is_waiting)).map(|changes| changes[0].0).filter(is_reached).collect()
}

/// After a destroy that has failed or has exclusions, those stay that a remaining object depends on.
fn drop_data_sources(blueprint: &Blueprint<'_>, plan: &Plan, succeeded: bool, state: &mut State) {
    let remaining = state
        .instances()
        .filter(|_| !succeeded || plan.targets.excludes())
        .flat_map(|(.., instance)| instance.objects());
    let in_use: FxHashSet<_> = remaining.flat_map(|(_, object)| object.dependencies.iter()).cloned().collect();
    let selection = Selection::new(blueprint, &plan.targets);
    state.resources.retain(|address, _| {
        let is_targeted = selection.names(&address.instance(Default::default()));
        address.resource.mode == ResourceMode::Managed || !is_targeted || in_use.contains(&address.config())
    });
}

/// The plan's variables, with the ephemeral ones given anew.
fn variables(blueprint: &Blueprint<'_>, plan: &Plan, mut given: Variables) -> Result<Variables, Diagnostics> {
    let declared = &blueprint.modules[ROOT].config.module.variables;
    given.retain(|name, _| plan.variables.contains_key(name) || declared.get(name).is_some_and(|it| it.ephemeral));
    let missing = plan.apply_time_variables.iter().filter(|name| given.get(*name).is_none_or(|it| it.value.is_null()));
    let errors: Diagnostics = missing
        .map(|name| {
            let detail = format!(
                "var.{name} was set for the plan, and is ephemeral, so the plan does not hold it. Set it again."
            );
            Diagnostic::error("No value for required variable").detail(detail)
        })
        .collect();
    for (name, value) in &plan.variables {
        // A plan keeps no marks, and a test may pass a sensitive value to a variable that is not declared so.
        let marks = given.get(name).map(|given| given.value.marked_paths()).unwrap_or_default();
        given.insert(name.clone(), value.mark_with_paths(&marks).into());
    }
    if errors.is_empty() { Ok(given) } else { Err(errors) }
}

fn finish_outputs(walk: &Walk<'_>, plan: &Plan, state: &mut State) {
    for change in plan.outputs.iter().filter(|change| change.action == Action::Delete) {
        state.outputs.remove(&*change.name);
    }
    if plan.mode == Mode::RefreshOnly {
        let declared = &walk.blueprint.modules[ROOT].config.module.outputs;
        // The prior state has the known ones already. What a refresh cannot know has no object behind it, and is stored as null.
        for change in plan.outputs.iter().filter(|change| !change.after.is_wholly_known()) {
            if let Some(output) = declared.get(&change.name) {
                let stored = state::Output { value: change.after.unknown_as_null(), sensitive: output.sensitive };
                state.outputs.insert(output.name.to_string(), stored);
            }
        }
    }
    for (output, slot) in
        walk.blueprint.root_outputs().filter(|(output, _)| plan.mode == Mode::Normal && !output.ephemeral)
    {
        if let Some(value) = walk.root().outputs[slot.index].get() {
            set_output(&mut state.outputs, output, &value.unmarked_deep().unknown_as_null());
        }
    }
}
