//! The plan phase.

mod ahead;
mod causes;
mod data;
mod deferral;
mod destroy;
mod drift;
mod goal;
mod import;
mod import_blocks;
mod invocations;
mod managed;
mod minimal;
mod orphan;
mod outputs;
mod pending;
mod planner;
mod query;
mod relevant;
mod targeting;
mod triggers;
mod volatile;

use addrs::AbsResourceInstance;
use diag::{Diagnostic, Diagnostics};
use plan::{Mode, Plan};

pub(crate) use destroy::plan_deletes;
pub(crate) use import::import_one;
pub(crate) use invocations::check_invoked;
pub use pending::EarlierRounds;
pub(crate) use query::query;
pub(crate) use targeting::{check_moves, targeting_warning};
pub(crate) use triggers::deferred_trigger;

use self::planner::{PlanSettings, Planner};
use crate::blueprint::Blueprint;
use crate::walk::{Ground, PutOff, Settings, Walk, WalkKind};
use crate::{Activity, PlanOptions, Refresh, Report, moves};

/// Plans from a state whose moves are made. For a destroy this only refreshes, and [`plan_deletes`] follows.
pub(crate) fn plan(
    ground: Ground<'_>,
    statements: &moves::Statements<'_>,
    moved: &moves::Moved,
    options: &mut PlanOptions<'_>,
    diags: &mut Diagnostics,
) -> Option<Plan> {
    let (blueprint, mode) = (ground.blueprint, options.mode);
    let mut plan = options.empty_plan(blueprint);
    let inspector = options.inspector.take();
    let plan_settings = PlanSettings::new(options);
    // A destroy starts with an ordinary plan, for the sake of its refresh and of what its data sources write in `path.plan`.
    // A data source may also decide a `prevent_destroy`, which no test heeds.
    let may_be_stale = || ground.host.stand_ins.is_none() && destroy::has_protection_from_objects(blueprint);
    let is_useful = options.refresh != Refresh::None || blueprint.uses_path_plan || may_be_stale();
    if mode != Mode::Destroy || (is_useful && !moved.state.resources.is_empty()) {
        let kind = if mode == Mode::Normal { WalkKind::Plan } else { WalkKind::Refresh };
        let settings = Settings { timestamp: Some(plan.timestamp), ..Settings::new(kind, &options.variables) };
        let mut walk = Walk::new(ground, settings);
        walk.put_off = options.allow_deferral.then(PutOff::default);
        walk.reclaim_temp_in_state(&moved.state);
        let planner = Planner::new(&walk, &plan_settings, moved);
        ground.host.events.report(Report::Begun(Activity::Planning, planner.expected_reads()));
        let mut found = Diagnostics::new();
        if planner.run(inspector, &mut found) {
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
    if mode == Mode::Destroy {
        (plan.changes, plan.drift, plan.outputs) = Default::default();
    }
    Some(plan)
}

/// What has to be said of a finished plan as a whole.
pub(crate) fn warnings(blueprint: &Blueprint<'_>, plan: &Plan) -> Diagnostics {
    let mut diags = forgetting(plan);
    // Terraform does not warn of blocks that their provider wrote.
    let generated = plan.changes.iter().filter(|change| change.generated_config.is_some());
    let mut generated = generated.filter_map(|change| blueprint.resource_at(&change.address.config()));
    if generated.any(|resource| !blueprint.providers[resource.provider].schema.capabilities.generate_resource_config) {
        let detail = "The generated blocks are a starting point. Read and edit them before you apply.";
        diags.push(Diagnostic::warning("Config generation is experimental").detail(detail));
    }
    diags
}

pub(crate) fn check_options(options: &PlanOptions<'_>) -> Result<(), Diagnostic> {
    if options.mode == Mode::RefreshOnly && options.refresh != Refresh::All && options.invoke.is_none() {
        Err(Diagnostic::error("Incompatible plan options").detail("A refresh-only plan cannot skip the refresh."))
    } else if options.mode != Mode::Normal && !options.replace.is_empty() {
        Err(Diagnostic::error("Unsupported plan mode")
            .detail("-replace cannot be combined with -destroy, -refresh-only or -invoke."))
    } else if options.mode != Mode::Normal && options.generate_config {
        Err(Diagnostic::error("Invalid generate-config-out flag")
            .detail("Nothing is imported when destroying or only refreshing, so there is nothing to generate."))
    } else {
        Ok(())
    }
}

fn forgetting(plan: &Plan) -> Diagnostics {
    let forgotten = plan.changes.iter().filter(|change| change.action.forgets());
    if plan.dialect.itemises_forgetting() {
        let detail =
            |it| format!("This plan drops {it} from the state and leaves it in place. To manage it again, import it.");
        let warning = |detail| Diagnostic::warning("Resource going to be removed from the state").detail(detail);
        return forgotten.map(|change| warning(detail(&change.address))).collect();
    }
    let list = listed(forgotten.map(|change| &change.address));
    let warning = (!list.is_empty()).then(|| {
        Diagnostic::warning("Some objects will no longer be managed by Terraform").detail(format!(
            "This plan drops these from the state and leaves them in place:{list}\n\nTo manage one again, import it."
        ))
    });
    warning.into_iter().collect()
}

/// One address a line, each after a line break.
fn listed<'a>(addresses: impl IntoIterator<Item = &'a AbsResourceInstance>) -> String {
    addresses.into_iter().map(|address| format!("\n  - {address}")).collect()
}
