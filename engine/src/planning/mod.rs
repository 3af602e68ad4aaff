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
use state::State;

pub(crate) use import::import_one;

use self::planner::{Planner, Scheme};
use crate::blueprint::{Blueprint, Extent, ROOT};
use crate::walk::{Processes, Settings, Stage, Walk};
use crate::{Host, PlanOptions, moves};

pub(crate) fn plan(
    blueprint: &Blueprint<'_>,
    (host, launcher): (&Host, &dyn Launcher),
    state: &State,
    mut options: PlanOptions<'_>,
    diags: &mut Diagnostics,
) -> Option<Plan> {
    let mode = options.mode;
    let processes = Processes::new(launcher, &host.stop, options.apply_follows || mode == Mode::Destroy);
    let before = diags.len();
    crate::validate::validate(blueprint, host, &processes, diags);
    diags.extend(blueprint.not_removed.clone());
    if diags.has_errors_since(before) {
        return None;
    }
    diags.report(check_options(&options))?;
    if !options.targets.is_empty() {
        diags.push(targeting::warning());
    }
    let statements = diags.report(moves::Statements::new(blueprint))?;
    let moved = statements.apply(blueprint, state, &processes, diags)?;
    diags.report(targeting::check_moves(&options.targets, &moved))?;

    // Only now is it clear which objects have no block.
    let with_orphans;
    let blueprint = if blueprint.covers(&moved.state) {
        blueprint
    } else {
        let extent = Extent { state: Some(&moved.state), targets: &options.targets, imported: false };
        with_orphans = Blueprint::build(blueprint.modules[ROOT].config, extent, launcher, diags)?;
        &with_orphans
    };

    let mut plan = options.empty_plan(blueprint);
    let inspector = options.inspector.take();
    let scheme = Scheme::new(&options);
    // A destroy starts with an ordinary plan, for the sake of its refresh.
    if mode != Mode::Destroy || !(options.skip_refresh || moved.state.resources.is_empty()) {
        let settings = Settings {
            timestamp: Some(plan.timestamp),
            conditions_warn: mode != Mode::Normal,
            ..Settings::new(Stage::Plan, &options.variables)
        };
        let walk = Walk::new(blueprint, host, &processes, settings);
        walk.reclaim_temp_in_state(&moved.state);
        let planner = Planner::new(&walk, &scheme, &moved);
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
    if !plan.errored {
        // A cycle must never be first found after approval.
        plan.errored = diags.report(crate::schedule::check_order(blueprint, &plan)).is_none();
    }
    Some(plan)
}

fn check_options(options: &PlanOptions<'_>) -> Result<(), Diagnostic> {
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
