//! The plan phase.

mod data;
mod destroy;
mod drift;
mod import;
mod import_blocks;
mod managed;
mod orphan;
mod outputs;
mod planner;
mod relevant;
mod targeting;
mod triggers;
mod volatile;

use addrs::AbsResourceInstance;
use diag::{Diagnostic, Diagnostics};
use plan::{Action, Mode, Plan};
use provider::Launcher;

pub(crate) use import::import_one;
pub(crate) use targeting::{check_moves, targeting_warning};

use self::planner::{PlanSettings, Planner};
use crate::blueprint::Blueprint;
use crate::walk::{Processes, Settings, Walk, WalkKind};
use crate::{Host, PlanOptions, moves};

/// Plans from a state whose moves are made. `processes` has served validation, and goes on to serve the first walk.
pub(crate) fn plan(
    blueprint: &Blueprint<'_>,
    (host, launcher, processes): (&Host, &dyn Launcher, Processes<'_>),
    (statements, moved): (&moves::Statements<'_>, &moves::Moved),
    mut options: PlanOptions<'_>,
    diags: &mut Diagnostics,
) -> Option<Plan> {
    let (mode, before) = (options.mode, diags.len());
    let mut plan = options.empty_plan(blueprint);
    let inspector = options.inspector.take();
    let plan_settings = PlanSettings::new(&options);
    // A destroy starts with an ordinary plan, for the sake of its refresh.
    if mode != Mode::Destroy || !(options.skip_refresh || moved.state.resources.is_empty()) {
        let kind = if mode == Mode::Normal { WalkKind::Plan } else { WalkKind::Refresh };
        let settings = Settings { timestamp: Some(plan.timestamp), ..Settings::new(kind, &options.variables) };
        let walk = Walk::new(blueprint, host, &processes, settings);
        walk.reclaim_temp_in_state(&moved.state);
        let planner = Planner::new(&walk, &plan_settings, moved);
        let mut found = Diagnostics::new();
        if walk.run(&blueprint.graph, &planner, inspector, &mut found) {
            statements.check_sources_are_gone(&walk, &mut found);
            // The changes rest on moves that cannot be made, so they are not worth showing.
            if found.has_errors() {
                diags.extend(found);
                return None;
            }
        }
        planner.finish(&mut plan, &mut found);
        walk.dispose();
        // Warnings about changes that will not be made would only mislead.
        if mode != Mode::Destroy || found.has_errors() {
            diags.extend(found);
        }
    } else {
        plan.prior_state = moved.state.clone();
    }
    drop(processes);
    if mode == Mode::Destroy {
        (plan.changes, plan.drift, plan.outputs) = Default::default();
        if !diags.has_errors_since(before) {
            let processes = Processes::new(launcher, &host.stop, options.apply_follows);
            destroy::plan_deletes(blueprint, (host, &processes), &options.variables, &mut plan, diags);
        }
    }
    diags.extend(forgetting(&plan));
    // Terraform does not warn of blocks that their provider wrote.
    let generated = plan.changes.iter().filter(|change| change.generated_config.is_some());
    let mut generated = generated.filter_map(|change| blueprint.resource_at(&change.address.config()));
    if generated.any(|resource| !blueprint.providers[resource.provider].schema.capabilities.generate_resource_config) {
        let detail = "The generated blocks are a starting point. Read and edit them before you apply.";
        diags.push(Diagnostic::warning("Config generation is experimental").detail(detail));
    }
    plan.errored = diags.has_errors_since(before);
    Some(plan)
}

pub(crate) fn check_options(options: &PlanOptions<'_>) -> Result<(), Diagnostic> {
    if options.mode == Mode::RefreshOnly && options.skip_refresh {
        Err(Diagnostic::error("Incompatible plan options").detail("A refresh-only plan cannot skip the refresh."))
    } else if options.mode != Mode::Normal && !options.replace.is_empty() {
        Err(Diagnostic::error("Unsupported plan mode")
            .detail("-replace cannot be combined with -destroy or -refresh-only."))
    } else {
        Ok(())
    }
}

fn forgetting(plan: &Plan) -> Option<Diagnostic> {
    let forgotten = plan.changes.iter().filter(|change| change.action == Action::Forget);
    let list = listed(forgotten.map(|change| &change.address));
    (!list.is_empty()).then(|| {
        Diagnostic::warning("Some objects will no longer be managed by Terraform").detail(format!(
            "This plan drops these from the state and leaves them in place:{list}\n\nTo manage one again, import it."
        ))
    })
}

/// One address a line, each after a line break.
fn listed<'a>(addresses: impl IntoIterator<Item = &'a AbsResourceInstance>) -> String {
    addresses.into_iter().map(|address| format!("\n  - {address}")).collect()
}
