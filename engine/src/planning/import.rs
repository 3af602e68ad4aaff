//! Imports objects, for `import` blocks and the `import` command.

use addrs::AbsResourceInstance;
use diag::{Diagnostic, Diagnostics, PROGRAM};
use plan::Importing;
use state::State;

use super::goal::Goal;
use super::planner::{PlanSettings, Planner};
use crate::blueprint::no_target;
use crate::instance::Instance;
use crate::moves::Moved;
use crate::walk::{Ground, Settings, Walk, WalkKind};
use crate::{PlanOptions, Variables};

impl Planner<'_> {
    /// Writes a block for an imported object, and plans against it as if the user had written it.
    pub(super) fn plan_generated(
        &self,
        instance: Instance<'_>,
        import: &Importing,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let is_new = self.moved.state.object(&instance.address, None).is_none();
        let record = if is_new { instance.import(import, diags)? } else { self.load(&instance, diags)? };
        let (resource, value) = (instance.resource, instance.describe(instance.block(), &record.object.value, diags)?);
        let reference = resource.imports.iter().find_map(|(_, import)| import.provider_reference.as_ref());
        let provider = reference.map(|reference| reference.address.to_string());
        let text =
            crate::generate::resource_block(&resource.address.resource, provider.as_deref(), instance.block(), &value);

        let file = syntax::parse_native(&resource.address.to_string(), text.as_bytes(), diags);
        let blocks = lang::Body::native(file).untyped_content(diags).blocks;
        let meta_arguments = lang::BodySchema { required: &[], optional: &["provider"], blocks: &[] };
        let body = blocks.first()?.body.partial_content(&meta_arguments, diags).1.bind(&resource.schema.block, diags);
        let instance = instance.with_body(&body);
        let unplanned =
            self.new_change(&instance, plan::Action::NoOp, record.object.value.clone(), record.object.value.clone());
        if !diags.has_errors() {
            self.plan_from(&instance, record, is_new.then_some(import), diags);
        }
        // A block that the provider refuses is still a start for the user.
        self.attach_generated(&instance, text, unplanned);
        Some(())
    }
}

/// Returns the state with one more object in it.
pub(crate) fn import_one(
    ground: Ground<'_>,
    state: &State,
    variables: &Variables,
    address: &AbsResourceInstance,
    id: &str,
    diags: &mut Diagnostics,
) -> Option<State> {
    let blueprint = ground.blueprint;
    if blueprint.resource_at(&address.config()).is_none_or(|resource| resource.config.is_none()) {
        diags.push(no_target(address, "Add a resource block for it first."));
        return None;
    }
    if state.object(address, None).is_some() {
        let detail = format!(
            "{address} already has an object. To import another, first remove that one with \"{PROGRAM} state rm\"."
        );
        diags.push(Diagnostic::error("Resource already managed by Terraform").detail(detail));
        return None;
    }
    let options = PlanOptions::default();
    let plan_settings = PlanSettings { goal: Goal::Import { address, id }, ..PlanSettings::new(&options) };
    let walk = Walk::new(ground, Settings::new(WalkKind::Import, variables));
    let moved = Moved::unmoved(state.clone());
    let planner = Planner::new(&walk, &plan_settings, &moved);
    walk.run(&blueprint.graph, &planner, None, diags).then_some(())?;
    let mut plan = options.empty_plan(blueprint);
    planner.finish(&mut plan, diags);
    // As in Terraform, the results of checks and the new object's dependencies wait for the next apply.
    let mut state = State { checks: Vec::new(), ..plan.prior_state };
    if let Some(object) = state.current_mut(address) {
        object.dependencies = Default::default();
    }
    Some(state)
}
